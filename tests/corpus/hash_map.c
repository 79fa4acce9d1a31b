// Hashing: insertions, look-ups and deletions in stb_ds's map.
#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

#include "workload.h"

static void prepare(void) {}

static void work(void) {
  struct {
    uint32_t key;
    int value;
  }* map = NULL;
  for (int i = 0; i < 40000; ++i) {
    const uint32_t key = next_random() % 8192;
    if (i % 4 == 0) hmput(map, key, i);
    if (i % 16 == 1) mix(hmdel(map, key));
    mix(hmget(map, key));
  }
  hmfree(map);
}
