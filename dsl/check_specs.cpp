// Names and arities in the specification language. Widths depend on types, so they are checked
// later, when compiler/semantics elaborates an expression at each choice of types.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

using Kind = Node::Kind;
using Use = std::function<bool(const Node&, bool)>;

class SpecChecker {
 public:
  // Where the expression stands decides what it may name.
  enum class Place : std::uint8_t { Function, Operator, Site, Annotation };

  SpecChecker(const Checker& checker, Place place, Use use = {})
      : checker_(checker), program_(checker.program), place_(place), use_(std::move(use)) {}

  void bind(std::string_view name) { scope_.push_back(name); }
  // Allows `using`, of the lemmas that stand before this one.
  void enter_lemma(const FunctionSyntax& lemma) { lemma_ = &lemma; }
  bool calls_operator() const { return calls_operator_; }
  bool reads_state() const { return reads_state_; }

  void expression(const Node& node) {
    const std::size_t depth = scope_.size();
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
      case Kind::Name: variable(node, false); break;
      case Kind::Constant:
        checker_.lookup(program_.constant_names, name_of(node), "constant");
        break;
      case Kind::String: throw Mistake{node.location, "a string is not a value"};
      case Kind::Apply: apply(node); break;
      case Kind::Fold:
        expression(children[1]);
        expression(children[2]);
        bind(children[0].text);
        bind(children[2].text);
        expression(children[3]);
        break;
      case Kind::Let:
        for (const Node& child : children) {
          expression(child);
          if (child.kind == Kind::Binding) bind(child.text);
        }
        break;
      case Kind::With:
      case Kind::Lambda:
      case Kind::Arm:
        for (const Node& name : std::span(children).first(children.size() - 1)) bind(name.text);
        expression(children.back());
        break;
      case Kind::Switch:
        for (std::size_t i = 0; i < children.size(); ++i) {
          if (i % 2 == 0 || !children[i].is("_")) expression(children[i]);
        }
        break;
      default:
        for (const Node& child : children) expression(child);
    }
    scope_.resize(depth);
  }

  void citation(const Node& node) {
    if (node.kind != Kind::Apply) throw Mistake{node.location, "expected (LEMMA ARGUMENT...)"};
    const FunctionSyntax* cited =
        checker_.lookup(program_.lemmas, head_of(node, program_.sources), "lemma");
    if (lemma_ != nullptr && cited >= lemma_) {
      throw Mistake{node.location, "a lemma may cite only the lemmas that stand before it"};
    }
    expect_arguments(node, cited->parameters.size(), cited->parameters.size());
    for (const Node& argument : node.children) expression(argument);
  }

  void model(const Node& node) {
    if (node.is_apply("bv")) {
      expect_arguments(node, 0, 1);
      for (const Node& width : node.children) expression(width);
    } else if (node.is_apply("named")) {
      expect_arguments(node, 1, 1);
      checker_.sort(name_of(node.children[0]));
    } else if (node.kind == Kind::Struct) {
      for (const Node& field : node.children) model(field.children[0]);
    } else if (node.kind != Kind::Name) {
      expression(node);
    } else if (!is_model_name(node.text) && !(use_ && use_(node, true))) {
      checker_.sort(name_of(node));
    }
  }

 private:
  bool is_bound(std::string_view name) const {
    return std::ranges::find(scope_, name) != scope_.end();
  }

  bool is_model_name(std::string_view name) const {
    return name == "Bool" || name == "Int" || name == "Real" || name == "Unit" || name == "_" ||
           name == "!" || is_bound(name) || find(program_.class_names, name);
  }

  void variable(const Node& node, bool only_type) {
    if (is_bound(node.text) || node.is("true") || node.is("false")) return;
    if (use_ && use_(node, only_type)) return;
    if (place_ != Place::Function && place_ != Place::Site && find(program_.states, node.text)) {
      reads_state_ = true;
      return;
    }
    Suggestion suggestion(node.text);
    for (const std::string_view name : scope_) suggestion.offer(name);
    checker_.unknown(name_of(node), "variable", suggestion);
  }

  void apply(const Node& node) {
    if (lemma_ != nullptr && node.text == "using") {
      expect_arguments(node, 2, any_number);
      for (const Node& cited : std::span(node.children).first(node.children.size() - 1))
        citation(cited);
      return expression(node.children.back());
    }
    const BuiltinInfo* info = nullptr;
    if (const TermId term = callee(node)) {
      const std::size_t count = program_.terms[term].parameters.size();
      expect_arguments(node, count, count);
    } else if (const FunctionSyntax* function = find(program_.functions, node.text)) {
      expect_arguments(node, function->parameters.size(), function->parameters.size());
    } else if ((info = find_builtin(node.text)) != nullptr) {
      expect_arguments(node, info->least, info->most);
    } else {
      special_head(node);
    }
    for (std::size_t i = 0; i < node.children.size(); ++i) argument(node.children[i], i, info);
  }

  void argument(const Node& node, std::size_t index, const BuiltinInfo* info) {
    const auto is = [&](Builtin builtin) { return info != nullptr && info->builtin == builtin; };
    if ((is(Builtin::Any) && index == 0) || (is(Builtin::As) && index == 1)) {
      model(node);
    } else if ((is(Builtin::WidthOf) || is(Builtin::TypeOf)) && node.kind == Kind::Name) {
      variable(node, true);
    } else {
      expression(node);
    }
  }

  // A variant, or in a site an operator. A builtin of the same name and arity comes first.
  TermId callee(const Node& node) {
    const TermId id = find(program_.term_names, node.text);
    if (!id || resolves_to_helper(program_, node)) return {};
    const Term& term = program_.terms[id];
    if (term.variant) return id;
    if (!term.op || place_ != Place::Site) return {};
    calls_operator_ = true;
    return id;
  }

  void special_head(const Node& node) {
    const std::string_view head = node.text;
    const std::string_view stem = head.substr(0, head.size() - 1);
    if (head.starts_with(':') || head.ends_with('?') || find(program_.class_names, head)) {
      expect_arguments(node, 1, 1);
    } else if (head.ends_with('!')) {
      if (is_bound(stem)) return;
      const std::size_t count =
          checker_.lookup(program_.macros, {stem, node.location}, "macro")->words.size() - 1;
      expect_arguments(node, count, count);
    } else {
      Suggestion suggestion(head);
      for (const BuiltinInfo& info : builtins()) suggestion.offer(info.name);
      for (const auto& entry : program_.functions) suggestion.offer(entry.first);
      checker_.unknown(head_of(node, program_.sources), "function", suggestion);
    }
  }

  const Checker& checker_;
  const Program& program_;
  Place place_;
  Use use_;
  const FunctionSyntax* lemma_ = nullptr;
  std::vector<std::string_view> scope_;
  bool calls_operator_ = false;
  bool reads_state_ = false;
};

