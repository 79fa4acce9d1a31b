// The mid-end: rewriting, value numbering, code motion and dead-code elimination, in one walk.
#pragma once

#include "runtime/ir/function.hpp"

namespace skerry::aegraph {

// An equivalent of a function that the IR's verifier accepts.
ir::Function optimize(const ir::Function& function);

}  // namespace skerry::aegraph
