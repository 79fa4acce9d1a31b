#include "compiler/semantics/evaluator.hpp"

#include <algorithm>

#include "compiler/semantics/exact.hpp"

namespace skerry::semantics {
namespace {

using bits::U128;
using bits::U64;

// `n` is the width of the result, and `from` that of the last operand.
template <class W>
W apply_to_words(const Expr& expr, W a, W b, unsigned from) {
  const unsigned n = expr.width;
  switch (expr.op) {
    case Op::Not: return bits::bvnot(a, n);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;

    case Op::Equal: return W(a == b);
    case Op::Ult: return W(a < b);
    case Op::Slt: return W(bits::bvslt(a, b, from));
    case Op::Add: return bits::bvadd(a, b, n);
    case Op::Sub: return bits::bvsub(a, b, n);
    case Op::Mul: return bits::bvmul(a, b, n);
    case Op::Udiv: return bits::bvudiv(a, b, n);
    case Op::Urem: return bits::bvurem(a, b, n);
    case Op::Sdiv: return bits::bvsdiv(a, b, n);
    case Op::Srem: return bits::bvsrem(a, b, n);
    case Op::Shl: return bits::bvshl(a, b, n);
    case Op::Lshr: return bits::bvlshr(a, b, n);
    case Op::Ashr: return bits::bvashr(a, b, n);
    case Op::Popcnt: return bits::popcnt(a, n);
    case Op::Clz: return bits::clz(a, n);
    case Op::Ctz: return bits::ctz(a, n);
    case Op::Reverse: return bits::rev(a, n);
    case Op::Extract: return bits::extract(a, expr.parameter, n);
    case Op::Concat: return bits::concat(a, b, from);
    case Op::SignExt: return bits::sign_ext(a, from, n);
    default: assert(expr.op == Op::ZeroExt); return a;
  }
}

U128 apply_to_floats(const Expr& expr, U128 whole, U64 b, U64 c, unsigned from) {
  const unsigned n = expr.width;
  const auto a = static_cast<U64>(whole);
  switch (expr.op) {
    case Op::FAdd: return bits::fp_add(a, b, n);
    case Op::FSub: return bits::fp_sub(a, b, n);
    case Op::FMul: return bits::fp_mul(a, b, n);
    case Op::FDiv: return bits::fp_div(a, b, n);
    case Op::FFma: return bits::fp_fma(a, b, c, n);
    case Op::FSqrt: return bits::fp_sqrt(a, n);
    case Op::FCeil: return bits::fp_ceil(a, n);
    case Op::FFloor: return bits::fp_floor(a, n);
    case Op::FTrunc: return bits::fp_trunc(a, n);
    case Op::FNearest: return bits::fp_nearest(a, n);
    case Op::FLess: return bits::fp_lt(a, b, from) ? 1 : 0;
    case Op::FFromFloat: return bits::fp_from_float(a, from, n);
    case Op::FFromSigned: return bits::fp_from_signed(whole, from, n);
    case Op::FFromUnsigned: return bits::fp_from_unsigned(whole, from, n);
    case Op::FToSigned: return bits::fp_to_signed(a, from, n);
    default: assert(expr.op == Op::FToUnsigned); return bits::fp_to_unsigned(a, from, n);
  }
}

Wide convert(const Wide& a, unsigned from, unsigned to) {
  if (from == to) return a;
  if (!is_exact(to)) return a & bits::ones<Wide>(to);
  if (!is_exact(from)) return bits::as_signed(a, from);
  if (to == real_width) return exact::Fraction{a}.real();
  const exact::Fraction fraction = exact::Fraction::of(a);
  return exact::divide(fraction.numerator, fraction.denominator);
}

Wide apply_to_integers(Op op, const Wide& a, const Wide& b) {
  switch (op) {
    case Op::Equal: return Wide(a == b);
    case Op::Slt: return Wide(exact::less(a, b));
    case Op::Add: return exact::add(a, b);
    case Op::Sub: return exact::subtract(a, b);
    case Op::Mul: return exact::multiply(a, b);
    default: assert(op == Op::Divide); return exact::divide(a, b);
  }
}

Wide apply_to_reals(Op op, const exact::Fraction& a, const exact::Fraction& b) {
  const Wide common = a.denominator * b.denominator;
  if (op == Op::Mul) return exact::Fraction{a.numerator * b.numerator, common}.real();
  const Wide first = a.numerator * b.denominator;
  const Wide second = b.numerator * a.denominator;
  if (op == Op::Divide) return exact::Fraction{first, second}.real();
  const Wide result = apply_to_integers(op, first, second);
  return op == Op::Add || op == Op::Sub ? exact::Fraction{result, common}.real() : result;
}

}  // namespace

Wide apply(const ExprGraph& graph, const Expr& expr, const std::array<const Wide*, 3>& operands) {
  static constexpr Wide absent;
  const Wide& a = *operands[0];
  const Wide& b = operands[1] != nullptr ? *operands[1] : absent;
  const Wide& c = operands[2] != nullptr ? *operands[2] : absent;
  const unsigned from = graph.width(expr.operands().back());
  if (expr.op == Op::If) return a ? b : c;
  if (expr.op == Op::Convert) return convert(a, from, expr.width);
  if (from == integer_width) return apply_to_integers(expr.op, a, b);
  if (from == real_width)
    return apply_to_reals(expr.op, exact::Fraction::of(a), exact::Fraction::of(b));
  if (is_float(expr.op)) return apply_to_floats(expr, U128(a), U64(b), U64(c), from);
  const unsigned widest = std::max<unsigned>(expr.width, from);
  if (widest <= 64) return apply_to_words(expr, U64(a), U64(b), from);
  if (widest <= 128) return apply_to_words(expr, U128(a), U128(b), from);
  return apply_to_words(expr, a, b, from);
}

Evaluator::Evaluator(const ExprGraph& graph, std::span<const ExprId> roots)
    : graph_(graph), order_(graph.cone(roots)), values_(order_.size()), operands_(order_.size()) {
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const Expr& expr = graph[order_[i]];
    if (expr.op == Op::Constant) values_[i] = graph.value(order_[i]);
    if (expr.op == Op::Variable) variables_.push_back(order_[i]);
    for (std::size_t j = 0; j < expr.operands().size(); ++j) {
      operands_[i][j] = &values_[place(expr.slots[j])];
    }
  }
}

std::size_t Evaluator::place(ExprId id) const {
  const auto found = std::ranges::lower_bound(order_, id);
  assert(found != order_.end() && *found == id);
  return found - order_.begin();
}

void Evaluator::run(const Assignment& assignment) {
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const Expr& expr = graph_[order_[i]];
    if (expr.op == Op::Variable) {
      const auto found = assignment.find(order_[i]);
      values_[i] = found == assignment.end() ? Wide() : found->second;
    } else if (expr.op != Op::Constant) {
      values_[i] = apply(graph_, expr, operands_[i]);
    }
  }
}

Wide evaluate(const ExprGraph& graph, ExprId root, const Assignment& assignment) {
  Evaluator evaluator(graph, {&root, 1});
  evaluator.run(assignment);
  return evaluator[root];
}

}  // namespace skerry::semantics
