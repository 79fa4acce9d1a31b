// What is known of a function's control flow.
#pragma once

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

}  // namespace skerry::cfg
