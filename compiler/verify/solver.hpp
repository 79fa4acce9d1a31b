// Z3, behind the expression form. No other file of the verifier sees it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compiler/semantics/evaluator.hpp"

namespace skerry::verify {

using semantics::Assignment;
using semantics::ExprGraph;
using semantics::ExprId;

enum class Answer : std::uint8_t { Satisfiable, Unsatisfiable, Unknown };

struct Solution {
  Answer answer = Answer::Unknown;
  Assignment assignment{};
};

// One Z3 context. Its resource counts repeat exactly if it is asked the same things in the same
// order, so each rule has a solver of its own.
class Solver {
 public:
  explicit Solver(const ExprGraph& graph);
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  // Looks for values that make `formula` true, whatever values the variables in `universal` take.
  // `budget` is in Z3's resource units: about 1.5 million a second.
  Solution solve(ExprId formula, unsigned budget, std::span<const ExprId> universal = {});

  // Every value that `variable` has in some solution of `formula`. Returns false if there are more
  // than `most`, or the budget runs out.
  bool enumerate(ExprId formula, ExprId variable, std::size_t most, unsigned budget,
                 std::vector<semantics::Wide>& values);

  static std::string version();

 private:
  class Encoding;
  Encoding& encoding();

  const ExprGraph& graph_;
  std::unique_ptr<Encoding> encoding_;  // Made on first use: a context costs milliseconds.
};

}  // namespace skerry::verify
