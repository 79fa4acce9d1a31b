// Compression: text through zlib's format, and back.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_SIMD
#include <stb/stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

#include "workload.h"

enum { SIZE = 1 << 17 };
static char* text;

static void prepare(void) { text = make_source(SIZE); }

static void work(void) {
  int packed_size, size;
  unsigned char* packed = stbi_zlib_compress((unsigned char*)text, SIZE, &packed_size, 8);
  char* unpacked = stbi_zlib_decode_malloc((char*)packed, packed_size, &size);
  mix_bytes(packed, packed_size);
  mix(size == SIZE && memcmp(text, unpacked, SIZE) == 0);
  free(packed);
  free(unpacked);
}
