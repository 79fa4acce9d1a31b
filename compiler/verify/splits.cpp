// Case splits. With a constant for its multiplier, divisor or amount, a hard operation is easy.
#include <algorithm>
#include <set>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::Op;
using semantics::Wide;

constexpr unsigned max_cases = 260;

// No value of the term is above this.
Wide upper_bound(const ExprGraph& graph, ExprId id) {
  const Expr& expr = graph[id];
  const auto [a, b, c] = expr.slots;
  const Wide all = bits::ones<Wide>(expr.width);
  switch (expr.op) {
    case Op::Constant: return graph.value(id);
    case Op::And: return graph.is_constant(b) ? graph.value(b) : all;
    case Op::ZeroExt: return upper_bound(graph, a);
    case Op::Extract: return std::min(all, upper_bound(graph, a) >> expr.parameter);
    case Op::Popcnt:
    case Op::Clz:
    case Op::Ctz: return expr.width;
    default: return all;
  }
}

void add_conjuncts(const ExprGraph& graph, ExprId id, std::set<ExprId>& conjuncts) {
  if (!conjuncts.insert(id).second || graph[id].op != Op::And) return;
  for (const ExprId operand : graph[id].operands()) add_conjuncts(graph, operand, conjuncts);
}

// What the formula says of this variable alone.
ExprId guard_of(ExprGraph& graph, ExprId formula, ExprId variable) {
  std::set<ExprId> conjuncts;
  add_conjuncts(graph, formula, conjuncts);
  ExprId guard = graph.truth(true);
  for (const ExprId conjunct : conjuncts) {
    if (graph[conjunct].op != Op::And && std::ranges::all_of(graph.cone(conjunct), [&](ExprId id) {
          return graph[id].op != Op::Variable || id == variable;
        })) {
      guard = graph.both(guard, conjunct);
    }
  }
  return guard;
}

// The usual guards allow powers of two, masks or small numbers. Whether one allows anything else is
// left to the solver.
std::optional<Split> split_by_guard(ExprGraph& graph, ExprId formula, ExprId variable) {
  const unsigned n = graph.width(variable);
  const ExprId guard = guard_of(graph, formula, variable);
  if (graph.is_constant(guard)) return std::nullopt;
  std::set<Wide> tried;
  for (unsigned k = 0; k <= std::max(n, 64U); ++k) {
    const Wide power = Wide(1) << std::min(k, n - 1);
    for (const Wide& value : {Wide(k), power, power - 1, power + 1}) {
      tried.insert({value & bits::ones<Wide>(n), bits::bvsub(Wide(), value, n)});
    }
  }
  Split split = {variable, {}, guard};
  semantics::Evaluator evaluator(graph, {&guard, 1});
  for (const Wide& value : tried) {
    try {
      evaluator.run({{variable, value}});
    } catch (const exact::TooLarge&) {
      return std::nullopt;
    }
    if (!evaluator[guard]) continue;
    split.values.push_back(value);
    if (split.values.size() > max_cases) return std::nullopt;
  }
  for (const Wide& value : split.values) {
    const ExprId is_value = graph.equal(variable, graph.constant(value, n));
    split.otherwise = graph.both(split.otherwise, graph.negate(is_value));
  }
  return split;
}

Split split_by_range(ExprGraph& graph, ExprId pivot, const Wide& most) {
  Split split = {pivot, {}, graph.truth(false)};
  for (Wide value = 0; value <= most; value = value + 1) split.values.push_back(value);
  return split;
}

}  // namespace

std::vector<Split> find_splits(ExprGraph& graph, ExprId formula) {
  const std::vector<ExprId> cone = graph.cone(formula);
  std::vector<ExprId> hard = cone;
  std::erase_if(hard, [&](ExprId id) { return !is_hard(graph, id) || is_float(graph[id].op); });
  if (hard.empty()) return {};
  std::vector<Split> by_guard;
  std::vector<Split> by_range;
  const auto try_range = [&](ExprId pivot) {
    const Wide most = upper_bound(graph, pivot);
    if (!graph.is_constant(pivot) && most < Wide(max_cases))
      by_range.push_back(split_by_range(graph, pivot, most));
  };
  // Oldest first, so that a count of zeros comes before the amounts that are made from it.
  for (const ExprId id : cone) {
    const Expr expr = graph[id];
    if (expr.op == Op::Clz || expr.op == Op::Ctz) try_range(id);
    if (expr.op >= Op::Shl && expr.op <= Op::Ashr) try_range(expr.slots[1]);
  }
  for (const ExprId id : graph.cone(hard)) {
    const Expr expr = graph[id];
    if (expr.op == Op::If) try_range(expr.slots[0]);
    if (expr.op != Op::Variable || semantics::is_exact(expr.width)) continue;
    if (std::optional<Split> split = split_by_guard(graph, formula, id))
      by_guard.push_back(std::move(*split));
  }
  std::ranges::move(by_range, std::back_inserter(by_guard));
  return by_guard;
}

}  // namespace skerry::verify
