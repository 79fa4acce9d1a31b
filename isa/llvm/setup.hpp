// What must exist in LLVM before a function can be handed over.
#pragma once

#include <memory>

#include "isa/lower/target.hpp"

namespace llvm {
class LLVMTargetMachine;
class Module;
}  // namespace llvm

namespace skerry::isa {

// Throws `Failure`.
std::unique_ptr<llvm::LLVMTargetMachine> make_machine(const Target& target, bool optimise);
// Adds the symbol to the module, if that lacks it. Throws `Uncompilable`.
void declare(llvm::Module& module, const MachineSymbol& symbol);

}  // namespace skerry::isa
