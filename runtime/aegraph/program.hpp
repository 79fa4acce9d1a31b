// A function as an ægraph, and the passes that lead to it and back.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/aegraph/optimize.hpp"
#include "runtime/cfg/analysis.hpp"

namespace skerry::aegraph {

using cfg::LoopId;

// The function that is being optimised. Each of its loops has a preheader and one latch.
struct Input {
  const cfg::Graph& graph;
  const ir::Function& function;
  const cfg::Analysis& flow;
  cfg::DominanceOrder order;

  LoopId loop_of(BlockId block) const { return flow.loops.innermost(block); }
  BlockId header(LoopId loop) const { return flow.loops.headers[loop]; }
  BlockId preheader(LoopId loop) const { return flow.dominators.owner(header(loop)); }
  BlockId latch(LoopId loop) const {
    const cfg::Edges& edges = flow.predecessors[header(loop)];
    return edges[edges[0].source == preheader(loop) ? 1 : 0].source;
  }
  // Whether a node that a block of the loop can see has the same value on every trip.
  bool is_invariant(const Node& node, LoopId loop) const {
    return loop != cfg::LoopForest::root && node.scope < order.position(header(loop));
  }
};

// A place at which the input had a node: an effect, or a pure node that no dominator had.
struct Step {
  NodeId node;
  BlockId block{};  // Where it is to run. A pure node may have none, and then waits for a use.
  // Of a variadic operator, in the program's `arguments`.
  std::uint32_t first_argument = 0;
  std::uint32_t argument_count = 0;
};

struct Program {
  Graph graph;
  Store<ValueId, NodeId> classes;     // Of each value of the input's reachable blocks.
  std::vector<Step> steps{};          // Block after block, in dominance order.
  std::vector<std::uint32_t> ends{};  // For each block in that order, the step after its last.
  std::vector<NodeId> arguments{};    // Best nodes.
  // The leaf of each parameter, or none if it stands for another value.
  std::vector<NodeId> parameters{};
  Store<BlockId, std::uint32_t> first_parameters{};

  NodeId best(ValueId value) const { return graph[classes[value]].best; }
  NodeId parameter(BlockId block, std::size_t position) const {
    return parameters[first_parameters[block] + position];
  }

  std::span<Step> steps_at(std::size_t position) {
    return {steps.data() + (position == 0 ? 0 : ends[position - 1]), steps.data() + ends[position]};
  }

  // Calls `visit` with the best node of each operand.
  template <class Visit>
  void visit_operands(const Step& step, Visit visit) const {
    for (const NodeId operand : graph[step.node].inputs()) visit(graph[operand].best);
    for (std::uint32_t i = 0; i < step.argument_count; ++i)
      visit(arguments[step.first_argument + i]);
  }
};

inline bool is_rematerialized(const Node& node) { return traits_of(node.opcode).is_rematerialized; }

// Builds and rewrites.
Program build(const Input& input, const Options& options, Statistics& statistics);

// Settles the best member of each class, and counts the uses that the function's effects then make
// of each node, directly or not.
using UseCounts = Store<NodeId, std::uint32_t>;
UseCounts extract(const Input& input, Program& program);

// Calls `visit` with the best node of each of an edge's arguments that is still passed.
template <class Visit>
void visit_arguments(const Program& program, const UseCounts& uses, const ir::Edge& edge,
                     Visit visit) {
  for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
    const NodeId parameter = program.parameter(edge.target, i);
    if (parameter && uses[parameter] != 0) visit(program.best(edge.arguments[i]));
  }
}

// Gives each step that is to run its block, and takes it from the others.
void schedule(const Input& input, Program& program, const UseCounts& uses, const Machine& machine);

// Writes the steps over the code of the input's function.
void elaborate(const Input& input, Program& program, const UseCounts& uses,
               cfg::Graph::Recoding& output);

}  // namespace skerry::aegraph
