/* Runs each record of a file. `probes` is a table of the functions under test. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record.h"

extern void (*const probes[])(struct Record*);

__asm__(
    ".section .arena, \"aw\", @nobits\n"
    ".skip 65536\n"
    ".globl anchor\n"
    "anchor: .skip 65536\n"
    ".text");
_Static_assert(REACH == 65536, "the arena has that size on each side");
extern char anchor[];

static struct Record* record;
static int has_slot;
static sigjmp_buf recovery;

static int64_t get(struct Word word) {
  uint64_t value = 0;
  for (int i = 8; i-- > 0;) value = value << 8 | word.bytes[i];
  return value;
}

static void put(struct Word* word, uint64_t value) {
  for (int i = 0; i < 8; ++i) word->bytes[i] = value >> 8 * i;
}

/* A function that has a slot calls these around its instruction. */
void fill_slot(char* slot) {
  has_slot = 1;
  put(&record->slot, (uintptr_t)slot);
  memcpy(slot + get(record->offset), record->window, WINDOW_SIZE);
}

void drain_slot(char* slot) { memcpy(record->window, slot + get(record->offset), WINDOW_SIZE); }

static void recover(int signal) { siglongjmp(recovery, signal); }

static void run(void) {
  char* window = anchor + get(record->offset);
  has_slot = 0;
  memcpy(window, record->window, WINDOW_SIZE);
  int signal = sigsetjmp(recovery, 0);
  if (signal == 0) probes[get(record->function)](record);
  put(&record->signal, signal);
  if (!has_slot) memcpy(record->window, window, WINDOW_SIZE);
}

int main(int count, char** words) {
  const struct sigaction action = {.sa_handler = recover, .sa_flags = SA_NODEFER};
  const int signals[] = {SIGILL, SIGTRAP, SIGFPE, SIGSEGV, SIGBUS};
  for (int i = 0; i < 5; ++i) sigaction(signals[i], &action, 0);
  if (count != 2 || (uintptr_t)anchor != ANCHOR_ADDRESS) return 1;
  int file = open(words[1], O_RDWR);
  size_t size = lseek(file, 0, SEEK_END);
  struct Record* first = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (first == MAP_FAILED) return 1;
  for (record = first; record < first + size / sizeof *first; ++record) run();
  return 0;
}