using Place = SpecChecker::Place;

void check_function(const Checker& checker, const FunctionSyntax& function, bool is_lemma) {
  SpecChecker spec(checker, Place::Function);
  for (const Node& parameter : function.parameters) {
    spec.model(parameter.children[0]);
    spec.bind(parameter.text);
  }
  if (!is_lemma) spec.model(function.result);
  if (is_lemma) spec.enter_lemma(function);
  spec.expression(function.body);
}

// Whether a citation's names are variables of its rule is checked when it is elaborated.
void check_citation(const Checker& checker, const Node& citation) {
  SpecChecker(checker, Place::Function, [](const Node&, bool) { return true; }).citation(citation);
}

void check_effect(const Checker& checker, SpecChecker& spec, const Node& clause) {
  const bool names_first = clause.text == "loads" || clause.text == "writes";
  for (const Node& argument : std::span(clause.children).subspan(names_first ? 1 : 0)) {
    spec.expression(argument);
  }
  const Node& first = clause.children[0];
  if (names_first && first.kind != Kind::Name) throw Mistake{first.location, "expected a name"};
  if (clause.text == "loads") spec.bind(first.text);
  if (clause.text == "writes") checker.lookup(checker.program.states, name_of(first), "state");
}

void check_operator(const Checker& checker, Operator& op) {
  // Costs, requirements and swaps are computed by the compiler, which cannot see operands' values.
  SpecChecker early(checker, Place::Function, [&](const Node& name, bool only_type) {
    for (const Operator::Parameter& parameter : op.parameters) {
      if (parameter.name.text != name.text) continue;
      if (only_type || parameter.kind != Operator::Parameter::Kind::Operand) return true;
      throw Mistake{name.location, fmt::format("'{}' is an operand, so its value is not known "
                                               "until the program runs",
                                               name.text)};
    }
    return false;
  });
  SpecChecker spec(checker, Place::Operator);
  for (const auto& variable : op.variables) {
    early.bind(variable.name.text);
    spec.bind(variable.name.text);
  }
  for (const auto& parameter : op.parameters) spec.bind(parameter.name.text);
  for (const Node* requirement : op.requirements) early.expression(*requirement);
  if (op.cost != nullptr) early.expression(*op.cost);
  if (op.commutation) {
    for (const auto& change : op.commutation->changes) early.expression(*change.second);
  }
  for (const Node* effect : op.effects) check_effect(checker, spec, *effect);
  if (op.means != nullptr) {
    for (const Node& result : op.means->children) spec.expression(result);
  }
  op.is_skeleton = op.is_skeleton || spec.reads_state();
}

