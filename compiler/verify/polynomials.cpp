// Polynomial normal form.
//
// Bit-vectors of n bits are a ring, and the low n bits of a sum or a product depend only on the low
// n bits of its operands. So each arithmetic term becomes a sum of products of atoms, modulo 2^n.
// With x << k as x * (1 << k), and x % y as x - x / y * y, most identities between multipliers come
// out as the same term on both sides.
#include <algorithm>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::Op;
using semantics::Wide;

// Beyond this a product stays an atom, so that a chain of them does not grow without bound.
constexpr std::size_t max_terms = 64;
constexpr std::size_t max_degree = 16;

using Monomial = std::vector<ExprId>;  // Sorted.
using Polynomial = std::map<Monomial, Wide>;

bool is_power_of_two(const Wide& value) { return value && !(value & (value - 1)); }

void add_term(Polynomial& sum, const Monomial& monomial, const Wide& coefficient, unsigned n) {
  Wide& entry = sum[monomial];
  entry = bits::bvadd(entry, coefficient, n);
  if (!entry) sum.erase(monomial);
}

Polynomial combine(Polynomial a, const Polynomial& b, bool subtracts, unsigned n) {
  for (const auto& [monomial, coefficient] : b) {
    add_term(a, monomial, bits::negate_if(subtracts, coefficient, n), n);
  }
  return a;
}

class Normaliser {
 public:
  explicit Normaliser(ExprGraph& graph)
      : graph_(graph), normal_(graph, graph, [this](ExprId id) { return replace(id); }) {}

  ExprId operator()(ExprId id) { return normal_(id); }

 private:
  ExprId replace(ExprId id) {
    const Expr expr = graph_[id];
    if (expr.op == Op::Variable || semantics::is_exact(graph_.width(expr.operands().back())))
      return {};
    if (expr.op == Op::Equal && graph_.width(expr.slots[0]) > 1) {
      const unsigned n = graph_.width(expr.slots[0]);
      const Polynomial left = polynomial(expr.slots[0], n);
      const Polynomial right = polynomial(expr.slots[1], n);
      const Polynomial difference = combine(left, right, true, n);
      if (difference.size() == difference.count({})) return graph_.truth(difference.empty());
      const ExprId first = build(left, n);
      return graph_.equal(first, build(right, n));
    }
    const bool is_arithmetic = expr.op >= Op::Add && expr.op <= Op::Srem;
    const bool is_low_part = expr.op == Op::Extract && expr.parameter == 0;
    return expr.width > 1 && (is_arithmetic || is_low_part)
               ? build(polynomial(id, expr.width), expr.width)
               : ExprId();
  }

  ExprId build(const Polynomial& sum, unsigned n) {
    ExprId total = graph_.constant(0, n);
    for (const auto& [monomial, coefficient] : sum) {
      const bool is_negative = bits::bit(coefficient, n - 1);
      const Wide size = bits::magnitude(coefficient, n);
      ExprId term = graph_.constant(1, n);
      for (const ExprId factor : monomial) term = graph_.make(Op::Mul, term, factor);
      term = is_power_of_two(size)
                 ? graph_.make(Op::Shl, term, graph_.constant(bits::ctz(size, n), n))
                 : graph_.make(Op::Mul, term, graph_.constant(size, n));
      total = graph_.make(is_negative ? Op::Sub : Op::Add, total, term);
    }
    return total;
  }

  Polynomial atom(ExprId id, unsigned n) {
    const ExprId low = graph_.extract(id, 0, n);
    if (!graph_.is_constant(low)) return {{{low}, 1}};
    return graph_.is(low, 0) ? Polynomial() : Polynomial{{{}, graph_.value(low)}};
  }

