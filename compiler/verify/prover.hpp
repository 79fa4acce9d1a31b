// Decides one query: tests first, then a ladder of encodings.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "compiler/semantics/obligation.hpp"
#include "compiler/verify/solver.hpp"

namespace skerry::verify {

// About 20 seconds.
inline constexpr unsigned default_budget = 30'000'000;

struct Verdict {
  enum class Kind : std::uint8_t { Holds, Fails, Unknown };
  Kind kind = Kind::Unknown;
  Assignment counterexample{};  // Replayed on the evaluator, with each choice at its default.
};

class Prover {
 public:
  Prover(ExprGraph& graph, unsigned budget) : graph_(graph), solver_(graph), budget_(budget) {}

  // Tries edge and random inputs only. Never says that the query holds.
  Verdict test(const semantics::Query& query, const semantics::Obligation& obligation);
  Verdict prove(const semantics::Query& query, const semantics::Obligation& obligation);
  // Whether the obligation's assumption can hold.
  Answer is_possible(const semantics::Obligation& obligation);

 private:
  ExprId with_witnesses(const semantics::Query& query);
  Verdict replay(const semantics::Query& query, Assignment assignment);
  Solution climb(ExprId formula, ExprId assumption, std::span<const ExprId> immediates);
  std::optional<Solution> split(ExprId formula, ExprId assumption, ExprId variable);
  ExprId abstract(ExprId formula);

  ExprGraph& graph_;
  Solver solver_;
  unsigned budget_;
  std::set<ExprId> unsatisfiable_;
  std::set<ExprId> possible_;
};

}  // namespace skerry::verify
