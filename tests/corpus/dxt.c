// Texture compression: DXT5.
#include <string.h>

#define STB_DXT_IMPLEMENTATION
#define STB_DXT_STATIC
#include <stb/stb_dxt.h>

#include "workload.h"

static unsigned char* pixels;

static void prepare(void) { pixels = make_picture(); }

static void work(void) {
  for (int y = 0; y < HEIGHT; y += 4) {
    for (int x = 0; x < WIDTH; x += 4) {
      _Alignas(4) unsigned char block[64], packed[16];
      for (int row = 0; row < 4; ++row)
        memcpy(block + row * 16, pixels + ((y + row) * WIDTH + x) * CHANNELS, 16);
      stb_compress_dxt_block(packed, block, 1, STB_DXT_HIGHQUAL);
      mix_bytes(packed, sizeof packed);
    }
  }
}
