// Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//
// It assumes that a block never runs and that a value is constant, until it sees otherwise. So it
// finds what the ægraph's one walk cannot: a loop's variable that only its own dead branch changes.
// A value moves down at most twice, from unknown to constant to varying, and so the work is linear.
#include "runtime/cfg/constants.hpp"
#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

class Propagator {
 public:
  explicit Propagator(const Graph& graph)
      : graph_(graph),
        function_(graph.function()),
        facts_(function_.value_count()),
        ways_(function_.blocks.size(), unreached) {}

  void solve() {
    for (const ValueId parameter : function_.blocks[ir::Function::entry].parameters)
      lower(parameter, varying);
    reach(ir::Function::entry);
    while (!reached_.empty() || !lowered_.empty()) {
      // Varying values go first, since they spare the evaluation of what is about to vary.
      if (!lowered_.empty()) {
        const ValueId value = lowered_.back();
        lowered_.pop_back();
        for (Id<Watcher> at = facts_[value].watchers; at; at = watchers_[at].next)
          wake(watchers_[at].user);
        continue;
      }
      const BlockId block = reached_.back();
      reached_.pop_back();
      for (const ValueId id : function_.blocks[block].instructions) visit(id, /*is_first=*/true);
    }
  }

  void apply(Graph& graph, Budget& budget) const {
    std::vector<std::pair<ValueId, ir::Immediate>> constants;
    std::vector<EdgeRef> taken;
    for (const BlockId block : function_.blocks.ids()) {
      if (ways_[block] == unreached) continue;
      if (graph_.successors(block).size() > 1 && ways_[block] != every_way)
        taken.push_back({block, ways_[block]});
      if (graph_.predecessors(block).size() < 2) continue;
      for (const ValueId parameter : function_.blocks[block].parameters) {
        if (facts_[parameter].state == State::Constant)
          constants.emplace_back(parameter, facts_[parameter].bits);
      }
    }
    for (const auto& [parameter, bits] : constants) {
      if (budget.spend(0)) graph.substitute(parameter, bits);
    }
    for (const EdgeRef edge : taken | std::views::reverse) {
      if (graph.is_live(edge.source) && budget.spend(0)) graph.keep_only(edge);
    }
  }

 private:
  enum class State : std::uint8_t { Unknown, Constant, Varying };

  // An instruction or a parameter that has relied on a value's being constant.
  struct Watcher {
    ValueId user;
    Id<Watcher> next;
  };

  struct Fact {
    ir::Immediate bits = 0;
    Id<Watcher> watchers{};
    State state = State::Unknown;
  };

  static constexpr Fact varying = {0, Id<Watcher>(), State::Varying};
  // The ways on from a block: one of these, or the position of its one edge that is taken.
  static constexpr std::uint32_t unreached = ~0U;
  static constexpr std::uint32_t no_way = ~1U;
  static constexpr std::uint32_t every_way = ~2U;

  void lower(ValueId value, Fact to) {
    Fact& fact = facts_[value];
    if (fact.state == State::Unknown) {
      fact = {to.bits, {}, to.state};
    } else if (fact.state == State::Constant && (to.state != fact.state || to.bits != fact.bits)) {
      fact.state = State::Varying;
      lowered_.push_back(value);
    }
  }

  void watch(ValueId value, ValueId user) {
    if (facts_[value].state == State::Constant)
      facts_[value].watchers = watchers_.add({user, facts_[value].watchers});
  }

  void wake(ValueId user) {
    if (function_[user].kind == ir::Node::Kind::Parameter) return lower(user, varying);
    visit(user, /*is_first=*/false);
  }

  void reach(BlockId block) {
    if (ways_[block] != unreached) return;
    ways_[block] = no_way;
    reached_.push_back(block);
  }

  void take(const ir::Edge& edge) {
    for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
      const ValueId parameter = function_.blocks[edge.target].parameters[i];
      lower(parameter, facts_[edge.arguments[i]]);
      if (facts_[parameter].state == State::Constant) watch(edge.arguments[i], parameter);
    }
    reach(edge.target);
  }

  void visit_branch(ValueId branch, bool is_first) {
    const BlockId block = graph_.home(branch);
    const std::vector<ir::Edge>& edges = graph_.successors(block);
    if (edges.size() > 1 && facts_[graph_.selector(block)].state == State::Constant) {
      if (is_first) watch(graph_.selector(block), branch);
      ways_[block] = taken_label(function_, branch, facts_[graph_.selector(block)].bits);
      take(edges[ways_[block]]);
    } else if (std::exchange(ways_[block], every_way) != every_way) {
      for (const ir::Edge& edge : edges) take(edge);
    }
  }

  Fact evaluate(ValueId id, bool is_first) {
    const ir::Node& node = function_[id];
    const std::span<const ValueId> operands = function_.operands(id);
    if (node.opcode == ir::Opcode::iconst || node.opcode == ir::Opcode::f32const ||
        node.opcode == ir::Opcode::f64const) {
      return {node.immediates[0], {}, State::Constant};
    }
    std::array<U128, 3> known{};
    if (operands.size() > known.size() || node.type == ir::Type::I128) return varying;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (facts_[operands[i]].state != State::Constant) return varying;
      known[i] = facts_[operands[i]].bits;
    }
    const std::optional<U128> result = fold(function_, id, std::span(known).first(operands.size()));
    if (!result) return varying;
    if (is_first) {
      for (const ValueId operand : operands) watch(operand, id);
    }
    return {static_cast<ir::Immediate>(*result), {}, State::Constant};
  }

  void visit(ValueId id, bool is_first) {
    const ir::Node& node = function_[id];
    if (node.result_count == 1) return lower(id, evaluate(id, is_first));
    if (ir::is_terminator(node.opcode)) return visit_branch(id, is_first);
    for (std::size_t i = 0; i < node.result_count; ++i) lower(ir::Function::result(id, i), varying);
  }

  const Graph& graph_;
  const ir::Function& function_;
  Store<ValueId, Fact> facts_;
  Store<BlockId, std::uint32_t> ways_;
  Store<Id<Watcher>, Watcher> watchers_;
  std::vector<BlockId> reached_;  // And not yet visited.
  std::vector<ValueId> lowered_;  // To varying, and their watchers not yet woken.
};

}  // namespace

void propagate_constants(Graph& graph, Budget& budget) {
  if (graph.function().blocks.size() == 1) return;
  Propagator propagator(graph);
  propagator.solve();
  propagator.apply(graph, budget);
}

}  // namespace skerry::cfg
