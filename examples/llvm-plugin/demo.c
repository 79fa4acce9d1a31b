// Prints a hash of many small expressions, each of which some rule simplifies.
#include <stdint.h>
#include <stdio.h>

static uint64_t hash = 14695981039346656037U;

static void mix(uint64_t value) { hash = (hash ^ value) * 1099511628211U + (hash >> 29); }

static void on_unsigned(uint32_t x, uint32_t y) {
  mix((x & y) + (x ^ y));
  mix((x | y) - (x & y));
  mix((x | y) & ~(x & y));
  mix(~x & ~y);
  mix(~x + 5);
  mix(x - (x - y));
  mix(x + x);
  mix(x * 8 + y / 16 + y % 32);
  mix(x << 3 >> 3);
  mix(x >> 2 >> 5);
  mix((x & 0xf0) | (x & 0x0f));
  mix((uint32_t)(uint8_t)x);
  mix(x + 7 == 12);
  mix((x ^ y) != 0);
  mix(~x < ~y);
}

// The arguments are small enough for nothing here to overflow.
static void on_signed(int32_t x, int32_t y) {
  mix(x + 1 > x);
  mix(x - y < 0);
  mix(x - -y);
  mix(x + 3 + 4);
  mix(x - 9);
  mix(x * -1);
  mix(x / -1);
  mix(x / 4);
  mix((int64_t)x < (int64_t)y);
}

int main(void) {
  static const uint32_t edges[] = {0, 1, 5, 255, 0x7fffffff, 0x80000000, 0xdeadbeef, 0xffffffff};
  for (int i = 0; i < 64; ++i) {
    const volatile uint32_t x = edges[i / 8];
    const volatile uint32_t y = edges[i % 8];
    on_unsigned(x, y);
    on_signed((int16_t)x, (int16_t)y);
  }
  printf("%016llx\n", (unsigned long long)hash);
  return 0;
}
