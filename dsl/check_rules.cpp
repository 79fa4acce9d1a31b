// `rule` and `test`: sorts, scopes, implicit conversions and the expansion of extractor macros.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"
#include "dsl/lexer.hpp"
#include "support/choices.hpp"

namespace skerry::dsl {
namespace {

using Kind = Node::Kind;

constexpr std::size_t max_alternatives = 1024;
constexpr std::size_t max_pattern_size = 20'000;

// The use of an extractor macro whose body is being checked.
struct Expansion {
  const ExtractorSyntax* macro;
  const Node* call;
  const Expansion* caller;  // What the call's arguments are read in.
};

// What the constructors in an expression may do.
struct Permissions {
  bool impure = false;
  bool partial = false;
  bool multi = false;
};

class RuleChecker {
 public:
  RuleChecker(Checker& checker, Choices& alternatives)
      : checker_(checker), program_(checker.program), alternatives_(alternatives) {}

  Rule check_rule(const RuleSyntax& syntax) {
    rule_.syntax = &syntax;
    rule_.location = syntax.location;
    rule_.term = checker_.term(name_of(syntax.left));
    const Term& term = program_.terms[rule_.term];
    if (syntax.priority) rule_.priority = priority(*syntax.priority, term);
    allowed_ = {false, true, term.is_multi};
    rule_.arguments = patterns(syntax.left, term, nullptr);
    for (const GuardSyntax& guard : syntax.guards) add_guard(guard);
    for (const Node& citation : syntax.citations) mark_used(citation);
    allowed_ = {!term.is_pure, term.is_partial, term.is_multi};
    in_result_ = true;
    // A value that is only handed back is never looked at, so its type does not matter.
    needs_types_ = syntax.right.kind != Kind::Name || term.role == Role::Rewrite;
    rule_.result = expression(syntax.right, term.result);
    return std::move(rule_);
  }

  Test check_test(const TestSyntax& syntax) {
    allowed_ = {true, true, true};
    is_test_ = true;
    rule_.location = syntax.location;
    rule_.result = expression(syntax.input, {});
    if (rule_.result.kind != Expression::Kind::Call ||
        !program_.terms[rule_.result.term].is_internal()) {
      throw Mistake{syntax.input.location, "a test's input must call a term that has rules"};
    }
    Test test;
    if (syntax.expected) test.expected = expression(*syntax.expected, rule_.result.sort);
    test.input = std::move(rule_);
    return test;
  }

 private:
  std::string_view name(SortId sort) const { return program_.sorts[sort].name.text; }
  Sort::Kind kind(SortId sort) const { return program_.sorts[sort].kind; }

  static std::int64_t priority(const Node& node, const Term& term) {
    const Literal literal = integer_of(node);
    if (!literal.fits(literal.negative ? 64 : 63)) {
      throw Mistake{node.location, "a priority must fit in a signed 64-bit integer"};
    }
    if (term.is_multi) {
      throw Mistake{node.location,
                    "the rules of a multi term all fire, so they have no priorities"};
    }
    return static_cast<std::int64_t>(literal.bits(64));
  }

  [[noreturn]] void mismatch(const Node& node, SortId found, SortId expected) const {
    throw Mistake{node.location, fmt::format("expected {}, but '{}' is {}", name(expected),
                                             node.text, name(found))};
  }

  // Variables.

  VariableId find_variable(std::string_view text) const {
    const auto found = std::ranges::find(scope_ | std::views::reverse, text, &InScope::first);
    return found == scope_.rend() ? VariableId() : found->second;
  }

  VariableId add_variable(const Name& variable_name, SortId sort, bool is_local = false) {
    const VariableId id = rule_.variables.add({variable_name, sort, false, is_local, {}});
    scope_.emplace_back(variable_name.text, id);
    if (kind(sort) == Sort::Kind::Type && !is_local) rule_.slots.push_back(id);
    return id;
  }

