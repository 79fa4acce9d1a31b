#include "isa/llvm/import/intrinsics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "runtime/ir/copies.hpp"

namespace skerry::isa {
namespace {

using ir::IntCC;
using ir::Opcode;
using ir::Type;
using ir::ValueId;
using ir::Values;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

class Expander {
 public:
  Expander(Builder& out, const IntrinsicCall& call)
      : out_(out), name_(call.name), in_(call.operands), scalar_(call.scalar) {}

  Values expand() {
    if (name_.starts_with("mem") && name_.find("element") == std::string_view::npos) {
      on_memory();
      return {};
    }
    if (name_.ends_with(".with.overflow")) return with_overflow(name_.substr(0, 4));
    if (is_among(name_, {"trap", "ubsantrap"})) {
      out_.emit(Opcode::trapz, Type::None, {out_.constant(Type::I8, 0)}, {1});
      return {};
    }
    if (is_among(name_, {"expect", "expect.with.probability", "threadlocal.address", "ssa.copy",
                         "annotation", "ptr.annotation"})) {
      return {in_[0]};
    }
    // These answers are always allowed: not known to be constant, and of any size.
    if (name_ == "is.constant") return {constant(0)};
    if (name_ == "objectsize") return {constant(out_.known(in_[1]) == 0U ? ones() : 0)};
    if (name_ == "is.fpclass") return {in_float_class(out_.known(in_[1]).value())};
    const bool takes_float = !in_.empty() && ir::is_float(out_.type(in_[0]));
    return {takes_float ? on_floats() : on_integers()};
  }

 private:
  [[noreturn]] void refuse() const { throw Inexpressible{fmt::format("it calls llvm.{}", name_)}; }

  ValueId constant(U128 bits) { return out_.constant(scalar_.type, bits); }
  U128 ones() const { return low_bits(~U128{0}, scalar_.bits); }
  ValueId wrap(ValueId value) { return out_.wrap(value, scalar_); }
  ValueId signed_input(std::size_t index) { return out_.with_sign(in_[index], scalar_); }
  // Moves the value to the top of its type, and back.
  ValueId raise(ValueId x) { return out_.with_constant(Opcode::ishl, x, scalar_.padding()); }
  ValueId lower(ValueId x) { return out_.with_constant(Opcode::ushr, x, scalar_.padding()); }

  ValueId on_floats() {
    static const std::map<std::string_view, Opcode> operators = {
        {"fabs", Opcode::fabs},          {"sqrt", Opcode::sqrt},    {"floor", Opcode::floor},
        {"ceil", Opcode::ceil},          {"trunc", Opcode::trunc},  {"roundeven", Opcode::nearest},
        {"copysign", Opcode::fcopysign}, {"minimum", Opcode::fmin}, {"maximum", Opcode::fmax}};
    if (const auto found = operators.find(name_); found != operators.end()) {
      return in_.size() == 1 ? out_.apply(found->second, in_[0])
                             : out_.apply(found->second, in_[0], in_[1]);
    }
    if (name_ == "fma") return out_.apply(Opcode::fma, in_[0], in_[1], in_[2]);
    if (name_ == "fmuladd")
      return out_.apply(Opcode::fadd, out_.apply(Opcode::fmul, in_[0], in_[1]), in_[2]);
    if (scalar_.padding() == 0 && is_among(name_, {"fptosi.sat", "fptoui.sat"}))
      return out_.saturate_to_integer(in_[0], scalar_, name_[4] == 's');
    if (name_ == "minnum") return from_library("fmin");
    if (name_ == "maxnum") return from_library("fmax");
    if (is_among(name_,
                 {"round", "rint", "nearbyint", "lround", "llround", "lrint", "llrint", "pow",
                  "exp",   "exp2", "exp10",     "log",    "log2",    "log10", "sin",    "cos",
                  "tan",   "asin", "acos",      "atan",   "sinh",    "cosh",  "tanh"}) ||
        (name_ == "ldexp" && out_.type(in_[1]) == Type::I32)) {
      return from_library(name_);
    }
    refuse();
  }

  ValueId from_library(std::string_view name) {
    const char* suffix = out_.type(in_[0]) == Type::F32 ? "f" : "";
    return out_.call_library(fmt::format("{}{}", name, suffix), scalar_.type, in_);
  }

  // In the order of their bits, floats run through their classes: each is one range.
  ValueId in_float_class(std::uint64_t wanted) {
    const bool is_single = out_.type(in_[0]) == Type::F32;
    const U128 sign = U128{1} << (is_single ? 31 : 63);
    const U128 normal = U128{1} << (is_single ? 23 : 52);
    const U128 infinity = sign - normal;
    // Zero, subnormal, normal, infinite, signalling NaN, quiet NaN; and LLVM's bit for each.
    const std::array<U128, 7> starts = {
        0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign};
    constexpr std::array<unsigned, 12> class_bits = {6, 7, 8, 9, 0, 1, 5, 4, 3, 2, 0, 1};
    const auto is_wanted = [&](std::size_t i) {
      return i < class_bits.size() && (wanted >> class_bits[i] & 1) != 0;
    };
    const auto start = [&](std::size_t i) { return starts[i % 6] + i / 6 * sign; };
    const ValueId bits = out_.emit(Opcode::bitcast, is_single ? Type::I32 : Type::I64, {in_[0]});
    ValueId any;
    for (std::size_t end = 0; end < class_bits.size(); ++end) {
      const std::size_t first = end;
      while (is_wanted(end)) ++end;
      if (first == end) continue;
      const ValueId inside = out_.compare_constant(
          IntCC::UnsignedLessThanOrEqual, out_.with_constant(Opcode::isub, bits, start(first)),
          start(end) - start(first) - 1);
      any = any ? out_.apply(Opcode::bor, any, inside) : inside;
    }
    return any ? any : constant(0);
  }

