// Bit-vectors as integers.
//
// Each term becomes an integer that is congruent to it modulo 2^n, with a range. It is reduced only
// where its value is read, and not at all if the range shows that it cannot have wrapped. So a
// product of two extended operands is a plain product, and a division by a constant is linear. What
// has no arithmetic meaning, such as a general `xor`, becomes a variable with a range.
#include <algorithm>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::integer_width;
using semantics::is_exact;
using semantics::Op;
using semantics::Wide;

Wide power(unsigned exponent) {
  if (exponent + 2 >= semantics::max_width) throw exact::TooLarge();
  return Wide(1) << exponent;
}

struct Number {
  ExprId expr;
  Wide least{};
  Wide most{};
  bool is_bounded = true;
};

// Arithmetic that keeps track of ranges.
class Numbers {
 public:
  explicit Numbers(ExprGraph& graph) : graph_(graph), facts_(graph.truth(true)) {}

  ExprId facts() const { return facts_; }
  Number constant(const Wide& value) {
    return {graph_.constant(value, integer_width), value, value};
  }
  Number unknown(const Wide& most) { return bounded({graph_.fresh(integer_width), 0, most}); }

  ExprId less(const Number& a, const Number& b) {
    const bool are_bounded = a.is_bounded && b.is_bounded;
    if (are_bounded && exact::less(a.most, b.least)) return graph_.truth(true);
    if (are_bounded && !exact::less(a.least, b.most)) return graph_.truth(false);
    return graph_.make(Op::Slt, a.expr, b.expr);
  }
  ExprId is_zero(const Number& a) {
    const Number zero = constant(0);
    return graph_.is(less(zero, a), 1) ? graph_.truth(false) : graph_.equal(a.expr, zero.expr);
  }

  Number add(const Number& a, const Number& b) {
    return {graph_.make(Op::Add, a.expr, b.expr), exact::add(a.least, b.least),
            exact::add(a.most, b.most), a.is_bounded && b.is_bounded};
  }
  Number subtract(const Number& a, const Number& b) {
    return {graph_.make(Op::Sub, a.expr, b.expr), exact::subtract(a.least, b.most),
            exact::subtract(a.most, b.least), a.is_bounded && b.is_bounded};
  }
  Number multiply(const Number& a, const Number& b) {
    const auto [least, most] =
        std::minmax({exact::multiply(a.least, b.least), exact::multiply(a.least, b.most),
                     exact::multiply(a.most, b.least), exact::multiply(a.most, b.most)},
                    exact::less);
    const Number product = {graph_.make(Op::Mul, a.expr, b.expr), least, most,
                            a.is_bounded && b.is_bounded};
    return is_hard(graph_, product.expr) ? bounded(product) : product;
  }
  Number choose(ExprId condition, const Number& a, const Number& b) {
    if (graph_.is_constant(condition)) return graph_.is(condition, 1) ? a : b;
    return {graph_.make(Op::If, condition, a.expr, b.expr), std::min(a.least, b.least, exact::less),
            std::max(a.most, b.most, exact::less), a.is_bounded && b.is_bounded};
  }
  Number negate_if(ExprId condition, const Number& a) {
    return choose(condition, subtract(constant(0), a), a);
  }
  Number magnitude(const Number& a) {
    Number size = negate_if(less(a, constant(0)), a);
    size.least = std::max(size.least, Wide(), exact::less);
    return size;
  }

  // Euclid's, and 0 for a divisor of 0.
  Number divide(const Number& a, const Number& b) {
    if (graph_.is_constant(b.expr) && exact::less(0, graph_.value(b.expr))) {
      const Wide by = graph_.value(b.expr);
      const Number out = {graph_.make(Op::Divide, a.expr, b.expr), exact::divide(a.least, by),
                          exact::divide(a.most, by), a.is_bounded};
      return out.is_bounded && out.least == out.most ? constant(out.least) : out;
    }
    const bool is_natural = a.is_bounded && b.is_bounded && !exact::is_negative(b.least);
    const Number out = {quotient(a, b), std::min(a.least, Wide(), exact::less),
                        std::max(a.most, Wide(), exact::less), is_natural};
    return bounded(out);
  }

  // The number from `base` up to `base + 2^n` that is congruent to `a`.
  Number reduce(const Number& a, unsigned n, const Wide& base) {
    const Number modulus = constant(power(n));
    Number wraps = divide(subtract(a, constant(base)), modulus);
    if (wraps.is_bounded && wraps.least == wraps.most) return subtract(a, multiply(wraps, modulus));
    Number out = subtract(a, multiply(wraps, modulus));
    if (wraps.is_bounded && wraps.least + 1 == wraps.most) {
      const Number above = subtract(a, constant(exact::multiply(wraps.most, modulus.least)));
      out = choose(less(above, constant(base)), add(above, modulus), above);
    }
    return {out.expr, base, base + power(n) - 1};
  }

  void note(ExprId fact) { facts_ = graph_.both(facts_, fact); }

