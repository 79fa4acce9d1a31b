// Makes the calls of run lines in machine code.
#pragma once

#include <vector>

#include "isa/cli/arguments.hpp"
#include "isa/cli/program.hpp"
#include "isa/lower/machine.hpp"
#include "runtime/ir/interpreter.hpp"

namespace skerry::cc {

// One execution for each of the program's run lines. `lowered` has every function that they need.
std::vector<ir::Execution> run_natively(const Arguments& arguments, const Program& program,
                                        std::vector<isa::MachineFunction> lowered);

}  // namespace skerry::cc
