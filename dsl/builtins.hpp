// The operators of the specification language.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace skerry::dsl {

// clang-format off
enum class Builtin : std::uint8_t {
  // Logic and choice.
  Equal, Distinct, And, Or, Not, Implies, Xor, If, Any, As,
  // Integers and reals.
  Plus, Minus, Times, Ratio, ToInt, Divide, Modulo, Less, LessEqual, Greater, GreaterEqual,
  // Bit-vectors of one width.
  BvNot, BvNeg, BvAnd, BvOr, BvXor, BvAdd, BvSub, BvMul, BvUdiv, BvUrem, BvSdiv, BvSrem,
  BvShl, BvLshr, BvAshr, Rotl, Rotr, Popcnt, Clz, Ctz, Cls, Rev, Bswap,
  BvUlt, BvUle, BvUgt, BvUge, BvSlt, BvSle, BvSgt, BvSge, BvSaddo,
  // Changes of width.
  Extract, ZeroExt, SignExt, Truncate, ConvTo, Concat, Replicate, IntToBv, BvToNat, BvToInt,
  // Questions about types and values.
  WidthOf, TypeOf, IsPoison,
  // IEEE floats, on their bits.
  FpAdd, FpSub, FpMul, FpDiv, FpFma, FpMin, FpMax, FpNeg, FpSqrt, FpCeil, FpFloor, FpTrunc,
  FpNearest, FpEq, FpNe, FpLt, FpLe, FpGt, FpGe, FpIsZero, FpIsInfinite, FpIsNan, FpIsNegative,
  FpIsPositive, FpInfinity, FpMinusInfinity, FpZero, FpMinusZero, FpNan,
  FpFromSigned, FpFromUnsigned, FpFromFloat, FpToSigned, FpToUnsigned,
};
// clang-format on

struct BuiltinInfo {
  std::string_view name;
  Builtin builtin;
  unsigned least;  // Arguments.
  unsigned most;
};

inline constexpr unsigned any_number = 1U << 30;

std::span<const BuiltinInfo> builtins();
const BuiltinInfo* find_builtin(std::string_view name);

}  // namespace skerry::dsl
