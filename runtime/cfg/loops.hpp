// The forest of natural loops.
//
// An edge to a block that dominates its source is a back edge, and that block is a header. Its loop
// holds the blocks that reach one of its back edges without passing it. A cycle with two ways in
// has no back edge, and so is no loop.
#pragma once

#include <cstdint>

#include "runtime/cfg/dominators.hpp"

namespace skerry::cfg {

using LoopId = Id<struct LoopTag>;

struct LoopForest {
  // The whole function stands as a loop round all others, so that every block has one.
  static constexpr LoopId root{0};

  Store<LoopId, BlockId> headers;      // None for the root, and for a loop that has dissolved.
  Membership<LoopId> nesting;          // A loop's owner is the next loop out.
  Membership<LoopId, BlockId> bodies;  // A reachable block's owner is its innermost loop.

  LoopId innermost(BlockId block) const { return bodies.owner(block); }
  LoopId parent(LoopId loop) const { return nesting.owner(loop); }
  bool is_header(BlockId block) const { return headers[innermost(block)] == block; }

  LoopId add(BlockId header, std::size_t block_count) {
    const LoopId loop = headers.add(header);
    nesting.resize(headers.size(), headers.size());
    bodies.resize(headers.size(), block_count);
    return loop;
  }
};

LoopForest find_loops(const DominanceOrder& order, const Predecessors& predecessors);

}  // namespace skerry::cfg
