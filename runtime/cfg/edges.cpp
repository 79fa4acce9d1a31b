#include "runtime/cfg/edges.hpp"

#include <memory>

namespace skerry::cfg {

[[gnu::flatten]] DepthFirstSearch search_depth_first(const ir::Function& function) {
  // The edges that are left to follow. The last is taken first, so that reverse postorder follows
  // the text.
  struct Visit {
    const ir::Edge* first;
    const ir::Edge* last;
    std::uint32_t number;
  };
  const std::size_t size = function.blocks.size();
  DepthFirstSearch search = {std::vector<BlockId>(size), std::vector<std::uint32_t>(size),
                             std::vector<BlockId>(size)};
  Store<BlockId, std::uint8_t> is_seen(size);
  const auto stack = std::make_unique_for_overwrite<Visit[]>(size);
  std::uint32_t entered = 0;
  std::uint32_t left = 0;
  const auto enter = [&](BlockId block, std::uint32_t parent) {
    const std::vector<ir::Edge>& edges = function.blocks[block].successors;
    is_seen[block] = 1;
    search.preorder[entered] = block;
    search.parents[entered] = parent;
    return Visit{edges.data(), edges.data() + edges.size(), entered++};
  };
  for (Visit top = enter(ir::Function::entry, 0);;) {
    if (top.last != top.first) {
      const BlockId target = (--top.last)->target;
      if (is_seen[target] != 0) continue;
      stack[entered - left - 1] = top;
      top = enter(target, top.number);
      continue;
    }
    search.postorder[left++] = search.preorder[top.number];
    if (left == entered) break;
    top = stack[entered - left - 1];
  }
  search.preorder.resize(left);
  search.parents.resize(left);
  search.postorder.resize(left);
  return search;
}

Predecessors find_predecessors(const ir::Function& function, const DepthFirstSearch& search) {
  Predecessors predecessors;
  predecessors.resize(function.blocks.size());
  for (const BlockId block : search.postorder | std::views::reverse) {
    std::uint32_t position = 0;
    for (const ir::Edge& edge : function.blocks[block].successors)
      predecessors[edge.target].push_back({block, position++});
  }
  return predecessors;
}

}  // namespace skerry::cfg
