#include "runtime/ir/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "support/diagnostics.hpp"

namespace skerry::ir {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<Type, std::string_view>, 7> type_names = {{{Type::I8, "i8"},
                                                                          {Type::I16, "i16"},
                                                                          {Type::I32, "i32"},
                                                                          {Type::I64, "i64"},
                                                                          {Type::I128, "i128"},
                                                                          {Type::F32, "f32"},
                                                                          {Type::F64, "f64"}}};

// The codes after the users' own.
constexpr Immediate last_user_trap = 250;
constexpr std::array reserved_traps = {"stk_ovf"sv, "int_ovf"sv, "heap_oob"sv, "int_divz"sv,
                                       "bad_toint"sv};

Field field_of_sort(std::string_view sort) {
  constexpr std::array<std::pair<std::string_view, Field>, 12> sorts = {
      {{"", Field::Constant},
       {"IntCC", Field::IntCondition},
       {"FloatCC", Field::FloatCondition},
       {"MemFlags", Field::Flags},
       {"i32", Field::Offset},
       {"StackSlot", Field::Slot},
       {"GlobalValue", Field::Global},
       {"FuncRef", Field::Callee},
       {"SigRef", Field::Signature},
       {"TrapCode", Field::TrapCode},
       {"Label", Field::Label},
       {"u32", Field::Table}}};
  for (const auto& [name, field] : sorts) {
    if (name == sort) return field;
  }
  throw std::logic_error(fmt::format("CLIF has no syntax for an immediate of sort {}", sort));
}

bool remove_prefix(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool remove_hex_prefix(std::string_view& text) {
  return remove_prefix(text, "0x") || remove_prefix(text, "0X");
}

// Returns whether it was a minus.
bool remove_sign(std::string_view& text) {
  return !remove_prefix(text, "+") && remove_prefix(text, "-");
}

struct FloatFormat {
  explicit FloatFormat(Type type)
      : width(static_cast<int>(clif::width_of(type))),
        fraction_bits(type == Type::F32 ? 23 : 52),
        bias(type == Type::F32 ? 127 : 1023) {}

  std::uint64_t quiet() const { return std::uint64_t{1} << (fraction_bits - 1); }
  std::uint64_t infinity() const { return (std::uint64_t{2} * bias + 1) << fraction_bits; }

  int width;
  int fraction_bits;
  int bias;
};

std::string float_text(std::uint64_t bits, const FloatFormat& format) {
  const bool negative = (bits >> (format.width - 1)) != 0;
  const auto magnitude = static_cast<std::uint64_t>(low_bits(bits, format.width - 1));
  const auto fraction = static_cast<std::uint64_t>(low_bits(bits, format.fraction_bits));
  if (magnitude >= format.infinity()) {
    const char sign = negative ? '-' : '+';
    if (fraction == 0) return fmt::format("{}Inf", sign);
    if (fraction == format.quiet()) return fmt::format("{}NaN", sign);
    return fmt::format("{}{}NaN:{:#x}", sign, fraction < format.quiet() ? "s" : "",
                       fraction & ~format.quiet());
  }
  if (magnitude == 0) return negative ? "-0.0" : "0.0";
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const int digits = (format.fraction_bits + 3) / 4;
  return fmt::format("{}0x{}.{:0{}x}p{}", negative ? "-" : "", exponent == 0 ? 0 : 1,
                     fraction << (4 * digits - format.fraction_bits), digits,
                     std::max(exponent, 1) - format.bias);
}

std::optional<std::uint64_t> parse_nan(std::string_view text, const FloatFormat& format) {
  if (text == "NaN") return format.infinity() | format.quiet();
  const bool is_quiet = !remove_prefix(text, "s");
  if (!remove_prefix(text, "NaN:0x")) return std::nullopt;
  const std::optional<U128> payload = parse_digits(text, 16);
  if (!payload || *payload >= format.quiet() || (!is_quiet && *payload == 0)) return std::nullopt;
  return format.infinity() | (is_quiet ? format.quiet() : 0) | static_cast<std::uint64_t>(*payload);
}

// Empty unless the format holds exactly this number.
std::optional<std::uint64_t> parse_hex_float(std::string_view text, const FloatFormat& format) {
  std::int64_t exponent = 0;
  if (const std::size_t mark = text.find_first_of("pP"); mark != std::string_view::npos) {
    std::string_view power = text.substr(mark + 1);
    const bool negative = remove_sign(power);
    const std::optional<U128> size = parse_digits(power, 10);
    if (!size || *size > 1'000'000) return std::nullopt;
    exponent = static_cast<std::int64_t>(*size) * (negative ? -1 : 1);
    text = text.substr(0, mark);
  }
  std::string digits(text);
  std::erase(digits, '_');
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= 4 * static_cast<std::int64_t>(digits.size() - point);
  }
  for (; digits.size() > 1 && digits.back() == '0'; exponent += 4) digits.pop_back();
  const std::optional<U128> wide = parse_digits(digits, 16);
  if (!wide || *wide >> 64 != 0) return std::nullopt;
  auto significand = static_cast<std::uint64_t>(*wide);
  if (significand == 0) return 0;
  exponent += std::countr_zero(significand);
  significand >>= std::countr_zero(significand);
  const std::int64_t top = std::max<std::int64_t>(
      exponent + static_cast<int>(std::bit_width(significand)) - 1, 1 - format.bias);
  const std::int64_t shift = exponent - (top - format.fraction_bits);
  if (top > format.bias || shift < 0) return std::nullopt;
  // The leading 1 of a normal number carries into the exponent.
  return (static_cast<std::uint64_t>(top + format.bias - 1) << format.fraction_bits) +
         (significand << shift);
}

template <class Number, class Bits>
std::optional<std::uint64_t> parse_decimal(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || text[0] < '0' || text[0] > '9')
    return std::nullopt;
  return std::bit_cast<Bits>(number);
}

