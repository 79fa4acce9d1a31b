// Checks the `; run:` lines of a CLIF file.
#pragma once

#include "isa/cli/arguments.hpp"
#include "isa/cli/program.hpp"

namespace skerry::cc {

// Reports each line that fails, and prints the totals. Returns whether none failed.
bool check_run_lines(const Arguments& arguments, Program& program);

}  // namespace skerry::cc
