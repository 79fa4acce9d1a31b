// Which member of each class is computed, and which nodes are needed at all.
//
// While the graph grows, a class's best member is its cheapest tree. That counts a shared operand
// once for each use, and counts one that is needed anyway. So once the uses are known, each member
// is tried in the best one's place, and stays if the nodes that it alone needs cost less than those
// that it frees. The function's whole cost only falls, and no sum is larger than the function.
#include <algorithm>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {
namespace {

constexpr unsigned max_revived_nodes = 16;  // By one member.

bool is_removable(const Node& effect) {
  using namespace ir::memory_flag;
  const Traits& traits = traits_of(effect.opcode);
  const bool is_plain = (effect.immediates[0] & (notrap | is_volatile)) == notrap;
  return traits.is_removable || (traits.loads && is_plain);
}

class Extractor {
 public:
  Extractor(const Input& input, Program& program)
      : input_(input), program_(program), graph_(program.graph), uses_(graph_.size()) {}

  UseCounts run() && {
    count_uses();
    // Newest first: see `may_stand_for`.
    std::vector<std::pair<NodeId, NodeId>> classes;
    for (const NodeId id : graph_.unions()) classes.emplace_back(graph_[id].best, id);
    std::ranges::sort(classes, std::greater());
    for (const auto& [best, id] : classes) {
      if (uses_[best] == 0 || graph_[best].kind != Node::Kind::Pure || graph_.is_constant(best))
        continue;
      for (const NodeId member : graph_.members(id)) {
        if (member != best && may_stand_for(member, best)) compare(member, best);
      }
    }
    return std::move(uses_);
  }

 private:
  // Nodes refer to older ones, so one sweep from the newest counts them. Only an argument on a back
  // edge can be behind the sweep.
  void count_uses() {
    const ir::Function& function = input_.function;
    for (const ValueId parameter : function.blocks[ir::Function::entry].parameters)
      ++uses_[program_.best(parameter)];
    for (const NodeId argument : program_.arguments) ++uses_[argument];
    for (const Step& step : program_.steps) {
      const Node& node = graph_[step.node];
      uses_[step.node] += node.kind == Node::Kind::Effect && !is_removable(node) ? 1 : 0;
    }
    for (std::size_t i = graph_.size(); i-- > 0;) {
      const NodeId swept(i);
      if (uses_[swept] == 0) continue;
      if (graph_[swept].kind != Node::Kind::Parameter) {
        for (const NodeId operand : graph_[swept].inputs()) ++uses_[graph_[operand].best];
        continue;
      }
      const auto need = [&](NodeId id) {
        if (uses_[id]++ == 0 && id > swept) pending_.push_back(id);
      };
      for (pending_.push_back(swept); !pending_.empty();) {
        const Node& node = graph_[pending_.back()];
        pending_.pop_back();
        for (const NodeId operand : node.inputs()) need(graph_[operand].best);
        if (node.kind != Node::Kind::Parameter) continue;
        for (const cfg::EdgeRef edge : input_.flow.predecessors[BlockId(node.immediates[0])])
          need(program_.best(edge_at(function, edge).arguments[node.immediates[1]]));
      }
    }
  }

  // The member may need only unused pure nodes, and used nodes that are older than the best one.
  // Those have not been respelt yet, so they do not need the best one in turn, and their leaves are
  // defined before each of its uses.
  bool may_stand_for(NodeId member, NodeId best) {
    pending_.assign(1, member);
    for (unsigned revived = 0; !pending_.empty(); ++revived) {
      const Node& node = graph_[pending_.back()];
      pending_.pop_back();
      if (node.kind != Node::Kind::Pure || revived > max_revived_nodes) return false;
      for (const NodeId operand : node.inputs()) {
        const NodeId id = graph_[operand].best;
        if (is_rematerialized(graph_[id])) continue;
        if (uses_[id] == 0) {
          pending_.push_back(id);
        } else if (id >= best) {
          return false;
        }
      }
    }
    return true;
  }

  // Adds or removes one use of each of a node's operands. Returns the cost of that node and of all
  // that thereby become needed, or unneeded. A constant is paid for at each use.
  std::uint64_t change_uses(NodeId root, bool adds) {
    std::uint64_t cost = 0;
    for (pending_.assign(1, root); !pending_.empty();) {
      const Node& node = graph_[pending_.back()];
      pending_.pop_back();
      cost += graph_.own_cost(node);
      for (const NodeId operand : node.inputs()) {
        const NodeId id = graph_[operand].best;
        const bool crosses = adds ? uses_[id]++ == 0 : --uses_[id] == 0;
        if (graph_[id].kind == Node::Kind::Pure && (crosses || is_rematerialized(graph_[id])))
          pending_.push_back(id);
      }
    }
    return cost;
  }

  // A long walk frees more than a member can add, and so is never undone.
  void compare(NodeId member, NodeId best) {
    const std::uint64_t added = change_uses(member, true);
    if (added < change_uses(best, false)) return graph_.respell(best, member);
    change_uses(best, true);
    change_uses(member, false);
  }

  const Input& input_;
  const Program& program_;
  Graph& graph_;
  UseCounts uses_;
  boost::container::small_vector<NodeId, 64> pending_;
};

}  // namespace

[[gnu::flatten]] UseCounts extract(const Input& input, Program& program) {
  return Extractor(input, program).run();
}

}  // namespace skerry::aegraph
