// The meaning of a whole program: its operators, and every path through its rules.
#pragma once

#include <vector>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

inline constexpr std::size_t max_paths = 200'000;

// That an operator's `commutative` clause is true.
struct Law {
  dsl::OperatorId op;
  Expansion expansion;
};

struct Model {
  struct Options {
    bool wants_proofs = true;  // If false, rules that have no types are not looked at.
    unsigned threads = 1;
  };

  // Reports what is ill typed, except where only a solver can tell: see `Obligation::ill_typed`.
  Model(const dsl::Program& program, const Options& options, Diagnostics& diagnostics);

  Meanings meanings;
  // For each rule of a rewrite or of a term with a spec; or, for types alone, of any other term.
  Store<dsl::RuleId, std::unique_ptr<Expansion>> expansions;
  // The types at which each rule may fire. A rule that has no slots and no sites needs none.
  Store<dsl::RuleId, Instances> instances;
  Store<dsl::TermId, bool> is_helper;
  std::vector<Law> laws;
  std::vector<TestTypes> tests;
};

// Whether the term says what its rules must do.
inline bool has_goal(const dsl::Term& term) {
  return term.role == dsl::Role::Rewrite || term.spec != nullptr;
}

inline bool has_types(const dsl::Rule& rule) { return !rule.slots.empty() || !rule.sites.empty(); }

}  // namespace skerry::semantics
