// Preheaders, latches and dedicated exits.
//
// All three are conditions on the predecessors of one block, and one step establishes them: route
// some edges into that block through a new one. So an edit needs to `normalize` only the blocks
// whose predecessors it changed, or moved to another loop.
#include <algorithm>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

// The edges share a target, and lead either all forward or all back. `top` dominates their sources.
BlockId Graph::route(std::span<const EdgeRef> edges, BlockId top) {
  const BlockId target = edge_at(function_, edges[0]).target;
  const LoopId loop = common_loop(loop_of(edges[0].source), loop_of(target));
  const BlockId block = add_jump({target}, loop, common_dominator(edges, top).block);
  for (const EdgeRef edge : edges) retarget(edge, block);
  if (std::ranges::all_of(predecessors(target), [&](EdgeRef edge) {
        return edge.source == block || is_back_edge(edge);
      })) {
    flow_.dominators.move(target, block);
  }
  return block;
}

// An exit is dedicated for every loop that it leaves just if all its predecessors have the same
// innermost loop. The block is no header, so its own loop holds them all.
void Graph::dedicate(BlockId block) {
  const Edges& edges = predecessors(block);
  const auto loop_before = [&](EdgeRef edge) { return loop_of(edge.source); };
  if (std::ranges::all_of(edges,
                          [&](EdgeRef edge) { return loop_before(edge) == loop_before(edges[0]); }))
    return;
  std::vector<EdgeRef> leaving;
  std::ranges::copy_if(edges, std::back_inserter(leaving),
                       [&](EdgeRef edge) { return loop_before(edge) != loop_of(block); });
  std::ranges::sort(leaving, {}, [&](EdgeRef edge) { return std::pair(loop_before(edge), edge); });
  for (auto first = leaving.begin(); first != leaving.end();) {
    const LoopId loop = loop_before(*first);
    const auto last =
        std::find_if(first, leaving.end(), [&](EdgeRef edge) { return loop_before(edge) != loop; });
    route({first, last}, flow_.loops.headers[loop]);
    first = last;
  }
}

void Graph::normalize(BlockId block) {
  counts_.steps += predecessors(block).size();
  if (!flow_.loops.is_header(block)) return dedicate(block);
  Edges entering;
  Edges back;
  for (const EdgeRef edge : predecessors(block))
    (is_back_edge(edge) ? back : entering).push_back(edge);
  if (entering.size() > 1 || successors(entering[0].source).size() > 1)
    dedicate(route({entering.data(), entering.size()}, dominator(block)));
  if (back.size() > 1 || loop_of(back[0].source) != loop_of(block))
    dedicate(route({back.data(), back.size()}, block));
}

BlockId Graph::split_edge(EdgeRef edge) {
  start_repair();
  const BlockId block = route({&edge, 1}, edge.source);
  // If the edge left a loop, its target may now be entered from both inside and outside.
  if (loop_of(block) != loop_of(edge.source)) normalize(successors(block)[0].target);
  finish_edit("split_edge", true);
  return block;
}

std::vector<BlockId> Graph::fork(BlockId block, BlockId model,
                                 std::span<const std::uint32_t> cases) {
  assert(successors(block).size() == 1 && !flow_.loops.is_header(successors(block)[0].target));
  assert(cases.size() == successors(model).size() && std::ranges::max(cases) > 0);
  start_repair();
  unlink({block, 0});
  std::vector<BlockId> arms(std::ranges::max(cases) + 1);
  for (BlockId& arm : arms) arm = add_jump(successors(block)[0], loop_of(block), block);

  std::vector<ir::Edge>& edges = function_.blocks[block].successors;
  edges.clear();
  for (const std::uint32_t arm : cases) edges.push_back({arms[arm]});
  const ir::Node branch = function_[terminator(model)];
  set_terminator(block, branch.opcode, {selector(model)},
                 {branch.immediates[0], branch.immediates[1]});
  for (std::uint32_t i = 0; i < cases.size(); ++i) link({block, i});
  finish_edit("fork", true);
  return arms;
}

}  // namespace skerry::cfg
