// The stages between reading a program and writing it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/cli/arguments.hpp"
#include "isa/cli/program.hpp"
#include "isa/lower/machine.hpp"

namespace skerry::cc {

// Optimises each function in place, unless that is turned off, and verifies the result.
void run_mid_end(const Arguments& arguments, Program& program);

// Selects instructions. A function that the target cannot lower becomes a fallback. One that the
// mid-end has left unused is dropped.
std::vector<isa::MachineFunction> run_back_end(const Arguments& arguments, Program& program);

// The object or the assembly text, of these functions and the rest of the program's module.
// `verify` runs LLVM's machine verifier. Throws `Rejection`.
std::string emit(const Arguments& arguments, const Program& program,
                 std::span<const isa::MachineFunction> lowered, bool verify);

}  // namespace skerry::cc
