// What the workloads share. Each defines `prepare` and `work`, and prints one checksum, which is
// the same on every target. The program's argument is the number of rounds of work.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void prepare(void);
static void work(void);

static uint64_t checksum;

static inline void mix(uint64_t value) { checksum = (checksum ^ value) * 0x100000001b3 + 1; }

// Sparse, so that the library takes the time and not this.
static inline void mix_bytes(const void* bytes, size_t size) {
  mix(size);
  for (size_t i = 0; i < size; i += 13) mix(((const unsigned char*)bytes)[i]);
}

static inline uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 33;
}

enum { WIDTH = 256, HEIGHT = 192, CHANNELS = 4 };

// Gradients, discs and a little noise.
static inline unsigned char* make_picture(void) {
  unsigned char* pixels = malloc(WIDTH * HEIGHT * CHANNELS);
  for (int y = 0; y < HEIGHT; ++y) {
    for (int x = 0; x < WIDTH; ++x) {
      unsigned char* pixel = pixels + (y * WIDTH + x) * CHANNELS;
      const int dx = x % 64 - 32, dy = y % 48 - 24;
      pixel[0] = x + (y > HEIGHT / 2 ? next_random() % 8 : 0);
      pixel[1] = dx * dx + dy * dy < 400 ? 200 : y;
      pixel[2] = x * y / 200;
      pixel[3] = 255 - x / 4;
    }
  }
  return pixels;
}

// Lines in the manner of C.
static inline char* make_source(size_t size) {
  static const char* const lines[] = {
      "static int count_%u = %u;\n", "  if (left_%u >= 0x%x && !done) return -1;\n",
      "/* step %u of %u */\n",       "  total += table[%u] * %u.25;\n",
      "  puts(\"item %u\\n%u\");\n", "for (i = %u; i != %u; ++i) { p->next <<= 'a'; }\n"};
  char* text = malloc(size + 100);
  for (size_t used = 0; used < size;) {
    const char* line = lines[next_random() % 6];
    const unsigned first = next_random() % 50;
    used += sprintf(text + used, line, first, next_random() % 1000);
  }
  return text;
}

struct Buffer {
  unsigned char bytes[1 << 18];
  int size;
};

static inline void append(void* context, void* bytes, int size) {
  struct Buffer* buffer = context;
  memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
}

int main(int count, char** arguments) {
  prepare();
  for (int rounds = count > 1 ? atoi(arguments[1]) : 1; rounds > 0; --rounds) work();
  printf("checksum %016llx\n", (unsigned long long)checksum);
  return 0;
}
