// Z3, behind the expression form. No other file of the verifier sees it.
#pragma once

#include <memory>
#include <optional>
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

  // The units used so far.
  std::uint64_t spent() const { return spent_; }

  // An SMT-LIB script that asks for a solution of `formula`, and of `always` whatever values the
  // variables in `universal` take.
  std::string script(ExprId formula, ExprId always, std::span<const ExprId> universal);

  static std::string version();

 private:
  class Encoding;
  Encoding& encoding();

  const ExprGraph& graph_;
  std::unique_ptr<Encoding> encoding_;  // Made on first use: a context costs milliseconds.
  std::uint64_t spent_ = 0;
  std::uint64_t counted_ = 0;  // The context's own count.
};

}  // namespace skerry::verify