 private:
  // Tells the solver the range, which it may not be able to work out.
  Number bounded(const Number& a) {
    if (a.is_bounded) {
      note(graph_.negate(graph_.make(Op::Slt, a.expr, constant(a.least).expr)));
      note(graph_.negate(graph_.make(Op::Slt, constant(a.most).expr, a.expr)));
    }
    return a;
  }

  ExprId quotient(const Number& a, const Number& b) {
    if (const auto found = quotients_.find({a.expr, b.expr}); found != quotients_.end())
      return found->second;
    const ExprId q = graph_.fresh(integer_width);
    const ExprId zero = constant(0).expr;
    const ExprId rest = graph_.make(Op::Sub, a.expr, graph_.make(Op::Mul, q, b.expr));
    const ExprId is_less = graph_.make(Op::Slt, rest, magnitude(b).expr);
    const ExprId fits = graph_.both(is_less, graph_.negate(graph_.make(Op::Slt, rest, zero)));
    const ExprId is_none = graph_.equal(q, zero);
    note(graph_.make(Op::If, is_zero(b), is_none, fits));
    for (const auto& [operands, other] : quotients_) {
      const ExprId first = graph_.equal(a.expr, operands.first);
      const ExprId same = graph_.both(first, graph_.equal(b.expr, operands.second));
      note(graph_.implies(same, graph_.equal(q, other)));
    }
    return quotients_[{a.expr, b.expr}] = q;
  }

  ExprGraph& graph_;
  ExprId facts_;
  std::map<std::pair<ExprId, ExprId>, ExprId> quotients_;
};

class Translation {
 public:
  explicit Translation(ExprGraph& graph) : graph_(graph), z_(graph) {}

  IntegerEncoding operator()(ExprId formula) {
    const ExprId translated = truth(formula);
    return {graph_.both(translated, z_.facts()), std::move(origins_)};
  }

 private:
  ExprId truth(ExprId id) {
    const auto found = truths_.find(id);
    return found != truths_.end() ? found->second : truths_[id] = translate_truth(id);
  }

  ExprId translate_truth(ExprId id) {
    Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    if (!a) return id;
    if (expr.op <= Op::Equal && graph_.width(expr.operands().back()) == 1) {
      for (ExprId& operand : expr.slots) operand = operand ? truth(operand) : operand;
      return graph_.make(expr);
    }
    if (expr.op >= Op::Equal && expr.op <= Op::Slt) {
      const Number first = read(a, expr.op == Op::Slt);
      const Number second = read(b, expr.op == Op::Slt);
      return expr.op == Op::Equal ? graph_.equal(first.expr, second.expr) : z_.less(first, second);
    }
    if (expr.op == Op::Extract && expr.parameter + 1 == graph_.width(a))
      return z_.less(read(a, true), z_.constant(0));
    return graph_.negate(z_.is_zero(z_.reduce(translate(id), 1, 0)));
  }

  Number read(ExprId id, bool is_signed) {
    const unsigned n = graph_.width(id);
    if (is_exact(n)) return number(id);
    return z_.reduce(number(id), n, is_signed ? Wide() - power(n - 1) : Wide());
  }

  Number number(ExprId id) {
    if (graph_.width(id) == 1) return z_.choose(truth(id), z_.constant(1), z_.constant(0));
    const auto found = numbers_.find(id);
    if (found != numbers_.end()) return found->second;
    return numbers_[id] = is_exact(graph_.width(id)) ? translate_exact(id) : translate(id);
  }

  Number translate_exact(ExprId id) {
    Expr expr = graph_[id];
    if (expr.op == Op::Constant && expr.width == integer_width)
      return z_.constant(graph_.value(id));
    if (expr.op == Op::Convert && !is_exact(graph_.width(expr.slots[0])))
      return read(expr.slots[0], true);
    if (expr.op == Op::Divide && expr.width == integer_width) {
      const Number dividend = number(expr.slots[0]);
      return z_.divide(dividend, number(expr.slots[1]));
    }
    for (ExprId& operand : expr.slots) {
      if (operand) operand = graph_.width(operand) == 1 ? truth(operand) : number(operand).expr;
    }
    return {expr.op == Op::Constant ? id : graph_.make(expr), 0, 0, false};
  }

  // 2 to the power of a shift's amount, which stops at the width.
  Number scale(ExprId id) {
    const unsigned n = graph_.width(id);
    const Number amount = read(id, false);
    Number out = z_.constant(power(n));
    for (unsigned k = n; k-- > 0;) {
      out = z_.choose(z_.less(amount, z_.constant(k + 1)), z_.constant(power(k)), out);
    }
    return out;
  }

