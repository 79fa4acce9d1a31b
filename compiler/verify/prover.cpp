#include "compiler/verify/prover.hpp"

#include <algorithm>

#include "compiler/verify/sampler.hpp"
#include "support/choices.hpp"

namespace skerry::verify {

using semantics::Evaluator;
using semantics::Expr;
using semantics::Obligation;
using semantics::Op;
using semantics::Query;
using semantics::Wide;

namespace {

constexpr unsigned sample_rounds = 100;
constexpr std::size_t max_witnesses = 32;
constexpr std::size_t max_cases = 260;
// Far above the number of any variable of a rule.
constexpr unsigned first_abstract_variable = 1U << 24;

// Operations whose circuits are too large for a SAT solver to compare two of.
bool is_hard(const Expr& expr) {
  return (expr.op >= Op::Mul && expr.op <= Op::Srem) || (is_float(expr.op) && expr.op != Op::FLess);
}

}  // namespace

// The goal with likely values put in for the chosen variables. If this holds, so does the goal.
ExprId Prover::with_witnesses(const Query& query) {
  if (query.chosen.empty()) return query.goal;
  ExprId any = graph_.truth(false);
  Choices choices;
  std::size_t count = 0;
  do {
    std::map<ExprId, ExprId> witness;
    for (const semantics::Choice& choice : query.chosen) {
      std::vector<ExprId> options;
      for (const ExprId candidate : query.candidates) {
        if (candidate != choice.variable &&
            graph_.width(candidate) == graph_.width(choice.variable)) {
          options.push_back(candidate);
        }
      }
      options.push_back(choice.fallback);
      witness[choice.variable] = options[choices.choose(options.size())];
    }
    any = graph_.either(any, substitute(graph_, query.goal, witness));
  } while (++count < max_witnesses && choices.advance());
  return any;
}

// A counterexample counts only if the evaluator agrees, and no choice would mend it.
Verdict Prover::replay(const Query& query, Assignment assignment) {
  if (!query.chosen.empty()) {
    std::map<ExprId, ExprId> fixed;
    for (const ExprId id : graph_.cone(query.goal)) {
      if (graph_[id].op == Op::Variable)
        fixed[id] = graph_.constant(assignment[id], graph_.width(id));
    }
    for (const semantics::Choice& choice : query.chosen) {
      fixed.erase(choice.variable);
      assignment[choice.variable] = evaluate(graph_, choice.fallback, assignment);
    }
    const ExprId mended = substitute(graph_, query.goal, fixed);
    if (solver_.solve(mended, budget_).answer != Answer::Unsatisfiable) return {};
  }
  const ExprId broken = graph_.both(query.assumption, graph_.negate(query.goal));
  if (!evaluate(graph_, broken, assignment)) return {};
  return {Verdict::Kind::Fails, std::move(assignment)};
}

Verdict Prover::test(const Query& query, const Obligation& obligation) {
  const std::array roots = {query.assumption, with_witnesses(query)};
  if (graph_.is(roots[1], 1)) return {};
  Evaluator evaluator(graph_, roots);
  Sampler sampler;
  Assignment assignment;
  unsigned replays_left = 3;
  for (unsigned round = 0; round < sample_rounds && replays_left > 0; ++round) {
    sampler.assign(graph_, evaluator.variables(), obligation.limits, round, assignment);
    evaluator.run(assignment);
    if (!evaluator[roots[0]]) continue;
    possible_.insert(query.assumption);
    if (evaluator[roots[1]]) continue;
    if (Verdict verdict = replay(query, assignment); verdict.kind == Verdict::Kind::Fails)
      return verdict;
    --replays_left;
  }
  return {};
}

Answer Prover::is_possible(const Obligation& obligation) {
  const ExprId assumption = obligation.refinement.assumption;
  if (possible_.contains(assumption) ||
      test({assumption, graph_.truth(false)}, obligation).kind == Verdict::Kind::Fails) {
    return Answer::Satisfiable;
  }
  return solver_.solve(assumption, budget_).answer;
}

// Replaces each hard operation by a variable, equal wherever the operands are. That forgets facts
// and adds none, so if the result has no solution, neither has `formula`.
ExprId Prover::abstract(ExprId formula) {
  std::vector<std::pair<ExprId, ExprId>> replaced;
  semantics::Copier copy(graph_, graph_, [&](ExprId id) -> ExprId {
    if (!is_hard(graph_[id])) return {};
    const ExprId variable =
        graph_.variable(first_abstract_variable + replaced.size(), graph_.width(id));
    return replaced.emplace_back(id, variable).second;
  });
  ExprId result = copy(formula);
  // Copying operands may find more hard operations, so `replaced` can grow during this loop.
  for (std::size_t i = 0; i != replaced.size(); ++i) {
    const Expr a = graph_[replaced[i].first];
    for (std::size_t j = 0; j < i; ++j) {
      const Expr b = graph_[replaced[j].first];
      if (a.op != b.op || a.width != b.width ||
          graph_.width(a.slots[0]) != graph_.width(b.slots[0])) {
        continue;
      }
      ExprId same = graph_.truth(true);
      for (std::size_t k = 0; k < a.operands().size(); ++k) {
        const ExprId first = copy(a.slots[k]);
        same = graph_.both(same, graph_.equal(first, copy(b.slots[k])));
      }
      const ExprId equal = graph_.equal(replaced[i].second, replaced[j].second);
      result = graph_.both(result, graph_.implies(same, equal));
    }
  }
  return result;
}

// One query for each value that the assumption allows `variable`, if those are few.
std::optional<Solution> Prover::split(ExprId formula, ExprId assumption, ExprId variable) {
  std::vector<Wide> values;
  if (!solver_.enumerate(assumption, variable, max_cases, budget_ / 10, values))
    return std::nullopt;
  std::ranges::sort(values);
  for (const Wide& value : values) {
    const ExprId constant = graph_.constant(value, graph_.width(variable));
    Solution solution = solver_.solve(substitute(graph_, formula, {{variable, constant}}), budget_);
    solution.assignment[variable] = value;
    if (solution.answer != Answer::Unsatisfiable) return solution;
  }
  return Solution{Answer::Unsatisfiable};
}

// `formula` implies `assumption`.
Solution Prover::climb(ExprId formula, ExprId assumption, std::span<const ExprId> immediates) {
  std::vector<ExprId> hard = graph_.cone(formula);
  std::erase_if(hard, [&](ExprId id) { return !is_hard(graph_[id]); });
  if (hard.empty()) return solver_.solve(formula, budget_);

  if (solver_.solve(abstract(formula), budget_ / 10).answer == Answer::Unsatisfiable) {
    return {Answer::Unsatisfiable};
  }
  const std::vector<ExprId> feeding = graph_.cone(hard);
  const std::vector<ExprId> guarded = graph_.cone(assumption);
  for (const ExprId variable : immediates) {
    if (!std::ranges::binary_search(feeding, variable) ||
        !std::ranges::binary_search(guarded, variable)) {
      continue;
    }
    if (std::optional<Solution> solution = split(formula, assumption, variable))
      return std::move(*solution);
  }
  return solver_.solve(formula, budget_);
}

Verdict Prover::prove(const Query& query, const Obligation& obligation) {
  const ExprId formula = graph_.both(query.assumption, graph_.negate(with_witnesses(query)));
  if (unsatisfiable_.contains(formula)) return {Verdict::Kind::Holds};
  if (Verdict verdict = test(query, obligation); verdict.kind == Verdict::Kind::Fails)
    return verdict;
  Solution solution = climb(formula, query.assumption, obligation.immediates);
  if (solution.answer == Answer::Satisfiable) {
    Verdict verdict = replay(query, solution.assignment);
    if (verdict.kind == Verdict::Kind::Fails || query.chosen.empty()) return verdict;
    // The likely witnesses were not enough, so the solver must find its own.
    std::vector<ExprId> chosen;
    chosen.reserve(query.chosen.size());
    for (const semantics::Choice& choice : query.chosen) chosen.push_back(choice.variable);
    solution =
        solver_.solve(graph_.both(query.assumption, graph_.negate(query.goal)), budget_, chosen);
    if (solution.answer == Answer::Satisfiable) return replay(query, solution.assignment);
    return {solution.answer == Answer::Unsatisfiable ? Verdict::Kind::Holds
                                                     : Verdict::Kind::Unknown};
  }
  if (solution.answer == Answer::Unknown) return {};
  unsatisfiable_.insert(formula);
  return {Verdict::Kind::Holds};
}

}  // namespace skerry::verify
