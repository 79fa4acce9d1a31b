// Draws the Mandelbrot set, counts primes and takes a checksum.
//
//   skerry-cc run hello.c --strict --stats
//   skerry-cc opt hello.c
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 64, HEIGHT = 15, LIMIT = 100000 };

static int escape_time(double real, double imaginary, int most) {
  double x = 0;
  double y = 0;
  int steps = 0;
  for (; steps < most && x * x + y * y <= 4; ++steps) {
    const double next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  return steps;
}

static void draw(void) {
  static const char shades[] = "..,-:=+*%#";
  char line[WIDTH + 1] = {0};
  for (int row = 0; row < HEIGHT; ++row) {
    for (int column = 0; column < WIDTH; ++column) {
      const double real = 2.8 * column / WIDTH - 2.1;
      const double imaginary = 2.2 * (row - HEIGHT / 2) / HEIGHT;
      line[column] = shades[escape_time(real, imaginary, 18) / 2];
    }
    puts(line);
  }
}

static int count_primes(void) {
  static uint32_t composite[LIMIT / 32 + 1];
  int count = 0;
  for (unsigned n = 2; n < LIMIT; ++n) {
    const bool is_prime = (composite[n / 32] >> n % 32 & 1) == 0;
    if (!is_prime) continue;
    ++count;
    for (unsigned multiple = n * 2; multiple < LIMIT; multiple += n)
      composite[multiple / 32] |= UINT32_C(1) << multiple % 32;
  }
  return count;
}

static uint32_t crc32(const char* bytes, size_t size) {
  uint32_t crc = ~UINT32_C(0);
  for (size_t i = 0; i < size; ++i) {
    crc ^= (unsigned char)bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc / 2 ^ (crc % 2 != 0 ? 0xedb88320 : 0);
  }
  return ~crc;
}

int main(void) {
  const char* digits = "123456789";
  puts("Hello from proved rules.");
  draw();
  printf("There are %d primes below %d.\n", count_primes(), LIMIT);
  printf("The CRC-32 of %s is %08x.\n", digits, crc32(digits, strlen(digits)));
  return 0;
}
