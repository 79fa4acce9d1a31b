#include "dsl/builtins.hpp"

#include <array>

#include "dsl/program.hpp"

namespace skerry::dsl {
namespace {

using enum Builtin;

constexpr auto table = std::to_array<BuiltinInfo>({
    {"=", Equal, 2, 2},
    {"!=", Distinct, 2, 2},
    {"and", And, 1, any_number},
    {"or", Or, 1, any_number},
    {"not", Not, 1, 1},
    {"=>", Implies, 2, 2},
    {"xor", Xor, 2, 2},
    {"if", If, 3, 3},
    {"any", Any, 1, 2},
    {"as", As, 2, 2},
    {"+", Plus, 2, any_number},
    {"-", Minus, 1, 2},
    {"*", Times, 2, any_number},
    {"/", Ratio, 2, 2},
    {"to_int", ToInt, 1, 1},
    {"div", Divide, 2, 2},
    {"mod", Modulo, 2, 2},
    {"<", Less, 2, 2},
    {"<=", LessEqual, 2, 2},
    {">", Greater, 2, 2},
    {">=", GreaterEqual, 2, 2},
    {"bvnot", BvNot, 1, 1},
    {"bvneg", BvNeg, 1, 1},
    {"bvand", BvAnd, 2, any_number},
    {"bvor", BvOr, 2, any_number},
    {"bvxor", BvXor, 2, any_number},
    {"bvadd", BvAdd, 2, any_number},
    {"bvsub", BvSub, 2, 2},
    {"bvmul", BvMul, 2, any_number},
    {"bvudiv", BvUdiv, 2, 2},
    {"bvurem", BvUrem, 2, 2},
    {"bvsdiv", BvSdiv, 2, 2},
    {"bvsrem", BvSrem, 2, 2},
    {"bvshl", BvShl, 2, 2},
    {"bvlshr", BvLshr, 2, 2},
    {"bvashr", BvAshr, 2, 2},
    {"rotl", Rotl, 2, 2},
    {"rotr", Rotr, 2, 2},
    {"popcnt", Popcnt, 1, 1},
    {"clz", Clz, 1, 1},
    {"ctz", Ctz, 1, 1},
    {"cls", Cls, 1, 1},
    {"rev", Rev, 1, 1},
    {"bswap", Bswap, 1, 1},
    {"bvult", BvUlt, 2, 2},
    {"bvule", BvUle, 2, 2},
    {"bvugt", BvUgt, 2, 2},
    {"bvuge", BvUge, 2, 2},
    {"bvslt", BvSlt, 2, 2},
    {"bvsle", BvSle, 2, 2},
    {"bvsgt", BvSgt, 2, 2},
    {"bvsge", BvSge, 2, 2},
    {"bvsaddo", BvSaddo, 2, 2},
    {"extract", Extract, 3, 3},
    {"zero_ext", ZeroExt, 2, 2},
    {"sign_ext", SignExt, 2, 2},
    {"truncate", Truncate, 2, 2},
    {"conv_to", ConvTo, 2, 2},
    {"concat", Concat, 2, any_number},
    {"replicate", Replicate, 2, 2},
    {"int2bv", IntToBv, 2, 2},
    {"bv2nat", BvToNat, 1, 1},
    {"bv2int", BvToInt, 1, 1},
    {"widthof", WidthOf, 1, 1},
    {"typeof", TypeOf, 1, 1},
    {"is_poison", IsPoison, 1, 1},
    {"fp.add", FpAdd, 2, 2},
    {"fp.sub", FpSub, 2, 2},
    {"fp.mul", FpMul, 2, 2},
    {"fp.div", FpDiv, 2, 2},
    {"fp.fma", FpFma, 3, 3},
    {"fp.min", FpMin, 2, 2},
    {"fp.max", FpMax, 2, 2},
    {"fp.neg", FpNeg, 1, 1},
    {"fp.sqrt", FpSqrt, 1, 1},
    {"fp.ceil", FpCeil, 1, 1},
    {"fp.floor", FpFloor, 1, 1},
    {"fp.trunc", FpTrunc, 1, 1},
    {"fp.nearest", FpNearest, 1, 1},
    {"fp.eq", FpEq, 2, 2},
    {"fp.ne", FpNe, 2, 2},
    {"fp.lt", FpLt, 2, 2},
    {"fp.le", FpLe, 2, 2},
    {"fp.gt", FpGt, 2, 2},
    {"fp.ge", FpGe, 2, 2},
    {"fp.isZero", FpIsZero, 1, 1},
    {"fp.isInfinite", FpIsInfinite, 1, 1},
    {"fp.isNaN", FpIsNan, 1, 1},
    {"fp.isNegative", FpIsNegative, 1, 1},
    {"fp.isPositive", FpIsPositive, 1, 1},
    {"fp.+oo", FpInfinity, 1, 1},
    {"fp.-oo", FpMinusInfinity, 1, 1},
    {"fp.+zero", FpZero, 1, 1},
    {"fp.-zero", FpMinusZero, 1, 1},
    {"fp.NaN", FpNan, 1, 1},
    {"to_fp", FpFromSigned, 2, 2},
    {"to_fp_unsigned", FpFromUnsigned, 2, 2},
    {"to_fp_from_fp", FpFromFloat, 2, 2},
    {"fp.to_sbv", FpToSigned, 2, 2},
    {"fp.to_ubv", FpToUnsigned, 2, 2},
});

}  // namespace

std::span<const BuiltinInfo> builtins() { return table; }

const BuiltinInfo* find_builtin(std::string_view name) {
  static const NameTable<const BuiltinInfo*> by_name = [] {
    NameTable<const BuiltinInfo*> names;
    for (const BuiltinInfo& info : table) names[info.name] = &info;
    return names;
  }();
  return find(by_name, name);
}

}  // namespace skerry::dsl
