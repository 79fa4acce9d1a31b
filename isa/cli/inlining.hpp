// What the inliner needs to know of the module and the target, and the functions that it leaves
// unused.
#pragma once

#include <set>
#include <string>

#include "isa/cli/program.hpp"
#include "runtime/aegraph/pipeline.hpp"

namespace skerry::cc {

aegraph::Inlining inlining_of(const isa::Target& target, const Program& program,
                              const ir::Function& function);

// Removes the private functions that nothing refers to from the program and from its module, and
// returns their names. Every fallback must be known, as LLVM compiles those with all their calls.
std::set<std::string> drop_unused_functions(Program& program);

}  // namespace skerry::cc
