#include "compiler/verify/solver.hpp"

#include <fmt/format.h>
#include <z3++.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace skerry::verify {

using semantics::Expr;
using semantics::Op;
using semantics::Wide;

namespace {

// The resource limit does not stop every procedure of Z3, so a clock stands far behind it.
unsigned backstop_milliseconds(unsigned budget) { return std::max(60'000U, budget / 50); }

struct FloatFormat {
  explicit FloatFormat(unsigned width)
      : exponent(width == 32 ? 8 : 11),
        fraction(width - exponent - 1),
        bias((1 << (exponent - 1)) - 1) {}
  unsigned exponent;
  unsigned fraction;
  unsigned bias;
};

}  // namespace

class Solver::Encoding {
 public:
  explicit Encoding(const ExprGraph& graph) : graph_(graph) {}

  z3::context& context() { return context_; }

  // One-bit expressions are Booleans where that is natural, and converted where it is not.
  z3::expr truth(ExprId id) {
    const z3::expr term = encode(id);
    return term.is_bool() ? term : term == context_.bv_val(1, 1);
  }
  z3::expr vector(ExprId id) {
    const z3::expr term = encode(id);
    return term.is_bool() ? z3::ite(term, context_.bv_val(1, 1), context_.bv_val(0, 1)) : term;
  }

  z3::expr constant(const Wide& value, unsigned width) {
    z3::expr out = context_.bv_val(value.limb[0], std::min(width, 64U));
    for (unsigned low = 64; low < width; low += 64) {
      out = z3::concat(context_.bv_val(value.limb[low / 64], std::min(width - low, 64U)), out);
    }
    return width > 64 ? out.simplify() : out;
  }

  Wide value(const z3::model& model, ExprId id) {
    Wide out;
    const unsigned width = graph_.width(id);
    for (unsigned low = 0; low < width; low += 64) {
      const z3::expr part = vector(id).extract(std::min(width, low + 64) - 1, low);
      out.limb[low / 64] = model.eval(part, true).get_numeral_uint64();
    }
    return out;
  }

  z3::solver solver(const char* logic, unsigned budget) {
    z3::solver made(context_, logic);
    z3::params parameters(context_);
    parameters.set("rlimit", budget);
    parameters.set("timeout", backstop_milliseconds(budget));
    made.set(parameters);
    return made;
  }

  z3::expr encode(ExprId id) {
    if (const auto found = terms_.find(id.index()); found != terms_.end()) return found->second;
    const Expr expr = graph_[id];
    z3::expr term = is_float(expr.op) ? encode_float(expr) : encode_bits(id, expr);
    terms_.emplace(id.index(), term);
    return term;
  }

 private:
  z3::expr wrap(Z3_ast ast) {
    context_.check_error();
    return {context_, ast};
  }

  z3::expr encode_logic(const Expr& expr) {
    const z3::expr a = truth(expr.slots[0]);
    if (expr.op == Op::Not) return !a;
    const z3::expr b = truth(expr.slots[1]);
    if (expr.op == Op::If) return z3::ite(a, b, truth(expr.slots[2]));
    if (expr.op == Op::And) return a && b;
    if (expr.op == Op::Or) return a || b;
    return expr.op == Op::Xor ? a != b : a == b;
  }

  z3::expr encode_bits(ExprId id, const Expr& expr) {
    const unsigned n = expr.width;
    if (expr.op == Op::Constant) {
      return n == 1 ? context_.bool_val(graph_.is(id, 1)) : constant(graph_.value(id), n);
    }
    if (expr.op == Op::Variable) {
      const std::string name = fmt::format("v{}_{}", expr.parameter, n);
      return n == 1 ? context_.bool_const(name.c_str()) : context_.bv_const(name.c_str(), n);
    }
    if (expr.op <= Op::Equal && graph_.width(expr.operands().back()) == 1)
      return encode_logic(expr);
    if (expr.op == Op::If) {
      const z3::expr test = truth(expr.slots[0]);
      const z3::expr first = vector(expr.slots[1]);
      return z3::ite(test, first, vector(expr.slots[2]));
    }
    const z3::expr a = vector(expr.slots[0]);
    const z3::expr b = vector(expr.operands().back());
    const unsigned from = a.get_sort().bv_size();
    switch (expr.op) {
      case Op::Not: return ~a;
      case Op::And: return a & b;
      case Op::Or: return a | b;
      case Op::Xor: return a ^ b;
      case Op::Equal: return a == b;
      case Op::Ult: return z3::ult(a, b);
      case Op::Slt: return a < b;
      case Op::Add: return a + b;
      case Op::Sub: return a - b;
      case Op::Mul: return a * b;
      case Op::Udiv: return z3::udiv(a, b);
      case Op::Urem: return z3::urem(a, b);
      case Op::Sdiv: return a / b;
      case Op::Srem: return z3::srem(a, b);
      case Op::Shl: return z3::shl(a, b);
      case Op::Lshr: return z3::lshr(a, b);
      case Op::Ashr: return z3::ashr(a, b);
      case Op::Extract: return a.extract(expr.parameter + n - 1, expr.parameter);
      case Op::Concat: return z3::concat(a, b);
      case Op::ZeroExt: return z3::zext(a, n - from);
      case Op::SignExt: return z3::sext(a, n - from);
      case Op::Popcnt: return resize(count_ones(a, 0, n), n);
      case Op::Reverse: return reverse(a, n);
      default:
        assert(expr.op == Op::Clz || expr.op == Op::Ctz);
        return count_zeros(a, n, expr.op == Op::Clz);
    }
  }

  static z3::expr resize(const z3::expr& term, unsigned width) {
    const unsigned from = term.get_sort().bv_size();
    return from >= width ? term.extract(width - 1, 0) : z3::zext(term, width - from);
  }

  // A tree of adders, each no wider than its sum.
  static z3::expr count_ones(const z3::expr& term, unsigned low, unsigned count) {
    if (count == 1) return term.extract(low, low);
    const unsigned width = std::bit_width(count);
    const z3::expr lower = resize(count_ones(term, low, count / 2), width);
    return lower + resize(count_ones(term, low + count / 2, count - count / 2), width);
  }

  z3::expr count_zeros(const z3::expr& term, unsigned n, bool leading) {
    const unsigned width = std::bit_width(n);
    z3::expr count = context_.bv_val(n, width);
    for (unsigned zeros = n; zeros-- > 0;) {
      const unsigned i = leading ? n - 1 - zeros : zeros;
      count = z3::ite(term.extract(i, i) == 1, context_.bv_val(zeros, width), count);
    }
    return resize(count, n);
  }

  static z3::expr reverse(const z3::expr& term, unsigned n) {
    z3::expr out = term.extract(0, 0);
    for (unsigned i = 1; i < n; ++i) out = z3::concat(out, term.extract(i, i));
    return out;
  }

  z3::sort float_sort(unsigned width) {
    const FloatFormat format(width);
    return context_.fpa_sort(format.exponent, format.fraction + 1);
  }

  z3::expr as_float(ExprId id) {
    const z3::expr term = vector(id);
    return wrap(Z3_mk_fpa_to_fp_bv(context_, term, float_sort(graph_.width(id))));
  }

  // Z3's floats have one NaN, whose bits it leaves open. Ours is the canonical one.
  z3::expr as_bits(Z3_ast ast, unsigned width) {
    const z3::expr number = wrap(ast);
    const z3::expr is_nan = wrap(Z3_mk_fpa_is_nan(context_, number));
    const z3::expr canonical = context_.bv_val(bits::to_float(NAN, width), width);
    return z3::ite(is_nan, canonical, wrap(Z3_mk_fpa_to_ieee_bv(context_, number)));
  }

  // Z3's own conversion is undefined out of range, so this one shifts the significand itself.
  z3::expr to_integer(const z3::expr& term, unsigned n, bool is_signed) {
    const unsigned from = term.get_sort().bv_size();
    const FloatFormat format(from);
    const unsigned room = std::max(n + format.fraction, 16U);
    const z3::expr negative = term.extract(from - 1, from - 1) == 1;
    const z3::expr exponent = resize(term.extract(from - 2, format.fraction), room);
    const z3::expr fraction = term.extract(format.fraction - 1, 0);
    const auto number = [&](unsigned value) { return context_.bv_val(value, room); };
    const z3::expr significand = resize(z3::concat(context_.bv_val(1, 1), fraction), room);
    const z3::expr size = z3::shl(significand, exponent - number(format.bias))
                              .extract(format.fraction + n - 1, format.fraction);
    const z3::expr zero = context_.bv_val(0, n);
    const z3::expr least = constant(Wide(1) << (n - 1), n);
    const z3::expr is_nan = exponent == number(2 * format.bias + 1) && fraction != 0;
    const z3::expr is_large = z3::uge(exponent, number(format.bias + n - (is_signed ? 1 : 0)));
    const z3::expr result = is_signed ? z3::ite(is_large, z3::ite(negative, least, ~least),
                                                z3::ite(negative, -size, size))
                                      : z3::ite(negative, zero, z3::ite(is_large, ~zero, size));
    return z3::ite(is_nan || z3::ult(exponent, number(format.bias)), zero, result);
  }

  z3::expr encode_float(const Expr& expr) {
    const unsigned n = expr.width;
    z3::context& c = context_;
    if (expr.op == Op::FToSigned || expr.op == Op::FToUnsigned) {
      return to_integer(vector(expr.slots[0]), n, expr.op == Op::FToSigned);
    }
    const z3::expr even = wrap(Z3_mk_fpa_rne(c));
    if (expr.op == Op::FFromSigned || expr.op == Op::FFromUnsigned) {
      return from_integer(vector(expr.slots[0]), n, expr.op == Op::FFromSigned);
    }
    const z3::expr a = as_float(expr.slots[0]);
    const z3::expr b = expr.slots[1] ? as_float(expr.slots[1]) : a;
    const auto round = [&](Z3_ast mode) {
      return as_bits(Z3_mk_fpa_round_to_integral(c, wrap(mode), a), n);
    };
    switch (expr.op) {
      case Op::FAdd: return as_bits(Z3_mk_fpa_add(c, even, a, b), n);
      case Op::FSub: return as_bits(Z3_mk_fpa_sub(c, even, a, b), n);
      case Op::FMul: return as_bits(Z3_mk_fpa_mul(c, even, a, b), n);
      case Op::FDiv: return as_bits(Z3_mk_fpa_div(c, even, a, b), n);
      case Op::FFma: return as_bits(Z3_mk_fpa_fma(c, even, a, b, as_float(expr.slots[2])), n);
      case Op::FSqrt: return as_bits(Z3_mk_fpa_sqrt(c, even, a), n);
      case Op::FCeil: return round(Z3_mk_fpa_rtp(c));
      case Op::FFloor: return round(Z3_mk_fpa_rtn(c));
      case Op::FTrunc: return round(Z3_mk_fpa_rtz(c));
      case Op::FNearest: return round(even);
      case Op::FLess: return wrap(Z3_mk_fpa_lt(c, a, b));
      default:
        assert(expr.op == Op::FFromFloat);
        return as_bits(Z3_mk_fpa_to_fp_float(c, even, a, float_sort(n)), n);
    }
  }

  // Normalises the magnitude, and rounds it to nearest, ties to even.
  z3::expr from_integer(const z3::expr& term, unsigned n, bool is_signed) {
    const FloatFormat format(n);
    const unsigned from = term.get_sort().bv_size();
    const unsigned room = std::bit_ceil(std::max(from, format.fraction + 3));
    const z3::expr negative = is_signed ? term < 0 : context_.bool_val(false);
    z3::expr size = resize(z3::ite(negative, -term, term), room);
    z3::expr exponent = context_.bv_val(format.bias + room - 1, format.exponent);
    for (unsigned step = room / 2; step > 0; step /= 2) {
      const z3::expr is_clear = size.extract(room - 1, room - step) == 0;
      size = z3::ite(is_clear, z3::shl(size, static_cast<int>(step)), size);
      exponent = z3::ite(is_clear, exponent - context_.bv_val(step, format.exponent), exponent);
    }
    const unsigned last = room - 1 - format.fraction;
    const z3::expr rounds_up = size.extract(last - 1, last - 1) == 1 &&
                               (size.extract(last - 2, 0) != 0 || size.extract(last, last) == 1);
    const z3::expr truncated = z3::concat(exponent, size.extract(room - 2, last));
    const z3::expr sign = z3::ite(negative, context_.bv_val(1, 1), context_.bv_val(0, 1));
    return z3::ite(term == 0, context_.bv_val(0, n),
                   z3::concat(sign, z3::ite(rounds_up, truncated + 1, truncated)));
  }

  const ExprGraph& graph_;
  z3::context context_;
  std::unordered_map<std::uint32_t, z3::expr> terms_;
};

Solver::Solver(const ExprGraph& graph) : graph_(graph) {}
Solver::~Solver() = default;

Solver::Encoding& Solver::encoding() {
  static std::once_flag once;
  // Without this, the bits of a NaN become an uninterpreted function, which the SAT core cannot
  // take.
  std::call_once(once, [] { z3::set_param("rewriter.hi_fp_unspecified", true); });
  if (!encoding_) encoding_ = std::make_unique<Encoding>(graph_);
  return *encoding_;
}

Solution Solver::solve(ExprId formula, unsigned budget, std::span<const ExprId> universal) {
  if (graph_.is_constant(formula)) {
    return {graph_.is(formula, 1) ? Answer::Satisfiable : Answer::Unsatisfiable};
  }
  Encoding& z = encoding();
  const std::vector<ExprId> cone = graph_.cone(formula);
  const bool has_floats = std::ranges::any_of(
      cone, [&](ExprId id) { return is_float(graph_[id].op) && graph_[id].op < Op::FFromSigned; });
  try {
    z3::expr term = z.truth(formula);
    for (const ExprId variable : universal) term = z3::forall(z.encode(variable), term);
    const char* logic = has_floats ? "QF_FPBV" : "QF_BV";
    if (!universal.empty()) logic = has_floats ? "ALL" : "BV";
    z3::solver solver = z.solver(logic, budget);
    solver.add(term);
    const z3::check_result result = solver.check();
    if (result != z3::sat) return {result == z3::unsat ? Answer::Unsatisfiable : Answer::Unknown};
    Solution solution = {Answer::Satisfiable};
    const z3::model model = solver.get_model();
    for (const ExprId id : cone) {
      if (graph_[id].op == Op::Variable) solution.assignment[id] = z.value(model, id);
    }
    return solution;
  } catch (const z3::exception&) {
    // Some of Z3's procedures throw when the budget runs out.
    return {};
  }
}

bool Solver::enumerate(ExprId formula, ExprId variable, std::size_t most, unsigned budget,
                       std::vector<Wide>& values) {
  Encoding& z = encoding();
  try {
    z3::solver solver = z.solver("QF_BV", budget);
    solver.push();  // Selects the incremental solver, which keeps what it has learnt.
    solver.add(z.truth(formula));
    for (z3::check_result result = solver.check(); result != z3::unsat; result = solver.check()) {
      if (result == z3::unknown || values.size() == most) return false;
      values.push_back(z.value(solver.get_model(), variable));
      solver.add(z.vector(variable) != z.constant(values.back(), graph_.width(variable)));
    }
    return true;
  } catch (const z3::exception&) {
    return false;
  }
}

std::string Solver::version() { return Z3_get_full_version(); }

}  // namespace skerry::verify
