// From an ægraph back to a function.
//
// The walk follows the dominator tree, and computes each operand of the skeleton when it is first
// needed. A value that was placed in a dominator is used again, which is value numbering. A node
// goes to the preheader of the outermost loop that defines none of its operands, which is code
// motion. A constant is made again in each block that uses it, which is rematerialisation.
//
// The map from nodes to values needs no scopes to push and pop: an entry names its block, and one
// whose block no longer dominates the walk never will again.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

constexpr Cost max_rematerialized_cost = 2;

class Elaborator {
 public:
  Elaborator(const Input& input, const Program& program, const Liveness& is_live)
      : input_(input),
        source_(input.function),
        program_(program),
        graph_(program.graph),
        is_live_(is_live),
        output_(source_.without_body()),
        outer_loops_(input.flow.loops.nesting, cfg::LoopForest::root,
                     input.flow.loops.headers.size()),
        placed_(graph_.size()) {}

  ir::Function run() && {
    output_.blocks.resize(source_.blocks.size());
    auto statement = program_.skeleton.begin();
    for (const BlockId block : input_.order.blocks()) {
      enter(block);
      for (; !ir::is_terminator(graph_[statement->effect].opcode); ++statement) place(*statement);
      // The arguments come first, so that a branch's condition is computed just before it.
      add_successors();
      place(*statement++);
    }
    return std::move(output_);
  }

 private:
  struct Placed {
    ValueId value;
    BlockId block;
  };

  bool has_parameter(BlockId block, std::size_t position) const {
    return program_.is_kept(source_, block, position) &&
           is_live_[program_.classes[source_.blocks[block].parameters[position]]] != 0;
  }

  void enter(BlockId block) {
    block_ = block;
    const ir::Block& original = source_.blocks[block];
    is_preheader_ = original.successors.size() == 1 &&
                    input_.flow.loops.is_header(original.successors[0].target) &&
                    input_.flow.dominators.owner(original.successors[0].target) == block;
    output_.blocks[block].is_cold = original.is_cold;
    output_.blocks[block].instructions.reserve(original.instructions.size());
    for (std::size_t i = 0; i < original.parameters.size(); ++i) {
      if (!has_parameter(block, i)) continue;
      const NodeId node = program_.classes[original.parameters[i]];
      placed_[node] = {output_.add_parameter(block, graph_[node].type), block};
    }
  }

  void add_successors() {
    const std::vector<ir::Edge>& originals = source_.blocks[block_].successors;
    std::vector<ir::Edge>& edges = output_.blocks[block_].successors;
    edges.reserve(originals.size());
    for (const ir::Edge& original : originals) {
      ir::Edge& edge = edges.emplace_back(original.target);
      for (std::size_t i = 0; i < original.arguments.size(); ++i) {
        if (has_parameter(original.target, i))
          edge.arguments.push_back(demand(program_.best(original.arguments[i])));
      }
    }
  }

  void place(Statement statement) {
    if (is_live_[statement.effect] == 0) return;
    boost::container::small_vector<ValueId, 8> operands;
    program_.visit_operands(source_, statement,
                            [&](NodeId operand) { operands.push_back(demand(operand)); });
    boost::container::small_vector<Type, 2> types;
    const std::size_t results = statement.source ? source_[statement.source].result_count : 1;
    for (std::size_t i = 0; i < results; ++i)
      types.push_back(graph_[NodeId(statement.effect.index() + i)].type);

    const Node& effect = graph_[statement.effect];
    const ValueId made = output_.make(effect.opcode, std::span(types.data(), types.size()),
                                      {operands.data(), operands.size()}, effect.immediates);
    output_.blocks[block_].instructions.push_back(made);
    for (std::size_t i = 0; i < results; ++i)
      placed_[NodeId(statement.effect.index() + i)] = {ir::Function::result(made, i), block_};
  }

  bool is_rematerialized(NodeId id) const {
    const Node& node = graph_[id];
    return node.kind == Node::Kind::Pure && node.operand_count == 0 &&
           node.cost <= max_rematerialized_cost;
  }

  bool is_available(NodeId id) const {
    return is_rematerialized(id) ||
           (placed_[id].block && input_.order.dominates(placed_[id].block, block_));
  }

  // The value of a best node, for a use in the current block.
  ValueId demand(NodeId root) {
    if (!is_available(root)) pending_.push_back(root);
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      const std::span<const NodeId> operands = graph_[id].inputs();
      const auto missing = std::ranges::find_if(
          operands, [&](NodeId operand) { return !is_available(graph_[operand].best); });
      if (missing != operands.end()) {
        pending_.push_back(graph_[*missing].best);
        continue;
      }
      const BlockId block = choose_block(graph_[id]);
      placed_[id] = {compute(id, block), block};
      pending_.pop_back();
    }
    return value_in(root, block_);
  }

  // The operands' blocks and the headers of the loops round the current block all dominate it. So
  // an operand is outside such a loop just if its block comes before the header.
  BlockId choose_block(const Node& node) const {
    const cfg::LoopForest& loops = input_.flow.loops;
    const cfg::LoopId loop = loops.innermost(block_);
    if (loop == cfg::LoopForest::root) return block_;
    std::uint32_t latest = 0;
    for (const NodeId operand : node.inputs()) {
      const NodeId best = graph_[operand].best;
      if (!is_rematerialized(best))
        latest = std::max(latest, input_.order.position(placed_[best].block));
    }
    const auto is_invariant = [&](cfg::LoopId in) {
      return in != cfg::LoopForest::root && latest < input_.order.position(loops.headers[in]);
    };
    if (!is_invariant(loop)) return block_;
    return input_.flow.dominators.owner(loops.headers[outer_loops_.highest(loop, is_invariant)]);
  }

  // Only a preheader gains code once the walk has left it, so only its constants need a table.
  ValueId value_in(NodeId id, BlockId block) {
    if (!is_rematerialized(id) || placed_[id].block == block) return placed_[id].value;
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
    // Any block but the current one has its terminator already.
    std::vector<ValueId>& instructions = output_.blocks[block].instructions;
    instructions.insert(instructions.end() - (block == block_ ? 0 : 1), value);
    return value;
  }

  const Input& input_;
  const ir::Function& source_;
  const Program& program_;
  const Graph& graph_;
  const Liveness& is_live_;
  ir::Function output_;
  cfg::Ancestors<cfg::LoopId> outer_loops_;
  Store<NodeId, Placed> placed_;
  boost::unordered_flat_map<std::uint64_t, ValueId> copies_;  // By constant and preheader.
  std::vector<NodeId> pending_;
  BlockId block_;
  bool is_preheader_ = false;
};

}  // namespace

ir::Function elaborate(const Input& input, const Program& program, const Liveness& is_live) {
  return Elaborator(input, program, is_live).run();
}

}  // namespace skerry::aegraph