  void mark_used(const Node& citation) {
    walk(citation, [&](const Node& node) {
      const VariableId id = node.kind == Kind::Name ? find_variable(node.text) : VariableId();
      if (id) rule_.variables[id].is_used = true;
    });
  }

  VariableId add_slot(IrId ir, Location location) {
    rule_.slots.push_back(
        rule_.variables.add({{"", location}, program_.irs[ir].type_sort, true, false, {}}));
    return rule_.slots.back();
  }

  void add_type_slot(VariableId id) {
    const Variable variable = rule_.variables[id];
    if (kind(variable.sort) != Sort::Kind::Value || variable.is_local || variable.type) return;
    const VariableId slot = add_slot(program_.sorts[variable.sort].ir, variable.name.location);
    rule_.variables[id].type = slot;
  }

  // Literals and conversions, which patterns and expressions have in common.

  Literal literal(const Node& node, SortId id) {
    const Sort& sort = program_.sorts[id];
    Literal value = integer_of(node);
    if (sort.kind == Sort::Kind::Bits) return value;
    if (sort.kind != Sort::Kind::Integer && sort.kind != Sort::Kind::Primitive) {
      throw Mistake{node.location, fmt::format("expected {}, but found an integer", name(id))};
    }
    if (sort.width == 0) return value;
    const U128 bits = value.bits(sort.width);
    if (!value.fits(sort.width)) {
      checker_.diagnostics.warning(
          node.location,
          fmt::format("{} does not fit in {}, and stands for {}", node.text, name(id),
                      sort.is_signed ? signed_decimal(bits, sort.width) : fmt::to_string(bits)));
    }
    return {bits, false};
  }

  Literal boolean(const Node& node, SortId sort) const {
    if (sort && sort != program_.bool_sort) mismatch(node, program_.bool_sort, sort);
    return {node.is("true") ? 1U : 0U, false};
  }

  ConstantId constant(const Node& node, SortId sort) const {
    const ConstantId id = checker_.lookup(program_.constant_names, name_of(node), "constant");
    if (sort && program_.constants[id].sort != sort)
      mismatch(node, program_.constants[id].sort, sort);
    return id;
  }

  TermId converter(const Node& node, SortId from, SortId to, bool in_pattern) const {
    const auto found = checker_.converters.find({from, to});
    if (found == checker_.converters.end()) mismatch(node, from, to);
    const Term& term = program_.terms[found->second];
    if (!(in_pattern ? term.has_extractor() : term.has_constructor())) mismatch(node, from, to);
    return found->second;
  }

  TermId use_term(const Node& node) {
    const TermId id = checker_.term(head_of(node, program_.sources));
    if (checker_.broken_names.contains(node.text)) throw FollowOnMistake();
    if (id != rule_.term) program_.terms[id].is_used = true;
    return id;
  }

  // Macros and conversions can grow a rule far past the size of its text.
  struct Descent {
    Descent(RuleChecker& owner, Location location) : depth(++owner.depth_) {
      if (depth > 2 * max_nesting || ++owner.size_ > max_pattern_size) {
        throw Mistake{location, fmt::format("once extractors and conversions are expanded, this "
                                            "rule exceeds the limit of {} levels or {} parts",
                                            2 * max_nesting, max_pattern_size)};
      }
    }
    ~Descent() { --depth; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    std::size_t& depth;
  };

  // Patterns.

  static Pattern make_pattern(Pattern::Kind pattern_kind, const Node& node, SortId sort) {
    Pattern out;
    out.kind = pattern_kind;
    out.sort = sort;
    out.location = node.location;
    return out;
  }

  std::vector<Pattern> patterns(const Node& node, const Term& term, const Expansion* expansion) {
    expect_arguments(node, term.parameters.size(), term.parameters.size());
    std::vector<Pattern> out;
    out.reserve(node.children.size());
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      out.push_back(pattern(node.children[i], term.parameters[i], expansion));
    }
    return out;
  }

