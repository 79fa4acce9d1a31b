// A failed query, as its rule's author wants to see it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/obligation.hpp"

namespace skerry::verify {

// Names, or pieces of the rule, each with its value.
using Valuation = std::vector<std::pair<std::string, std::string>>;

struct Counterexample {
  std::string types;
  std::string reason;
  Valuation inputs{};
  Valuation subterms{};
  std::string left{};  // Empty unless the rule is a rewrite.
  std::string right{};
  std::vector<std::string> holds_at{};  // Other types, at which the rule is proved.

  // One aligned line for each input, subterm and side.
  std::string table() const;
};

Valuation describe_inputs(const dsl::Program& program, const semantics::ExprGraph& graph,
                          const semantics::Obligation& obligation, const semantics::Query& query,
                          const semantics::Assignment& assignment);

Counterexample explain(const dsl::Program& program, const semantics::ExprGraph& graph,
                       const semantics::Obligation& obligation, const semantics::Query& query,
                       const semantics::Assignment& assignment);

}  // namespace skerry::verify
