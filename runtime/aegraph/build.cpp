// From a function to an ægraph, with dominators before the blocks that they dominate.
#include <algorithm>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

// Such a load gives the same value wherever its address is known.
bool is_constant_load(const ir::Node& instruction) {
  using namespace ir::memory_flag;
  constexpr Immediate promises = notrap | readonly | can_move;
  return info(instruction.opcode).loads &&
         (instruction.immediates[0] & (promises | is_volatile)) == promises;
}

bool is_constant(const ir::Node& node) {
  return node.kind == ir::Node::Kind::Instruction && node.operand_count == 0 &&
         traits_of(node.opcode).is_pure;
}

class Builder {
 public:
  Builder(const Input& input, Program& program, Rewriter& rewriter)
      : input_(input),
        function_(input.function),
        program_(program),
        graph_(program.graph),
        classes_(program.classes),
        rewriter_(rewriter) {}

  void add_block(BlockId block) {
    block_ = block;
    scope_ = input_.order.position(block);
    add_parameters();
    for (const ValueId instruction : function_.blocks[block].instructions)
      add_instruction(instruction);
  }

 private:
  // A parameter that gets one value on every edge, apart from itself, is that value. So the ægraph
  // looks through the parameters that close a loop.
  NodeId only_argument(std::size_t position) {
    const ValueId parameter = function_.blocks[block_].parameters[position];
    NodeId only;
    for (const cfg::EdgeRef edge : input_.flow.predecessors[block_]) {
      const ValueId argument = edge_at(function_, edge).arguments[position];
      if (argument == parameter) continue;
      // A constant is known before the walk has reached it.
      if (!classes_[argument] && is_constant(function_[argument])) add_instruction(argument);
      const NodeId value = classes_[argument];
      if (!value || graph_[value].scope == scope_) return {};
      if (only && graph_[only].best != graph_[value].best) return {};
      only = value;
    }
    return only;
  }

  void add_parameters() {
    const ir::Values& parameters = function_.blocks[block_].parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const NodeId only = only_argument(i);
      classes_[parameters[i]] = only ? only
                                     : graph_.add_leaf({.kind = Node::Kind::Parameter,
                                                        .type = function_.type(parameters[i]),
                                                        .immediates = {block_.index(), i},
                                                        .scope = scope_});
    }
  }

  void add_instruction(ValueId id) {
    const ir::Node& instruction = function_[id];
    Node node = {.opcode = instruction.opcode,
                 .type = instruction.type,
                 .immediates = instruction.immediates};
    const Traits& traits = traits_of(node.opcode);
    if (traits.is_pure || !info(node.opcode).is_variadic) {
      for (const ValueId operand : function_.operands(id))
        node.operands[node.operand_count++] = classes_[operand];
    }
    if (traits.is_pure || is_constant_load(instruction)) {
      classes_[id] = rewriter_.add_pure(node);
      return;
    }
    node.kind = Node::Kind::Effect;
    node.scope = scope_;
    if (traits.is_idempotent) {
      add_idempotent(id, node);
    } else {
      program_.skeleton.push_back({add_effect(id, node), id});
    }
  }

  NodeId add_effect(ValueId id, const Node& node) {
    const NodeId effect = classes_[id] = graph_.add_leaf(node);
    for (std::size_t i = 1; i < function_[id].result_count; ++i) {
      const ValueId result = ir::Function::result(id, i);
      classes_[result] = graph_.add_leaf({.kind = Node::Kind::Result,
                                          .type = function_.type(result),
                                          .operand_count = 1,
                                          .operands = {effect, NodeId(), NodeId()},
                                          .scope = scope_});
    }
    return effect;
  }

  // The walk never comes back under a block that it has left, so the latest effect of a kind is the
  // only one that can dominate this.
  void add_idempotent(ValueId id, const Node& node) {
    const NodeId earlier = graph_.find_effect(node);
    if (earlier && input_.order.dominates(input_.order.blocks()[graph_[earlier].scope], block_)) {
      classes_[id] = graph_[earlier].rewritten;
      for (std::size_t i = 1; i < function_[id].result_count; ++i)
        classes_[ir::Function::result(id, i)] = NodeId(earlier.index() + i);
      return;
    }
    const NodeId effect = add_effect(id, node);
    if (function_[id].result_count == 1) {
      classes_[id] = rewriter_.rewrite_effect(effect);
      for (const NodeId made : rewriter_.effects()) program_.skeleton.push_back({made, ValueId()});
    } else {
      program_.skeleton.push_back({effect, id});
    }
    graph_.set_rewritten(effect, classes_[id]);
    graph_.remember_effect(effect);
  }

  const Input& input_;
  const ir::Function& function_;
  Program& program_;
  Graph& graph_;
  Store<ValueId, NodeId>& classes_;
  Rewriter& rewriter_;
  BlockId block_;
  std::uint32_t scope_ = 0;
};

}  // namespace

Program build(const Input& input, Rules rules, const Limits& limits, Statistics& statistics) {
  const std::size_t values = input.function.value_count();
  Program program = {Graph(values + values / 4), Store<ValueId, NodeId>(values)};
  program.skeleton.reserve(values / 2);
  Rewriter rewriter(program.graph, rules, limits, statistics);
  Builder builder(input, program, rewriter);
  for (const BlockId block : input.order.blocks()) builder.add_block(block);
  statistics.nodes += program.graph.size();
  return program;
}

}  // namespace skerry::aegraph
