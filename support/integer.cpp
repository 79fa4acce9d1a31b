#include "support/integer.hpp"

#include <fmt/format.h>

namespace skerry {

static unsigned digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  if (c >= 'A' && c <= 'F') return c - 'A' + 10;
  return 16;
}

std::optional<U128> parse_digits(std::string_view digits, unsigned radix) {
  std::optional<U128> value;
  for (const char c : digits) {
    if (c == '_') continue;
    const unsigned digit = digit_value(c);
    U128 next = 0;
    if (digit >= radix || __builtin_mul_overflow(value.value_or(0), radix, &next) ||
        __builtin_add_overflow(next, digit, &next)) {
      return std::nullopt;
    }
    value = next;
  }
  return value;
}

std::string signed_decimal(U128 value, unsigned width) {
  const bool negative = ((value >> (width - 1)) & 1) != 0;
  return fmt::format("{}{}", negative ? "-" : "", low_bits(negative ? -value : value, width));
}

}  // namespace skerry
