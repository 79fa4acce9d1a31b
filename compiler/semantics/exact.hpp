// Integers and reals, for the evaluator.
//
// The solver's are unbounded. Here an integer is a `Wide` in two's complement, and a real is a
// fraction in lowest terms: the numerator in the low half of a `Wide`, and the denominator less one
// in the high half. A result that does not fit is an exception, never another number.
#pragma once

#include <string>

#include "compiler/semantics/primitives.hpp"

namespace skerry::exact {

using bits::Wide;

struct TooLarge {};

unsigned bit_length(const Wide& natural);
bool is_negative(const Wide& integer);
bool less(const Wide& a, const Wide& b);
Wide add(const Wide& a, const Wide& b);
Wide subtract(const Wide& a, const Wide& b);
Wide multiply(const Wide& a, const Wide& b);
// Euclid's: the remainder is not negative. Dividing by 0 gives 0.
Wide divide(const Wide& a, const Wide& b);

struct Fraction {
  Wide numerator;
  Wide denominator = 1;

  static Fraction of(const Wide& real);
  // With a denominator of 0, this is 0.
  Wide real() const;
};

std::string decimal(const Wide& integer);
// "-3", or "2/5".
std::string fraction_text(const Wide& real);
Wide parse_decimal(const std::string& text);

}  // namespace skerry::exact