  Pattern pattern(const Node& node, SortId sort, const Expansion* expansion) {
    const Descent descent(*this, node.location);
    if (node.kind == Kind::Apply) return list_pattern(node, sort, expansion);
    if (node.kind == Kind::At && is_parameter(node, expansion) && node.children[0].is("_"))
      return variable_pattern(node, make_pattern(Pattern::Kind::Wildcard, node, sort), expansion);
    if (node.kind == Kind::At) return bind(node, pattern(node.children[0], sort, expansion));
    Pattern out = make_pattern(Pattern::Kind::Wildcard, node, sort);
    if (node.kind == Kind::Integer) {
      out.kind = Pattern::Kind::Integer;
      out.literal = literal(node, sort);
    } else if (node.kind == Kind::Constant) {
      out.kind = Pattern::Kind::Constant;
      out.constant = constant(node, sort);
    } else if (node.is("true") || node.is("false")) {
      out.kind = Pattern::Kind::Boolean;
      out.literal = boolean(node, sort);
    } else if (!node.is("_")) {
      return variable_pattern(node, std::move(out), expansion);
    }
    return out;
  }

  static bool is_parameter(const Node& node, const Expansion* expansion) {
    return expansion != nullptr &&
           std::ranges::count(expansion->macro->parameters, node.text, &Name::text) > 0;
  }

  Pattern variable_pattern(const Node& node, Pattern out, const Expansion* expansion) {
    if (expansion != nullptr) {
      const std::vector<Name>& parameters = expansion->macro->parameters;
      const auto index = std::ranges::find(parameters, node.text, &Name::text) - parameters.begin();
      if (index < std::ssize(parameters) && index < std::ssize(expansion->call->children)) {
        return pattern(expansion->call->children[index], out.sort, expansion->caller);
      }
    }
    out.variable = find_variable(node.text);
    if (!out.variable) {
      warn_if_variant(node, out.sort);
      out = bind(node, std::move(out));
      // The author of the rule cannot rename a variable of a macro.
      rule_.variables[out.variable].is_used = expansion != nullptr;
      return out;
    }
    Variable& variable = rule_.variables[out.variable];
    if (variable.sort != out.sort) mismatch(node, variable.sort, out.sort);
    variable.is_used = true;
    out.kind = Pattern::Kind::Equal;
    return out;
  }

  void warn_if_variant(const Node& node, SortId sort) {
    if (node.text.find('.') == std::string_view::npos) return;
    const TermId term = find(program_.term_names, node.text);
    if (term && program_.terms[term].variant && program_.terms[term].result == sort) {
      checker_.diagnostics.warning(
          node.location, fmt::format("'{0}' is a variable here, and matches everything; to match "
                                     "the variant, write ({0})",
                                     node.text));
    }
  }

  Pattern bind(const Node& node, Pattern inner) {
    if (find_variable(node.text)) {
      throw Mistake{node.location, fmt::format("'{}' is already bound in this rule", node.text)};
    }
    Pattern out = make_pattern(Pattern::Kind::Bind, node, inner.sort);
    out.variable = add_variable(name_of(node), inner.sort);
    if (inner.kind != Pattern::Kind::Wildcard) out.children.push_back(std::move(inner));
    return out;
  }

  Pattern list_pattern(const Node& node, SortId sort, const Expansion* expansion) {
    Pattern out = make_pattern(Pattern::Kind::And, node, sort);
    if (node.text != "and") {
      if (find(program_.term_names, node.text)) {
        return term_pattern(use_term(node), node, sort, expansion);
      }
      if (node.text == "or" && !node.children.empty()) {
        return pattern(node.children[alternatives_.choose(node.children.size())], sort, expansion);
      }
      out.kind = Pattern::Kind::Class;
      out.type_class = find(program_.class_names, node.text);
      if (!out.type_class) use_term(node);
      const SortId type_sort = program_.irs[program_.classes[out.type_class].ir].type_sort;
      if (sort != type_sort) mismatch(node, type_sort, sort);
      expect_arguments(node, 0, 1);
    }
    for (const Node& child : node.children) out.children.push_back(pattern(child, sort, expansion));
    return out;
  }

