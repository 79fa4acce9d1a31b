// Switches of every density, loops with several entries and exits, and indirect calls.
#include <limits.h>
#include <stdio.h>

#define CLASSIFY(name, type, a, b, c, d, e, f) \
  static int name(type x) {                    \
    int r = 7;                                 \
    switch (x) {                               \
      case a: return 1;                        \
      case b: r = 2;                           \
      case c: r *= 3; break;                   \
      case d:                                  \
      case e: break;                           \
      case f: r = (int)x; break;               \
      default: r = -1;                         \
    }                                          \
    return r;                                  \
  }

CLASSIFY(dense, int, -2, -1, 0, 2, 3, 5)
CLASSIFY(sparse, int, INT_MIN, -1000, 3, 1000, 65536, INT_MAX)
CLASSIFY(high, unsigned, 0x7ffffffe, 0x7fffffff, 0x80000000, 0x80000001, 0xffffffff, 0)
CLASSIFY(wide, long, 0x100000000, 0x100000001, 0x100000002, 0x100000003, 0x100000005, 0x100000006)
CLASSIFY(extreme, long, LONG_MIN, LONG_MIN + 1, 0, 1, LONG_MAX - 1, LONG_MAX)

static void unrolled(char* to, const char* from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
    case 0: do { *to++ = *from++;
        case 3: *to++ = *from++;
        case 2: *to++ = *from++;
        case 1: *to++ = *from++;
      } while (--rounds > 0);
  }
}

static int rotate(int n) {
  int a = 1, b = 2, c = 3;
  if (n & 1) goto middle;
  while (n-- > 0) {
    const int first = a;
    a = b;
    b = c;
    c = first;
  middle:
    if (a == 3 && n < 3) break;
  }
  return 100 * a + 10 * b + c;
}

static int ackermann(int m, int n) {
  if (m < 0) __builtin_unreachable();
  return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

int main(void) {
  const long centres[] = {0, -1000, 1000, 65536, INT_MAX, INT_MIN, 0x100000003, LONG_MAX, LONG_MIN};
  for (unsigned i = 0; i < sizeof centres / sizeof *centres; ++i) {
    for (int step = -4; step <= 6; ++step) {
      const long x = (long)((unsigned long)centres[i] + step);
      printf("%d %d %d %d %d\n", dense(x), sparse(x), high(x), wide(x), extreme(x));
    }
  }
  int (*const functions[])(int) = {dense, rotate, sparse};
  for (int i = 1; i < 10; ++i) {
    char text[12] = {0};
    unrolled(text, "abcdefghij", i);
    printf("%s %d %d\n", text, functions[i % 3](i), rotate(i));
  }
  printf("%d\n", ackermann(2, 3));
}