  Polynomial product(const Polynomial& a, const Polynomial& b, unsigned n) {
    Polynomial out;
    bool is_small = a.size() * b.size() <= max_terms;
    for (const auto& [first, x] : is_small ? a : Polynomial()) {
      for (const auto& [second, y] : b) {
        Monomial monomial;
        std::ranges::merge(first, second, std::back_inserter(monomial));
        is_small = is_small && monomial.size() <= max_degree;
        add_term(out, monomial, x * y, n);
      }
    }
    if (is_small) return out;
    const ExprId first = build(a, n);
    return atom(graph_.make(Op::Mul, first, build(b, n)), n);
  }

  // Division by a power of two needs no divider.
  ExprId quotient(bool is_signed, ExprId a, ExprId b) {
    const unsigned n = graph_.width(a);
    const Wide divisor = graph_.is_constant(b) ? graph_.value(b) : Wide();
    const Wide size = is_signed ? bits::magnitude(divisor, n) : divisor;
    if (!is_power_of_two(size)) return graph_.make(is_signed ? Op::Sdiv : Op::Udiv, a, b);
    const ExprId amount = graph_.constant(bits::ctz(size, n), n);
    if (!is_signed) return graph_.make(Op::Lshr, a, amount);
    const ExprId signs = graph_.make(Op::Ashr, a, graph_.constant(n - 1, n));
    const ExprId bias = graph_.both(signs, graph_.constant(size - 1, n));
    const ExprId shifted = graph_.make(Op::Ashr, graph_.make(Op::Add, a, bias), amount);
    return bits::bit(divisor, n - 1) ? graph_.make(Op::Sub, graph_.constant(0, n), shifted)
                                     : shifted;
  }

  Polynomial polynomial(ExprId id, unsigned n) {
    const auto found = known_.find({id, n});
    return found != known_.end() ? found->second : known_[{id, n}] = expand(id, n);
  }

  Polynomial divide(const Expr& expr, unsigned n) {
    const ExprId dividend = normal_(expr.slots[0]);
    const bool is_signed = expr.op == Op::Sdiv || expr.op == Op::Srem;
    Polynomial whole = atom(quotient(is_signed, dividend, normal_(expr.slots[1])), n);
    if (expr.op == Op::Udiv || expr.op == Op::Sdiv) return whole;
    const Polynomial multiple = product(whole, polynomial(expr.slots[1], n), n);
    return combine(polynomial(expr.slots[0], n), multiple, true, n);
  }

  // The low `n` bits of a term.
  Polynomial expand(ExprId id, unsigned n) {
    Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    if (!a) return atom(id, n);
    const ExprId last = expr.operands().back();
    switch (expr.op) {
      case Op::Add:
      case Op::Sub: {
        Polynomial first = polynomial(a, n);
        return combine(std::move(first), polynomial(b, n), expr.op == Op::Sub, n);
      }
      case Op::Mul:
      case Op::Shl: {
        const Polynomial first = polynomial(a, n);
        if (expr.op == Op::Mul) return product(first, polynomial(b, n), n);
        const ExprId amount = normal_(b);
        const ExprId power = graph_.make(Op::Shl, graph_.constant(1, expr.width), amount);
        return product(first, atom(power, n), n);
      }
      case Op::Udiv:
      case Op::Urem:
      case Op::Sdiv:
      case Op::Srem: return divide(expr, n);
      case Op::Not: return combine({{{}, bits::ones<Wide>(n)}}, polynomial(a, n), true, n);
      case Op::And:
        if (graph_.is_constant(b) && !bits::bvnot(graph_.value(b), n)) return polynomial(a, n);
        break;
      case Op::Extract:
      case Op::Concat:
      case Op::ZeroExt:
      case Op::SignExt:
        if (expr.parameter == 0 && n <= graph_.width(last)) return polynomial(last, n);
        break;
      default: break;
    }
    for (ExprId& operand : expr.slots) operand = normal_(operand);
    return atom(graph_.make(expr), n);
  }

  ExprGraph& graph_;
  semantics::Copier normal_;
  std::map<std::pair<ExprId, unsigned>, Polynomial> known_;
};

}  // namespace

ExprId normalise_polynomials(ExprGraph& graph, ExprId formula) {
  return Normaliser(graph)(formula);
}

}  // namespace skerry::verify
