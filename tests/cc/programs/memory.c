// Addresses, globals, thread-locals, volatile accesses, and copies of every small size.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct Node {
  char tag;
  short grid[3][5];
  struct Node* next;
};

static struct Node nodes[3] = {{'a', {{1}}, &nodes[2]}, {'b'}, {'c', {[2][4] = 9}, nodes + 1}};
int exported = 5;
extern int other_name __attribute__((alias("exported")));
extern int absent __attribute__((weak));
extern int absent_function(void) __attribute__((weak));
static _Thread_local int counter = 10;
_Thread_local long shared_counters[3];

static void* count(void* step) {
  counter += (int)(intptr_t)step;
  shared_counters[2] += counter;
  return (void*)(intptr_t)(counter + shared_counters[2]);
}

#define COPY(size)                \
  memcpy(a + 1, b + 3, size);     \
  memmove(a + 2, a, size);        \
  memmove(a, a + 5, size);        \
  memset(a + 70, (int)sum, size); \
  for (int i = 0; i < 160; ++i) sum = sum * 31 + a[i];

static unsigned copies(size_t varying) {
  unsigned char a[160] = {0}, b[160];
  unsigned sum = 1;
  for (int i = 0; i < 160; ++i) b[i] = i * 7;
  COPY(0) COPY(1) COPY(3) COPY(7) COPY(8) COPY(15) COPY(31) COPY(64) COPY(65) COPY(varying);
  return sum;
}

int main(void) {
  for (struct Node* node = nodes; node != NULL; node = node->next) {
    for (signed char i = -2; i <= 0; ++i)
      printf("%c%d ", node->tag, (node->grid + 2)[i][4 + 2 * i]);
  }
  printf("%td %d\n", (char*)&nodes[2].next - (char*)nodes, (int)((uintptr_t)&nodes[1] & 7));
  printf("%d %d %d\n", other_name, &absent == NULL, absent_function ? absent_function() : -1);

  pthread_t thread;
  void* result;
  count((void*)1);
  pthread_create(&thread, NULL, count, (void*)100);
  pthread_join(thread, &result);
  printf("%d %d %ld\n", (int)(intptr_t)result, counter, shared_counters[2]);

  volatile int changing = 1;
  changing += changing;
  _Alignas(64) char aligned[3];
  char* volatile hidden = aligned;
  printf("%d %d %u\n", changing, (int)((uintptr_t)hidden % 64), copies(21));
}
