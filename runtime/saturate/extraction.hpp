// Choosing one node for each class of an e-graph, so that the roots are cheap and nothing is on a
// cycle. A tree cost pays for a term at each of its uses, and a DAG cost only once.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/id.hpp"

namespace skerry::saturate {

using FlatClassId = Id<struct FlatClassTag>;
using FlatNodeId = Id<struct FlatNodeTag>;

// All that extraction knows of an e-graph. It may have cycles, and classes that no root needs.
struct FlatGraph {
  struct Node {
    FlatClassId owner;
    double cost = 1;  // Finite. It may be zero or negative.
    std::vector<FlatClassId> operands;
  };

  std::size_t class_count = 0;
  Store<FlatNodeId, Node> nodes;
  std::vector<FlatClassId> roots;
};

// Tree costs grow exponentially with depth, so they stop at this size.
inline constexpr double max_tree_cost = 1e300;

struct Extraction {
  Store<FlatClassId, FlatNodeId> choice;  // None for a class that is not needed.
  std::vector<FlatClassId> order;         // The needed classes, operands first.
  double tree_cost = 0;
  double dag_cost = 0;
  bool is_optimal = false;  // Whether the cost that the method minimises is known to be the least.
};

// Weighted MaxSAT: satisfy every clause, at the least cost of the variables that are true.
struct ChoiceProblem {
  using Variable = Id<struct ChoiceVariableTag>;
  // If all of `given` are true, then one of `wanted` is.
  struct Clause {
    std::vector<Variable> given;
    std::vector<Variable> wanted;
  };
  using Solution = Store<Variable, bool>;

  Store<Variable, double> costs;
  std::vector<Clause> clauses;
};

// Gives an optimal solution, or nothing once its budget is spent. It is called again with more
// variables and clauses for as long as its solutions have cycles.
using ChoiceSolver = std::function<std::optional<ChoiceProblem::Solution>(const ChoiceProblem&)>;

// Each gives nothing if some root has no finite term.
std::optional<Extraction> extract_tree(const FlatGraph& graph);
// A local search for a low DAG cost. It is deterministic, and never worse than `extract_tree`.
std::optional<Extraction> extract_dag(const FlatGraph& graph);
// The least DAG cost, or what `extract_dag` finds if the solver gives up.
std::optional<Extraction> extract_exact(const FlatGraph& graph, const ChoiceSolver& solver);

}  // namespace skerry::saturate
