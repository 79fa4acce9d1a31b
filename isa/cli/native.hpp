// Makes the calls of run lines in machine code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "isa/cli/arguments.hpp"
#include "isa/cli/program.hpp"
#include "runtime/ir/interpreter.hpp"

namespace skerry::cc {

// One execution for each of the program's run lines. They need no function of `left_out`, and the
// target can lower all the others.
std::vector<ir::Execution> run_natively(const Arguments& arguments, const Program& program,
                                        const std::set<std::string>& left_out);

}  // namespace skerry::cc
