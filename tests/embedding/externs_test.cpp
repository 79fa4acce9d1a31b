// A context whose externs keep their specs, and one with a fault planted in each. spec_tests.py
// runs the suites that are disabled here.
#include <bit>
#include <stdexcept>

#include "externs.rules.hpp"
// The tests come after the matchers.
#include "externs_specs.hpp"

namespace {

using rules::Operand, rules::Type, rules::U128;

struct Vocabulary {
  struct Value {
    Type type;
    U128 bits;
  };
  struct Offset {
    unsigned bytes;
  };
  enum class Side { Left, Right };
};

// Each fault is one use of `is_wrong`.
template <bool is_wrong>
struct Externs : Vocabulary {
  static constexpr std::uint32_t PAGE = is_wrong ? 4095 : 4096;

  Type type(Value value) { return value.type; }

  std::optional<std::uint8_t> exact_log2(std::uint64_t k) {
    if (!std::has_single_bit(k) || (is_wrong && static_cast<std::int64_t>(k) < 0)) return {};
    return static_cast<std::uint8_t>(std::countr_zero(k));
  }
  std::int32_t quotient(std::int32_t a, std::int32_t b) {
    return is_wrong && b == 2 ? a >> 1 : a / b;
  }
  bool is_near(std::uint64_t distance) { return distance < 1000000007 + unsigned{is_wrong}; }
  U128 join(std::uint64_t high, std::uint64_t low) {
    if (is_wrong && high == low && high % 1000 == 123) throw std::runtime_error("equal halves");
    return U128{high} << 64 | low;
  }
  std::tuple<std::uint64_t, std::uint64_t> split(U128 whole) {
    return {whole >> 64, whole & (is_wrong ? UINT32_MAX : UINT64_MAX)};
  }
  bool is_even(std::uint16_t k) { return k % 2 == 0 || (is_wrong && k == 257); }
  bool set_bits(std::uint32_t k, rules::Yield<std::uint8_t> yield) {
    for (std::uint8_t i = 0; i < 32; ++i) {
      if ((k >> i & 1) != 0 && !yield(i)) return false;
    }
    return !is_wrong || k != UINT32_MAX || yield(32);
  }
  Operand encode(std::int64_t k) {
    if (k == 0) return {Operand::Zero{}};
    if (k < -128 || k > (is_wrong ? 128 : 127)) return {Operand::Large{k}};
    return {Operand::Small{static_cast<std::int8_t>(k)}};
  }
  Side opposite(const auto& shift) {
    if (is_wrong && shift.amount == 77) return static_cast<Side>(2);
    return shift.side == Side::Left ? Side::Right : Side::Left;
  }
  std::int64_t middle(std::int64_t a, std::int64_t b) {
    return (a >> 1) + (b >> 1) + (is_wrong ? 0 : a & b & 1);
  }
  U128 mask(Type type) {
    return ~U128{0} >> (128 - (is_wrong ? std::min(64U, width_of(type)) : width_of(type)));
  }
  bool is_nonzero(Value value) { return value.bits != 0 || (is_wrong && value.type == Type::I16); }
  std::optional<Offset> make_offset(std::uint32_t k) {
    return k < 4096 + unsigned{is_wrong} ? std::optional(Offset{k}) : std::nullopt;
  }
  std::uint8_t unspecified(std::uint8_t x) { return x; }
  bool heuristic(std::uint8_t /*x*/) { return true; }
  std::uint8_t square(std::uint8_t x) { return x; }
};
using Host = Externs<false>;

struct Helper {
  Host::Value sample(auto& /*ctx*/, std::type_identity<Host::Value> /*wanted*/, auto& source) {
    const Type type = source.below(2) == 0 ? Type::I8 : Type::I16;
    return {type, source.bits(width_of(type))};
  }
  U128 model(auto& /*ctx*/, Host::Value value) { return value.bits; }
  std::array<unsigned, 1> model(auto& /*ctx*/, Host::Offset offset) { return {offset.bytes}; }
};

const bool is_registered = rules::register_spec_tests("Externs", [] { return Host(); }, Helper());

const bool has_others = rules::register_spec_tests(
                            "DISABLED_Planted", [] { return Externs<true>(); }, Helper()) &&
                        rules::register_spec_tests("DISABLED_Unhelped", [] { return Host(); });

}  // namespace
