// Decides one query: tests first, then a ladder of encodings.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "compiler/semantics/obligation.hpp"
#include "compiler/verify/ladder.hpp"

namespace skerry::verify {

// Up to about 20 seconds for each encoding.
inline constexpr unsigned default_budget = 30'000'000;

struct Verdict {
  enum class Kind : std::uint8_t { Holds, Fails, Unknown };
  Kind kind = Kind::Unknown;
  Assignment counterexample{};  // Replayed on the evaluator, with each choice at its default.
};

class Prover {
 public:
  Prover(ExprGraph& graph, unsigned budget)
      : graph_(graph), solver_(graph), ladder_(graph, solver_), budget_(budget) {}

  // Tries edge and random inputs only. Never says that the query holds.
  Verdict test(const semantics::Query& query, const semantics::Obligation& obligation);
  Verdict prove(const semantics::Query& query, const semantics::Obligation& obligation);
  // Whether the obligation's assumption can hold.
  Answer is_possible(const semantics::Obligation& obligation);
  // A counterexample whose values are as near to 0, 1, -1 and the extremes as can be found.
  Assignment shrink(const semantics::Query& query, Assignment counterexample);
  // For another solver. It is unsatisfiable just if the query holds.
  std::string script(const semantics::Query& query);

 private:
  ExprId premise(const semantics::Query& query);
  ExprId with_witnesses(const semantics::Query& query);
  Verdict replay(const semantics::Query& query, Assignment assignment);

  ExprGraph& graph_;
  Solver solver_;
  Ladder ladder_;
  unsigned budget_;
  std::set<ExprId> possible_;
  std::set<std::pair<ExprId, ExprId>> tested_;
};

}  // namespace skerry::verify
