// The 128-bit integers that literals and IR values need.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skerry {

__extension__ using U128 = unsigned __int128;

constexpr U128 low_bits(U128 value, unsigned width) {
  return width >= 128 ? value : value & ((U128{1} << width) - 1);
}

// The digits in `radix`, with `_` as a separator. Empty for a bad digit, no digit or an overflow.
std::optional<U128> parse_digits(std::string_view digits, unsigned radix);

// `value`, of `width` bits, as a signed decimal number.
std::string signed_decimal(U128 value, unsigned width);

}  // namespace skerry
