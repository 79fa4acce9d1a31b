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

}  // namespace skerry::cfg
