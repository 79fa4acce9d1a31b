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
  bool is_reachable(BlockId block) const { return spans_[block].size != 0; }
  // A block comes after its dominators.
  std::uint32_t position(BlockId block) const { return spans_[block].first; }
  // Whether every path to `below`, which is reachable, meets `above`. A block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return spans_[below].first - spans_[above].first < spans_[above].size;
  }

 private:
  struct Span {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  std::vector<BlockId> blocks_;
  Store<BlockId, Span> spans_;
};

}  // namespace skerry::cfg
