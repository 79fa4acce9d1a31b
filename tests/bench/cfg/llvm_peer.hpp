// The same deletions in LLVM, which rebuilds its canonical form after each.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/cfg/edges.hpp"

namespace skerry::bench {

struct Workload {
  ir::Function function;  // Canonical, and without emptied blocks.
  std::vector<cfg::EdgeRef> deletions;
};

// Makes LLVM functions with the same blocks, edges, definitions and uses. It then gives `time` the
// work: each deletion, followed by dominators, loop info, loop-simplify and LCSSA.
void delete_in_llvm(std::span<const Workload> workloads,
                    const std::function<void(const std::function<void()>&)>& time);

}  // namespace skerry::bench
