// The forms of a theory that concern rules and types: `axiom`, `ruleset` and `approximate`. Its
// terms, sketches, goals and theorems are read in compiler/theory.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "dsl/program.hpp"

namespace skerry::dsl {

struct RuleSet {
  Name name;
  std::set<RuleId> rules;
};

bool is_axiom(const Program& program, const Rule& rule);

// Whether the term can drive saturation: a multi `rewrite` from one value to another of its IR.
bool is_saturating(const Term& term);

// The terms whose rules are written for saturation: one is an axiom or two-way, or is in a set.
std::set<TermId> theories_of(const Program& program);

// In source order.
std::vector<RuleSet> rule_sets_of(const Program& program);
// The rules that a name stands for: one of `sets`, a term's rules, or a rule with its rows and its
// reverse. Throws a `Mistake` if there are none.
std::set<RuleId> rules_named(const Program& program, const std::vector<RuleSet>& sets,
                             const Name& name);

// The types whose models only stand in for them, each with its author's reason.
std::map<TypeId, Name> approximations_of(const Program& program);

struct Checker;
void check_theory(Checker& checker);

}  // namespace skerry::dsl
