// What LLVM knows of a load or a store that the mid-end's alias analysis can use.
#pragma once

#include "runtime/ir/function.hpp"

namespace llvm {
class Instruction;
}

namespace skerry::isa {

// Memory flags: a tag and a field from C's types, `readonly` in a constant, and `can_move` at a
// fixed place in a global. The access must not be volatile.
ir::Immediate promises_of(const llvm::Instruction& access);

}  // namespace skerry::isa
