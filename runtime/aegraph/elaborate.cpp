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
  Elaborator(const Input& input, Program& program, const UseCounts& uses,
             cfg::Graph::Recoding& output)
      : input_(input),
        program_(program),
        graph_(program.graph),
        uses_(uses),
        output_(output),
        function_(output.function),
        placed_(graph_.size()) {}

  void run() {
    // The blocks keep their storage, and their edges.
    const std::size_t values = function_.value_count();
    {
      ir::Function old;
      function_.swap_body(old);
      function_.blocks = std::move(old.blocks);
    }
    function_.reserve(values + values / 8, values * 3 / 2);
    output_.homes.resize(0);
    for (const BlockId block : input_.order.blocks()) {
      enter(block);
      const std::span<const Step> steps = program_.steps_at(input_.order.position(block));
      for (const Step& step : steps.first(steps.size() - 1)) {
        if (step.block) place(step);
      }
      pass_arguments();
      place(steps.back());
    }
  }

 private:
  struct Placed {
    ValueId value;
    BlockId block;
  };

  void enter(BlockId block) {
    block_ = block;
    ir::Block& code = function_.blocks[block];
    is_preheader_ = code.successors.size() == 1 &&
                    input_.flow.loops.is_header(code.successors[0].target) &&
                    input_.flow.dominators.owner(code.successors[0].target) == block;
    code.instructions.clear();
    const std::size_t parameters = code.parameters.size();
    code.parameters.clear();
    for (std::size_t i = 0; i < parameters; ++i) {
      const NodeId node = program_.parameter(block, i);
      if (!node || uses_[node] == 0) continue;
      placed_[node] = {function_.add_parameter(block, graph_[node].type), block};
      output_.homes.add(block);
    }
  }

  void pass_arguments() {
    for (ir::Edge& edge : function_.blocks[block_].successors) {
      std::size_t kept = 0;
      visit_arguments(program_, uses_, edge,
                      [&](NodeId argument) { edge.arguments[kept++] = demand(argument, block_); });
      if (kept < edge.arguments.size()) edge.arguments.resize(kept);
    }
  }

  void place(const Step& step) {
    const Node& node = graph_[step.node];
    if (node.kind == Node::Kind::Pure) return provide(step.node, step.block);
    operands_.clear();
    program_.visit_operands(step, [&](NodeId id) { operands_.push_back(demand(id, step.block)); });
    types_.clear();
    if (node.type != Type::None) types_.push_back(node.type);
    for (std::size_t i = step.node.index() + 1;
         i < graph_.size() && graph_[NodeId(i)].kind == Node::Kind::Result; ++i) {
      types_.push_back(graph_[NodeId(i)].type);
    }
    const ValueId made = function_.make(node.opcode, std::span(types_.data(), types_.size()),
                                        {operands_.data(), operands_.size()}, node.immediates);
    append(made, step.block);
    placed_[step.node] = {made, step.block};
    for (std::size_t i = 1; i < types_.size(); ++i) {
      placed_[NodeId(step.node.index() + i)] = {ir::Function::result(made, i), step.block};
      output_.homes.add(step.block);
    }
  }

  bool is_available(NodeId id, BlockId block) const {
    const BlockId home = placed_[id].block;
    return home == block || is_rematerialized(graph_[id]) ||
           (home && input_.order.dominates(home, block));
  }

  // Computes a best node, unless it is there for a use at the end of the block. That is the current
  // block, or one of its dominators.
  void provide(NodeId root, BlockId block) {
    if (is_available(root, block)) return;
    for (NodeId id = root;;) {
      NodeId missing;
      for (const NodeId operand : graph_[id].inputs()) {
        if (!missing && !is_available(graph_[operand].best, block)) missing = graph_[operand].best;
      }
      if (missing) {
        pending_.push_back(std::exchange(id, missing));
        continue;
      }
      placed_[id] = {compute(id, block), block};
      if (pending_.empty()) return;
      id = pending_.back();
      pending_.pop_back();
    }
  }

  ValueId demand(NodeId id, BlockId block) {
    if (placed_[id].block != block) provide(id, block);
    return value_in(id, block);
  }

  ValueId value_in(NodeId id, BlockId block) {
    const Placed placed = placed_[id];
    if (placed.block == block) return placed.value;
    if (is_rematerialized(graph_[id])) return constant_in(id, block);
    const LoopId loop = input_.loop_of(placed.block);
    if (loop != cfg::LoopForest::root && loop != input_.loop_of(block) &&
        (output_.open.empty() || output_.open.back() != block)) {
      note_open(block, loop);
    }
    return placed.value;
  }

  // The search is short, and if it fails the block is only looked at for nothing.
  void note_open(BlockId block, LoopId loop) {
    LoopId around = input_.loop_of(block);
    for (unsigned i = 0; i < 4 && around && around != loop; ++i)
      around = input_.flow.loops.parent(around);
    if (around != loop) output_.open.push_back(block);
  }

  // Only a preheader gains code once the walk has left it, so only its constants need a table.
  ValueId constant_in(NodeId id, BlockId block) {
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
    const ValueId value = function_.make(node.opcode, std::span(&node.type, 1),
                                         {operands.data(), node.operand_count}, node.immediates);
    append(value, block);
    return value;
  }

  // Any block but the current one has its terminator already.
  void append(ValueId instruction, BlockId block) {
    std::vector<ValueId>& instructions = function_.blocks[block].instructions;
    if (block != block_) instruction = std::exchange(instructions.back(), instruction);
    instructions.push_back(instruction);
    output_.homes.add(block);
  }

  const Input& input_;
  Program& program_;
  const Graph& graph_;
  const UseCounts& uses_;
  cfg::Graph::Recoding& output_;
  ir::Function& function_;
  Store<NodeId, Placed> placed_;
  boost::unordered_flat_map<std::uint64_t, ValueId> copies_;  // By constant and preheader.
  boost::container::small_vector<NodeId, 16> pending_;
  boost::container::small_vector<ValueId, 8> operands_;
  boost::container::small_vector<Type, 2> types_;
  BlockId block_;
  bool is_preheader_ = false;
};

}  // namespace

void elaborate(const Input& input, Program& program, const UseCounts& uses,
               cfg::Graph::Recoding& output) {
  Elaborator(input, program, uses, output).run();
}

}  // namespace skerry::aegraph