std::optional<U128> parse_float(std::string_view text, Type type) {
  const FloatFormat format(type);
  const bool negative = remove_sign(text);
  std::optional<std::uint64_t> bits;
  if (text == "Inf") {
    bits = format.infinity();
  } else if (text.find("NaN") != std::string_view::npos) {
    bits = parse_nan(text, format);
  } else if (remove_hex_prefix(text)) {
    bits = parse_hex_float(text, format);
  } else {
    bits = type == Type::F32 ? parse_decimal<float, std::uint32_t>(text)
                             : parse_decimal<double, std::uint64_t>(text);
  }
  if (!bits) return std::nullopt;
  return *bits | U128{negative} << (format.width - 1);
}

std::optional<U128> parse_integer(std::string_view text, unsigned width) {
  const bool negative = remove_sign(text);
  const unsigned radix = remove_hex_prefix(text) ? 16 : 10;
  const std::optional<U128> size = parse_digits(text, radix);
  if (!size || *size > (negative ? U128{1} << (width - 1) : low_bits(~U128{0}, width)))
    return std::nullopt;
  return low_bits(negative ? -*size : *size, width);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::span<const Field> fields(Opcode opcode) {
  static const std::vector<std::vector<Field>> table = [] {
    std::vector<std::vector<Field>> all;
    for (const auto& op : clif::operators(Opcode{})) {
      std::vector<Field>& list = all.emplace_back();
      for (const auto& parameter : op.parameters) {
        using Kind = decltype(parameter.kind);
        if (parameter.kind == Kind::Operand) list.push_back(Field::Operand);
        if (parameter.kind == Kind::Immediate) list.push_back(field_of_sort(parameter.sort));
      }
    }
    return all;
  }();
  return table[static_cast<std::size_t>(opcode)];
}

bool is_separated(Field before, Field after) {
  return keywords(before).empty() && after != Field::Offset;
}

std::span<const std::string_view> keywords(Field field) {
  static constexpr std::array integer = {"eq"sv,  "ne"sv,  "slt"sv, "sge"sv, "sgt"sv,
                                         "sle"sv, "ult"sv, "uge"sv, "ugt"sv, "ule"sv};
  static constexpr std::array real = {"ord"sv, "uno"sv, "eq"sv, "ne"sv,  "one"sv, "ueq"sv, "lt"sv,
                                      "le"sv,  "gt"sv,  "ge"sv, "ult"sv, "ule"sv, "ugt"sv, "uge"sv};
  static constexpr std::array flags = {"notrap"sv,   "big"sv,      "little"sv,  "aligned"sv,
                                       "readonly"sv, "can_move"sv, "volatile"sv};
  switch (field) {
    case Field::IntCondition: return integer;
    case Field::FloatCondition: return real;
    case Field::Flags: return flags;
    default: return {};
  }
}

std::string_view prefix(Field field) {
  switch (field) {
    case Field::Slot: return "ss";
    case Field::Global: return "gv";
    case Field::Callee: return "fn";
    case Field::Signature: return "sig";
    default: return "";
  }
}

std::size_t declared(const Function& function, Field field) {
  switch (field) {
    case Field::Slot: return function.slots.size();
    case Field::Global: return function.globals.size();
    case Field::Callee: return function.callees.size();
    case Field::Signature: return function.signatures.size();
    default: return 0;
  }
}

std::string_view type_name(Type type) {
  for (const auto& [known, name] : type_names) {
    if (known == type) return name;
  }
  return "nothing";
}

std::optional<Type> find_type(std::string_view name) {
  for (const auto& [type, known] : type_names) {
    if (known == name) return type;
  }
  return std::nullopt;
}

std::string type_list(std::span<const Type> types) {
  std::vector<std::string_view> names;
  std::ranges::transform(types, std::back_inserter(names), type_name);
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string trap_name(Immediate code) {
  if (code <= last_user_trap || code > last_user_trap + reserved_traps.size())
    return fmt::format("user{}", code);
  return std::string(reserved_traps[code - last_user_trap - 1]);
}

std::optional<Immediate> find_trap(std::string_view name) {
  const auto* found = std::ranges::find(reserved_traps, name);
  if (found != reserved_traps.end()) return last_user_trap + 1 + (found - reserved_traps.begin());
  if (!remove_prefix(name, "user")) return std::nullopt;
  const std::optional<U128> code = parse_digits(name, 10);
  if (!code || *code > last_user_trap) return std::nullopt;
  return static_cast<Immediate>(*code);
}

std::string symbol_text(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (name.starts_with('u') && colon != std::string_view::npos &&
      is_digits(name.substr(1, colon - 1)) && is_digits(name.substr(colon + 1))) {
    return std::string(name);
  }
  std::string text;
  for (const unsigned char c : name) {
    const bool is_plain = std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$';
    text += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:02x}", c);
  }
  // Unquoted, a libcall's name would stand for its symbol.
  const bool is_libcall = std::ranges::count(libcalls(), name, &Libcall::name) > 0;
  return text == name && !name.empty() && !is_libcall ? "%" + text : fmt::format("%\"{}\"", text);
}

std::string literal_text(U128 bits, Type type) {
  if (is_float(type)) return float_text(static_cast<std::uint64_t>(bits), FloatFormat(type));
  constexpr std::size_t longest_decimal = 6;
  std::string decimal = signed_decimal(bits, std::max(8U, clif::width_of(type)));
  return decimal.size() <= longest_decimal ? decimal : fmt::format("{:#x}", bits);
}

U128 parse_literal(std::string_view text, Type type, Location location) {
  const std::optional<U128> bits =
      is_float(type) ? parse_float(text, type) : parse_integer(text, clif::width_of(type));
  if (bits) return *bits;
  throw Mistake{location, fmt::format("expected {} that {} can hold",
                                      is_float(type) ? "a number" : "an integer", type_name(type))};
}

std::span<const Libcall> libcalls() {
  static constexpr std::array<Libcall, 14> all = {
      {{"CeilF32", "ceilf", Opcode::ceil, Type::F32},
       {"CeilF64", "ceil", Opcode::ceil, Type::F64},
       {"FloorF32", "floorf", Opcode::floor, Type::F32},
       {"FloorF64", "floor", Opcode::floor, Type::F64},
       {"TruncF32", "truncf", Opcode::trunc, Type::F32},
       {"TruncF64", "trunc", Opcode::trunc, Type::F64},
       {"NearestF32", "nearbyintf", Opcode::nearest, Type::F32},
       {"NearestF64", "nearbyint", Opcode::nearest, Type::F64},
       {"FmaF32", "fmaf", Opcode::fma, Type::F32},
       {"FmaF64", "fma", Opcode::fma, Type::F64},
       {"Memcpy", "memcpy"},
       {"Memmove", "memmove"},
       {"Memset", "memset"},
       {"Memcmp", "memcmp"}}};
  return all;
}

}  // namespace skerry::ir
