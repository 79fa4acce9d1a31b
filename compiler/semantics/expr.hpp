// The one typed expression form: a hash-consed graph of bit-vector operations.
//
// Every specification is elaborated into this form, at fixed types, and the solver, the evaluator
// and the C++ emitter all start from it. A truth value is a bit-vector of one bit. Two widths that
// no bit-vector has stand for the integers and the reals, whose values are as in exact.hpp.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/semantics/primitives.hpp"
#include "support/id.hpp"

namespace skerry::semantics {

using bits::Wide;
using ExprId = Id<struct ExprTag>;

inline constexpr unsigned max_width = 64 * Wide::size;
inline constexpr unsigned integer_width = max_width + 1;
inline constexpr unsigned real_width = max_width + 2;

constexpr bool is_exact(unsigned width) { return width > max_width; }

// clang-format off
enum class Op : std::uint8_t {
  Constant, Variable,
  Not, And, Or, Xor, If, Equal, Ult, Slt,
  Add, Sub, Mul, Udiv, Urem, Sdiv, Srem, Shl, Lshr, Ashr, Popcnt, Clz, Ctz, Reverse,
  Extract, Concat, ZeroExt, SignExt,
  // Integers and reals have these two, and If, Equal, Slt, Add, Sub and Mul.
  Divide,   // Euclid's, on integers. Dividing by 0 gives 0.
  Convert,  // Between an integer and signed bits or a real. It wraps, or rounds down.
  FAdd, FSub, FMul, FDiv, FFma, FSqrt, FCeil, FFloor, FTrunc, FNearest, FLess,
  FFromFloat, FFromSigned, FFromUnsigned, FToSigned, FToUnsigned,
};
// clang-format on

constexpr bool is_float(Op op) { return op >= Op::FAdd; }

struct Expr {
  Op op = Op::Constant;
  std::uint16_t width = 0;
  // A constant's place in the pool, a variable's number, or the lowest bit of an extract.
  std::uint32_t parameter = 0;
  std::array<ExprId, 3> slots;

  std::span<const ExprId> operands() const {
    return {slots.data(), std::size_t{0} + bool{slots[0]} + bool{slots[1]} + bool{slots[2]}};
  }
  friend bool operator==(const Expr&, const Expr&) = default;
  friend std::size_t hash_value(const Expr& expr);
};

// An expression's operands are always older than it is, so ids are a topological order.
class ExprGraph {
 public:
  const Expr& operator[](ExprId id) const { return exprs_[id]; }
  std::size_t size() const { return exprs_.size(); }
  unsigned width(ExprId id) const { return exprs_[id].width; }
  bool is_constant(ExprId id) const { return exprs_[id].op == Op::Constant; }
  const Wide& value(ExprId id) const { return constants_[exprs_[id].parameter]; }
  bool is(ExprId id, const Wide& wanted) const { return is_constant(id) && value(id) == wanted; }

  // `value` is cut to `width` bits.
  ExprId constant(const Wide& value, unsigned width);
  ExprId truth(bool value) { return constant(value ? 1 : 0, 1); }
  ExprId variable(unsigned number, unsigned width);
  // A variable that is none of a rule's, and that nothing uses yet.
  ExprId fresh(unsigned width) { return variable(first_fresh + size(), width); }

  // These fold constants, and apply a few identities that keep obligations small.
  ExprId make(Expr expr);
  // For an operation whose width follows from its operands.
  ExprId make(Op op, ExprId a, ExprId b = {}, ExprId c = {});
  ExprId convert(Op op, ExprId a, unsigned width);
  ExprId extract(ExprId a, unsigned low, unsigned width);

  ExprId negate(ExprId a) { return make(Op::Not, a); }
  ExprId both(ExprId a, ExprId b) { return make(Op::And, a, b); }
  ExprId either(ExprId a, ExprId b) { return make(Op::Or, a, b); }
  ExprId implies(ExprId a, ExprId b) { return either(negate(a), b); }
  ExprId equal(ExprId a, ExprId b) { return make(Op::Equal, a, b); }

  // Everything that the roots depend on, oldest first.
  std::vector<ExprId> cone(std::span<const ExprId> roots) const;
  std::vector<ExprId> cone(ExprId root) const { return cone({&root, 1}); }

 private:
  static constexpr unsigned first_fresh = 1U << 28;

  ExprId intern(const Expr& expr);
  ExprId fold(const Expr& expr);
  ExprId simplify(const Expr& expr);
  ExprId simplify_extract(const Expr& expr);

  Store<ExprId, Expr> exprs_;
  std::vector<Wide> constants_;
  boost::unordered_flat_map<Expr, ExprId> known_;
  boost::unordered_flat_map<std::array<bits::U64, Wide::size>, std::uint32_t> known_constants_;
};

// Copies expressions, within a graph or into another, with some replaced on the way.
class Copier {
 public:
  // `replace` is asked once about each expression that is not a constant, parents first, and
  // returns none to copy it as it is.
  using Replace = std::function<ExprId(ExprId)>;
  Copier(const ExprGraph& from, ExprGraph& to, Replace replace)
      : from_(from), to_(to), replace_(std::move(replace)) {}

  ExprId operator()(ExprId id);

 private:
  const ExprGraph& from_;
  ExprGraph& to_;
  Replace replace_;
  boost::unordered_flat_map<ExprId, ExprId> copies_;
};

// `root`, with each key of `replacements` replaced by its value.
ExprId substitute(ExprGraph& graph, ExprId root, const std::map<ExprId, ExprId>& replacements);

}  // namespace skerry::semantics
