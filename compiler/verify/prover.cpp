#include "compiler/verify/prover.hpp"

#include <algorithm>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/sampler.hpp"
#include "support/choices.hpp"

namespace skerry::verify {

using semantics::Evaluator;
using semantics::Obligation;
using semantics::Op;
using semantics::Query;
using semantics::Wide;

namespace {

constexpr unsigned sample_rounds = 100;
constexpr unsigned float_rounds = 24;
constexpr std::size_t max_witnesses = 32;

std::vector<ExprId> chosen_variables(const Query& query) {
  std::vector<ExprId> chosen;
  chosen.reserve(query.chosen.size());
  for (const semantics::Choice& choice : query.chosen) chosen.push_back(choice.variable);
  return chosen;
}

// The plainest values of a width, plainest first.
std::vector<Wide> landmarks(unsigned width) {
  if (width == semantics::real_width) return {0, 1, exact::Fraction{~Wide()}.real(), 2};
  if (width == semantics::integer_width) return {0, 1, ~Wide(), 2};
  const Wide least = Wide(1) << (width - 1);
  return {0, 1, bits::ones<Wide>(width), least, least - 1};
}

}  // namespace

ExprId Prover::premise(const Query& query) {
  return query.facts ? graph_.both(query.assumption, query.facts) : query.assumption;
}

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
  const ExprId broken = graph_.both(premise(query), graph_.negate(query.goal));
  if (!satisfies(graph_, broken, assignment)) return {};
  return {Verdict::Kind::Fails, std::move(assignment)};
}

Assignment Prover::shrink(const Query& query, Assignment counterexample) {
  const ExprId broken = graph_.both(premise(query), graph_.negate(with_witnesses(query)));
  const auto accept = [&](ExprId variable, const Wide& value) {
    Assignment changed = counterexample;
    changed[variable] = value;
    if (!satisfies(graph_, broken, changed)) return false;
    Verdict verdict = replay(query, std::move(changed));
    if (verdict.kind == Verdict::Kind::Fails) counterexample = std::move(verdict.counterexample);
    return verdict.kind == Verdict::Kind::Fails;
  };
  // One variable's change may free another that came before it.
  for (unsigned pass = 0; pass < 2; ++pass) {
    for (const ExprId id : graph_.cone(broken)) {
      const unsigned width = graph_.width(id);
      if (graph_[id].op != Op::Variable ||
          std::ranges::any_of(landmarks(width), [&](const Wide& v) {
            return v == counterexample[id] || accept(id, v);
          })) {
        continue;
      }
      for (unsigned i = semantics::is_exact(width) ? 0 : width; i-- > 0;) {
        if (bits::bit(counterexample[id], i)) accept(id, counterexample[id] ^ Wide(1) << i);
      }
    }
  }
  return counterexample;
}

Verdict Prover::test(const Query& query, const Obligation& obligation) {
  const std::array roots = {premise(query), with_witnesses(query)};
  if (graph_.is(roots[1], 1) || tested_.contains({roots[0], roots[1]})) return {};
  Evaluator evaluator(graph_, roots);
  Sampler sampler;
  Assignment assignment;
  unsigned replays_left = 3;
  for (unsigned round = 0; round < sample_rounds + float_rounds && replays_left > 0; ++round) {
    sampler.assign(graph_, evaluator.variables(), obligation.limits, round, assignment);
    if (round >= sample_rounds) sampler.make_ordinary_floats(graph_, obligation.limits, assignment);
    try {
      evaluator.run(assignment);
    } catch (const exact::TooLarge&) {
      continue;
    }
    if (!evaluator[roots[0]]) continue;
    possible_.insert(query.assumption);
    if (evaluator[roots[1]]) continue;
    if (Verdict verdict = replay(query, assignment); verdict.kind == Verdict::Kind::Fails)
      return verdict;
    --replays_left;
  }
  tested_.emplace(roots[0], roots[1]);
  return {};
}

Answer Prover::is_possible(const Obligation& obligation) {
  const ExprId assumption = obligation.refinement.assumption;
  if (possible_.contains(assumption) ||
      test({assumption, graph_.truth(false)}, obligation).kind == Verdict::Kind::Fails) {
    return Answer::Satisfiable;
  }
  return ladder_.solve(assumption, budget_).answer;
}

Verdict Prover::prove(const Query& query, const Obligation& obligation) {
  if (Verdict verdict = test(query, obligation); verdict.kind == Verdict::Kind::Fails)
    return verdict;
  const ExprId given = premise(query);
  Solution solution =
      ladder_.solve(graph_.both(given, graph_.negate(with_witnesses(query))), budget_);
  if (solution.answer == Answer::Satisfiable && !query.chosen.empty()) {
    if (Verdict verdict = replay(query, solution.assignment); verdict.kind == Verdict::Kind::Fails)
      return verdict;
    // The likely witnesses were not enough, so the solver must find its own.
    solution = solver_.solve(graph_.both(given, graph_.negate(query.goal)), budget_,
                             chosen_variables(query));
  }
  if (solution.answer == Answer::Satisfiable) return replay(query, solution.assignment);
  return {solution.answer == Answer::Unsatisfiable ? Verdict::Kind::Holds : Verdict::Kind::Unknown};
}

std::string Prover::script(const Query& query) {
  const ExprId given = premise(query);
  const ExprId formula = graph_.both(given, graph_.negate(with_witnesses(query)));
  return solver_.script(formula, graph_.negate(query.goal), chosen_variables(query));
}

}  // namespace skerry::verify
