// From an ægraph back to a function.
//
// The walk follows the dominator tree, and runs each step in the block that was chosen for it. An
// operand that a dominator has is used again, which is value numbering, and one that none has is
// computed on the spot. A constant is made again in each block, which is rematerialisation.
//
// The map from nodes to values needs no scopes to push and pop: an entry names its block, and one
// whose block no longer dominates the walk never will again.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

class Elaborator {
 public:
  Elaborator(const Input& input, Program& program, const UseCounts& uses)
      : input_(input),
        source_(input.function),
        program_(program),
        graph_(program.graph),
        uses_(uses),
        output_(source_.without_body()),
        placed_(graph_.size()) {}

  ir::Function run() && {
    output_.blocks.resize(source_.blocks.size());
    output_.reserve(source_.value_count() + 16, source_.value_count() * 3 / 2);
    for (const BlockId block : input_.order.blocks()) {
      enter(block);
      const std::span<const Step> steps = program_.steps_at(input_.order.position(block));
      for (const Step& step : steps.first(steps.size() - 1)) {
        if (step.block) place(step);
      }
      add_successors();
      place(steps.back());
    }
    return std::move(output_);
  }

 private:
  struct Placed {
    ValueId value;
    BlockId block;
  };

  void enter(BlockId block) {
    block_ = block;
    const ir::Block& original = source_.blocks[block];
    is_preheader_ = original.successors.size() == 1 &&
                    input_.flow.loops.is_header(original.successors[0].target) &&
                    input_.flow.dominators.owner(original.successors[0].target) == block;
    output_.blocks[block].is_cold = original.is_cold;
    output_.blocks[block].instructions.reserve(original.instructions.size());
    for (std::size_t i = 0; i < original.parameters.size(); ++i) {
      const NodeId node = program_.classes[original.parameters[i]];
      if (program_.is_kept(source_, block, i) && uses_[node] != 0)
        placed_[node] = {output_.add_parameter(block, graph_[node].type), block};
    }
  }

  void add_successors() {
    const std::vector<ir::Edge>& originals = source_.blocks[block_].successors;
    std::vector<ir::Edge>& edges = output_.blocks[block_].successors;
    edges.reserve(originals.size());
    for (const ir::Edge& original : originals) {
      ir::Edge& edge = edges.emplace_back(original.target);
      visit_arguments(input_, program_, uses_, original,
                      [&](NodeId argument) { edge.arguments.push_back(demand(argument, block_)); });
    }
  }

  void place(const Step& step) {
    const Node& node = graph_[step.node];
    if (node.kind == Node::Kind::Pure) {
      demand(step.node, step.block);
      return;
    }
    operands_.clear();
    program_.visit_operands(source_, step,
                            [&](NodeId id) { operands_.push_back(demand(id, step.block)); });
    boost::container::small_vector<Type, 2> types;
    if (node.type != Type::None) types.push_back(node.type);
    for (std::size_t i = step.node.index() + 1;
         i < graph_.size() && graph_[NodeId(i)].kind == Node::Kind::Result; ++i) {
      types.push_back(graph_[NodeId(i)].type);
    }
    const ValueId made = output_.make(node.opcode, std::span(types.data(), types.size()),
                                      {operands_.data(), operands_.size()}, node.immediates);
    append(made, step.block);
    for (std::size_t i = 0; i < types.size(); ++i)
      placed_[NodeId(step.node.index() + i)] = {ir::Function::result(made, i), step.block};
  }

  bool is_available(NodeId id, BlockId block) const {
    const BlockId home = placed_[id].block;
    return home == block || is_rematerialized(graph_[id]) ||
           (home && input_.order.dominates(home, block));
  }

  // The value of a best node, for a use at the end of the current block or of one of its
  // dominators.
  ValueId demand(NodeId root, BlockId block) {
    if (!is_available(root, block)) pending_.push_back(root);
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      const std::span<const NodeId> operands = graph_[id].inputs();
      const auto missing = std::ranges::find_if(
          operands, [&](NodeId operand) { return !is_available(graph_[operand].best, block); });
      if (missing != operands.end()) {
        pending_.push_back(graph_[*missing].best);
        continue;
      }
      placed_[id] = {compute(id, block), block};
      pending_.pop_back();
    }
    return value_in(root, block);
  }

  // Only a preheader gains code once the walk has left it, so only its constants need a table.
  ValueId value_in(NodeId id, BlockId block) {
    if (placed_[id].block == block || !is_rematerialized(graph_[id])) return placed_[id].value;
    if (block == block_ && !is_preheader_) {
      placed_[id] = {compute(id, block), block};
      return placed_[id].value;
    }
    const auto [copy, is_new] =
        copies_.try_emplace(std::uint64_t{id.index()} << 32 | block.index());
    if (is_new) copy->second = compute(id, block);
    return copy->second;
  }

  ValueId compute(NodeId id, BlockId block) {
    const Node& node = graph_[id];
    assert(node.kind == Node::Kind::Pure && "a leaf is used where it is not defined");
    std::array<ValueId, Node::max_operands> operands;
    for (std::size_t i = 0; i < node.operand_count; ++i)
      operands[i] = value_in(graph_[node.operands[i]].best, block);
    const ValueId value = output_.make(node.opcode, std::span(&node.type, 1),
                                       {operands.data(), node.operand_count}, node.immediates);
    append(value, block);
    return value;
  }

  // Any block but the current one has its terminator already.
  void append(ValueId instruction, BlockId block) {
    std::vector<ValueId>& instructions = output_.blocks[block].instructions;
    if (block != block_) instruction = std::exchange(instructions.back(), instruction);
    instructions.push_back(instruction);
  }

  const Input& input_;
  const ir::Function& source_;
  Program& program_;
  const Graph& graph_;
  const UseCounts& uses_;
  ir::Function output_;
  Store<NodeId, Placed> placed_;
  boost::unordered_flat_map<std::uint64_t, ValueId> copies_;  // By constant and preheader.
  boost::container::small_vector<NodeId, 16> pending_;
  boost::container::small_vector<ValueId, 8> operands_;
  BlockId block_;
  bool is_preheader_ = false;
};

}  // namespace

ir::Function elaborate(const Input& input, Program& program, const UseCounts& uses) {
  return Elaborator(input, program, uses).run();
}

}  // namespace skerry::aegraph
