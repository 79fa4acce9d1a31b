#include "runtime/cfg/analysis.hpp"

namespace skerry::cfg {

Analysis analyze(const ir::Function& function) {
  const DepthFirstSearch search = search_depth_first(function);
  Analysis analysis;
  analysis.predecessors = find_predecessors(function, search);
  analysis.dominators = find_dominators(search, analysis.predecessors);
  analysis.loops = find_loops(DominanceOrder(analysis.dominators, search, function.blocks.size()),
                              analysis.predecessors);
  return analysis;
}

DominanceOrder dominance_order(const ir::Function& function, const Analysis& analysis) {
  return {analysis.dominators, search_depth_first(function), function.blocks.size()};
}

BlockId add_forwarder(ir::Function& function, BlockId target) {
  const BlockId block = function.add_block();
  for (const ValueId parameter : function.blocks[target].parameters)
    function.add_parameter(block, function.type(parameter));
  function.append(block, ir::Opcode::jump, ir::Type::None, {}, {0});
  function.blocks[block].successors.push_back({target, function.blocks[block].parameters});
  function.blocks[block].is_cold = function.blocks[target].is_cold;
  return block;
}

std::optional<ir::Function> with_preheaders(const ir::Function& function,
                                            const Analysis& analysis) {
  std::optional<ir::Function> copy;
  std::optional<DominanceOrder> order;
  for (const BlockId header : analysis.loops.headers) {
    if (!header) continue;
    const std::vector<ir::Edge>& ways_on =
        function.blocks[analysis.dominators.owner(header)].successors;
    if (ways_on.size() == 1) continue;
    if (!copy) {
      copy = function;
      order = dominance_order(function, analysis);
    }
    const BlockId preheader = add_forwarder(*copy, header);
    for (const EdgeRef edge : analysis.predecessors[header]) {
      if (!order->dominates(header, edge.source)) edge_at(*copy, edge).target = preheader;
    }
  }
  return copy;
}

}  // namespace skerry::cfg
