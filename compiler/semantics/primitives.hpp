// The primitives of the specification language. The evaluator calls them, and the text between the
// two markers is pasted into generated code, so it may use only the standard headers named here.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <compare>
#include <cstdint>

namespace skerry {

// BEGIN PASTED
// Bit-vectors with SMT-LIB's meaning. One of `n` bits is held in a word `W` whose other bits are 0.
namespace bits {

using U64 = std::uint64_t;
__extension__ using U128 = unsigned __int128;

struct Wide {
  static constexpr unsigned size = 8;
  std::array<U64, size> limb{};

  constexpr Wide() = default;
  constexpr Wide(U128 low) : limb{static_cast<U64>(low), static_cast<U64>(low >> 64)} {}
  constexpr explicit Wide(const std::array<U64, size>& limbs) : limb(limbs) {}
  constexpr explicit operator bool() const { return *this != Wide(); }
  constexpr explicit operator U64() const { return limb[0]; }
  constexpr explicit operator U128() const { return U128{limb[1]} << 64 | limb[0]; }

  friend constexpr bool operator==(const Wide&, const Wide&) = default;
  friend constexpr std::strong_ordering operator<=>(const Wide& a, const Wide& b) {
    for (unsigned i = size; i-- > 0;) {
      if (a.limb[i] != b.limb[i]) return a.limb[i] <=> b.limb[i];
    }
    return std::strong_ordering::equal;
  }
  friend constexpr Wide operator~(Wide a) {
    for (U64& part : a.limb) part = ~part;
    return a;
  }
  friend constexpr Wide operator&(Wide a, const Wide& b) {
    for (unsigned i = 0; i < size; ++i) a.limb[i] &= b.limb[i];
    return a;
  }
  friend constexpr Wide operator|(const Wide& a, const Wide& b) { return ~(~a & ~b); }
  friend constexpr Wide operator^(const Wide& a, const Wide& b) { return (a | b) & ~(a & b); }
  friend constexpr Wide operator+(Wide a, const Wide& b) {
    U128 carry = 0;
    for (unsigned i = 0; i < size; ++i, carry >>= 64) {
      carry += U128{a.limb[i]} + b.limb[i];
      a.limb[i] = static_cast<U64>(carry);
    }
    return a;
  }
  friend constexpr Wide operator-(const Wide& a, const Wide& b) { return ~(~a + b); }
  friend constexpr Wide operator*(const Wide& a, const Wide& b) {
    Wide product;
    for (unsigned i = 0; i < size; ++i) {
      U128 carry = 0;
      for (unsigned j = 0; i + j < size; ++j, carry >>= 64) {
        carry += U128{a.limb[i]} * b.limb[j] + product.limb[i + j];
        product.limb[i + j] = static_cast<U64>(carry);
      }
    }
    return product;
  }
  friend constexpr Wide operator<<(const Wide& a, unsigned count) {
    Wide out;
    for (unsigned i = count / 64, j = 0; i < size; ++i, ++j) {
      const U128 pair = U128{a.limb[j]} << 64 | (j > 0 ? a.limb[j - 1] : 0);
      out.limb[i] = static_cast<U64>(pair >> (64 - count % 64));
    }
    return out;
  }
  friend constexpr Wide operator>>(const Wide& a, unsigned count) {
    Wide out;
    for (unsigned i = count / 64, j = 0; i < size; ++i, ++j) {
      const U128 pair = U128{i + 1 < size ? a.limb[i + 1] : 0} << 64 | a.limb[i];
      out.limb[j] = static_cast<U64>(pair >> (count % 64));
    }
    return out;
  }
  friend constexpr Wide operator/(Wide a, const Wide& b) {
    Wide quotient;
    unsigned limbs = size;
    while (limbs > 0 && a.limb[limbs - 1] == 0) --limbs;
    for (unsigned i = limbs * 64; i-- > 0;) {
      if ((a >> i) < b) continue;
      a = a - (b << i);
      quotient.limb[i / 64] |= U64{1} << (i % 64);
    }
    return quotient;
  }
};

// clang-format off
template <class W> constexpr W ones(unsigned n) { return ~W() >> (8 * unsigned{sizeof(W)} - n); }
template <class W> constexpr bool bit(W a, unsigned i) { return ((a >> i) & W(1)) != W(); }
template <class W> constexpr unsigned small(W a) { return static_cast<unsigned>(static_cast<U64>(a)); }

template <class W> constexpr W bvnot(W a, unsigned n) { return ~a & ones<W>(n); }
template <class W> constexpr W bvadd(W a, W b, unsigned n) { return (a + b) & ones<W>(n); }
template <class W> constexpr W bvsub(W a, W b, unsigned n) { return (a - b) & ones<W>(n); }
template <class W> constexpr W bvmul(W a, W b, unsigned n) { return (a * b) & ones<W>(n); }
template <class W> constexpr W bvudiv(W a, W b, unsigned n) { return b == W() ? ones<W>(n) : a / b; }
template <class W> constexpr W bvurem(W a, W b, unsigned /*n*/) { return b == W() ? a : a - a / b * b; }
template <class W> constexpr W negate_if(bool when, W a, unsigned n) { return when ? bvsub(W(), a, n) : a; }
template <class W> constexpr W magnitude(W a, unsigned n) { return negate_if(bit(a, n - 1), a, n); }
template <class W> constexpr W bvsdiv(W a, W b, unsigned n) {
  return negate_if(bit(a ^ b, n - 1), bvudiv(magnitude(a, n), magnitude(b, n), n), n);
}
template <class W> constexpr W bvsrem(W a, W b, unsigned n) {
  return negate_if(bit(a, n - 1), bvurem(magnitude(a, n), magnitude(b, n), n), n);
}
template <class W> constexpr W bvshl(W a, W b, unsigned n) { return b < W(n) ? (a << small(b)) & ones<W>(n) : W(); }
template <class W> constexpr W bvlshr(W a, W b, unsigned n) { return b < W(n) ? a >> small(b) : W(); }
template <class W> constexpr W bvashr(W a, W b, unsigned n) {
  return bit(a, n - 1) ? bvnot(bvlshr(bvnot(a, n), b, n), n) : bvlshr(a, b, n);
}
template <class W> constexpr bool bvult(W a, W b) { return a < b; }
template <class W> constexpr bool bvslt(W a, W b, unsigned n) { return bit(a ^ b, n - 1) != (a < b); }
template <class W> constexpr W popcnt(W a, unsigned n) {
  unsigned count = 0;
  for (unsigned i = 0; i < n; i += 64) count += static_cast<unsigned>(std::popcount(static_cast<U64>(a >> i)));
  return W(count);
}
template <class W> constexpr W ctz(W a, unsigned n) { return popcnt(~a & bvsub(a, W(1), n), n); }
template <class W> constexpr W clz(W a, unsigned n) {
  for (unsigned i = 1; i < n; i *= 2) a = a | (a >> i);
  return W(n) - popcnt(a, n);
}
template <class W> constexpr W rev(W a, unsigned n) {
  W out = W();
  for (unsigned i = 0; i < n; ++i) out = (out << 1) | ((a >> i) & W(1));
  return out;
}
template <class W> constexpr W extract(W a, unsigned low, unsigned n) { return (a >> low) & ones<W>(n); }
template <class W> constexpr W concat(W a, W b, unsigned low) { return (a << low) | b; }
template <class W> constexpr W sign_ext(W a, unsigned from, unsigned n) {
  return bit(a, from - 1) ? a | (ones<W>(n) & ~ones<W>(from)) : a;
}
// Extends to the whole word. A width of 0 belongs to no type at which a rule fires.
template <class W> constexpr W as_signed(W a, unsigned from) {
  constexpr unsigned n = 8 * unsigned{sizeof(W)};
  return from == 0 || from > n ? a : sign_ext(a & ones<W>(from), from, n);
}

// IEEE floats of 32 or 64 bits, rounded to nearest. A NaN result is the positive canonical one.
inline double to_double(U64 a, unsigned n) {
  return n == 32 ? static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(a))) : std::bit_cast<double>(a);
}
template <class Number> U64 to_float(Number x, unsigned n) {
  if (std::isnan(static_cast<double>(x))) return n == 32 ? 0x7fc00000 : 0x7ff8000000000000;
  return n == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(x)) : std::bit_cast<U64>(static_cast<double>(x));
}
// A double has more than twice a float's precision, so rounding these twice does no harm.
inline U64 fp_add(U64 a, U64 b, unsigned n) { return to_float(to_double(a, n) + to_double(b, n), n); }
inline U64 fp_sub(U64 a, U64 b, unsigned n) { return to_float(to_double(a, n) - to_double(b, n), n); }
inline U64 fp_mul(U64 a, U64 b, unsigned n) { return to_float(to_double(a, n) * to_double(b, n), n); }
inline U64 fp_div(U64 a, U64 b, unsigned n) { return to_float(to_double(a, n) / to_double(b, n), n); }
inline U64 fp_sqrt(U64 a, unsigned n) { return to_float(std::sqrt(to_double(a, n)), n); }
inline U64 fp_fma(U64 a, U64 b, U64 c, unsigned n) {
  const auto single = [](U64 x) { return static_cast<float>(to_double(x, 32)); };
  return n == 32 ? to_float(std::fma(single(a), single(b), single(c)), n)
                 : to_float(std::fma(to_double(a, n), to_double(b, n), to_double(c, n)), n);
}
inline U64 fp_ceil(U64 a, unsigned n) { return to_float(std::ceil(to_double(a, n)), n); }
inline U64 fp_floor(U64 a, unsigned n) { return to_float(std::floor(to_double(a, n)), n); }
inline U64 fp_trunc(U64 a, unsigned n) { return to_float(std::trunc(to_double(a, n)), n); }
inline U64 fp_nearest(U64 a, unsigned n) { return to_float(std::nearbyint(to_double(a, n)), n); }
inline bool fp_lt(U64 a, U64 b, unsigned n) { return to_double(a, n) < to_double(b, n); }
inline U64 fp_from_float(U64 a, unsigned from, unsigned n) { return to_float(to_double(a, from), n); }
inline U64 fp_from_unsigned(U128 a, unsigned /*from*/, unsigned n) { return to_float(a, n); }
inline U64 fp_from_signed(U128 a, unsigned from, unsigned n) {
  return to_float(magnitude(a, from), n) | U64{bit(a, from - 1)} << (n - 1);
}
// These two round toward zero and saturate. A NaN gives 0.
inline U128 fp_to_unsigned(U64 a, unsigned from, unsigned n) {
  const double x = to_double(a, from);
  if (x >= std::ldexp(1.0, static_cast<int>(n))) return ones<U128>(n);
  return x >= 1 ? static_cast<U128>(x) : 0;
}
inline U128 fp_to_signed(U64 a, unsigned from, unsigned n) {
  const bool negative = bit(a, from - 1);
  const U128 most = (U128{1} << (n - 1)) - (negative ? 0 : 1);
  const U128 size = fp_to_unsigned(a & ones<U64>(from - 1), from, n);
  return negate_if(negative, size < most ? size : most, n);
}
// clang-format on

}  // namespace bits
// END PASTED

}  // namespace skerry
