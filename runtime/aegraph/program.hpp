// A function as an ægraph, and the passes that lead to it and back.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/aegraph/rewriter.hpp"
#include "runtime/cfg/analysis.hpp"

namespace skerry::aegraph {

// The function that is being optimised. Each of its loops has a preheader.
struct Input {
  const ir::Function& function;
  const cfg::Analysis& flow;
  cfg::DominanceOrder order;
};

// An instruction of the skeleton.
struct Statement {
  NodeId effect;   // Its further results are the nodes after it.
  ValueId source;  // None if a rule made it. A variadic operator's operands are only there.
};

struct Program {
  Graph graph;
  Store<ValueId, NodeId> classes;     // Of each value of the input's reachable blocks.
  std::vector<Statement> skeleton{};  // Block after block, in dominance order.

  NodeId best(ValueId value) const { return graph[classes[value]].best; }

  // Whether a block still has this parameter, which otherwise stands for the one value it gets.
  bool is_kept(const ir::Function& function, BlockId block, std::size_t position) const {
    const Node& node = graph[classes[function.blocks[block].parameters[position]]];
    return node.kind == Node::Kind::Parameter && node.immediates[0] == block.index() &&
           node.immediates[1] == position;
  }

  // Calls `visit` with the best node of each operand.
  template <class Visit>
  void visit_operands(const ir::Function& function, Statement statement, Visit visit) const {
    if (statement.source) {
      for (const ValueId operand : function.operands(statement.source)) visit(best(operand));
    } else {
      for (const NodeId operand : graph[statement.effect].inputs()) visit(graph[operand].best);
    }
  }
};

// Builds and rewrites.
Program build(const Input& input, Rules rules, const Limits& limits, Statistics& statistics);

// Which nodes the function's effects need, through the best member of each class.
using Liveness = Store<NodeId, std::uint8_t>;
Liveness find_live_nodes(const Input& input, const Program& program);

// Gives each live node a place. Blocks keep their numbers, and those that are unreachable are
// empty.
ir::Function elaborate(const Input& input, const Program& program, const Liveness& is_live);

}  // namespace skerry::aegraph
