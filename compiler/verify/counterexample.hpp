// A failed query, as its rule's author wants to see it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/obligation.hpp"

namespace skerry::verify {

struct Counterexample {
  std::string types;
  std::string reason;
  std::vector<std::pair<std::string, std::string>> inputs;
  std::string left;  // Empty unless the rule is a rewrite.
  std::string right;

  // One aligned line for each input and side.
  std::string table() const;
};

Counterexample explain(const dsl::Program& program, const semantics::ExprGraph& graph,
                       const semantics::Obligation& obligation, const semantics::Query& query,
                       const semantics::Assignment& assignment);

}  // namespace skerry::verify
