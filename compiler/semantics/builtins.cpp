// The builtins of the specification language, in terms of the expression form's few operations.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/elaborator.hpp"
#include "compiler/semantics/exact.hpp"

namespace skerry::semantics {

using enum dsl::Builtin;

namespace {

unsigned checked_width(std::size_t width, Location location) {
  if (width == 0 || width > max_width) {
    throw Mistake{location,
                  fmt::format("this needs {} bits, but a value has 1 to {}", width, max_width)};
  }
  return width;
}

// The fewest bits that hold `value`, of `width` bits, as a signed number.
unsigned signed_width(const Wide& value, unsigned width) {
  return exact::bit_length(bits::bit(value, width - 1) ? bits::bvnot(value, width) : value) + 1;
}

ExprId rotate_left(ExprGraph& graph, ExprId value, ExprId amount, bool reversed) {
  const unsigned n = graph.width(value);
  if (n == 1) return value;
  const ExprId width = graph.constant(n, n);
  const ExprId near = std::has_single_bit(n) ? graph.both(amount, graph.constant(n - 1, n))
                                             : graph.make(Op::Urem, amount, width);
  const ExprId far = graph.make(Op::Sub, width, near);
  const ExprId high = graph.make(Op::Shl, value, reversed ? far : near);
  return graph.either(high, graph.make(Op::Lshr, value, reversed ? near : far));
}

ExprId swap_bytes(ExprGraph& graph, ExprId value, Location location) {
  if (graph.width(value) % 8 != 0) throw Mistake{location, "'bswap' needs a whole number of bytes"};
  ExprId out = graph.extract(value, 0, 8);
  for (unsigned low = 8; low < graph.width(value); low += 8) {
    out = graph.make(Op::Concat, out, graph.extract(value, low, 8));
  }
  return out;
}

ExprId sign_bit(ExprGraph& graph, ExprId value) {
  return graph.extract(value, graph.width(value) - 1, 1);
}

// `a` and `b` have one width. `b` is none for a unary builtin.
ExprId on_bits(ExprGraph& graph, dsl::Builtin builtin, ExprId a, ExprId b, Location location) {
  const unsigned n = graph.width(a);
  switch (builtin) {
    case BvNot: return graph.negate(a);
    case BvNeg: return graph.make(Op::Sub, graph.constant(0, n), a);
    case BvAnd: return graph.both(a, b);
    case BvOr: return graph.either(a, b);
    case BvXor: return graph.make(Op::Xor, a, b);
    case BvAdd: return graph.make(Op::Add, a, b);
    case BvSub: return graph.make(Op::Sub, a, b);
    case BvMul: return graph.make(Op::Mul, a, b);
    case BvUdiv: return graph.make(Op::Udiv, a, b);
    case BvUrem: return graph.make(Op::Urem, a, b);
    case BvSdiv: return graph.make(Op::Sdiv, a, b);
    case BvSrem: return graph.make(Op::Srem, a, b);
    case BvShl: return graph.make(Op::Shl, a, b);
    case BvLshr: return graph.make(Op::Lshr, a, b);
    case BvAshr: return graph.make(Op::Ashr, a, b);
    case Rotl: return rotate_left(graph, a, b, false);
    case Rotr: return rotate_left(graph, a, b, true);
    case Popcnt: return graph.make(Op::Popcnt, a);
    case Clz: return graph.make(Op::Clz, a);
    case Ctz: return graph.make(Op::Ctz, a);
    case Rev: return graph.make(Op::Reverse, a);
    case Bswap: return swap_bytes(graph, a, location);
    case Cls: {
      const ExprId one = graph.constant(1, n);
      const ExprId changes =
          graph.make(Op::Xor, a, graph.convert(Op::SignExt, sign_bit(graph, a), n));
      return graph.make(Op::Sub, graph.make(Op::Clz, changes), one);
    }
    case BvUlt: return graph.make(Op::Ult, a, b);
    case BvUgt: return graph.make(Op::Ult, b, a);
    case BvUle: return graph.negate(graph.make(Op::Ult, b, a));
    case BvUge: return graph.negate(graph.make(Op::Ult, a, b));
    case BvSlt: return graph.make(Op::Slt, a, b);
    case BvSgt: return graph.make(Op::Slt, b, a);
    case BvSle: return graph.negate(graph.make(Op::Slt, b, a));
    case BvSge: return graph.negate(graph.make(Op::Slt, a, b));
    default: {
      assert(builtin == BvSaddo);
      const ExprId has_fallen = graph.make(Op::Slt, graph.make(Op::Add, a, b), a);
      return graph.make(Op::Xor, has_fallen, sign_bit(graph, b));
    }
  }
}

// Questions about a float that its bits answer.
class FloatBits {
 public:
  FloatBits(ExprGraph& graph, unsigned width, Location location) : graph_(graph), width_(width) {
    if (width != 32 && width != 64) {
      throw Mistake{location, fmt::format("a float has 32 or 64 bits, not {}", width)};
    }
  }

