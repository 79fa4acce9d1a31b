#include "dsl/theory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

RuleSet read_set(const Program& program, const std::vector<RuleSet>& earlier,
                 const FormSyntax& form) {
  expect_words(form, 2, SIZE_MAX, "(ruleset NAME MEMBER...), where a member is a rule or a set");
  RuleSet set = {form.words[0], {}};
  for (const Name& member : std::span(form.words).subspan(1))
    set.rules.merge(rules_named(program, earlier, member));
  return set;
}

}  // namespace

bool is_axiom(const Program& program, const Rule& rule) {
  return program.sources.text(rule.location) == "axiom";
}

bool is_saturating(const Term& term) {
  return term.role == Role::Rewrite && term.is_multi && term.parameters == std::vector{term.result};
}

std::set<TermId> theories_of(const Program& program) {
  std::set<TermId> terms;
  for (const Rule& rule : program.rules) {
    const std::vector<std::string_view>& row = rule.syntax->row;
    if (is_axiom(program, rule) || (!row.empty() && row.back() == "reverse"))
      terms.insert(rule.term);
  }
  for (const RuleSet& set : rule_sets_of(program)) {
    for (const RuleId id : set.rules) terms.insert(program.rules[id].term);
  }
  return terms;
}

std::vector<RuleSet> rule_sets_of(const Program& program) {
  std::vector<RuleSet> sets;
  for (const FormSyntax& form : program.syntax.forms) {
    if (form.keyword.text == "ruleset") sets.push_back(read_set(program, sets, form));
  }
  return sets;
}

std::set<RuleId> rules_named(const Program& program, const std::vector<RuleSet>& sets,
                             const Name& name) {
  Suggestion suggestion(name.text);
  for (const RuleSet& set : sets) {
    if (set.name.text == name.text) return set.rules;
    suggestion.offer(set.name.text);
  }
  std::set<RuleId> found;
  const std::string family = fmt::format("{}.", name.text);
  for (const RuleId id : program.rules.ids()) {
    const Rule& rule = program.rules[id];
    const Term& term = program.terms[rule.term];
    if (!is_saturating(term)) continue;
    if (rule.name == name.text || rule.name.starts_with(family) || term.name.text == name.text)
      found.insert(id);
    if (found.empty()) suggestion.offer(rule.name);
  }
  if (!found.empty()) return found;
  throw Mistake{name.location,
                fmt::format("'{}' is no earlier set, and no rule of a term like 'simplify'{}",
                            name.text, suggestion.text())};
}

std::map<TypeId, Name> approximations_of(const Program& program) {
  std::map<TypeId, Name> reasons;
  for (const FormSyntax& form : program.syntax.forms) {
    if (form.keyword.text != "approximate") continue;
    const ConstantId type = find(program.constant_names, form.words[0].text);
    reasons.emplace(program.constants[type].type, name_of(form.parts[0]));
  }
  return reasons;
}

void check_theory(Checker& checker) {
  std::vector<RuleSet> sets;
  checker.for_each_form("ruleset", [&](const FormSyntax& form) {
    for (const RuleSet& set : sets) {
      if (set.name.text == form.words[0].text)
        checker.duplicate(form.words[0], "the set", set.name.location);
    }
    sets.push_back(read_set(checker.program, sets, form));
  });
  checker.for_each_form("approximate", [&](const FormSyntax& form) {
    checker.type(form.words[0]);
    if (form.parts[0].kind != Node::Kind::String)
      throw Mistake{form.parts[0].location, "expected (approximate TYPE \"reason\")"};
  });
}

}  // namespace skerry::dsl
