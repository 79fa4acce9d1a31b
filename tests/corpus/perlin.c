// Float arithmetic: Perlin's noise.
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

#include "workload.h"

static void prepare(void) {}

static void work(void) {
  for (int y = 0; y < 96; ++y) {
    for (int x = 0; x < 96; ++x)
      mix((int)(1000 * stb_perlin_fbm_noise3(x / 17.0f, y / 13.0f, 0.5f, 2.0f, 0.5f, 6)));
  }
}
