// Decides a formula by trying one encoding after another.
#pragma once

#include <cstdint>
#include <set>

#include "compiler/verify/solver.hpp"

namespace skerry::verify {

// Whether the evaluator finds the formula true.
bool satisfies(const ExprGraph& graph, ExprId formula, const Assignment& assignment);

class Ladder {
 public:
  Ladder(ExprGraph& graph, Solver& solver) : graph_(graph), solver_(solver) {}

  // `budget` is for each encoding. A solution has been confirmed by the evaluator.
  Solution solve(ExprId formula, unsigned budget) { return solve(formula, budget, 0); }

 private:
  enum class Rung : std::uint8_t { Abstract, Bits, Linear, Cases, Integers, Reals, Plain };

  Solution solve(ExprId formula, unsigned budget, unsigned depth);
  // Empty if this rung cannot decide the formula, whatever its budget.
  std::optional<Solution> step(Rung rung, ExprId formula, ExprId normal, unsigned budget,
                               unsigned depth);
  std::optional<Solution> by_arithmetic(Rung rung, ExprId formula, unsigned budget);
  std::optional<Solution> by_cases(ExprId formula, unsigned budget, unsigned depth);

  ExprGraph& graph_;
  Solver& solver_;
  std::set<ExprId> unsatisfiable_;
  // What last worked, at each depth of cases. A rule's next type is much like its last.
  std::map<unsigned, Rung> favourites_;
};

}  // namespace skerry::verify