  Pattern term_pattern(TermId id, const Node& node, SortId sort, const Expansion* expansion) {
    const Descent descent(*this, node.location);
    const Term& term = program_.terms[id];
    if (term.result != sort) {
      const TermId outer = converter(node, term.result, sort, true);
      const Node call = {Kind::Apply, node.location, program_.terms[outer].name.text, {node}};
      return term_pattern(outer, call, sort, expansion);
    }
    if (term.macro != nullptr) {
      expect_arguments(node, term.parameters.size(), term.parameters.size());
      const Expansion inner = {term.macro, &node, expansion};
      return pattern(term.macro->body, sort, &inner);
    }
    if (!term.has_extractor()) {
      throw Mistake{node.location,
                    fmt::format("'{}' has no extractor, so it cannot be matched", term.name.text)};
    }
    if (term.is_multi && !allowed_.multi) {
      throw Mistake{node.location, fmt::format("'{}' is a multi extractor, which needs a multi "
                                               "term",
                                               term.name.text)};
    }
    Pattern out = make_pattern(Pattern::Kind::Term, node, sort);
    out.term = id;
    if (term.op) {
      const Operator& op = program_.operators[term.op];
      out.variable = VariableId(rule_.variables.size());
      for (std::size_t i = 0; i < op.variables.size(); ++i) add_slot(op.ir, node.location);
    }
    out.children = patterns(node, term, expansion);
    check_operands(out);
    return out;
  }

  // An operator that has effects is tied to its place, so a pattern may not look through it.
  void check_operands(const Pattern& parent) const {
    const Term& term = program_.terms[parent.term];
    for (const Pattern& child : parent.children) {
      const Pattern* inner = skeleton_at_top(child);
      if (term.role == Role::Sink && inner == nullptr) {
        throw Mistake{child.location, "only an operator that has effects can be sunk"};
      }
      if (term.op && inner != nullptr) {
        throw Mistake{inner->location,
                      fmt::format("'{}' has effects, so a pattern may look inside it only at the "
                                  "root or through 'sink'",
                                  program_.terms[inner->term].name.text)};
      }
    }
  }

  const Pattern* skeleton_at_top(const Pattern& top) const {
    if (top.kind == Pattern::Kind::Term) {
      const Term& term = program_.terms[top.term];
      if (term.op) return program_.operators[term.op].is_skeleton ? &top : nullptr;
      if (term.role != Role::Typed) return nullptr;
    }
    for (const Pattern& child : top.children) {
      if (const Pattern* found = skeleton_at_top(child)) return found;
    }
    return nullptr;
  }

  // Expressions.

  void add_guard(const GuardSyntax& guard) {
    const bool is_where = guard.kind == GuardSyntax::Kind::Where;
    Expression value = expression(guard.value, is_where ? program_.bool_sort : SortId());
    if (guard.kind == GuardSyntax::Kind::If && value.sort == program_.bool_sort &&
        value.kind == Expression::Kind::Call && !program_.terms[value.term].is_partial &&
        !program_.terms[value.term].is_multi) {
      checker_.diagnostics.warning(
          guard.pattern.location,
          "'if' tests only that its expression has a value, so this passes even when it is false; "
          "use (where CONDITION) or (if-let true EXPRESSION)");
    }
    Pattern matched = pattern(guard.pattern, value.sort, nullptr);
    rule_.guards.push_back({std::move(matched), std::move(value)});
  }

  static Expression make_expression(Expression::Kind expression_kind, const Node& node,
                                    SortId sort) {
    Expression out;
    out.kind = expression_kind;
    out.sort = sort;
    out.location = node.location;
    return out;
  }

