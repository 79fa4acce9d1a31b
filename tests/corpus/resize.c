// Image processing: a picture is enlarged and reduced.
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#include <stb/stb_image_resize.h>

#include "workload.h"

static unsigned char* pixels;

static void prepare(void) { pixels = make_picture(); }

static void work(void) {
  static unsigned char resized[400 * 400 * CHANNELS];
  for (int side = 100; side < 400; side += 230) {
    stbir_resize_uint8(pixels, WIDTH, HEIGHT, 0, resized, side, side, 0, CHANNELS);
    mix_bytes(resized, side * side * CHANNELS);
  }
}
