// A class is remembered for every later instruction with the same operands, wherever that is. So no
// member may need a value that such an instruction cannot see.
//
// Take `(a + b) - b`, whose result `a` is defined higher in the dominator tree than `b`. If the two
// formed one class, a user of `a` could be matched against the subtraction and come to need `b`. So
// a result with a shallower scope replaces the class, all members of a class share one scope, and
// by induction no result is deeper than the node that it came from.
#include "runtime/aegraph/rewriter.hpp"

#include <algorithm>

#include "runtime/aegraph/insight.hpp"

namespace skerry::aegraph {

NodeId Rewriter::add_pure(const Node& node) {
  fuel_ = limits_.nodes;
  return simplify_pure(graph_.intern(node));
}

NodeId Rewriter::rewrite_effect(NodeId effect) {
  fuel_ = limits_.nodes;
  scope_ = graph_[effect].scope;
  effects_.clear();
  return simplify_effect(effect);
}

NodeId Rewriter::make(Opcode opcode, Type type, std::span<const Value> operands,
                      std::span<const Immediate> immediates) {
  Node node = {.opcode = opcode, .type = type};
  node.operand_count = operands.size();
  std::ranges::copy(operands, node.operands.begin());
  std::ranges::copy(immediates, node.immediates.begin());
  if (traits_of(opcode).is_pure) return simplify_pure(graph_.intern(node));
  return simplify_effect(add_effect(node));
}

NodeId Rewriter::add_effect(Node node) {
  node.kind = Node::Kind::Effect;
  node.scope = scope_;
  for (const auto& signature : info(node.opcode).signatures) {
    if (signature.results.empty()) node.type = Type::None;
    if (signature.results.size() < 2) break;
    if (signature.type == node.type) return graph_.add_effect(node, signature.results.subspan(1));
  }
  return graph_.add_leaf(node);
}

NodeId Rewriter::results(std::span<const Value> values) {
  Node tuple = {.kind = Node::Kind::Tuple, .type = type(values[0]), .scope = scope_};
  for (const NodeId value : values) {
    tuple.operands.at(tuple.operand_count++) = value;
    tuple.cost = add_costs(tuple.cost, graph_[value].cost);
  }
  return graph_.add_leaf(tuple);
}

// The rules of analyses and of a guard's terms fire before the one that gives the result.
void Rewriter::note_rule(const skerry_1::RuleInfo& rule) { rule_ = rule; }

bool Rewriter::may_rewrite() {
  if (depth_ >= limits_.depth) {
    ++statistics_.at_depth_limit;
    return false;
  }
  if (fuel_ == 0) {
    ++statistics_.at_node_limit;
    return false;
  }
  --fuel_;
  return true;
}

// Gives each result to `take`, until that returns false.
template <class Take>
void Rewriter::run_rules(NodeId id, Take take) {
  unsigned results = 0;
  const auto receive = [&](const Rewrite& result) {
    if (insight_ != nullptr) {
      const skerry_1::RuleInfo rule = std::exchange(rule_, {});
      if (result.value != id && !insight_->allows(rule, graph_, id, result.value)) return false;
    }
    if (result.value == id) return true;
    ++statistics_.rewrites;
    if (!take(result)) return false;
    if (++results < limits_.results) return true;
    ++statistics_.at_result_limit;
    return false;
  };
  const auto run = [&] {
    ++depth_;
    if (rules_(*this, id, receive) && extra_rules_ != nullptr) (*extra_rules_)(*this, id, receive);
    --depth_;
  };
  if (insight_ == nullptr) return run();
  const skerry_1::RuleInfo outer = std::exchange(rule_, {});
  run();
  rule_ = outer;
}

NodeId Rewriter::simplify_pure(NodeId id) {
  if (graph_[id].rewritten) return graph_[id].rewritten;
  if (graph_[id].operand_count == 0 || !may_rewrite()) return id;
  // A rule that leads back here finds the node as it is.
  graph_.set_rewritten(id, id);

  const std::size_t earlier_effects = effects_.size();
  NodeId joined = id;
  NodeId replacement;
  run_rules(id, [&](const Rewrite& result) {
    // A pure node has no place in which an effect could run.
    if (effects_.size() > earlier_effects) {
      effects_.resize(earlier_effects);
      return true;
    }
    const Node& made = graph_[result.value];
    if (!result.replaces && made.scope == graph_[id].scope) {
      if (!replacement) joined = join_all(joined, result.value);
      return true;
    }
    if (!replacement || made.cost < graph_[replacement].cost) replacement = result.value;
    return made.cost != 0 && !graph_.is_constant(result.value);
  });
  const NodeId value = replacement ? replacement : joined;
  graph_.set_rewritten(id, value);
  return value;
}

// The best member of `other` comes last, to win the ties that it won before. Room is kept for it,
// and if even so the class is full, it takes the place of a class that costs more.
NodeId Rewriter::join_all(NodeId value, NodeId other) {
  const auto add = [&](NodeId member, unsigned room) {
    unsigned count = 0;
    for (const NodeId present : graph_.members(value)) {
      if (present == member) return;
      ++count;
    }
    if (count < room) {
      value = graph_.join(value, member);
      return;
    }
    ++statistics_.at_member_limit;
    if (room == limits_.members && graph_[member].cost < graph_[value].cost) value = member;
  };
  const NodeId best = graph_[other].best;
  for (const NodeId member : graph_.members(other)) {
    if (member != best) add(member, limits_.members - 1);
  }
  add(best, limits_.members);
  return value;
}

// Only one form of an effect can run, so the choice is made at once. Rules have a direction: any
// result is preferred to the effect itself, and the cheapest to the others.
NodeId Rewriter::simplify_effect(NodeId id) {
  const auto first = static_cast<std::ptrdiff_t>(effects_.size());
  std::ptrdiff_t last = first;  // The chosen result's effects are those from `first` to here.
  NodeId chosen;
  Cost least = 0;
  const auto take = [&](const Rewrite& result) {
    Cost cost = graph_[result.value].cost;
    for (const NodeId effect : std::span(effects_).subspan(last))
      cost = add_costs(cost, graph_.tree_cost(graph_[effect]));
    if (!chosen || cost < least) {
      chosen = result.value;
      least = cost;
      effects_.erase(effects_.begin() + first, effects_.begin() + last);
      last = std::ssize(effects_);
    }
    effects_.resize(last);
    return true;
  };
  if (may_rewrite()) run_rules(id, take);
  if (chosen) return chosen;
  effects_.push_back(id);
  return id;
}

}  // namespace skerry::aegraph