  // `sort` is none where the context does not ask for one.
  Expression expression(const Node& node, SortId sort) {
    const Descent descent(*this, node.location);
    if (node.kind == Kind::Apply) return call(callee(node), node, sort);
    if (node.kind == Kind::Let) return let(node, 0, sort);
    if (!sort && (node.kind == Kind::Eval || node.kind == Kind::Integer)) {
      throw Mistake{node.location, "nothing here says what type this has"};
    }
    if (node.kind == Kind::Eval) return site(node, node.children.data(), sort);
    Expression out = make_expression(Expression::Kind::Integer, node, sort);
    if (node.kind == Kind::Integer) {
      if (sort == program_.bits_sort) return site(node, &node, sort);
      out.literal = literal(node, sort);
    } else if (node.kind == Kind::Constant) {
      out.kind = Expression::Kind::Constant;
      out.constant = constant(node, sort);
      out.sort = program_.constants[out.constant].sort;
    } else if (node.is("true") || node.is("false")) {
      out.kind = Expression::Kind::Boolean;
      out.literal = boolean(node, sort);
      out.sort = program_.bool_sort;
    } else if (node.is("_") && sort && kind(sort) == Sort::Kind::Type) {
      return site(node, nullptr, sort);
    } else {
      return variable(node, sort);
    }
    return out;
  }

  // A converter's own argument and result may need converting in their turn.
  Expression convert(const Node& node, Expression inner, SortId to) {
    if (inner.sort == to) return inner;
    const Descent descent(*this, node.location);
    const TermId outer = converter(node, inner.sort, to, false);
    const Term& term = program_.terms[outer];
    if (term.parameters.size() != 1) mismatch(node, inner.sort, to);
    check_permissions(term, node.location);
    Expression out = make_expression(Expression::Kind::Call, node, term.result);
    out.term = outer;
    out.children.push_back(convert(node, std::move(inner), term.parameters[0]));
    return convert(node, std::move(out), to);
  }

  Expression converted(const Node& node, SortId from, SortId to) {
    converter(node, from, to, false);
    needs_types_ = true;
    return convert(node, expression(node, from), to);
  }

  Expression variable(const Node& node, SortId sort) {
    VariableId id = find_variable(node.text);
    if (!id && is_test_ && sort && kind(sort) == Sort::Kind::Value) {
      id = add_variable(name_of(node), leaf_sort(sort), true);
    }
    if (!id) unknown_variable(node);
    const SortId found = rule_.variables[id].sort;
    if (sort && found != sort) return converted(node, found, sort);
    rule_.variables[id].is_used = true;
    if (needs_types_) add_type_slot(id);
    Expression out = make_expression(Expression::Kind::Variable, node, found);
    out.variable = id;
    return out;
  }

  // A leaf where a register is expected is the value that the register holds.
  SortId leaf_sort(SortId expected) const {
    for (const Term& term : program_.terms) {
      if (term.role == Role::Registers && term.result == expected) return term.parameters[0];
    }
    return expected;
  }

  [[noreturn]] void unknown_variable(const Node& node) const {
    if (find(program_.term_names, node.text)) {
      throw Mistake{node.location,
                    fmt::format("'{0}' is a term; to call it, write ({0})", node.text)};
    }
    if (alternatives_.any()) {
      throw Mistake{node.location, fmt::format("'{}' is not bound by every alternative of the "
                                               "rule's 'or'",
                                               node.text)};
    }
    Suggestion suggestion(node.text);
    for (const InScope& entry : scope_) suggestion.offer(entry.first);
    checker_.unknown(name_of(node), "variable", suggestion);
  }

