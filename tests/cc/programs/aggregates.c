// Structs in registers, on the stack and through a hidden pointer; bit-fields; unions.
#include <stdio.h>
#include <stdlib.h>

struct Pair {
  long a, b;
};
struct Mixed {
  double x;
  int n;
};
struct Three {
  char c[3];
};
struct Eleven {
  char c[11];
};
struct Large {
  long a[5];
  char tag;
};
struct __attribute__((packed)) Fields {
  signed a : 5;
  unsigned b : 19;
  signed long c : 31;
};

static struct Pair swap(struct Pair p) { return (struct Pair){p.b, p.a}; }
static struct Mixed scale(struct Mixed m, float by) { return (struct Mixed){m.x * by, m.n + 1}; }
static struct Three turn(struct Three t) { return (struct Three){{t.c[1], t.c[2], t.c[0]}}; }
static struct Eleven bump(struct Eleven e) {
  for (int i = 0; i < 10; ++i) e.c[i]++;
  return e;
}
static struct Large grow(int before, struct Large large, double between, struct Large other) {
  for (int i = 0; i < 5; ++i) large.a[i] += other.a[4 - i] * before + (long)between;
  other.tag = '?';
  return large;
}
static long spill(int a, int b, int c, int d, int e, struct Pair p, char f, struct Pair q) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * p.a + 7 * p.b + 8 * f + 9 * q.a + 10 * q.b;
}
static struct Fields negate(struct Fields f) { return (struct Fields){-f.a, ~f.b, -f.c}; }
static _Complex double conjugate(_Complex double z) { return ~z; }

int main(void) {
  const struct Pair p = swap((struct Pair){1, -2});
  const struct Mixed m = scale((struct Mixed){1.5, 7}, 3);
  printf("%ld %ld %g %d\n", p.a, p.b, m.x, m.n);
  printf("%.3s %s\n", turn((struct Three){"abc"}).c, bump((struct Eleven){"0123456789"}).c);
  const struct Large first = {{1, 2, 3, 4, 5}, 'x'};
  const struct Large second = grow(10, first, 0.5e3, first);
  printf("%ld %ld %c %ld %c\n", second.a[0], second.a[4], second.tag, first.a[0], first.tag);
  printf("%ld\n", spill(1, 2, 3, 4, 5, p, -6, swap(p)));
  struct Fields fields[2] = {{-7, 300000, -123456789}, {1, 2, 3}};
  fields[0] = negate(fields[0]);
  fields[0].b += 5;
  printf("%d %u %ld %d\n", fields[0].a, fields[0].b, (long)fields[0].c, fields[1].a);
  const union {
    float real;
    unsigned bits;
  } pun = {.real = (float)m.x};
  const ldiv_t division = ldiv(-17, 5);
  printf("%x %ld %ld %g\n", pun.bits, division.quot, division.rem, __imag__ conjugate(1 + 2.5i));
}
