// Eager rewriting: each node is rewritten as it is made, before anything uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/aegraph/facts.hpp"
#include "runtime/aegraph/graph.hpp"

namespace skerry::aegraph {

class Insight;
class Rewriter;

using Rewrite = skerry_1::Rewrite<NodeId>;
// A generated `simplify`, instantiated for the rewriter.
using Rules = bool (*)(Rewriter&, NodeId, skerry_1::Yield<Rewrite>);
// The same, for rules that have a state.
using ExtraRules = std::function<bool(Rewriter&, NodeId, skerry_1::Yield<Rewrite>)>;

// The rules of rules/opt.
bool shipped_rules(Rewriter& rewriter, NodeId value, skerry_1::Yield<Rewrite> yield);

// Rules that loop or explode stop at these.
struct Limits {
  unsigned results = 5;  // Taken for one node.
  unsigned members = 5;  // Of one class.
  unsigned depth = 5;    // Of rewrites of the results of rewrites.
  unsigned nodes = 200;  // Rewritten on behalf of one instruction.
};

struct Statistics {
  std::size_t nodes = 0;
  std::size_t rewrites = 0;
  // How often each limit was reached.
  std::size_t at_result_limit = 0;
  std::size_t at_member_limit = 0;
  std::size_t at_depth_limit = 0;
  std::size_t at_node_limit = 0;
};

class Rewriter {
 public:
  Rewriter(Graph& graph, Rules rules, const Limits& limits, Statistics& statistics)
      : graph_(graph), rules_(rules), limits_(limits), statistics_(statistics) {}

  // Both must outlive the rewriter.
  void add_rules(const ExtraRules& rules) { extra_rules_ = &rules; }
  void report_to(Insight& insight) { insight_ = &insight; }

  // The class of a pure instruction.
  NodeId add_pure(const Node& node);
  // What stands for an effect, from which `result` takes each of its results. What must run in its
  // place is then in `effects`: the effect itself, others that a rule made, or nothing.
  NodeId rewrite_effect(NodeId effect);
  std::span<const NodeId> effects() const { return effects_; }

  // The context of generated matchers.

  using Value = NodeId;

  Type type(Value value) const { return graph_[value].type; }
  Graph::Members nodes(Value value) const { return graph_.members(value); }
  Opcode opcode(NodeId node) const { return graph_[node].opcode; }
  Value operand(NodeId node, std::size_t index) const { return graph_[node].operands[index]; }
  Immediate immediate(NodeId node, std::size_t index) const {
    return graph_[node].immediates[index];
  }
  bool same(Value a, Value b) const { return graph_[a].best == graph_[b].best; }
  Value make(Opcode opcode, Type type, std::span<const Value> operands,
             std::span<const Immediate> immediates);
  Value result(Value value, std::size_t index) const {
    return graph_[value].kind == Node::Kind::Tuple ? graph_[value].operands[index]
                                                   : NodeId(value.index() + index);
  }
  Value results(std::span<const Value> values);
  template <class Analysis>
  typename Analysis::Fact fact(Analysis /*analysis*/, Value value) {
    return facts_.of<Analysis>(*this, value);
  }
  void on_rule(const skerry_1::RuleInfo& rule) {
    if (insight_ != nullptr) note_rule(rule);
  }

 private:
  void note_rule(const skerry_1::RuleInfo& rule);
  NodeId add_effect(Node node);
  bool may_rewrite();
  template <class Take>
  void run_rules(NodeId id, Take take);
  NodeId simplify_pure(NodeId id);
  NodeId simplify_effect(NodeId id);
  NodeId join_all(NodeId value, NodeId other);

  Graph& graph_;
  Rules rules_;
  const ExtraRules* extra_rules_ = nullptr;
  Insight* insight_ = nullptr;
  skerry_1::RuleInfo rule_{};  // Whose right side is being built, if there is an insight.
  Facts facts_;
  Limits limits_;
  Statistics& statistics_;
  unsigned depth_ = 0;
  unsigned fuel_ = 0;
  std::uint32_t scope_ = 0;  // Of the effect that is being rewritten.
  std::vector<NodeId> effects_;
};

}  // namespace skerry::aegraph