  ValueId on_integers() {
    if (name_ == "ptrmask") return out_.apply(Opcode::band, in_[0], in_[1]);
    if (name_ == "umin") return out_.apply(Opcode::umin, in_[0], in_[1]);
    if (name_ == "umax") return out_.apply(Opcode::umax, in_[0], in_[1]);
    if (name_ == "smin" || name_ == "smax") {
      const ValueId x = signed_input(0);
      return wrap(out_.apply(name_ == "smin" ? Opcode::smin : Opcode::smax, x, signed_input(1)));
    }
    if (name_ == "abs") return wrap(out_.apply(Opcode::iabs, signed_input(0)));
    if (name_ == "ctpop") return out_.apply(Opcode::popcnt, in_[0]);
    if (name_ == "ctlz")
      return out_.with_constant(Opcode::isub, out_.apply(Opcode::clz, in_[0]), scalar_.padding());
    if (name_ == "cttz") {
      return out_.apply(Opcode::ctz, scalar_.padding() == 0
                                         ? in_[0]
                                         : out_.with_constant(Opcode::bor, in_[0], ones() + 1));
    }
    if (name_ == "bswap") return lower(out_.apply(Opcode::bswap, in_[0]));
    if (name_ == "bitreverse") return lower(out_.apply(Opcode::bitrev, in_[0]));
    if (name_ == "fshl" || name_ == "fshr") return funnel_shift(name_ == "fshl");
    if (is_among(name_, {"uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"})) return saturated();
    refuse();
  }

  ValueId funnel_shift(bool is_left) {
    if (in_[0] == in_[1] && scalar_.padding() == 0)
      return out_.apply(is_left ? Opcode::rotl : Opcode::rotr, in_[0], in_[2]);
    if (scalar_.bits == 1) return in_[is_left ? 0 : 1];
    const ValueId amount = std::has_single_bit(scalar_.bits)
                               ? out_.with_constant(Opcode::band, in_[2], scalar_.bits - 1)
                               : out_.with_constant(Opcode::urem, in_[2], scalar_.bits);
    const Opcode toward = is_left ? Opcode::ishl : Opcode::ushr;
    const Opcode away = is_left ? Opcode::ushr : Opcode::ishl;
    const ValueId kept = out_.apply(toward, in_[is_left ? 0 : 1], amount);
    // In two steps, since a shift by the whole width would be no shift.
    const ValueId once = out_.with_constant(away, in_[is_left ? 1 : 0], 1);
    const ValueId rest = out_.apply(Opcode::isub, constant(scalar_.bits - 1), amount);
    return wrap(out_.apply(Opcode::bor, kept, out_.apply(away, once, rest)));
  }

  // At the top of its type, a narrow value overflows just when the type does.
  Values with_overflow(std::string_view operation) {
    static const std::map<std::string_view, Opcode> operators = {
        {"uadd", Opcode::uadd_overflow}, {"sadd", Opcode::sadd_overflow},
        {"usub", Opcode::usub_overflow}, {"ssub", Opcode::ssub_overflow},
        {"umul", Opcode::umul_overflow}, {"smul", Opcode::smul_overflow}};
    const ValueId x = raise(in_[0]);
    ValueId y = operation == "smul" ? signed_input(1) : in_[1];
    if (!operation.ends_with("mul")) y = raise(y);
    const ValueId result = out_.apply(operators.at(operation), x, y);
    return {lower(result), ir::Function::result(result, 1)};
  }

  ValueId saturated() {
    const Values exact = with_overflow(name_.substr(0, 4));
    if (name_.starts_with('u'))
      return out_.apply(Opcode::select, exact[1], constant(name_[1] == 'a' ? ones() : 0), exact[0]);
    const ValueId sign = out_.with_constant(Opcode::ushr, in_[0], scalar_.bits - 1);
    return out_.apply(Opcode::select, exact[1], out_.with_constant(Opcode::iadd, sign, ones() >> 1),
                      exact[0]);
  }

  void on_memory() {
    const std::string_view name = name_.substr(0, name_.find('.'));
    const bool is_fill = name == "memset";
    const std::optional<std::uint64_t> size = out_.known(in_[2]);
    if (!size || *size > ir::max_expanded_copy) {
      if (name != name_) refuse();  // An `.inline` form may not call the library.
      const ValueId source = is_fill ? out_.resize(in_[1], Type::I32) : in_[1];
      out_.call_library(std::string(name), Type::I64,
                        {in_[0], source, out_.resize(in_[2], Type::I64)});
      return;
    }
    const ir::Immediate flags =
        out_.known(in_[3]) == 0U ? ir::memory_flag::notrap : ir::memory_flag::is_volatile;
    const ir::Destination to = {out_.block(), in_[0], *size, flags | out_.byte_order()};
    (is_fill ? ir::append_fill : ir::append_copy)(out_.function(), to, in_[1]);
  }

  Builder& out_;
  std::string_view name_;
  const Values& in_;
  Scalar scalar_;
};

}  // namespace

bool is_hint(std::string_view name) {
  return name.starts_with("dbg.") || name.starts_with("lifetime.") ||
         is_among(name, {"assume", "donothing", "sideeffect", "prefetch", "var.annotation",
                         "va_end", "experimental.noalias.scope.decl"});
}

Values expand_intrinsic(Builder& out, const IntrinsicCall& call) {
  return Expander(out, call).expand();
}

}  // namespace skerry::isa
