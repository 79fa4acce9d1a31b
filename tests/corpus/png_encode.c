// Image encoding: PNG's filters and compression.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

#include "workload.h"

static unsigned char* pixels;
static struct Buffer file;

static void prepare(void) { pixels = make_picture(); }

static void work(void) {
  file.size = 0;
  stbi_write_png_to_func(append, &file, WIDTH, HEIGHT, CHANNELS, pixels, 0);
  mix_bytes(file.bytes, file.size);
}
