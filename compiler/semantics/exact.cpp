#include "compiler/semantics/exact.hpp"

#include <utility>

namespace skerry::exact {
namespace {

constexpr unsigned whole = 64 * Wide::size;
constexpr unsigned half = whole / 2;

Wide magnitude(const Wide& integer) { return bits::magnitude(integer, whole); }
unsigned size(const Wide& integer) { return bit_length(magnitude(integer)); }

void need(unsigned length, unsigned room) {
  if (length >= room) throw TooLarge();
}

}  // namespace

unsigned bit_length(const Wide& natural) {
  unsigned limb = Wide::size;
  while (limb > 0 && natural.limb[limb - 1] == 0) --limb;
  return limb == 0 ? 0 : 64 * (limb - 1) + std::bit_width(natural.limb[limb - 1]);
}

bool is_negative(const Wide& integer) { return integer.limb.back() >> 63 != 0; }
bool less(const Wide& a, const Wide& b) { return is_negative(a) == is_negative(b) ? a < b : b < a; }

Wide add(const Wide& a, const Wide& b) {
  need(std::max(size(a), size(b)) + 1, whole);
  return a + b;
}

Wide subtract(const Wide& a, const Wide& b) { return add(a, Wide() - b); }

Wide multiply(const Wide& a, const Wide& b) {
  need(size(a) + size(b), whole);
  return a * b;
}

Wide divide(const Wide& a, const Wide& b) {
  if (!b) return {};
  need(size(a) + 1, whole);
  const Wide floor = is_negative(a) ? ~(~a / magnitude(b)) : a / magnitude(b);
  return bits::negate_if(is_negative(b), floor, whole);
}

Fraction Fraction::of(const Wide& real) {
  return {bits::as_signed(real, half), (real >> half) + 1};
}

Wide Fraction::real() const {
  if (!denominator) return {};
  Wide common = magnitude(numerator);
  for (Wide rest = magnitude(denominator); rest;) {
    common = std::exchange(rest, bits::bvurem(common, rest, whole));
  }
  common = bits::negate_if(is_negative(denominator), common, whole);
  const Wide top = divide(numerator, common);
  const Wide bottom = divide(denominator, common);
  need(std::max(size(top), size(bottom)) + 1, half);
  return (top & bits::ones<Wide>(half)) | (bottom - 1) << half;
}

std::string decimal(const Wide& integer) {
  std::string digits;
  for (Wide rest = magnitude(integer); rest || digits.empty(); rest = rest / 10) {
    digits.insert(0, 1, static_cast<char>('0' + bits::small(rest - rest / 10 * 10)));
  }
  return (is_negative(integer) ? "-" : "") + digits;
}

std::string fraction_text(const Wide& real) {
  const Fraction fraction = Fraction::of(real);
  return decimal(fraction.numerator) +
         (fraction.denominator == Wide(1) ? "" : "/" + decimal(fraction.denominator));
}

Wide parse_decimal(const std::string& text) {
  Wide value;
  for (const char digit : text) {
    if (digit != '-') value = add(multiply(value, 10), static_cast<unsigned>(digit - '0'));
  }
  return bits::negate_if(text.starts_with('-'), value, whole);
}

}  // namespace skerry::exact
