// Small copies and fills of memory, as loads and stores at the end of a block.
#pragma once

#include "runtime/ir/function.hpp"

namespace skerry::ir {

// Above this many bytes, the C library does better.
inline constexpr std::uint64_t max_expanded_copy = 64;

struct Destination {
  BlockId block;
  ValueId address;
  std::uint64_t size = 0;
  Immediate flags = 0;  // Of each access.
};

// The two places may overlap.
void append_copy(Function& function, const Destination& to, ValueId from);
// With the low byte of a value that has at most 64 bits.
void append_fill(Function& function, const Destination& to, ValueId value);

}  // namespace skerry::ir
