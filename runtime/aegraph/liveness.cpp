// Elaboration places pure nodes on demand, and so drops dead ones by itself. This pass is for what
// has a place already: parameters, and instructions of the skeleton that have no effect.
#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

bool is_removable(const Node& effect) {
  using namespace ir::memory_flag;
  return traits_of(effect.opcode).is_removable ||
         (info(effect.opcode).loads && (effect.immediates[0] & (notrap | is_volatile)) == notrap);
}

}  // namespace

Liveness find_live_nodes(const Input& input, const Program& program) {
  const Graph& graph = program.graph;
  Liveness is_live(graph.size());
  boost::container::small_vector<NodeId, 64> pending;
  const auto need = [&](NodeId node) {
    if (std::exchange(is_live[node], 1) == 0) pending.push_back(node);
  };

  for (const ValueId parameter : input.function.blocks[ir::Function::entry].parameters)
    need(program.best(parameter));
  for (const Statement statement : program.skeleton) {
    if (is_removable(graph[statement.effect])) continue;
    is_live[statement.effect] = 1;
    program.visit_operands(input.function, statement, need);
  }
  while (!pending.empty()) {
    const Node& node = graph[pending.back()];
    pending.pop_back();
    for (const NodeId operand : node.inputs()) need(graph[operand].best);
    if (node.kind != Node::Kind::Parameter) continue;
    for (const cfg::EdgeRef edge : input.flow.predecessors[BlockId(node.immediates[0])])
      need(program.best(edge_at(input.function, edge).arguments[node.immediates[1]]));
  }
  return is_live;
}

}  // namespace skerry::aegraph
