// Rebuilds selected instructions as LLVM's, in place of its own instruction selection.
#pragma once

#include "isa/lower/machine.hpp"

namespace llvm {
class MachineFunction;
struct PerTargetMIParsingState;
}  // namespace llvm

namespace skerry::isa {

// `to` is empty, and its module declares every symbol of `from`. A name that the target lacks is a
// mistake in an instruction's template, and ends the program.
void hand_over(const MachineFunction& from, llvm::MachineFunction& to,
               llvm::PerTargetMIParsingState& names);

}  // namespace skerry::isa
