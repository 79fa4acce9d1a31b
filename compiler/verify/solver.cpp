#include "compiler/verify/solver.hpp"

#include <fmt/format.h>
#include <z3++.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {

using semantics::Expr;
using semantics::integer_width;
using semantics::is_exact;
using semantics::Op;
using semantics::real_width;
using semantics::Wide;

namespace {

// The resource limit does not stop every procedure of Z3, so a clock stands far behind it.
unsigned backstop_milliseconds(unsigned budget) { return std::max(60'000U, budget / 50); }

// The other operations on floats are encoded on their bits.
bool uses_float_theory(Op op) { return is_float(op) && op <= Op::FFromFloat && op != Op::FLess; }

// Z3 counts about eight units of linear arithmetic in the time of one unit of anything else.
unsigned units_per_unit(const ExprGraph& graph, std::span<const ExprId> cone) {
  const bool is_linear = std::ranges::all_of(cone, [&](ExprId id) {
    const Expr& expr = graph[id];
    return (expr.width == 1 || expr.width == integer_width) && !is_hard(graph, id);
  });
  return is_linear ? 8 : 1;
}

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
  // A portable encoding uses only what SMT-LIB defines.
  Encoding(const ExprGraph& graph, bool is_portable) : graph_(graph), is_portable_(is_portable) {}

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
    if (is_exact(width)) {
      z3::expr number = model.eval(encode(id), true);
      if (number.is_algebraic()) number = number.algebraic_lower(20);
      const auto part = [](const z3::expr& e) {
        return exact::parse_decimal(Z3_get_numeral_string(e.ctx(), e));
      };
      if (width == integer_width) return part(number);
      return exact::Fraction{part(number.numerator()), part(number.denominator())}.real();
    }
    for (unsigned low = 0; low < width; low += 64) {
      const z3::expr part = vector(id).extract(std::min(width, low + 64) - 1, low);
      out.limb[low / 64] = model.eval(part, true).get_numeral_uint64();
    }
    return out;
  }

  z3::solver solver(std::span<const ExprId> cone, bool is_quantified, unsigned budget) {
    const auto has = [&](const auto& test) {
      return std::ranges::any_of(cone, [&](ExprId id) { return test(graph_[id]); });
    };
    const bool has_floats = has([](const Expr& e) { return uses_float_theory(e.op); });
    const bool has_bits = has([](const Expr& e) { return e.width > 1 && !is_exact(e.width); });
    const bool has_integers = has([](const Expr& e) { return e.width == integer_width; });
    const bool has_reals = has([](const Expr& e) { return e.width == real_width; });
    z3::params parameters(context_);
    const std::uint64_t units = std::uint64_t{budget} * units_per_unit(graph_, cone);
    parameters.set("rlimit", static_cast<unsigned>(std::min<std::uint64_t>(units, ~0U)));
    parameters.set("timeout", backstop_milliseconds(budget));
    parameters.set("ctrl_c", false);  // Ctrl-C ends the run, and not just one query.
    z3::solver made(context_, z3::solver::simple());
    if (is_quantified) {
      made = z3::solver(context_, has_floats || has_integers || has_reals ? "ALL" : "BV");
    } else if (has_reals && !has_integers && !has_bits) {
      made = z3::tactic(context_, "qfnra-nlsat").mk_solver();
    } else if (has_integers || has_reals) {
      parameters.set("arith.solver", 2U);
    } else {
      made = z3::solver(context_, has_floats ? "QF_FPBV" : "QF_BV");
    }
    made.set(parameters);
    return made;
  }

  z3::expr for_all(std::span<const ExprId> variables, ExprId formula) {
    z3::expr term = truth(formula);
    for (const ExprId variable : variables) term = z3::forall(encode(variable), term);
    return term;
  }

  // In a script, a float's bits are a function that is known only to be undone by `to_fp`.
  std::vector<z3::expr> axioms(bool is_quantified) {
    std::vector<z3::expr> all;
    for (z3::expr number : floats_) {
      const z3::sort sort = number.get_sort();
      if (is_quantified) number = context_.constant("f", sort);
      const z3::expr same = wrap(Z3_mk_fpa_to_fp_bv(context_, bits_of(number), sort));
      const z3::expr axiom = wrap(Z3_mk_eq(context_, same, number));
      all.push_back(is_quantified ? z3::forall(number, axiom) : axiom);
    }
    return all;
  }

  z3::expr encode(ExprId id) {
    if (const auto found = terms_.find(id.index()); found != terms_.end()) return found->second;
    const Expr expr = graph_[id];
    const bool is_on_numbers =
        is_exact(expr.width) || (expr.slots[0] && is_exact(graph_.width(expr.operands().back())));
    z3::expr term = is_on_numbers          ? encode_number(id, expr)
                    : expr.op == Op::FLess ? float_less(expr)
                    : is_float(expr.op)    ? encode_float(expr)
                                           : encode_bits(id, expr);
    terms_.emplace(id.index(), term);
    return term;
  }

 private:
  z3::expr wrap(Z3_ast ast) {
    context_.check_error();
    return {context_, ast};
  }

  z3::expr convert(ExprId id, unsigned to) {
    const unsigned from = graph_.width(id);
    const z3::expr a = vector(id);
    if (!is_exact(to)) return z3::int2bv(to, a);
    if (is_exact(from))
      return to == real_width ? z3::to_real(a) : wrap(Z3_mk_real2int(context_, a));
    return z3::ite(a < 0, -z3::bv2int(~a, false) - 1, z3::bv2int(a, false));
  }

  z3::expr encode_number(ExprId id, const Expr& expr) {
    const bool is_real = expr.width == real_width;
    if (expr.op == Op::Constant) {
      return is_real ? context_.real_val(exact::fraction_text(graph_.value(id)).c_str())
                     : context_.int_val(exact::decimal(graph_.value(id)).c_str());
    }
    if (expr.op == Op::Variable) {
      return context_.constant(fmt::format("{}{}", is_real ? 'r' : 'n', expr.parameter).c_str(),
                               is_real ? context_.real_sort() : context_.int_sort());
    }
    if (expr.op == Op::Convert) return convert(expr.slots[0], expr.width);
    const z3::expr a = expr.op == Op::If ? truth(expr.slots[0]) : encode(expr.slots[0]);
    const z3::expr b = encode(expr.slots[1]);
    switch (expr.op) {
      case Op::If: return z3::ite(a, b, encode(expr.slots[2]));
      case Op::Equal: return a == b;
      case Op::Slt: return a < b;
      case Op::Add: return a + b;
      case Op::Sub: return a - b;
      case Op::Mul: return a * b;
      default: assert(expr.op == Op::Divide);
    }
    if (graph_.is_constant(expr.slots[1]) && !graph_.is(expr.slots[1], 0)) return a / b;
    return z3::ite(b == 0, b, a / b);
  }

  // Floats of one sign are ordered as their bits are.
  z3::expr float_less(const Expr& expr) {
    const unsigned n = graph_.width(expr.slots[0]);
    const z3::expr infinity = context_.bv_val(bits::to_float(HUGE_VAL, n), n - 1);
    const z3::expr a = vector(expr.slots[0]);
    const z3::expr b = vector(expr.slots[1]);
    const z3::expr x = a.extract(n - 2, 0);
    const z3::expr y = b.extract(n - 2, 0);
    const z3::expr are_ordered = z3::ule(x, infinity) && z3::ule(y, infinity);
    return are_ordered &&
           z3::ite(a < 0, z3::ite(b < 0, z3::ult(y, x), (x | y) != 0), b >= 0 && z3::ult(x, y));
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

  z3::expr bits_of(const z3::expr& number) {
    if (!is_portable_) return wrap(Z3_mk_fpa_to_ieee_bv(context_, number));
    const z3::sort sort = number.get_sort();
    const unsigned width = sort.fpa_ebits() + sort.fpa_sbits();
    return context_.function(fmt::format("bits{}", width).c_str(), sort,
                             context_.bv_sort(width))(number);
  }

  // Z3's floats have one NaN, whose bits it leaves open. Ours is the canonical one.
  z3::expr as_bits(Z3_ast ast, unsigned width) {
    const z3::expr number = wrap(ast);
    const z3::expr is_nan = wrap(Z3_mk_fpa_is_nan(context_, number));
    const z3::expr canonical = context_.bv_val(bits::to_float(NAN, width), width);
    if (is_portable_) floats_.push_back(number);
    return z3::ite(is_nan, canonical, bits_of(number));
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
  bool is_portable_;
  z3::context context_;
  std::vector<z3::expr> floats_;
  std::unordered_map<std::uint32_t, z3::expr> terms_;
};

// Z3 keeps the threads of its timers waiting, and at exit would destroy their list under them.
[[maybe_unused]] static const int joins_timers = std::atexit(Z3_finalize_memory);

Solver::Solver(const ExprGraph& graph) : graph_(graph) {}
Solver::~Solver() = default;

Solver::Encoding& Solver::encoding() {
  static std::once_flag once;
  // Without this, the bits of a NaN become an uninterpreted function, which the SAT core cannot
  // take.
  std::call_once(once, [] { z3::set_param("rewriter.hi_fp_unspecified", true); });
  if (!encoding_) encoding_ = std::make_unique<Encoding>(graph_, false);
  return *encoding_;
}

Solution Solver::solve(ExprId formula, unsigned budget, std::span<const ExprId> universal) {
  if (graph_.is_constant(formula)) {
    return {graph_.is(formula, 1) ? Answer::Satisfiable : Answer::Unsatisfiable};
  }
  Encoding& z = encoding();
  const std::vector<ExprId> cone = graph_.cone(formula);
  try {
    const z3::expr term = z.for_all(universal, formula);
    z3::solver solver = z.solver(cone, !universal.empty(), budget);
    solver.add(term);
    const z3::check_result result = solver.check();
    const z3::stats counts = solver.statistics();
    for (unsigned i = 0; i < counts.size(); ++i) {
      if (counts.key(i) != "rlimit count") continue;
      const std::uint64_t count = counts.is_uint(i)
                                      ? counts.uint_value(i)
                                      : static_cast<std::uint64_t>(counts.double_value(i));
      spent_ += (count - std::exchange(counted_, count)) / units_per_unit(graph_, cone);
    }
    if (result != z3::sat) return {result == z3::unsat ? Answer::Unsatisfiable : Answer::Unknown};
    Solution solution = {Answer::Satisfiable};
    const z3::model model = solver.get_model();
    for (const ExprId id : cone) {
      if (graph_[id].op == Op::Variable) solution.assignment[id] = z.value(model, id);
    }
    return solution;
  } catch (const z3::exception&) {
    // Some of Z3's procedures throw when the budget runs out.
    spent_ += budget;
    return {};
  } catch (const exact::TooLarge&) {
    return {};
  }
}

std::string Solver::script(ExprId formula, ExprId always, std::span<const ExprId> universal) {
  Encoding z(graph_, true);
  // No Z3 solver sees these: it would rewrite them, in part to operators that only Z3 knows.
  z3::expr_vector parts(z.context());
  parts.push_back(z.truth(formula));
  if (!universal.empty()) parts.push_back(z.for_all(universal, always));
  // A solver cannot satisfy the quantified axiom, so it is kept for floats that need it.
  const auto is_bound_float = [&](ExprId id) {
    if (!uses_float_theory(graph_[id].op)) return false;
    const std::vector<ExprId> parts = graph_.cone(id);
    return std::ranges::find_first_of(parts, universal) != parts.end();
  };
  for (const z3::expr& axiom : z.axioms(std::ranges::any_of(graph_.cone(always), is_bound_float)))
    parts.push_back(axiom);
  const z3::expr all = parts.size() == 1 ? parts[0] : z3::mk_and(parts);
  std::string text =
      Z3_benchmark_to_smtlib_string(z.context(), "", "", "unknown", "", 0, nullptr, all);
  text.erase(0, text.find("(set-info"));
  for (std::size_t at = 0; (at = text.find("(bv2int", at)) != std::string::npos;) {
    text.replace(at, 7, "(bv2nat");
  }
  return "(set-logic ALL)\n" + text;
}

std::string Solver::version() { return Z3_get_full_version(); }

}  // namespace skerry::verify
