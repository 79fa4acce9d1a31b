// Parsing: the tokens of C.
#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

#include "workload.h"

static char* text;

static void prepare(void) { text = make_source(1 << 18); }

static void work(void) {
  char store[256];
  stb_lexer lexer;
  stb_c_lexer_init(&lexer, text, text + strlen(text), store, sizeof store);
  while (stb_c_lexer_get_token(&lexer))
    mix(lexer.token == CLEX_intlit ? lexer.int_number : lexer.token);
}
