#include "runtime/aegraph/graph.hpp"

#include <algorithm>
#include <bit>

namespace skerry::aegraph {

constinit const std::array<Traits, clif::operators(Opcode{}).size()> all_traits = [] {
  constexpr auto operators = clif::operators(Opcode{});
  constexpr unsigned max_rematerialized_cost = 2;
  std::array<Traits, operators.size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto& op = operators[i];
    const auto& first = op.signatures[0];
    assert(first.operands.size() <= Node::max_operands);
    const bool is_pure = !op.is_skeleton && first.results.size() == 1;
    all[i] = {.is_pure = is_pure,
              .is_idempotent = !op.is_opaque && !op.jumps && !op.loads && !op.stores &&
                               !ir::is_terminator(static_cast<Opcode>(i)),
              .is_removable = !op.is_skeleton,
              .commutes = op.commutes == std::array{0U, 1U},
              .is_rematerialized =
                  is_pure && first.operands.empty() && first.cost <= max_rematerialized_cost,
              .is_variadic = op.is_variadic,
              .loads = op.loads,
              .stores = op.stores};
  }
  return all;
}();

namespace {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 26) ^ word) * 0x9e3779b97f4a7c15;
}

}  // namespace

Graph::Graph(std::size_t expected_nodes, const Costs& costs)
    : costs_(&costs), table_(std::bit_ceil(expected_nodes / 8 + 16)) {
  nodes_.reserve(expected_nodes);
  first_users_.reserve(expected_nodes);
}

// Operands count as their classes' best members. So two classes that came to the same cheapest form
// from different starts are one operand, with no union-find and no repair.
std::uint32_t Graph::hash_of(const Node& node) const {
  std::array<std::uint64_t, Node::max_operands> operands{};
  for (std::size_t i = 0; i < node.operand_count; ++i)
    operands[i] = nodes_[node.operands[i]].best.index();
  if (traits_of(node.opcode).commutes && operands[0] > operands[1])
    std::swap(operands[0], operands[1]);
  const std::uint64_t head =
      static_cast<std::uint64_t>(node.opcode) << 8 | static_cast<std::uint64_t>(node.type);
  std::uint64_t hash = mix(0, head << 32 | operands[2]);
  hash = mix(hash, operands[0] << 32 | operands[1]);
  hash = mix(hash, node.immediates[0]);
  return mix(hash, node.immediates[1]) >> 32;
}

bool Graph::are_alike(const Node& a, const Node& b) const {
  if (a.kind != b.kind || a.opcode != b.opcode || a.type != b.type || a.immediates != b.immediates)
    return false;
  const auto same = [&](std::size_t i, std::size_t j) {
    return i >= a.operand_count || nodes_[a.operands[i]].best == nodes_[b.operands[j]].best;
  };
  return same(2, 2) &&
         ((same(0, 0) && same(1, 1)) || (traits_of(a.opcode).commutes && same(0, 1) && same(1, 0)));
}

std::size_t Graph::find_slot(const Node& node, std::uint32_t hash) const {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot& slot = table_[index];
    if (!slot.node || (slot.hash == hash && are_alike(nodes_[slot.node], node))) return index;
  }
}

void Graph::fill_slot(std::size_t index, Slot slot) {
  const bool was_empty = !table_[index].node;
  table_[index] = slot;
  if (!was_empty || ++filled_ * 2 <= table_.size()) return;
  const std::vector<Slot> old = std::exchange(table_, std::vector<Slot>(table_.size() * 2));
  const std::size_t mask = table_.size() - 1;
  for (const Slot& moved : old) {
    if (!moved.node) continue;
    std::size_t at = moved.hash & mask;
    while (table_[at].node) at = (at + 1) & mask;
    table_[at] = moved;
  }
}

Cost Graph::tree_cost(const Node& node) const {
  Cost cost = own_cost(node);
  for (const NodeId operand : node.inputs()) cost = add_costs(cost, nodes_[operand].cost);
  return cost;
}

NodeId Graph::add(const Node& node) {
  first_users_.add(NodeId());
  return nodes_.add(node);
}

NodeId Graph::add_leaf(const Node& node) {
  const NodeId id = add(node);
  nodes_[id].best = id;
  return id;
}

NodeId Graph::add_effect(const Node& node, std::span<const Type> further_results) {
  const NodeId effect = add_leaf(node);
  for (const Type type : further_results) {
    add_leaf({.kind = Node::Kind::Result,
              .type = type,
              .operand_count = 1,
              .operands = {effect, NodeId(), NodeId()},
              .scope = node.scope});
  }
  return effect;
}

NodeId Graph::add_pure(const Node& node) {
  const NodeId id = add_leaf(node);
  Node& added = nodes_[id];
  added.cost = tree_cost(node);
  for (const NodeId operand : node.inputs())
    added.scope = std::max(added.scope, nodes_[operand].scope);
  // The order means nothing here, but readers expect a constant on the right.
  if (traits_of(node.opcode).commutes && is_constant(node.operands[0]))
    std::swap(added.operands[0], added.operands[1]);
  return id;
}

// Most nodes are the first to have some value as their newest operand. Such a node is filed under
// that value, which is recent and so in the cache, and stays out of the table, which may not be.
NodeId Graph::intern(const Node& node) {
  if (node.operand_count > 0) {
    NodeId newest(0);
    for (const NodeId operand : node.inputs()) newest = std::max(newest, nodes_[operand].best);
    const NodeId first = first_users_[newest];
    if (!first) return first_users_[newest] = add_pure(node);
    if (are_alike(nodes_[first], node)) return first;
  }
  const std::uint32_t hash = hash_of(node);
  const std::size_t index = find_slot(node, hash);
  if (table_[index].node) return table_[index].node;
  const NodeId id = add_pure(node);
  fill_slot(index, {hash, id});
  return id;
}

NodeId Graph::find_effect(const Node& node) const {
  return table_[find_slot(node, hash_of(node))].node;
}

void Graph::remember_effect(NodeId id) {
  const std::uint32_t hash = hash_of(nodes_[id]);
  fill_slot(find_slot(nodes_[id], hash), {hash, id});
}

NodeId Graph::join(NodeId value, NodeId member) {
  assert(nodes_[value].scope == nodes_[member].scope && nodes_[member].kind != Node::Kind::Union);
  // Rules have a direction, so a tie goes to the result. Costs that have saturated also tie.
  const Node& winner = nodes_[nodes_[member].cost <= nodes_[value].cost ? member : value];
  if (!unions_.empty() && unions_.back() == value) unions_.pop_back();
  unions_.emplace_back(nodes_.size());
  return add({.kind = Node::Kind::Union,
              .type = winner.type,
              .operand_count = 2,
              .operands = {member, value, NodeId()},
              .scope = winner.scope,
              .cost = winner.cost,
              .best = winner.best});
}

void Graph::cancel(NodeId effect) {
  nodes_[effect].opcode = Opcode::nop;
  nodes_[effect].operand_count = 0;
}

void Graph::respell(NodeId best, NodeId member) {
  nodes_[best] = nodes_[member];
  nodes_[best].best = best;
}

}  // namespace skerry::aegraph