// The shapes that ISLE's parser insists on.
void check_annotation_shape(const FormSyntax& form) {
  const std::string_view keyword = form.keyword.text;
  const auto is_unary = [](const Node& part, std::string_view head) {
    return part.is_apply(head) && part.children.size() == 1;
  };
  const auto require = [&](bool holds, std::string_view shape) {
    if (!holds) throw Mistake{form.keyword.location, fmt::format("expected {}", shape)};
  };
  const std::vector<Node>& parts = form.parts;
  if (keyword == "model") {
    require(parts.size() == 1 && (is_unary(parts[0], "type") || is_unary(parts[0], "const")),
            "(model NAME (type MODEL)) or (model NAME (const VALUE))");
  } else if (keyword == "state") {
    require(parts.size() == 2 && is_unary(parts[0], "type") && is_unary(parts[1], "default"),
            "(state NAME (type MODEL) (default CONDITION))");
  }
  for (const Node& part : parts) {
    if (keyword == "spec") {
      const bool modifies =
          part.text == "modifies" && !part.children.empty() && part.children.size() <= 2;
      require(modifies || part.text == "provide" || part.text == "require" || part.text == "match",
              "only 'provide', 'require', 'match' and (modifies STATE [CONDITION]) in a spec");
    } else if (keyword == "instantiate" && form.words.size() == 2) {
      require(is_unary(part, "tag"), "(instantiate TERM FORM (tag NAME)...)");
    } else if (keyword == "instantiate" || keyword == "form") {
      require(part.children[0].is_apply("args") && is_unary(part.children[1], "ret"),
              "each signature to be ((args MODEL...) (ret MODEL))");
    }
  }
}

void attach_spec(Checker& checker, const FormSyntax& form) {
  Term& term = checker.program.terms[checker.term(form.words[0])];
  if (term.spec != nullptr) throw Mistake{form.words[0].location, "this term already has a spec"};
  if (term.op || term.role != Role::None) {
    throw Mistake{form.words[0].location, "this term already has a meaning"};
  }
  if (form.words.size() - 1 != term.parameters.size()) {
    throw Mistake{form.words[0].location,
                  fmt::format("'{}' has {} parameters, but its spec names {}", term.name.text,
                              term.parameters.size(), form.words.size() - 1)};
  }
  SpecChecker spec(checker, Place::Annotation);
  spec.bind("result");
  for (const Name& parameter : std::span(form.words).subspan(1)) spec.bind(parameter.text);
  for (const Node& clause : form.parts) {
    if (clause.text == "modifies") spec.bind(clause.children.back().text);
  }
  for (const Node& clause : form.parts) {
    if (clause.text == "modifies") {
      checker.lookup(checker.program.states, name_of(clause.children[0]), "state");
    } else {
      for (const Node& condition : clause.children) spec.expression(condition);
    }
  }
  term.spec = &form;
  if (term.macro != nullptr && checker.program.trusts_macro_specs) {
    term.macro = nullptr;
    term.extern_extractor = term.name;
  }
}

void attach_model(Checker& checker, const FormSyntax& form) {
  Program& program = checker.program;
  SpecChecker spec(checker, Place::Annotation);
  const Node& body = form.parts[0].children[0];
  if (form.parts[0].text == "type") {
    spec.model(body);
    program.sorts[checker.sort(form.words[0])].model = &body;
  } else {
    spec.expression(body);
    const std::string name =
        fmt::format("{}{}", form.words[0].text.starts_with('$') ? "" : "$", form.words[0].text);
    const Name constant = {name, form.words[0].location};
    program.constants[checker.lookup(program.constant_names, constant, "constant")].model = &body;
  }
}

