// The edges of a function, seen from their targets, and the orders that they give to its blocks.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "runtime/ir/function.hpp"

namespace skerry::cfg {

using ir::BlockId;
using ir::ValueId;

// One successor of a block. Two edges may join the same two blocks.
struct EdgeRef {
  BlockId source;
  std::uint32_t position = 0;

  friend auto operator<=>(const EdgeRef&, const EdgeRef&) = default;
};

using Edges = boost::container::small_vector<EdgeRef, 2>;

inline ir::Edge& edge_at(ir::Function& function, EdgeRef edge) {
  return function.blocks[edge.source].successors[edge.position];
}
inline const ir::Edge& edge_at(const ir::Function& function, EdgeRef edge) {
  return function.blocks[edge.source].successors[edge.position];
}

inline bool are_alike(const ir::Edge& a, const ir::Edge& b) {
  return a.target == b.target && a.arguments == b.arguments;
}

// The blocks that the entry reaches.
struct DepthFirstSearch {
  std::vector<BlockId> preorder;
  std::vector<std::uint32_t> parents;  // Of each block of `preorder`, as a position in it.
  std::vector<BlockId> postorder;
};

DepthFirstSearch search_depth_first(const ir::Function& function);

// The edges into each block, without those from unreachable blocks.
using Predecessors = Store<BlockId, Edges>;

Predecessors find_predecessors(const ir::Function& function, const DepthFirstSearch& search);

}  // namespace skerry::cfg
