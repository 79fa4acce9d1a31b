// Nearest common dominators, in a tree that keeps no depths.
#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

// The two climb in turn, so the cost is the distance to the answer, however deep that lies. The
// climb from `b` also ends at a block that is known to be below `a`.
BlockId Graph::meet(BlockId a, BlockId b) {
  seen_.clear(function_.blocks.size());
  for (BlockId left = a, right = b;; ++counts_.steps) {
    if (right) {
      if (below_.contains(right)) return a;
      if (!seen_.insert(right)) return right;
      right = dominator(right);
    }
    if (left) {
      if (!seen_.insert(left)) return left;
      left = dominator(left);
    }
  }
}

// The nearest block that dominates the source of each edge, given that `top` does.
Graph::Meeting Graph::common_dominator(std::span<const EdgeRef> edges, BlockId top) {
  Meeting common = {edges[0].source};
  if (edges.size() == 1 || common.block == top) return common;
  below_.clear(function_.blocks.size());
  below_.insert(common.block);
  for (std::size_t i = 1; i < edges.size(); ++i, ++counts_.steps) {
    const BlockId met = meet(common.block, edges[i].source);
    if (met == top) return {top, i};
    below_.insert(met);
    for (BlockId block = edges[i].source; below_.insert(block);) block = dominator(block);
    if (met == common.block) continue;
    for (BlockId block = dominator(common.block); below_.insert(block);) block = dominator(block);
    common = {met, i};
  }
  return common;
}

// Renews the immediate dominator of a block that is no header, after it has lost paths to it.
// Returns whether that moved.
bool Graph::lower(BlockId block) {
  Edges& edges = flow_.predecessors[block];
  const Meeting common = common_dominator({edges.data(), edges.size()}, dominator(block));
  // Two edges are enough to hold it in place. Next time they are asked first.
  if (common.witness > 1) {
    std::swap(edges[1], edges[common.witness]);
    std::swap(slots_[edges[1].source][edges[1].position],
              slots_[edges[common.witness].source][edges[common.witness].position]);
  }
  if (common.block == dominator(block)) return false;
  flow_.dominators.move(block, common.block);
  return true;
}

}  // namespace skerry::cfg
