// Index arithmetic at the width of a pointer.
#pragma once

namespace llvm {
class Function;
}

namespace skerry::isa {

// Moves sign extensions from indices up to the leaves of their arithmetic, and out of loops.
void widen_indices(llvm::Function& function);

}  // namespace skerry::isa
