// Formatting: integers, floats and strings through stb_sprintf.
#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_STATIC
#include <stb/stb_sprintf.h>

#include "workload.h"

static void prepare(void) {}

static void work(void) {
  for (int i = 0; i < 5000; ++i) {
    char line[256];
    const uint32_t number = next_random();
    const int size = stbsp_snprintf(line, sizeof line, "%d: %-12s|%08x|%'lld|%.3f|%g|%e", i,
                                    "a short name" + i % 9, number, number * -977LL,
                                    number / 1024.0, 1.0 / (number + 1.0), number * 1e10);
    mix_bytes(line, size);
  }
}
