// Loops are found from the inside out, by walking backward from their back edges. A walk that meets
// a finished loop jumps to that loop's header, so each edge is followed once.
#include "runtime/cfg/loops.hpp"

namespace skerry::cfg {

LoopForest find_loops(const DominanceOrder& order, const Predecessors& predecessors) {
  LoopForest forest;
  forest.add(BlockId(), predecessors.size());
  // A union-find structure, whose roots are the outermost loops so far.
  boost::container::small_vector<LoopId, 16> outer = {LoopForest::root};
  const auto outermost = [&](LoopId loop) {
    while (outer[loop.index()] != loop) {
      LoopId& above = outer[loop.index()];
      loop = above = outer[above.index()];
    }
    return loop;
  };

  boost::container::small_vector<BlockId, 32> pending;
  for (const BlockId header : order.blocks() | std::views::reverse) {
    for (const EdgeRef edge : predecessors[header]) {
      if (order.dominates(header, edge.source)) pending.push_back(edge.source);
    }
    if (pending.empty()) continue;
    const LoopId loop = forest.add(header, predecessors.size());
    outer.push_back(loop);
    forest.bodies.move(header, loop);
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      if (!forest.innermost(block)) {
        forest.bodies.move(block, loop);
      } else if (const LoopId inner = outermost(forest.innermost(block)); inner != loop) {
        forest.nesting.move(inner, loop);
        outer[inner.index()] = loop;
        block = forest.headers[inner];
      } else {
        continue;
      }
      for (const EdgeRef edge : predecessors[block]) pending.push_back(edge.source);
    }
  }

  for (const BlockId block : order.blocks()) {
    if (!forest.innermost(block)) forest.bodies.move(block, LoopForest::root);
  }
  for (const LoopId loop : forest.headers.ids()) {
    if (loop != LoopForest::root && !forest.parent(loop))
      forest.nesting.move(loop, LoopForest::root);
  }
  return forest;
}

}  // namespace skerry::cfg