  Number divide(const Expr& expr) {
    const bool is_signed = expr.op == Op::Sdiv || expr.op == Op::Srem;
    const Number a = read(expr.slots[0], is_signed);
    const Number b = read(expr.slots[1], is_signed);
    const Number dividend = z_.magnitude(a);
    const Number divisor = z_.magnitude(b);
    const Number whole = z_.divide(dividend, divisor);
    const ExprId is_negative = z_.less(a, z_.constant(0));
    if (expr.op == Op::Urem || expr.op == Op::Srem) {
      const Number rest = z_.subtract(dividend, z_.multiply(whole, divisor));
      return z_.negate_if(is_negative, {rest.expr, 0, dividend.most});
    }
    const Number size = z_.choose(z_.is_zero(b), z_.constant(~Wide()), whole);
    return z_.negate_if(graph_.make(Op::Xor, is_negative, z_.less(b, z_.constant(0))), size);
  }

  // A mask of adjacent ones keeps a difference of two remainders.
  std::optional<Number> masked(ExprId id, const Wide& mask) {
    const unsigned n = graph_.width(id);
    const unsigned low = bits::small(bits::ctz(mask, n));
    const unsigned high = exact::bit_length(mask);
    if (mask != power(high) - power(low)) return std::nullopt;
    const Number kept = z_.reduce(number(id), high, 0);
    const Number unit = z_.constant(power(low));
    return z_.multiply(z_.divide(kept, unit), unit);
  }

  Number leading_zeros(ExprId id) {
    const unsigned n = graph_.width(id);
    const Number value = read(id, false);
    Number out = z_.constant(0);
    for (unsigned k = n; k-- > 0;) {
      out = z_.choose(z_.less(value, z_.constant(power(k))), z_.constant(n - k), out);
    }
    return out;
  }

  Number arithmetic(const Expr& expr) {
    const auto [a, b, c] = expr.slots;
    const bool divides = expr.op == Op::Lshr || expr.op == Op::Ashr;
    const Number first = divides ? read(a, expr.op == Op::Ashr) : number(a);
    const Number second = expr.op >= Op::Shl ? scale(b) : number(b);
    if (divides) return z_.divide(first, second);
    if (expr.op == Op::Add) return z_.add(first, second);
    return expr.op == Op::Sub ? z_.subtract(first, second) : z_.multiply(first, second);
  }

  // When a word is 1, if it is plainly 0 or 1: a choice between those, or logic on two choices.
  ExprId as_condition(ExprId id) {
    const Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    if (expr.op == Op::If && graph_.is(b, 1) && graph_.is(c, 0)) return truth(a);
    if (expr.op == Op::If && graph_.is(b, 0) && graph_.is(c, 1)) return graph_.negate(truth(a));
    if (expr.op != Op::And && expr.op != Op::Or && expr.op != Op::Xor) return {};
    const auto is_choice = [&](ExprId part) { return graph_[part].op == Op::If; };
    const ExprId first = is_choice(a) && is_choice(b) ? as_condition(a) : ExprId();
    const ExprId second = first ? as_condition(b) : ExprId();
    return second ? graph_.make(expr.op, first, second) : ExprId();
  }

  Number translate(ExprId id) {
    const Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    const unsigned n = expr.width;
    if (expr.op >= Op::Udiv && expr.op <= Op::Srem) return divide(expr);
    if (expr.op >= Op::Add && expr.op <= Op::Ashr) return arithmetic(expr);
    switch (expr.op) {
      case Op::Constant: return z_.constant(bits::as_signed(graph_.value(id), n));
      case Op::Not: return z_.subtract(z_.constant(~Wide()), number(a));
      case Op::Clz: return leading_zeros(a);
      case Op::Convert: return number(a);
      case Op::ZeroExt:
      case Op::SignExt: return read(a, expr.op == Op::SignExt);
      case Op::Extract: return z_.divide(number(a), z_.constant(power(expr.parameter)));
      case Op::Concat: {
        const Number low = read(b, false);
        return z_.add(low, z_.multiply(number(a), z_.constant(power(graph_.width(b)))));
      }
      case Op::If: {
        const ExprId condition = truth(a);
        const Number first = number(b);
        return z_.choose(condition, first, number(c));
      }
      case Op::And:
        if (const auto kept = graph_.is_constant(b) ? masked(a, graph_.value(b)) : std::nullopt)
          return *kept;
        break;
      default: break;
    }
    if (const ExprId holds = as_condition(id))
      return z_.choose(holds, z_.constant(1), z_.constant(0));
    const Number open = z_.unknown(expr.op == Op::Ctz || expr.op == Op::Popcnt ? n : power(n) - 1);
    if (expr.op == Op::Variable) origins_[id] = graph_.convert(Op::Convert, open.expr, n);
    return open;
  }

  ExprGraph& graph_;
  Numbers z_;
  std::map<ExprId, ExprId> truths_;
  std::map<ExprId, Number> numbers_;
  std::map<ExprId, ExprId> origins_;
};

}  // namespace

std::optional<IntegerEncoding> encode_as_integers(ExprGraph& graph, ExprId formula) {
  try {
    return Translation(graph)(formula);
  } catch (const exact::TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace skerry::verify
