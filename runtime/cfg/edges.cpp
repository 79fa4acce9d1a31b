#include "runtime/cfg/edges.hpp"

namespace skerry::cfg {

DepthFirstSearch search_depth_first(const ir::Function& function) {
  struct Visit {
    BlockId block;
    std::uint32_t number;
    std::size_t remaining;
  };
  DepthFirstSearch search;
  search.preorder.reserve(function.blocks.size());
  search.parents.reserve(function.blocks.size());
  search.postorder.reserve(function.blocks.size());
  Store<BlockId, std::uint8_t> is_seen(function.blocks.size());
  boost::container::small_vector<Visit, 32> stack;
  const auto enter = [&](BlockId block, std::uint32_t parent) {
    is_seen[block] = 1;
    stack.push_back({block, static_cast<std::uint32_t>(search.preorder.size()),
                     function.blocks[block].successors.size()});
    search.preorder.push_back(block);
    search.parents.push_back(parent);
  };
  enter(ir::Function::entry, 0);
  while (!stack.empty()) {
    Visit& top = stack.back();
    if (top.remaining == 0) {
      search.postorder.push_back(top.block);
      stack.pop_back();
      continue;
    }
    // The last successor is taken first, so that reverse postorder follows the text.
    const BlockId target = function.blocks[top.block].successors[--top.remaining].target;
    if (is_seen[target] == 0) enter(target, top.number);
  }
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
