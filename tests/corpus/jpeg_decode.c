// Image decoding: JPEG.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_SIMD
#include <stb/stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

#include "workload.h"

static struct Buffer file;

static void prepare(void) {
  stbi_write_jpg_to_func(append, &file, WIDTH, HEIGHT, CHANNELS, make_picture(), 90);
}

static void work(void) {
  int width, height, channels;
  unsigned char* pixels =
      stbi_load_from_memory(file.bytes, file.size, &width, &height, &channels, 3);
  mix_bytes(pixels, width * height * 3);
  free(pixels);
}
