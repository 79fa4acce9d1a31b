// `rule` and `test`, and what their patterns and expressions have in common.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/lexer.hpp"
#include "dsl/rule_checker.hpp"

namespace skerry::dsl {

using Kind = Node::Kind;

constexpr std::size_t max_alternatives = 1024;
constexpr std::size_t max_pattern_size = 20'000;

Rule RuleChecker::check_rule(const RuleSyntax& syntax) {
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

Test RuleChecker::check_test(const TestSyntax& syntax) {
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

std::int64_t RuleChecker::priority(const Node& node, const Term& term) {
  const Literal literal = integer_of(node);
  if (!literal.fits(literal.negative ? 64 : 63)) {
    throw Mistake{node.location, "a priority must fit in a signed 64-bit integer"};
  }
  if (term.is_multi) {
    throw Mistake{node.location, "the rules of a multi term all fire, so they have no priorities"};
  }
  return static_cast<std::int64_t>(literal.bits(64));
}

void RuleChecker::mismatch(const Node& node, SortId found, SortId expected) const {
  throw Mistake{node.location,
                fmt::format("expected {}, but '{}' is {}", name(expected), node.text, name(found))};
}

VariableId RuleChecker::find_variable(std::string_view text) const {
  const auto found = std::ranges::find(scope_ | std::views::reverse, text, &InScope::first);
  return found == scope_.rend() ? VariableId() : found->second;
}

VariableId RuleChecker::add_variable(const Name& variable_name, SortId sort, bool is_local) {
  const VariableId id = rule_.variables.add({variable_name, sort, false, is_local, {}});
  scope_.emplace_back(variable_name.text, id);
  if (kind(sort) == Sort::Kind::Type && !is_local) rule_.slots.push_back(id);
  return id;
}

void RuleChecker::mark_used(const Node& citation) {
  walk(citation, [&](const Node& node) {
    const VariableId id = node.kind == Kind::Name ? find_variable(node.text) : VariableId();
    if (id) rule_.variables[id].is_used = true;
  });
}

VariableId RuleChecker::add_slot(IrId ir, Location location) {
  rule_.slots.push_back(
      rule_.variables.add({{"", location}, program_.irs[ir].type_sort, true, false, {}}));
  return rule_.slots.back();
}

void RuleChecker::add_type_slot(VariableId id) {
  const Variable variable = rule_.variables[id];
  if (kind(variable.sort) != Sort::Kind::Value || variable.is_local || variable.type) return;
  const VariableId slot = add_slot(program_.sorts[variable.sort].ir, variable.name.location);
  rule_.variables[id].type = slot;
}

Literal RuleChecker::literal(const Node& node, SortId id) {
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

Literal RuleChecker::boolean(const Node& node, SortId sort) const {
  if (sort && sort != program_.bool_sort) mismatch(node, program_.bool_sort, sort);
  return {node.is("true") ? 1U : 0U, false};
}

ConstantId RuleChecker::constant(const Node& node, SortId sort) const {
  const ConstantId id = checker_.lookup(program_.constant_names, name_of(node), "constant");
  if (sort && program_.constants[id].sort != sort)
    mismatch(node, program_.constants[id].sort, sort);
  return id;
}

TermId RuleChecker::converter(const Node& node, SortId from, SortId to, bool in_pattern) const {
  const auto found = checker_.converters.find({from, to});
  if (found == checker_.converters.end()) mismatch(node, from, to);
  const Term& term = program_.terms[found->second];
  if (!(in_pattern ? term.has_extractor() : term.has_constructor())) mismatch(node, from, to);
  return found->second;
}

TermId RuleChecker::use_term(const Node& node) {
  const TermId id = checker_.term(head_of(node, program_.sources));
  if (checker_.broken_names.contains(node.text)) throw FollowOnMistake();
  if (id != rule_.term) program_.terms[id].is_used = true;
  return id;
}

RuleChecker::Descent::Descent(RuleChecker& owner, Location location) : depth(++owner.depth_) {
  if (depth > 2 * max_nesting || ++owner.size_ > max_pattern_size) {
    throw Mistake{location, fmt::format("once extractors and conversions are expanded, this "
                                        "rule exceeds the limit of {} levels or {} parts",
                                        2 * max_nesting, max_pattern_size)};
  }
}

namespace {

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
