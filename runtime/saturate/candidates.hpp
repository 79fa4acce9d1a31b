// What the extractors share: the nodes that are worth choosing, and choices that have no cycle.
#pragma once

#include <span>

#include "runtime/saturate/extraction.hpp"

namespace skerry::saturate {

using Choice = Store<FlatClassId, FlatNodeId>;

// The nodes that have a finite term, that a root can reach, and that are not their own operands.
class Candidates {
 public:
  explicit Candidates(const FlatGraph& graph);

  const FlatGraph& graph() const { return graph_; }
  bool covers_roots() const;
  bool has_negative_cost() const { return has_negative_cost_; }
  std::span<const FlatNodeId> of(FlatClassId id) const { return nodes_[id]; }
  // Sorted, and without repeats.
  std::span<const FlatClassId> needs(FlatNodeId id) const { return needs_[id]; }
  std::span<const FlatNodeId> users(FlatClassId id) const { return users_[id]; }
  // Two classes share a cycle only if they share a component.
  std::uint32_t component(FlatClassId id) const { return components_[id.index()]; }

  // Drops each node that costs no less than another of its class, and needs all that it needs.
  // This keeps the least DAG cost, but not the least tree cost.
  void drop_dominated();

  struct Trees {
    Choice choice;
    Store<FlatClassId, double> costs;
  };
  // The cheapest tree of each class, from the nodes to which `price` gives a cost. On a cycle that
  // has negative costs it may miss the cheapest.
  Trees cheapest_trees(const std::function<std::optional<double>(FlatNodeId)>& price) const;
  double tree_cost(FlatNodeId id, double own, const Store<FlatClassId, double>& costs) const;

 private:
  void keep_reachable();

  const FlatGraph& graph_;
  Store<FlatClassId, std::vector<FlatNodeId>> nodes_;
  Store<FlatClassId, std::vector<FlatNodeId>> users_;
  Store<FlatNodeId, std::vector<FlatClassId>> needs_;
  std::vector<std::uint32_t> components_;
  bool has_negative_cost_ = false;
};

// The part of `choice` that the roots need, with its costs. It must have no cycle.
Extraction measure(const FlatGraph& graph, const Choice& choice);

// The search behind `extract_dag`.
Extraction search_for_sharing(const Candidates& candidates);

}  // namespace skerry::saturate