  Expression let(const Node& node, std::size_t index, SortId sort) {
    const Descent descent(*this, node.location);
    const Node& binding = node.children[index];
    if (index + 1 == node.children.size()) return expression(binding, sort);
    Expression out = make_expression(Expression::Kind::Let, node, sort);
    const SortId declared = checker_.sort(name_of(binding.children[0]));
    out.children.reserve(2);
    out.children.push_back(expression(binding.children[1], declared));
    out.variable = add_variable(name_of(binding), declared, true);
    const std::size_t place = scope_.size() - 1;
    out.children.push_back(let(node, index + 1, sort));
    scope_.erase(scope_.begin() + static_cast<std::ptrdiff_t>(place));
    out.sort = out.children[1].sort;
    // As in ISLE, a pure value that nothing uses is not computed, so it cannot fail the rule.
    if (!rule_.variables[out.variable].is_used && only_fails(out.children[0])) {
      return std::move(out.children[1]);
    }
    return out;
  }

  // Whether computing it can do nothing but fail.
  bool only_fails(const Expression& value) const {
    bool can_fail = false;
    bool does_more = false;
    walk(value, [&](const Expression& part) {
      does_more = does_more || part.site || program_.sorts[part.sort].ir;
      if (!part.term) return;
      const Term& term = program_.terms[part.term];
      can_fail = can_fail || term.is_partial;
      does_more = does_more || !term.is_pure || term.is_multi;
    });
    return can_fail && !does_more;
  }

  TermId callee(const Node& node) {
    if (!find(program_.term_names, node.text)) {
      if (find_variable(node.text)) {
        throw Mistake{node.location, fmt::format("'{}' is a variable, not a term; remove the "
                                                 "parentheses",
                                                 node.text)};
      }
      if (resolves_to_helper(program_, node)) {
        throw Mistake{node.location, fmt::format("'{}' is a function; call it inside 'where' or "
                                                 "'eval'",
                                                 node.text)};
      }
    }
    return use_term(node);
  }

  void check_permissions(const Term& term, Location location) const {
    const auto refuse = [&](std::string_view why) {
      throw Mistake{location, fmt::format("'{}' {}", term.name.text, why)};
    };
    if (!term.has_constructor()) refuse("has no constructor, so it can only be matched");
    if (!term.is_pure && !allowed_.impure) {
      refuse(in_result_ ? "is not pure, so a pure term cannot call it"
                        : "is not pure, so a guard cannot call it");
    }
    if (term.is_multi && !allowed_.multi)
      refuse("is a multi constructor, which needs a multi term");
    if (term.is_partial && !allowed_.partial) {
      refuse(allowed_.multi ? "is partial: call it in an if-let"
                            : "is partial: call it in an if-let, or make this rule's term partial");
    }
  }

  Expression call(TermId id, const Node& node, SortId sort) {
    const Term& term = program_.terms[id];
    if (sort && term.result != sort) return converted(node, term.result, sort);
    check_permissions(term, node.location);
    expect_arguments(node, term.parameters.size(), term.parameters.size());
    Expression out = make_expression(Expression::Kind::Call, node, term.result);
    out.term = id;
    out.children.reserve(node.children.size());
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      out.children.push_back(expression(node.children[i], term.parameters[i]));
    }
    if (term.role == Role::Result && out.children[0].kind != Expression::Kind::Integer) {
      throw Mistake{out.children[0].location, "the index of a result must be a literal"};
    }
    return out;
  }

  Expression site(const Node& node, const Node* body, SortId sort) {
    Site made = {node.location, sort, body, {}, false};
    if (kind(sort) == Sort::Kind::Value) {
      throw Mistake{node.location,
                    "'eval' gives a constant, not a value of the IR; wrap it in an "
                    "operator that takes an immediate"};
    }
    if (body != nullptr) {
      made.can_fail = check_site(checker_, *body, [&](const Node& used, bool only_type) {
        return use_in_site(made, used, only_type);
      });
    }
    for (const VariableId input : made.inputs) {
      if (made.can_fail && rule_.variables[input].is_local) {
        throw Mistake{node.location,
                      "an 'eval' that calls an operator decides whether the rule "
                      "fires, so it cannot use a variable of a 'let'"};
      }
    }
    Expression out = make_expression(Expression::Kind::Site, node, sort);
    out.site = rule_.sites.add(std::move(made));
    return out;
  }

