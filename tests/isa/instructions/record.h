/* One run of one instruction, as the test and the program under test share it in a file. */
#pragma once

enum {
  MOST_INPUTS = 8,
  MOST_OUTPUTS = 4,
  WINDOW_SIZE = 64,
  /* Accesses fall at most this far from the symbol `anchor`, or into the stack slot. */
  REACH = 1 << 16,
  ARENA_ADDRESS = 0x20000000,
  ANCHOR_ADDRESS = ARENA_ADDRESS + REACH,
};

/* Little-endian on every machine. */
struct Word {
  unsigned char bytes[8];
};

struct Record {
  struct Word function;
  struct Word inputs[MOST_INPUTS];
  struct Word outputs[MOST_OUTPUTS];
  struct Word went_on; /* 1 if the instruction neither jumped nor trapped. */
  struct Word label;   /* 1 more than the label at which the function ended. */
  struct Word signal;
  struct Word slot;   /* The stack slot's address. */
  struct Word offset; /* Of the window, from the anchor or the slot. */
  unsigned char window[WINDOW_SIZE];
};
