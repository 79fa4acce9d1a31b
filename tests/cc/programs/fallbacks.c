// Each function named left_* is left to LLVM, and calls between the two kinds work both ways.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

typedef int Quad __attribute__((vector_size(16)));

static int twice(int x) { return 2 * x; }

static double sum_list(int count, va_list list) {
  double sum = 0;
  while (count-- > 0) sum += va_arg(list, int) * va_arg(list, double);
  return sum;
}

static double left_variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  const double sum = sum_list(count, list);
  va_end(list);
  return sum;
}

static double left_long_double(double x) { return (x + 1e-18L - x) * 1e18L; }

static int left_vector(int x) {
  const Quad quad = (Quad){1, 2, 3, 4} * x;
  return twice(quad[x & 3]);
}

static int left_assembly(int x) {
  __asm__("" : "+r"(x));
  return x;
}

static int left_varying_array(int count) {
  int array[count];
  for (int i = 0; i < count; ++i) array[i] = twice(i);
  return array[count - 1];
}

static int left_atomic(void) {
  static _Atomic int total = 3;
  return total += 4;
}

static int left_computed_goto(int x) {
  static void* const labels[] = {&&even, &&odd};
  goto* labels[x & 1];
even:
  return 10;
odd:
  return 11;
}

static unsigned long wide(unsigned long x, int n) {
  return ((unsigned __int128)x * x << n) / (x - 2) >> n;
}

static unsigned long left_from_float(void) {
  double x = 0x1.8p127;
  return (unsigned __int128)x >> 64;
}

static jmp_buf escape;
static void leave(void) { longjmp(escape, 1); }
static int left_setjmp(void) {
  volatile int visits = 0;
  setjmp(escape);
  if (++visits < 3) leave();
  return visits;
}

int main(void) {
  printf("%g %.1f %d %d\n", left_variadic(1, 3, 2.5), left_long_double(1), left_vector(6),
         left_assembly(8));
  printf("%d %d %d %d\n", left_varying_array(9), left_atomic(), left_computed_goto(3),
         left_setjmp());
  printf("%lx %lx\n", wide(0x123456789abcdef, 5), left_from_float());
}
