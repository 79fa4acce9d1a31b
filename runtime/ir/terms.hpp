// A function's integer arithmetic in the syntax of rules, for `skerry synth mine`.
#pragma once

#include <string>

#include "runtime/ir/function.hpp"

namespace skerry::ir {

// One tree a line. An operand is written in place if it is a constant, or if its one use is in the
// block that computes it, so that a rewrite of a tree saves all that it replaces.
std::string print_terms(const Function& function);

}  // namespace skerry::ir
