// Where each pure node is computed.
//
// A node stays where the input had it, since its author's order keeps few values alive: to wait for
// the first use would put every load of a long block before all its arithmetic. A node moves only
// out of a loop, to the preheader if it is invariant, or to the exit if nothing else needs it.
//
// The walk goes backward, so that a node's users have their places before it does.
#include <algorithm>
#include <optional>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

constexpr unsigned scratch_registers = 4;  // For the values that live within one trip of a loop.

class Scheduler {
 public:
  Scheduler(const Input& input, Program& program, const UseCounts& uses, const Machine& machine)
      : input_(input),
        program_(program),
        graph_(program.graph),
        uses_(uses),
        machine_(machine),
        users_(graph_.size()) {}

  void run() {
    for (position_ = input_.order.blocks().size(); position_-- > 0;) {
      block_ = input_.order.blocks()[position_];
      loop_ = input_.loop_of(block_);
      for (const ir::Edge& edge : input_.function.blocks[block_].successors)
        visit_arguments(program_, uses_, edge, [&](NodeId id) { use(id, position_); });
      for (Step& step : program_.steps_at(position_) | std::views::reverse) place(step);
    }
  }

 private:
  static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

  // The positions of the first and the last block in which the walk has seen a use.
  struct Users {
    std::uint32_t first = nowhere;
    std::uint32_t last = 0;
  };
  using Pressure = std::array<unsigned, 2>;  // On the integer registers, and on the others.

  static std::size_t bank(const Node& node) { return ir::is_float(node.type) ? 1 : 0; }
  BlockId block_at(std::uint32_t position) const { return input_.order.blocks()[position]; }

  void use(NodeId id, std::uint32_t position) {
    users_[id] = {std::min(users_[id].first, position), std::max(users_[id].last, position)};
  }

  void place(Step& step) {
    if (uses_[step.node] == 0) return;
    const Node& node = graph_[step.node];
    std::uint32_t position = node.scope;
    if (node.kind == Node::Kind::Pure) {
      const Users users = users_[step.node];
      if (users.first == nowhere) return;
      if (users.first > position_ && !input_.order.dominates(block_, block_at(users.first))) return;
      users_[step.node] = {};
      position = loop_ == cfg::LoopForest::root ? std::min(position_, users.first)
                                                : position_in_loop(node, users);
    }
    if (position <= position_) step.block = block_at(position);
    program_.visit_operands(step, [&](NodeId id) { use(id, position); });
  }

  std::uint32_t position_in_loop(const Node& node, Users users) {
    const bool is_user_hoisted = users.first < position_;
    if (input_.is_invariant(node, loop_) && (is_user_hoisted || is_worth_hoisting(node))) {
      if (!outer_loops_) {
        outer_loops_.emplace(input_.flow.loops.nesting, cfg::LoopForest::root,
                             input_.flow.loops.headers.size());
      }
      const LoopId outermost = outer_loops_->highest(
          loop_, [&](LoopId loop) { return input_.is_invariant(node, loop); });
      return input_.order.position(input_.preheader(outermost));
    }
    return is_worth_sinking(node, users) ? users.first : std::min(position_, users.first);
  }

  // A hoisted value that finds no register is stored once and loaded on each trip. That still pays
  // if it saves more than one simple instruction on each trip.
  bool is_worth_hoisting(const Node& node) {
    if (input_.function.blocks[block_].is_cold) return false;
    const bool is_simple =
        graph_.own_cost(node) <= machine_.costs.of(Opcode::icmp, Type::I8) &&
        std::ranges::all_of(node.inputs(), [&](NodeId operand) {
          const Node& best = graph_[graph_[operand].best];
          return best.kind != Node::Kind::Pure || is_rematerialized(best) || uses_[best.best] > 1;
        });
    if (!is_simple && input_.order.dominates(block_, input_.latch(loop_))) return true;
    if (pressures_.empty()) measure_pressures();
    unsigned& pressure = pressures_[loop_][bank(node)];
    const unsigned registers = bank(node) == 0 ? machine_.registers : machine_.float_registers;
    if (pressure + scratch_registers <= registers) return true;
    pressure -= pressure > 0 ? 1 : 0;
    return false;
  }

  // All its uses must be after the loop, and it must keep no more values alive until then.
  bool is_worth_sinking(const Node& node, Users users) const {
    if (users.first <= position_) return false;
    const BlockId user = block_at(users.first);
    const LoopId loop = input_.loop_of(user);
    if (loop == loop_ || !input_.order.dominates(user, block_at(users.last))) return false;
    if (loop != cfg::LoopForest::root && input_.order.position(input_.header(loop)) > position_)
      return false;
    NodeId kept;
    return std::ranges::all_of(node.inputs(), [&](NodeId operand) {
      const NodeId id = graph_[operand].best;
      if (is_rematerialized(graph_[id]) || users_[id].last >= users.first) return true;
      if (!kept) kept = id;
      return kept == id;
    });
  }

  // The values that would live through each loop if all its invariants were hoisted: its variables,
  // and the invariants that its own varying nodes use.
  void measure_pressures() {
    pressures_.resize(input_.flow.loops.headers.size());
    Store<NodeId, LoopId> counted_in(graph_.size());
    for (const BlockId block : input_.order.blocks()) {
      const LoopId loop = input_.loop_of(block);
      if (loop == cfg::LoopForest::root) continue;
      const auto count = [&](NodeId id) {
        const Node& node = graph_[id];
        const bool is_variable = node.kind == Node::Kind::Parameter &&
                                 node.scope == input_.order.position(input_.header(loop));
        if ((is_variable || (input_.is_invariant(node, loop) && !is_rematerialized(node))) &&
            std::exchange(counted_in[id], loop) != loop) {
          ++pressures_[loop][bank(node)];
        }
      };
      for (const Step& step : program_.steps_at(input_.order.position(block))) {
        if (uses_[step.node] != 0 && !input_.is_invariant(graph_[step.node], loop))
          program_.visit_operands(step, count);
      }
    }
  }

  const Input& input_;
  Program& program_;
  const Graph& graph_;
  const UseCounts& uses_;
  const Machine& machine_;
  Store<NodeId, Users> users_;
  // These two are made when they are first needed.
  std::optional<cfg::Ancestors<LoopId>> outer_loops_;
  Store<LoopId, Pressure> pressures_;
  std::uint32_t position_ = 0;
  BlockId block_;
  LoopId loop_;
};

}  // namespace

[[gnu::flatten]] void schedule(const Input& input, Program& program, const UseCounts& uses,
                               const Machine& machine) {
  Scheduler(input, program, uses, machine).run();
}

}  // namespace skerry::aegraph
