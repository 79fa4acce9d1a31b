#include "compiler/verify/ladder.hpp"

#include <algorithm>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Op;
using semantics::Wide;

// Each rung is first given this part of the budget, so that a wrong guess costs little.
constexpr unsigned first_share = 40;
constexpr unsigned max_depth = 3;
// All the cases of one split may cost as much as this many queries.
constexpr std::uint64_t cases_share = 16;

// The formula with its variables cut down to the bits that it reads. A rule
// often differs from one type to the next in nothing else, as with the type of a shift's amount.
ExprId canonical(ExprGraph& graph, ExprId formula) {
  std::map<ExprId, unsigned> widths;
  for (const ExprId id : graph.cone(formula)) {
    const semantics::Expr& expr = graph[id];
    for (const ExprId operand : expr.operands()) {
      if (graph[operand].op != Op::Variable) continue;
      const unsigned read =
          expr.op == Op::Extract ? expr.parameter + expr.width : graph.width(operand);
      widths[operand] = std::max(widths[operand], read);
    }
  }
  std::map<ExprId, ExprId> renamed;
  for (const auto& [variable, width] : widths) {
    const ExprId narrow = graph.variable(graph[variable].parameter, width);
    renamed[variable] = graph.convert(Op::ZeroExt, narrow, graph.width(variable));
  }
  return substitute(graph, formula, renamed);
}

Solution decode(const ExprGraph& graph, const IntegerEncoding& encoding, Solution solution) {
  for (const auto& [variable, value] : encoding.origins)
    solution.assignment[variable] = evaluate(graph, value, solution.assignment);
  return solution;
}

struct Features {
  bool has_hard = false;
  bool has_floats = false;
  bool has_exact = false;
  bool orders_sums = false;  // It compares wide numbers, and adds them.

  Features(const ExprGraph& graph, ExprId formula) {
    bool has_sum = false;
    bool has_order = false;
    for (const ExprId id : graph.cone(formula)) {
      const Op op = graph[id].op;
      has_sum = has_sum || ((op == Op::Add || op == Op::Sub) && graph.width(id) >= 16);
      has_order = has_order || op == Op::Ult || op == Op::Slt;
      has_hard = has_hard || is_hard(graph, id);
      has_floats = has_floats || is_float(graph[id].op);
      has_exact = has_exact || semantics::is_exact(graph.width(id));
    }
    orders_sums = has_sum && has_order;
  }
};

}  // namespace

bool satisfies(const ExprGraph& graph, ExprId formula, const Assignment& assignment) {
  try {
    return static_cast<bool>(evaluate(graph, formula, assignment));
  } catch (const exact::TooLarge&) {
    return false;
  }
}

std::optional<Solution> Ladder::by_arithmetic(Rung rung, ExprId formula, unsigned budget) {
  const std::optional<IntegerEncoding> encoding = encode_as_integers(graph_, formula);
  if (!encoding || (rung != Rung::Linear && !Features(graph_, encoding->formula).has_hard))
    return std::nullopt;
  ExprId encoded = encoding->formula;
  if (rung == Rung::Linear) encoded = abstract_hard_operations(graph_, encoded);
  if (rung == Rung::Reals) encoded = relax_to_reals(graph_, encoded);
  return decode(graph_, *encoding, solver_.solve(encoded, budget));
}

std::optional<Solution> Ladder::by_cases(ExprId formula, unsigned budget, unsigned depth) {
  if (depth == max_depth) return std::nullopt;
  const std::uint64_t limit = solver_.spent() + cases_share * budget;
  for (const Split& split : find_splits(graph_, formula)) {
    if (solver_.solve(split.otherwise, budget).answer != Answer::Unsatisfiable) continue;
    for (const Wide& value : split.values) {
      if (solver_.spent() > limit) return Solution();
      const ExprId constant = graph_.constant(value, graph_.width(split.pivot));
      ExprId part = substitute(graph_, formula, {{split.pivot, constant}});
      const bool is_variable = graph_[split.pivot].op == Op::Variable;
      if (!is_variable) part = graph_.both(part, graph_.equal(split.pivot, constant));
      Solution solution = solve(part, budget, depth + 1);
      if (is_variable) solution.assignment[split.pivot] = value;
      if (solution.answer != Answer::Unsatisfiable) return solution;
    }
    return Solution{Answer::Unsatisfiable};
  }
  return std::nullopt;
}

std::optional<Solution> Ladder::step(Rung rung, ExprId formula, ExprId normal, unsigned budget,
                                     unsigned depth) {
  const Features features(graph_, formula);
  const bool is_arithmetic = (features.has_hard || features.has_exact) && !features.has_floats;
  switch (rung) {
    case Rung::Abstract:
      if (!features.has_hard || features.has_exact) return std::nullopt;
      return solver_.solve(abstract_hard_operations(graph_, normal), budget);
    case Rung::Bits:
      if (const ExprId selected = select_bits(graph_, formula); selected && !features.has_hard)
        return solver_.solve(selected, budget);
      return std::nullopt;
    case Rung::Cases: return by_cases(formula, budget, depth);
    case Rung::Plain: return solver_.solve(formula, budget);
    case Rung::Linear:
      if (features.orders_sums && !features.has_floats) return by_arithmetic(rung, formula, budget);
      [[fallthrough]];
    default: return is_arithmetic ? by_arithmetic(rung, formula, budget) : std::nullopt;
  }
}

Solution Ladder::solve(ExprId formula, unsigned budget, unsigned depth) {
  if (const std::optional<IntegerEncoding> narrow = narrow_integers(graph_, formula)) {
    Solution solution = decode(graph_, *narrow, solve(narrow->formula, budget, depth));
    if (solution.answer != Answer::Satisfiable || satisfies(graph_, formula, solution.assignment))
      return solution;
  }
  const ExprId key = canonical(graph_, formula);
  if (unsatisfiable_.contains(key)) return {Answer::Unsatisfiable};
  const ExprId normal = normalise_polynomials(graph_, formula);
  if (graph_.is(normal, 0)) return {Answer::Unsatisfiable};
  std::vector<Rung> rungs = {Rung::Abstract, Rung::Bits,  Rung::Linear, Rung::Cases,
                             Rung::Integers, Rung::Reals, Rung::Plain};
  if (const auto found = favourites_.find(depth); found != favourites_.end()) {
    std::ranges::stable_partition(rungs, [&](Rung rung) { return rung == found->second; });
  }
  // A case is given the budget of the round that split it off.
  for (unsigned share = depth == 0 ? first_share : 1; share > 0; share /= first_share) {
    std::vector<Rung> left;
    for (const Rung rung : rungs) {
      std::optional<Solution> solution = step(rung, formula, normal, budget / share + 1, depth);
      if (!solution) continue;
      if (solution->answer == Answer::Unsatisfiable) {
        // Bit-blasting works on a narrow type whether or not it will on a wide one.
        if (rung != Rung::Plain || depth > 0) favourites_[depth] = rung;
        unsatisfiable_.insert(key);
        return std::move(*solution);
      }
      if (solution->answer == Answer::Unknown) {
        left.push_back(rung);
      } else if (satisfies(graph_, formula, solution->assignment)) {
        return std::move(*solution);
      }
    }
    rungs = std::move(left);
  }
  return {};
}

}  // namespace skerry::verify
