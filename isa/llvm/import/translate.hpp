// One LLVM function to one of ours.
#pragma once

#include <string>

#include "runtime/ir/function.hpp"

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace skerry::isa {

struct Untranslatable {
  std::string reason;
  const llvm::Instruction* instruction = nullptr;  // If one is to blame.
};

// Throws `Untranslatable`.
ir::Function translate(const llvm::Function& source);

}  // namespace skerry::isa
