// The stages between reading a program and writing it.
#pragma once

#include <vector>

#include "isa/cli/arguments.hpp"
#include "isa/cli/program.hpp"
#include "isa/lower/machine.hpp"

namespace skerry::cc {

// Optimises each function in place, unless that is turned off, and verifies the result.
void run_mid_end(const Arguments& arguments, Program& program);

// Selects instructions. A function that the target cannot lower becomes a fallback.
std::vector<isa::MachineFunction> run_back_end(const Arguments& arguments, Program& program);

}  // namespace skerry::cc
