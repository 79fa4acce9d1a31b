// What clang turns into intrinsics, and conversions between integers and floats.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define FLOATS(name, type, suffix)                                                              \
  static void name(type x, type y) {                                                            \
    printf("%d%d%d%d%d%d ", !!isnan(x), !!isinf(x), !!isfinite(x), !!isnormal(x), !!signbit(x), \
           fpclassify(x));                                                                      \
    printf("%d%d%d%d%d ", x < y, x >= y, x != y, islessgreater(x, y), isunordered(x, y));       \
    if (isnan(x) || isnan(y)) return (void)puts("");                                            \
    printf("%a %a %a %a %a ", fabs##suffix(x), floor##suffix(x), ceil##suffix(x),               \
           trunc##suffix(x), round##suffix(x));                                                 \
    printf("%a %a %a %a ", rint##suffix(x), copysign##suffix(x, y), fmin##suffix(x, 1), -x);    \
    if (isfinite(x) && isfinite(y)) printf("%a %a ", x * 3 + y, fma##suffix(x, 3, y));          \
    if (fabs(x) < 100) printf("%d %d %ld ", (signed char)x, (int)x, (long)x);                   \
    if (x >= 0 && x < 1.8e19) printf("%lu ", (unsigned long)x);                                 \
    printf("%a\n", (float)x);                                                                   \
  }

FLOATS(singles, float, f)
FLOATS(doubles, double, )

static bool is_odd(unsigned long x) { return x & 1; }

static void integers(unsigned long x, unsigned long y) {
  printf("%d %d %d ", __builtin_popcountl(x), __builtin_parity(x), __builtin_ffs(x));
  if (__builtin_expect(x != 0, 1)) printf("%d %d ", __builtin_clzl(x), __builtin_ctzl(x));
  printf("%x %lx %x ", __builtin_bswap16(x), __builtin_bswap64(x), __builtin_bitreverse32(x));
  printf("%x %lx %d ", __builtin_rotateleft8(x, y), __builtin_rotateright64(x, y), abs((short)x));
  int narrow;
  unsigned long wide;
  printf("%d ", __builtin_add_overflow((int)x, (int)y, &narrow));
  printf("%d %d ", narrow, __builtin_mul_overflow(x, y, &wide));
  printf("%lx %d ", wide, __builtin_sub_overflow((unsigned)x, (int)y, &narrow));
  printf("%d %d %d ", narrow, is_odd(x) ^ is_odd(y), __builtin_constant_p(rand()));
  printf("%a %a %a %a\n", (float)x, (double)x, (float)(long)x, (double)(unsigned)x);
}

int main(void) {
  const double reals[] = {0,     -0.0,    0.5,     -2.5,     3.5,       1e19,
                          1e-40, DBL_MIN, -5e-324, INFINITY, -INFINITY, NAN};
  for (int i = 0; i < 12; ++i) {
    for (int j = 1; j < 12; j += 2) {
      singles(reals[i], reals[j]);
      doubles(reals[i], reals[j]);
    }
  }
  const unsigned long words[] = {0, 1, 77, INT_MAX, 1U << 31, 0x123456789abcdef0, LONG_MIN, -1};
  for (int i = 0; i < 64; ++i) integers(words[i / 8], words[i % 8]);
}
