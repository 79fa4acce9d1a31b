// The dominator tree. It keeps no depths or numbers, which an edit would have to renew far from
// where it happened; a pass that edits nothing takes a `DominanceOrder` for quick queries.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/cfg/edges.hpp"
#include "runtime/cfg/forest.hpp"

namespace skerry::cfg {

// A block's owner is its immediate dominator. The entry and unreachable blocks have none.
using DominatorTree = Membership<BlockId>;

DominatorTree find_dominators(const DepthFirstSearch& search, const Predecessors& predecessors);

// The reachable blocks in a preorder of the dominator tree, with siblings in reverse postorder. In
// a reducible graph, only back edges lead backward in it.
class DominanceOrder {
 public:
  DominanceOrder(const DominatorTree& tree, const DepthFirstSearch& search,
                 std::size_t block_count);

  std::span<const BlockId> blocks() const { return blocks_; }
  bool is_reachable(BlockId block) const { return subtrees_.has(block); }
  // A block comes after its dominators.
  std::uint32_t position(BlockId block) const { return subtrees_.position(block); }
  // Whether every path to `below`, which is reachable, meets `above`. A block dominates itself.
  bool dominates(BlockId above, BlockId below) const { return subtrees_.contains(above, below); }

 private:
  std::vector<BlockId> blocks_;
  Subtrees<BlockId> subtrees_;
};

}  // namespace skerry::cfg
