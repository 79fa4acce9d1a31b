// The goals, theorems and proofs of a program.
#pragma once

#include "compiler/theory/reader.hpp"
#include "dsl/theory.hpp"

namespace skerry::theory {

// Empty for all rules.
using Selection = std::set<dsl::RuleId>;

struct Goal {
  struct Stage {
    saturate::Sketch sketch;
    Location location;
    Selection rules;
    dsl::TermId cost;  // None for the operators' own costs.
  };
  dsl::Name name;
  Written start;
  std::vector<Stage> stages;
};

// An explanation as it is written, with its rules by name.
struct WrittenProof {
  struct Step {
    dsl::Name rule;
    bool is_backward;
    Written result;
  };
  dsl::Name name;
  Written start;
  std::vector<Step> steps;
};

struct Theorem {
  dsl::Name name;
  Selection rules;
  std::vector<Written> chain;
};

// An input is wrong if `term` has a result for one of its nodes.
struct Rejection {
  dsl::TermId term;
  std::string_view reason;
};

class Theory {
 public:
  // Reports each form that is wrong, and leaves it out.
  Theory(const dsl::Program& program, const semantics::Model& model, Diagnostics& diagnostics);

  // These throw a `Mistake`.
  Selection rules_named(std::span<const dsl::Name> names) const;
  dsl::TermId cost_named(const dsl::Name& name) const;

  Language language;
  Reader reader;
  std::vector<Goal> goals;
  std::vector<Theorem> theorems;
  std::vector<WrittenProof> proofs;
  std::vector<Rejection> rejections;

 private:
  dsl::TermId node_term(const dsl::Name& name) const;
  Selection rules_in(const dsl::Node& clause) const;
  Goal read_goal(const dsl::FormSyntax& form);
  Theorem read_theorem(const dsl::FormSyntax& form);
  WrittenProof read_proof(const dsl::FormSyntax& form);
  void read(const dsl::FormSyntax& form);

  std::vector<dsl::RuleSet> sets_;
};

}  // namespace skerry::theory
