// Runs the plain product and then each of KERNELS. For each it prints how many elements are wrong,
// and its processor and wall time. The inputs are small whole numbers, so no order of sums rounds.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void Kernel(float* out, const float* a, const float* b);
Kernel KERNELS;

static float a[M * K], b[K * N], expected[M * N], found[M * N];

static void plain(float* restrict out, const float* restrict x, const float* restrict y) {
  for (size_t i = 0; i < M; ++i) {
    for (size_t j = 0; j < N; ++j) {
      float sum = 0;
      for (size_t l = 0; l < K; ++l) sum += x[i * K + l] * y[l * N + j];
      out[i * N + j] = sum;
    }
  }
}

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

// The best of three runs, or of fewer if they are slow.
static void measure(Kernel* kernel, float* out) {
  double cpu = INFINITY, wall = INFINITY;
  for (int round = 0; round == 0 || (round < 3 && cpu < 1); ++round) {
    for (size_t i = 0; i < M * N; ++i) out[i] = NAN;
    const double cpu_start = now(CLOCK_PROCESS_CPUTIME_ID), wall_start = now(CLOCK_MONOTONIC);
    kernel(out, a, b);
    const double cpu_now = now(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    const double wall_now = now(CLOCK_MONOTONIC) - wall_start;
    if (cpu_now < cpu) cpu = cpu_now;
    if (wall_now < wall) wall = wall_now;
  }
  size_t wrong = 0;
  for (size_t i = 0; i < M * N; ++i) wrong += out[i] != expected[i];
  printf("%zu %g %g\n", wrong, cpu, wall);
}

int main(void) {
  Kernel* kernels[] = {KERNELS};
  for (size_t i = 0; i < M * K; ++i) a[i] = rand() % 19 - 9;
  for (size_t i = 0; i < K * N; ++i) b[i] = rand() % 19 - 9;
  measure(plain, expected);
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; ++i) measure(kernels[i], found);
}
