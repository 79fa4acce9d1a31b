// The meaning of a whole program: its operators, and every path through its rules.
#pragma once

#include <functional>
#include <vector>

#include "compiler/semantics/annotations.hpp"
#include "compiler/semantics/laws.hpp"

namespace skerry::semantics {

// The types that a test's leaves and sites have.
struct TestTypes {
  InstanceCode sites;
  Store<dsl::VariableId, dsl::TypeId> leaves;
};

struct Model {
  struct Options {
    bool wants_proofs = true;  // If false, rules that have no types are not looked at.
    unsigned threads = 1;
    // Takes what a right side's terms provide for granted, even if nothing could satisfy it.
    bool trusts_provides = false;
    std::vector<std::string> skipped_tags{};
    // If set, only the tests and the rules with goals that it accepts are looked at. Such a model
    // is quick to make, and is good only for what making it reports.
    std::function<bool(Location)> focus{};
  };

  // Reports what is ill typed, except where only a solver can tell: see `Obligation::ill_typed`.
  Model(const dsl::Program& program, const Options& options, Diagnostics& diagnostics);

  // Whether the term says what its rules must do.
  static bool has_goal(const dsl::Program& program, dsl::TermId id);
  // When some rule of a higher priority is sure to fire instead.
  ExprId is_outranked(const dsl::Program& program, const Query& query, ExprGraph& graph) const;

  Meanings meanings;
  Annotations annotations;
  // For each rule of a rewrite or of a term with a spec; or, for types alone, of any other term.
  Store<dsl::RuleId, std::unique_ptr<Expansion>> expansions;
  // The types at which each rule may fire. A rule that has no slots and no sites needs none.
  Store<dsl::RuleId, Instances> instances;
  Store<dsl::TermId, bool> is_helper;
  std::vector<Law> laws;
  std::vector<TestTypes> tests;
};

inline bool has_types(const dsl::Rule& rule) { return !rule.slots.empty() || !rule.sites.empty(); }

}  // namespace skerry::semantics
