// The rules that every function keeps.
//
// - Each block ends in its only terminator, and has the successors that the terminator's labels
//   name. The entry has the signature's parameters, and is no block's successor.
// - An instruction is in at most one block, once. A node that is in no block is ignored, and may
//   not be used.
// - Types agree with the operator, the callee, the successor or the function's results.
// - Immediates are in range, and zero-extended from their width.
// - In a reachable block, each use is dominated by its definition. Unreachable blocks are allowed.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"
#include "runtime/ir/printer.hpp"

namespace skerry::ir {

// The faults, of which a valid function has none.
std::vector<Remark> verify(const Function& function);

// Throws `std::logic_error`, whose text blames `producer` and shows the faults in the function.
void expect_valid(const Function& function, std::string_view producer);

}  // namespace skerry::ir