  bool use_in_site(Site& site, const Node& used, bool only_type) {
    const VariableId id = find_variable(used.text);
    if (!id) return false;
    if (kind(rule_.variables[id].sort) == Sort::Kind::Value && !only_type) {
      throw Mistake{used.location,
                    fmt::format("'{}' is an operand, so its value is not known until the program "
                                "runs; match a constant instead",
                                used.text)};
    }
    rule_.variables[id].is_used = true;
    add_type_slot(id);
    if (std::ranges::find(site.inputs, id) == site.inputs.end()) site.inputs.push_back(id);
    return true;
  }

  using InScope = std::pair<std::string_view, VariableId>;

  Checker& checker_;
  Program& program_;
  Choices& alternatives_;
  Rule rule_;
  std::vector<InScope> scope_;
  Permissions allowed_;
  bool in_result_ = false;
  bool is_test_ = false;
  bool needs_types_ = true;
  std::size_t depth_ = 0;
  std::size_t size_ = 0;
};

// An unnamed rule goes by its term and its line. A `for` adds its row to the name.
std::string_view rule_name(Program& program, const RuleSyntax& syntax) {
  if (syntax.name && syntax.row.empty()) return syntax.name->text;
  std::string name = syntax.name ? std::string(syntax.name->text)
                                 : fmt::format("{}@{}", syntax.left.text,
                                               program.sources.position(syntax.location).line);
  for (const std::string_view entry : syntax.row) {
    if (!syntax.name || entry.data() != syntax.name->text.data()) name += fmt::format(".{}", entry);
  }
  return program.keep(std::move(name));
}

void add_rule(Checker& checker, const RuleSyntax& syntax, NameTable<Location>& names) {
  Program& program = checker.program;
  const TermId term = find(program.term_names, syntax.left.text);
  // A left side that names no term with rules has been reported.
  if (syntax.left.kind != Kind::Apply || !term || !program.terms[term].has_rules) return;
  const std::string_view name = rule_name(program, syntax);
  if (syntax.name) {
    const auto [entry, added] = names.emplace(name, syntax.name->location);
    if (!added) checker.duplicate({name, syntax.name->location}, "the rule", entry->second);
  }
  Choices alternatives;
  std::size_t count = 0;
  do {
    if (++count > max_alternatives) {
      throw Mistake{syntax.location, fmt::format("this rule's 'or' patterns exceed the limit of {} "
                                                 "alternatives",
                                                 max_alternatives)};
    }
    Rule rule = RuleChecker(checker, alternatives).check_rule(syntax);
    rule.name = name;
    program.terms[term].rules.push_back(program.rules.add(std::move(rule)));
  } while (alternatives.advance());
}

}  // namespace

void check_rules(Checker& checker) {
  Program& program = checker.program;
  NameTable<Location> names;
  program.rules.reserve(program.syntax.rules.size());
  for (const RuleSyntax& syntax : program.syntax.rules) {
    checker.attempt([&] { add_rule(checker, syntax, names); });
  }
  // ISLE names the only rule of a term after the term, so no other rule may have that name.
  for (const Term& term : program.terms) {
    const auto twin = names.find(term.name.text);
    if (twin == names.end() || term.rules.size() != 1 || !program.irs.empty()) continue;
    const Rule& only = program.rules[term.rules[0]];
    if (only.syntax->name) continue;
    checker.diagnostics
        .error(twin->second, fmt::format("the rule '{}' is defined twice", twin->first))
        .note(only.location, "the only rule of a term is named after the term");
  }
  for (const TestSyntax& syntax : program.syntax.tests) {
    Choices none;
    checker.attempt(
        [&] { program.tests.push_back(RuleChecker(checker, none).check_test(syntax)); });
  }
}

}  // namespace skerry::dsl
