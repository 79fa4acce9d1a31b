#include "compiler/theory/theory.hpp"

#include <fmt/format.h>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"

namespace skerry::theory {
namespace {

using dsl::Node;

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  for (const Item& other : items) {
    if (other.name.text == item.name.text)
      throw Mistake{item.name.location, fmt::format("'{}' is defined twice", item.name.text)};
  }
  items.push_back(std::move(item));
}

bool has_shape(const Node& clause, std::string_view head, std::size_t count) {
  return clause.is_apply(head) && clause.children.size() == count;
}

}  // namespace

Theory::Theory(const dsl::Program& program, const semantics::Model& model, Diagnostics& diagnostics)
    : language(program, model), reader(language), sets_(rule_sets_of(program)) {
  // Definitions come first, and one that is wrong would make all its users seem so.
  for (const bool is_first : {true, false}) {
    for (const dsl::FormSyntax& form : program.syntax.forms) {
      if (is_definition(form) != is_first) continue;
      try {
        is_first ? reader.define(form) : read(form);
      } catch (const Mistake& mistake) {
        diagnostics.report(mistake);
        if (is_first) return;
      }
    }
  }
}

void Theory::read(const dsl::FormSyntax& form) {
  const std::string_view keyword = form.keyword.text;
  if (keyword == "goal") add_once(goals, read_goal(form));
  if (keyword == "theorem") add_once(theorems, read_theorem(form));
  if (keyword == "proof") add_once(proofs, read_proof(form));
  if (keyword != "reject") return;
  if (form.parts[0].kind != Node::Kind::String)
    throw Mistake{form.parts[0].location, "expected (reject TERM \"reason\")"};
  rejections.push_back({node_term(form.words[0]), form.parts[0].text});
}

Selection Theory::rules_named(std::span<const dsl::Name> names) const {
  Selection rules;
  for (const dsl::Name& name : names) rules.merge(dsl::rules_named(language.program, sets_, name));
  return rules;
}

Selection Theory::rules_in(const Node& clause) const {
  dsl::expect_arguments(clause, 1, dsl::any_number);
  std::vector<dsl::Name> names;
  for (const Node& child : clause.children) {
    if (child.kind != Node::Kind::Name)
      throw Mistake{child.location, "expected the name of a rule or of a set"};
    names.push_back(name_of(child));
  }
  return rules_named(names);
}

dsl::TermId Theory::node_term(const dsl::Name& name) const {
  const dsl::Program& program = language.program;
  Suggestion suggestion(name.text);
  for (const dsl::TermId id : program.terms.ids()) {
    const dsl::Term& term = program.terms[id];
    if (!term.has_rules || !term.is_pure || term.is_multi || term.parameters.size() != 1 ||
        program.sorts[term.parameters[0]].kind != dsl::Sort::Kind::Value)
      continue;
    if (term.name.text == name.text) return id;
    suggestion.offer(term.name.text);
  }
  throw Mistake{name.location, fmt::format("'{}' is no pure term with rules on one value{}",
                                           name.text, suggestion.text())};
}

dsl::TermId Theory::cost_named(const dsl::Name& name) const {
  const dsl::TermId id = node_term(name);
  const dsl::Sort& result = language.program.result_sort(id);
  if (result.kind == dsl::Sort::Kind::Integer && !result.is_signed) return id;
  throw Mistake{name.location, "a cost must give an unsigned integer, such as u64"};
}

Goal Theory::read_goal(const dsl::FormSyntax& form) {
  constexpr const char* shape =
      "a goal is (goal NAME (from TERM) CLAUSE... (reach SKETCH)), where a clause is "
      "(rules NAME...), (cost TERM) or (reach SKETCH)";
  if (!has_shape(form.parts[0], "from", 1) || !form.parts.back().is_apply("reach"))
    throw Mistake{form.keyword.location, shape};
  Goal goal = {form.words[0], reader.terms(std::array{form.parts[0].children.data()})[0], {}};
  Goal::Stage stage;
  for (const Node& clause : std::span(form.parts).subspan(1)) {
    if (clause.is_apply("rules")) {
      stage.rules = rules_in(clause);
    } else if (has_shape(clause, "cost", 1)) {
      stage.cost = cost_named(name_of(clause.children[0]));
    } else if (has_shape(clause, "reach", 1)) {
      stage.sketch = reader.sketch(clause.children[0]);
      stage.location = clause.children[0].location;
      goal.stages.push_back(stage);
    } else {
      throw Mistake{clause.location, shape};
    }
  }
  return goal;
}

Theorem Theory::read_theorem(const dsl::FormSyntax& form) {
  const Node& last = form.parts.back();
  const bool has_rules = form.parts[0].is_apply("rules");
  if (form.parts.size() != (has_rules ? 2 : 1) || !last.is_apply("equal") ||
      last.children.size() < 2) {
    throw Mistake{form.keyword.location,
                  "a theorem is (theorem NAME [(rules NAME...)] (equal TERM TERM...))"};
  }
  std::vector<const Node*> nodes;
  nodes.reserve(last.children.size());
  for (const Node& child : last.children) nodes.push_back(&child);
  return {form.words[0], has_rules ? rules_in(form.parts[0]) : Selection(), reader.terms(nodes)};
}

WrittenProof Theory::read_proof(const dsl::FormSyntax& form) {
  std::vector<const Node*> nodes;
  for (const Node& clause : form.parts) {
    const bool is_step = has_shape(clause, "by", 2) || has_shape(clause, "back", 2);
    if (nodes.empty() ? !has_shape(clause, "from", 1) : !is_step) {
      throw Mistake{clause.location,
                    "a proof is (proof NAME (from TERM) STEP...), where a step is (by RULE TERM) "
                    "or (back RULE TERM)"};
    }
    nodes.push_back(&clause.children.back());
  }
  const std::vector<Written> terms = reader.terms(nodes);
  WrittenProof proof = {form.words[0], terms[0], {}};
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const Node& clause = form.parts[i];
    proof.steps.push_back({name_of(clause.children[0]), clause.text == "back", terms[i]});
  }
  return proof;
}

}  // namespace skerry::theory
