// Parsing: JSON, with jsmn.
#define JSMN_STATIC
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "workload.h"

enum { RECORDS = 3000 };
static char text[RECORDS * 128];
static jsmntok_t tokens[RECORDS * 16];

static void prepare(void) {
  char* end = text + sprintf(text, "[");
  for (int i = 0; i < RECORDS; ++i) {
    end += sprintf(
        end, "{\"id\": %d, \"name\": \"caf\\u00e9 number %u\", \"tags\": [true, null, -1.5e3]},\n",
        i, next_random());
  }
  strcpy(end, "0]");
}

static void work(void) {
  jsmn_parser parser;
  jsmn_init(&parser);
  const int count = jsmn_parse(&parser, text, strlen(text), tokens, RECORDS * 16);
  mix(count);
  for (int i = 0; i < count; i += 7) mix(tokens[i].end * 8 + tokens[i].type);
}
