// What is known of a function's control flow.
#pragma once

#include <optional>

#include "runtime/cfg/loops.hpp"

namespace skerry::cfg {

struct Analysis {
  Predecessors predecessors;
  DominatorTree dominators;
  LoopForest loops;
};

// Right for any graph. Unreachable blocks are in no tree and no loop.
Analysis analyze(const ir::Function& function);

DominanceOrder dominance_order(const ir::Function& function, const Analysis& analysis);

// A copy in which each loop is entered from one block that has no other successor, or nothing if
// the function is like that already.
std::optional<ir::Function> with_preheaders(const ir::Function& function, const Analysis& analysis);

// Adds a block that passes its parameters on to `target`, and returns it. Nothing leads to it yet.
BlockId add_forwarder(ir::Function& function, BlockId target);

}  // namespace skerry::cfg