  ExprId sign() { return graph_.constant(Wide(1) << (width_ - 1), width_); }
  ExprId zero() { return graph_.constant(0, width_); }
  ExprId infinity() { return graph_.constant(bits::to_float(HUGE_VAL, width_), width_); }
  ExprId nan() { return graph_.constant(bits::to_float(NAN, width_), width_); }
  ExprId magnitude(ExprId a) { return graph_.both(a, graph_.negate(sign())); }
  ExprId is_nan(ExprId a) { return graph_.make(Op::Ult, infinity(), magnitude(a)); }
  ExprId is(ExprId a, ExprId wanted) { return graph_.equal(magnitude(a), wanted); }
  ExprId less(ExprId a, ExprId b) { return graph_.make(Op::FLess, a, b); }
  ExprId equal(ExprId a, ExprId b) {
    const ExprId zeros = is(graph_.either(a, b), zero());
    const ExprId same = graph_.equal(a, b);
    return graph_.either(zeros, graph_.both(same, graph_.negate(is_nan(a))));
  }
  ExprId less_or_equal(ExprId a, ExprId b) {
    const ExprId is_less = less(a, b);
    return graph_.either(is_less, equal(a, b));
  }
  // A NaN operand is ignored. Of two zeros, the first is taken.
  ExprId extreme(ExprId a, ExprId b, bool least) {
    const ExprId second = least ? less(b, a) : less(a, b);
    return graph_.make(Op::If, graph_.either(second, is_nan(a)), b, a);
  }