void check_annotation(Checker& checker, const FormSyntax& form,
                      const NameTable<const FormSyntax*>& named_forms) {
  const std::string_view keyword = form.keyword.text;
  SpecChecker spec(checker, Place::Annotation);
  if (keyword == "spec") attach_spec(checker, form);
  if (keyword == "model") attach_model(checker, form);
  if (keyword == "macro") {
    for (const Name& parameter : std::span(form.words).subspan(1)) spec.bind(parameter.text);
    spec.expression(form.parts[0]);
  }
  if (keyword == "state") {
    spec.model(form.parts[0].children[0]);
    spec.expression(form.parts[1].children[0]);
  }
  if (keyword != "form" && keyword != "instantiate") return;
  const FormSyntax* signatures = &form;
  if (form.words.size() == 2) signatures = checker.lookup(named_forms, form.words[1], "form");
  for (const Node& signature : signatures->parts) {
    for (const Node& side : signature.children) {
      for (const Node& model : side.children) spec.model(model);
    }
    if (keyword == "form") continue;
    const std::size_t count = checker.program.terms[checker.term(form.words[0])].parameters.size();
    if (signature.children[0].children.size() != count) {
      throw Mistake{form.words[0].location,
                    fmt::format("a signature here does not have this term's {} arguments", count)};
    }
  }
}

void declare(Checker& checker, std::span<const FunctionSyntax> definitions, std::string_view what,
             NameTable<const FunctionSyntax*>& names) {
  for (const FunctionSyntax& definition : definitions) {
    checker.attempt([&] {
      const auto [entry, added] = names.emplace(definition.name.text, &definition);
      if (!added) checker.duplicate(definition.name, what, entry->second->name.location);
    });
  }
}

// ISLE's compiler does not look inside annotations, so a mistake in one cannot stop a build. It is
// a warning, the annotation is ignored, and the proof gate finds the term without a meaning.
void check_annotations(Checker& checker) {
  Program& program = checker.program;
  NameTable<const FormSyntax*> named_forms;
  std::vector<const FormSyntax*> annotations;
  for (const FormSyntax& form : program.syntax.forms) {
    const std::string_view keyword = form.keyword.text;
    if (!checker.attempt([&] { check_annotation_shape(form); })) continue;
    if (keyword == "macro") program.macros.emplace(form.words[0].text, &form);
    if (keyword == "state") program.states.emplace(form.words[0].text, &form);
    if (keyword == "form") named_forms.emplace(form.words[0].text, &form);
    annotations.push_back(&form);
  }
  for (const FormSyntax* form : annotations) {
    checker.attempt([&] {
      try {
        check_annotation(checker, *form, named_forms);
      } catch (const Mistake& mistake) {
        if (!is_isle_annotation(*form)) throw;
        checker.diagnostics.warning(mistake.location,
                                    mistake.message + " (this annotation is ignored)");
        if (form->keyword.text == "macro") program.macros.erase(form->words[0].text);
      }
    });
  }
}

}  // namespace

bool resolves_to_helper(const Program& program, const Node& call) {
  const std::size_t count = call.children.size();
  if (const FunctionSyntax* function = find(program.functions, call.text)) {
    return function->parameters.size() == count;
  }
  const BuiltinInfo* info = find_builtin(call.text);
  return info != nullptr && count >= info->least && count <= info->most;
}

bool check_site(const Checker& checker, const Node& body, const Use& use) {
  SpecChecker spec(checker, Place::Site, use);
  spec.expression(body);
  return spec.calls_operator();
}

void check_specifications(Checker& checker) {
  Program& program = checker.program;
  declare(checker, program.syntax.functions, "the function", program.functions);
  declare(checker, program.syntax.lemmas, "the lemma", program.lemmas);
  checker.for_each_form("scratch", [&](const FormSyntax& form) {
    const auto [entry, added] = program.states.emplace(form.words[0].text, &form);
    if (!added) checker.duplicate(form.words[0], "the state", entry->second->words[0].location);
    program.scratches.push_back(&form);
    SpecChecker(checker, Place::Function).model(form.parts[0]);
  });
  check_annotations(checker);
  for (const Type& type : program.types) {
    checker.attempt([&] { SpecChecker(checker, Place::Function).model(*type.model); });
  }
  for (const FunctionSyntax& function : program.syntax.functions) {
    checker.attempt([&] { check_function(checker, function, false); });
  }
  for (const FunctionSyntax& lemma : program.syntax.lemmas) {
    checker.attempt([&] { check_function(checker, lemma, true); });
  }
  for (const RuleSyntax& rule : program.syntax.rules) {
    for (const Node& citation : rule.citations)
      checker.attempt([&] { check_citation(checker, citation); });
  }
  for (Operator& op : program.operators) checker.attempt([&] { check_operator(checker, op); });
}

}  // namespace skerry::dsl
