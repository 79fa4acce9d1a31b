// Font rasterising: the printable ASCII glyphs at three sizes.
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#include <stb/stb_truetype.h>

#include "workload.h"

#ifndef FONT
#define FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
#endif

static stbtt_fontinfo font;

static void prepare(void) {
  static unsigned char bytes[1 << 21];
  FILE* file = fopen(FONT, "rb");
  if (file == NULL || fread(bytes, 1, sizeof bytes, file) == 0 ||
      !stbtt_InitFont(&font, bytes, 0)) {
    perror(FONT);
    exit(1);
  }
  fclose(file);
}

static void work(void) {
  for (int pixels = 16; pixels <= 64; pixels *= 2) {
    const float scale = stbtt_ScaleForPixelHeight(&font, pixels);
    for (int letter = '!'; letter <= '~'; ++letter) {
      int width, height;
      unsigned char* bitmap =
          stbtt_GetCodepointBitmap(&font, 0, scale, letter, &width, &height, NULL, NULL);
      mix_bytes(bitmap, width * height);
      stbtt_FreeBitmap(bitmap, NULL);
    }
  }
}