 private:
  ExprGraph& graph_;
  unsigned width_;
};

}  // namespace

ExprId Elaborator::truth(const Value& value, Location location) const {
  if (value.is_unknown) return (*value.at_width)(1);
  if (value.kind != Kind::Bool) expected("a bool", value, location);
  return value.expr;
}

ExprId Elaborator::bit_vector(const Value& value, Location location) const {
  if (value.kind != Kind::Bits) expected("a bit-vector of a known width", value, location);
  return value.expr;
}

unsigned Elaborator::number(const Value& value, unsigned most, Location location) {
  ExprId known = value.kind == Kind::Int ? value.expr : ExprId();
  if (known && is_exact(graph_.width(known)) && hooks.decide)
    known = make_number(hooks.decide(known)).expr;
  if (!known || !graph_.is_constant(known)) {
    expected("an integer that the types alone decide", value, location);
  }
  const Wide& raw = graph_.value(known);
  if (bits::bit(raw, graph_.width(known) - 1) || raw > Wide(most)) {
    throw Mistake{location, fmt::format("this number must be from 0 to {}", most)};
  }
  return bits::small(raw);
}

unsigned Elaborator::width(const Value& value, Location location) {
  if (value.kind != Kind::Type) return checked_width(number(value, max_width, location), location);
  const Shape model = shape(value.type);
  if (model.kind != Kind::Bits) {
    throw Mistake{location, fmt::format("{} is not a bit-vector, so it has no width",
                                        program_.types[value.type].name.text)};
  }
  return checked_width(model.width, location);
}

Value Elaborator::make_number(ExprId expr) {
  if (graph_.width(expr) == real_width) return {.kind = Kind::Real, .expr = expr};
  if (graph_.is_constant(expr)) {
    const Wide value = graph_.value(expr);
    expr = graph_.constant(value, signed_width(value, std::min(graph_.width(expr), max_width)));
  }
  return {.kind = Kind::Int, .expr = expr};
}

Value Elaborator::integer(const dsl::Literal& literal) {
  return make_number(graph_.constant(
      literal.negative ? Wide() - literal.magnitude : Wide(literal.magnitude), 129));
}

ExprId Elaborator::widen_number(const Value& value, unsigned width, Location location) {
  if (value.kind == Kind::Real) return value.expr;
  if (value.kind != Kind::Int) expected("a number", value, location);
  if (!is_exact(width)) return graph_.convert(Op::SignExt, value.expr, width);
  return graph_.convert(Op::Convert, graph_.convert(Op::Convert, value.expr, integer_width), width);
}

std::pair<ExprId, ExprId> Elaborator::widen_both(const Value& a, const Value& b, unsigned least,
                                                 Location location) {
  const unsigned width = std::max({least, graph_.width(a.expr), graph_.width(b.expr)});
  return {widen_number(a, width, location), widen_number(b, width, location)};
}

bool Elaborator::is_flexible(const Value& value) const {
  return value.at_width || (value.kind == Kind::Int && graph_.is_constant(value.expr));
}

ExprId Elaborator::at_width(const Value& value, unsigned width, Location location) {
  if (value.at_width) return (*value.at_width)(width);
  if (!is_flexible(value)) {
    if (value.kind == Kind::Bits && graph_.width(value.expr) == width) return value.expr;
    expected(fmt::format("a bit-vector of {} bits", width), value, location);
  }
  const ExprId least = make_number(value.expr).expr;
  const unsigned needed = graph_.width(least);
  const Wide raw = graph_.value(least);
  if (needed > width + (bits::bit(raw, needed - 1) ? 0 : 1)) {
    const std::string text = needed <= 128 ? signed_decimal(U128(raw), needed) : "this number";
    throw Mistake{location, fmt::format("{} does not fit in {} bits", text, width)};
  }
  return graph_.constant(bits::sign_ext(raw, needed, max_width), width);
}

std::vector<ExprId> Elaborator::at_common_width(Arguments arguments, Location location) {
  const auto fixed = std::ranges::find_if_not(arguments, [&](auto& a) { return is_flexible(a); });
  const unsigned width =
      graph_.width(bit_vector(fixed == arguments.end() ? arguments[0] : *fixed, location));
  std::vector<ExprId> out;
  for (const Value& argument : arguments) out.push_back(at_width(argument, width, location));
  return out;
}

Value Elaborator::builtin(dsl::Builtin builtin, Arguments arguments, Location location) {
  if (builtin >= FpFromSigned) return float_conversion(builtin, arguments, location);
  if (builtin >= FpAdd) return floating(builtin, arguments, location);
  if (builtin >= WidthOf) return question(builtin, arguments[0], location);
  if (builtin >= Extract) return resize(builtin, arguments, location);
  if (builtin >= BvNot) return same_width(builtin, arguments, location);
  if (builtin >= Plus) return arithmetic(builtin, arguments, location);
  if (builtin == Not) return Value::boolean(graph_.negate(truth(arguments[0], location)));
  if (builtin == Xor) truth(arguments[0], location);
  const ExprId same = equal(arguments[0], arguments[1], location);
  return Value::boolean(builtin == Equal ? same : graph_.negate(same));
}

Value Elaborator::arithmetic(dsl::Builtin builtin, Arguments arguments, Location location) {
  if (builtin == ToInt) {
    return make_number(graph_.convert(Op::Convert, widen_number(arguments[0], real_width, location),
                                      integer_width));
  }
  if (arguments.size() == 1) return arithmetic(Minus, {{integer({}), arguments[0]}}, location);
  const Value left = arguments.size() == 2
                         ? arguments[0]
                         : arithmetic(builtin, arguments.first(arguments.size() - 1), location);
  const Value& right = arguments.back();
  for (const Value* side : {&left, &right}) {
    const bool is_whole = builtin == Divide || builtin == Modulo;
    if (side->kind != Kind::Int && (is_whole || side->kind != Kind::Real))
      expected("an integer", *side, location);
  }
  const unsigned first = graph_.width(left.expr);
  const unsigned second = graph_.width(right.expr);
  unsigned room = builtin == Times ? first + second : std::max(first, second) + 1;
  room = is_exact(std::max(first, second)) ? 0 : checked_width(room, location);
  const auto [a, b] = widen_both(left, right, builtin == Ratio ? real_width : room, location);
  switch (builtin) {
    case Plus: return make_number(graph_.make(Op::Add, a, b));
    case Minus: return make_number(graph_.make(Op::Sub, a, b));
    case Times: return make_number(graph_.make(Op::Mul, a, b));
    case Ratio: return make_number(graph_.make(Op::Divide, a, b));
    case Less: return Value::boolean(on_bits(graph_, BvSlt, a, b, location));
    case LessEqual: return Value::boolean(on_bits(graph_, BvSle, a, b, location));
    case Greater: return Value::boolean(on_bits(graph_, BvSgt, a, b, location));
    case GreaterEqual: return Value::boolean(on_bits(graph_, BvSge, a, b, location));
    default: return divide_integers(builtin == Divide, a, b);
  }
}

// Euclidean division, as in SMT-LIB: the remainder is not negative.
Value Elaborator::divide_integers(bool is_quotient, ExprId a, ExprId b) {
  const unsigned n = graph_.width(a);
  if (is_exact(n)) {
    const ExprId quotient = graph_.make(Op::Divide, a, b);
    return make_number(is_quotient ? quotient
                                   : graph_.make(Op::Sub, a, graph_.make(Op::Mul, quotient, b)));
  }
  const ExprId remainder = graph_.make(Op::Srem, a, b);
  const ExprId truncated = is_quotient ? graph_.make(Op::Sdiv, a, b) : remainder;
  const ExprId step = is_quotient ? graph_.constant(~Wide(), n) : b;
  const ExprId down = graph_.make(Op::Sub, truncated, step);
  const ExprId up = graph_.make(Op::Add, truncated, step);
  const ExprId adjusted = graph_.make(Op::If, sign_bit(graph_, b), down, up);
  const ExprId result = graph_.make(Op::If, sign_bit(graph_, remainder), adjusted, truncated);
  const ExprId zero = graph_.constant(0, n);
  return make_number(graph_.make(Op::If, graph_.equal(b, zero), is_quotient ? zero : a, result));
}

Value Elaborator::same_width(dsl::Builtin builtin, Arguments arguments, Location location) {
  const bool is_test = builtin >= BvUlt;
  if (!is_test && std::ranges::all_of(arguments, [&](auto& a) { return is_flexible(a); })) {
    return Value::literal(
        [=, this, kept = std::vector(arguments.begin(), arguments.end())](unsigned n) {
          std::vector<Value> fixed = kept;
          fixed[0] = Value::bits(at_width(kept[0], n, location));
          return same_width(builtin, fixed, location).expr;
        });
  }
  const std::vector<ExprId> operands = at_common_width(arguments, location);
  ExprId result = operands[0];
  if (operands.size() == 1) result = on_bits(graph_, builtin, result, {}, location);
  for (const ExprId next : std::span(operands).subspan(1)) {
    result = on_bits(graph_, builtin, result, next, location);
  }
  return is_test ? Value::boolean(result) : Value::bits(result);
}

// One part may be a variable of `with`, which takes the width that the others leave.
Value Elaborator::concatenate(Arguments arguments, Location location) {
  const auto open = std::ranges::find_if(arguments, &Value::is_unknown);
  std::size_t total = 0;
  for (auto part = arguments.begin(); part != arguments.end(); ++part) {
    if (part != open) total += graph_.width(bit_vector(*part, location));
  }
  if (open != arguments.end()) {
    const auto index = open - arguments.begin();
    return Value::literal(
        [=, this, kept = std::vector(arguments.begin(), arguments.end())](unsigned n) {
          std::vector<Value> parts = kept;
          parts[index] = Value::bits(at_width(
              kept[index], checked_width(n - std::min<std::size_t>(n, total), location), location));
          return concatenate(parts, location).expr;
        });
  }
  checked_width(total, location);
  ExprId result = arguments[0].expr;
  for (const Value& part : arguments.subspan(1))
    result = graph_.make(Op::Concat, result, part.expr);
  return Value::bits(result);
}

Value Elaborator::resize(dsl::Builtin builtin, Arguments arguments, Location location) {
  const auto join = [&](ExprId high, ExprId low) {
    return concatenate({{Value::bits(high), Value::bits(low)}}, location).expr;
  };
  if (builtin == Concat) return concatenate(arguments, location);
  if (builtin == Replicate)
    return concatenate(std::vector(width(arguments[1], location), arguments[0]), location);
  if (builtin == IntToBv) {
    const unsigned n = width(arguments[0], location);
    if (arguments[1].kind != Kind::Int) expected("an integer", arguments[1], location);
    const unsigned from = graph_.width(arguments[1].expr);
    if (is_exact(from)) return Value::bits(graph_.convert(Op::Convert, arguments[1].expr, n));
    return Value::bits(
        graph_.extract(widen_number(arguments[1], std::max(n, from), location), 0, n));
  }
  const ExprId value = bit_vector(arguments.back(), location);
  const unsigned from = graph_.width(value);
  if (builtin == BvToInt) return make_number(value);
  if (builtin == BvToNat) return make_number(join(graph_.truth(false), value));
  if (builtin == Extract) {
    const unsigned high = number(arguments[0], from - 1, location);
    const unsigned low = number(arguments[1], high, location);
    return Value::bits(graph_.extract(value, low, high - low + 1));
  }
  const unsigned n = width(arguments[0], location);
  if (builtin == ConvTo && n > from) {
    const ExprId upper = graph_.constant(0, n - from);
    return Value::bits(join(hooks.choose ? hooks.choose(upper) : upper, value));
  }
  const bool narrows = builtin == Truncate || builtin == ConvTo;
  if (narrows ? n > from : n < from) {
    throw Mistake{location,
                  fmt::format("cannot {} {} bits to {}", narrows ? "truncate" : "extend", from, n)};
  }
  if (narrows) return Value::bits(graph_.extract(value, 0, n));
  return Value::bits(graph_.convert(builtin == ZeroExt ? Op::ZeroExt : Op::SignExt, value, n));
}

Value Elaborator::question(dsl::Builtin builtin, const Value& value, Location location) {
  if (builtin == WidthOf) {
    return integer({value.kind == Kind::Type ? width(value, location)
                                             : graph_.width(bit_vector(value, location))});
  }
  if (builtin == TypeOf && value.type) return Value::of_type(value.type);
  if (builtin == IsPoison && value.poison) return Value::boolean(value.poison);
  expected("an operand", value, location);
}

Value Elaborator::floating(dsl::Builtin builtin, Arguments arguments, Location location) {
  if (builtin >= FpInfinity) {
    FloatBits format(graph_, width(arguments[0], location), location);
    if (builtin == FpNan) return Value::bits(format.nan());
    const ExprId size = builtin <= FpMinusInfinity ? format.infinity() : format.zero();
    const bool negative = builtin == FpMinusInfinity || builtin == FpMinusZero;
    return Value::bits(negative ? graph_.either(size, format.sign()) : size);
  }
  std::vector<ExprId> operands = at_common_width(arguments, location);
  operands.resize(3);
  const ExprId a = operands[0];
  const ExprId b = operands[1];
  FloatBits format(graph_, graph_.width(a), location);
  const auto operation = [&](Op op) { return Value::bits(graph_.make(op, a, b, operands[2])); };
  switch (builtin) {
    case FpAdd: return operation(Op::FAdd);
    case FpSub: return operation(Op::FSub);
    case FpMul: return operation(Op::FMul);
    case FpDiv: return operation(Op::FDiv);
    case FpFma: return operation(Op::FFma);
    case FpSqrt: return operation(Op::FSqrt);
    case FpCeil: return operation(Op::FCeil);
    case FpFloor: return operation(Op::FFloor);
    case FpTrunc: return operation(Op::FTrunc);
    case FpNearest: return operation(Op::FNearest);
    case FpMin: return Value::bits(format.extreme(a, b, true));
    case FpMax: return Value::bits(format.extreme(a, b, false));
    case FpNeg: return Value::bits(graph_.make(Op::Xor, a, format.sign()));
    case FpEq: return Value::boolean(format.equal(a, b));
    case FpNe: return Value::boolean(graph_.negate(format.equal(a, b)));
    case FpLt: return Value::boolean(format.less(a, b));
    case FpGt: return Value::boolean(format.less(b, a));
    case FpLe: return Value::boolean(format.less_or_equal(a, b));
    case FpGe: return Value::boolean(format.less_or_equal(b, a));
    case FpIsZero: return Value::boolean(format.is(a, format.zero()));
    case FpIsInfinite: return Value::boolean(format.is(a, format.infinity()));
    case FpIsNan: return Value::boolean(format.is_nan(a));
    default: {
      const ExprId sign = graph_.equal(sign_bit(graph_, a), graph_.truth(builtin == FpIsNegative));
      return Value::boolean(graph_.both(sign, graph_.negate(format.is_nan(a))));
    }
  }
}

Value Elaborator::float_conversion(dsl::Builtin builtin, Arguments arguments, Location location) {
  const unsigned n = width(arguments[0], location);
  const ExprId value = bit_vector(arguments[1], location);
  const unsigned from = graph_.width(value);
  if (std::max(n, from) > 128 || std::min(n, from) < 2) {
    throw Mistake{location, "floats convert to and from integers of 2 to 128 bits"};
  }
  if (builtin <= FpFromFloat) FloatBits(graph_, n, location);
  if (builtin >= FpFromFloat) FloatBits(graph_, from, location);
  constexpr std::array ops = {Op::FFromSigned, Op::FFromUnsigned, Op::FFromFloat, Op::FToSigned,
                              Op::FToUnsigned};
  const auto index = static_cast<std::size_t>(builtin) - static_cast<std::size_t>(FpFromSigned);
  return Value::bits(graph_.convert(ops[index], value, n));
}

}  // namespace skerry::semantics
