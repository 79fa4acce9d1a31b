// Tests whether two terms are equal, by evaluating both on the same random arrays and functions.
// Numbers are integers modulo 2^64: they obey the same ring laws as the reals, and never round.
#pragma once

#include "runtime/rise/terms.hpp"

namespace skerry::rise {

enum class Comparison : std::uint8_t { Equal, Different, TooLarge };

// The terms may have free variables. The sizes are small ones that make every length whole.
Comparison compare(const Terms& terms, TermId left, TermId right, std::uint64_t seed);

}  // namespace skerry::rise
