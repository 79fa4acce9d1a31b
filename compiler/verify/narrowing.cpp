// Integers as bit-vectors.
//
// Specs often model a width as an integer, and only compare it with constants or convert it to
// bits. Z3 is very slow on that mixture. Two bits more than any conversion or constant has are
// enough to stand for every integer: one that is out of range behaves as the nearest that has its
// low bits and is beyond every constant.
#include <algorithm>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::integer_width;
using semantics::is_exact;
using semantics::max_width;
using semantics::Op;

// How many bits the formula looks at, or 0 if it does anything else with integers or reals.
unsigned bits_observed(const ExprGraph& graph, ExprId formula) {
  unsigned most = 0;
  for (const ExprId id : graph.cone(formula)) {
    const Expr& expr = graph[id];
    if (is_exact(expr.width) && (expr.width != integer_width || expr.slots[0])) return 0;
    if (!expr.slots[0] || !is_exact(graph.width(expr.slots[0]))) continue;
    if (expr.op == Op::Convert) {
      most = std::max<unsigned>(most, expr.width);
      continue;
    }
    const ExprId constant = expr.slots[graph.is_constant(expr.slots[0]) ? 0 : 1];
    if (!graph.is_constant(constant)) return 0;
    most = std::max(most, exact::bit_length(bits::magnitude(graph.value(constant), max_width)) + 1);
  }
  return most;
}

}  // namespace

std::optional<IntegerEncoding> narrow_integers(ExprGraph& graph, ExprId formula) {
  const unsigned width = bits_observed(graph, formula) + 2;
  if (width == 2 || width > max_width) return std::nullopt;
  IntegerEncoding out;
  std::map<ExprId, ExprId> narrow;
  std::map<ExprId, ExprId> uses;
  for (const ExprId id : graph.cone(formula)) {
    const Expr expr = graph[id];
    if (is_exact(expr.width)) {
      const bool is_constant = expr.op == Op::Constant;
      narrow[id] = is_constant ? graph.constant(semantics::Wide(graph.value(id)), width)
                               : graph.fresh(width);
      if (!is_constant) out.origins[id] = graph.convert(Op::Convert, narrow[id], integer_width);
    } else if (expr.slots[0] && is_exact(graph.width(expr.slots[0]))) {
      const ExprId first = narrow[expr.slots[0]];
      uses[id] = expr.op == Op::Convert ? graph.extract(first, 0, expr.width)
                                        : graph.make(expr.op, first, narrow[expr.slots[1]]);
    }
  }
  out.formula = substitute(graph, formula, uses);
  return out;
}

}  // namespace skerry::verify
