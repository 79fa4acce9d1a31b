// The acyclic e-graph.
//
// A node never changes its meaning, and refers only to older nodes. An e-class is named by one
// node: a union node, which joins a member to the rest of the class, or else the only member. Since
// operands are older, a class's cheapest member is known as soon as the class is made.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <limits>
#include <span>
#include <vector>

#include "runtime/aegraph/machine.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::aegraph {

using ir::BlockId;
using ir::Immediate;
using ir::Opcode;
using ir::Type;
using ir::ValueId;

using NodeId = Id<struct NodeTag>;

// The cost of a tree can double at each level, so sums stop at the largest value.
using Cost = std::uint32_t;
constexpr Cost add_costs(Cost a, Cost b) {
  return a + b < a ? std::numeric_limits<Cost>::max() : a + b;
}

// What the mid-end may do with an operator.
struct Traits {
  bool is_pure = false;            // It has one result and no effect, so it needs no place.
  bool is_idempotent = false;      // It keeps its place, but a repetition of it does nothing new.
  bool is_removable = false;       // It has no effect, so it may go if its results are unused.
  bool commutes = false;           // In its first two operands.
  bool is_rematerialized = false;  // A constant that is made again in each block that uses it.
  bool is_variadic = false;
  bool loads = false;
  bool stores = false;
};

extern const std::array<Traits, clif::operators(Opcode{}).size()> all_traits;

inline const Traits& traits_of(Opcode opcode) {
  return all_traits[static_cast<std::size_t>(opcode)];
}

struct Node {
  static constexpr std::size_t max_operands = 3;

  enum class Kind : std::uint8_t {
    Pure,
    Union,      // Of a member, and the rest of the class.
    Parameter,  // Its immediates are its block and its position.
    Effect,     // An instruction of the skeleton, and its first result.
    Result,     // A later result of the effect that is its operand.
    Tuple,      // What a rule gives in place of several results.
  };

  Kind kind = Kind::Pure;
  Opcode opcode = Opcode::nop;
  Type type = Type::None;
  std::uint8_t operand_count = 0;
  std::array<NodeId, max_operands> operands{};  // Classes.
  std::array<Immediate, 2> immediates{};

  // The deepest block that defines a leaf below this node, as its position in the dominance order.
  // The node can be computed wherever that block dominates. All members of a class agree on it.
  std::uint32_t scope = 0;
  Cost cost = 0;       // Of the cheapest tree. Leaves cost nothing.
  NodeId best{};       // The cheapest member, which also identifies the class.
  NodeId rewritten{};  // The class that rewriting made of this node, once it has been tried.

  std::span<const NodeId> inputs() const { return {operands.data(), operand_count}; }
};

class Graph {
 public:
  // The nodes of a class. It stays valid while the graph grows.
  class Members {
   public:
    Members(const Graph& graph, NodeId rest) : graph_(&graph), rest_(rest) {}

    NodeId operator*() const { return is_union() ? (*graph_)[rest_].operands[0] : rest_; }
    void operator++() { rest_ = is_union() ? (*graph_)[rest_].operands[1] : NodeId(); }
    bool operator==(std::default_sentinel_t) const { return !rest_; }

    Members begin() const { return *this; }
    static std::default_sentinel_t end() { return {}; }

   private:
    bool is_union() const { return (*graph_)[rest_].kind == Node::Kind::Union; }

    const Graph* graph_;
    NodeId rest_;
  };

  explicit Graph(std::size_t expected_nodes, const Costs& costs = usual_costs);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  Members members(NodeId value) const { return {*this, value}; }
  bool is_constant(NodeId value) const {
    const Node& best = nodes_[nodes_[value].best];
    return best.kind == Node::Kind::Pure && best.operand_count == 0;
  }

  // Adds a node that is equal to no other. It must have its scope.
  NodeId add_leaf(const Node& node);
  // Likewise an effect, whose results after the first have these types, and follow it.
  NodeId add_effect(const Node& node, std::span<const Type> further_results);
  // The one pure node with this operator, type, operands and immediates.
  NodeId intern(const Node& node);
  // The latest effect like this one that was remembered, if any.
  NodeId find_effect(const Node& node) const;
  void remember_effect(NodeId id);
  // The class of `value` with one more member, which is preferred unless it costs more.
  NodeId join(NodeId value, NodeId member);

  void set_rewritten(NodeId id, NodeId value) { nodes_[id].rewritten = value; }
  // Of an effect that nothing uses yet.
  void set_scope(NodeId effect, std::uint32_t scope) { nodes_[effect].scope = scope; }
  Cost own_cost(const Node& node) const { return costs_->of(node.opcode, node.type); }
  // The operator's own cost and that of its operands.
  Cost tree_cost(const Node& node) const;
  // Among them is each class that has several members.
  std::span<const NodeId> unions() const { return unions_; }

  // Turns a store that nothing can observe into a `nop`.
  void cancel(NodeId effect);
  // Makes a class's best member a copy of another member. Nothing may be added afterwards.
  void respell(NodeId best, NodeId member);

 private:
  struct Slot {
    std::uint32_t hash = 0;
    NodeId node;
  };

  NodeId add(const Node& node);
  NodeId add_pure(const Node& node);
  std::uint32_t hash_of(const Node& node) const;
  bool are_alike(const Node& a, const Node& b) const;
  // Where a node like this one is, or else where it would go.
  std::size_t find_slot(const Node& node, std::uint32_t hash) const;
  void fill_slot(std::size_t index, Slot slot);

  const Costs* costs_;
  Store<NodeId, Node> nodes_;
  std::vector<NodeId> unions_;
  Store<NodeId, NodeId> first_users_;  // Of each node, as the newest operand.
  std::vector<Slot> table_;            // Open addressing, at most half full.
  std::size_t filled_ = 0;
};

}  // namespace skerry::aegraph
