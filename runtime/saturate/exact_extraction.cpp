// The least DAG cost, as weighted MaxSAT.
//
// A class that is needed has a node, and a node needs its operands. Those clauses allow cycles, so
// their optimum is only a lower bound. Each cycle in a solution adds a clause that all finite terms
// satisfy: if any class of a set is needed, one of its chosen nodes has no operand in the set. This
// ends when a solution has no cycle, or when the bound meets the cost of a known extraction.
//
// There may be exponentially many such sets. So the first cycle also brings in an encoding of
// acyclicity by vertex elimination, for as much of the graph as that is small for.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "runtime/saturate/candidates.hpp"
#include "support/cycles.hpp"

namespace skerry::saturate {
namespace {

using Variable = ChoiceProblem::Variable;
using Solution = ChoiceProblem::Solution;

// Forbids cycles among edges that variables stand for. Taking out a vertex joins each edge into it
// with each edge out of it, so every cycle shrinks to two vertices, where one clause forbids it.
class Elimination {
 public:
  Elimination(ChoiceProblem& problem, std::size_t class_count)
      : problem_(problem), before_(class_count), after_(class_count) {}

  Variable edge(FlatClassId from, FlatClassId to) {
    const auto [entry, is_new] = after_[from].try_emplace(to);
    if (is_new) before_[to][from] = entry->second = problem_.costs.add(0);
    return entry->second;
  }

  void run() {
    constexpr std::size_t max_clauses = 100'000;
    std::set<std::pair<std::size_t, FlatClassId>> queue;
    for (const FlatClassId id : after_.ids()) queue.emplace(paths_through(id), id);
    for (std::size_t spent = 0; !queue.empty();) {
      const auto [expected, id] = queue.extract(queue.begin()).value();
      if (paths_through(id) > expected) {
        queue.emplace(paths_through(id), id);
      } else if ((spent += paths_through(id)) <= max_clauses) {
        eliminate(id);
      }
    }
  }

 private:
  std::size_t paths_through(FlatClassId id) const { return before_[id].size() * after_[id].size(); }

  void eliminate(FlatClassId id) {
    for (const auto& [from, into] : before_[id]) {
      after_[from].erase(id);
      for (const auto& [to, out] : after_[id]) {
        problem_.clauses.push_back(
            {{into, out}, from == to ? std::vector<Variable>() : std::vector{edge(from, to)}});
      }
    }
    for (const auto& [to, out] : after_[id]) before_[to].erase(id);
  }

  ChoiceProblem& problem_;
  Store<FlatClassId, std::map<FlatClassId, Variable>> before_;
  Store<FlatClassId, std::map<FlatClassId, Variable>> after_;
};

class Encoding {
 public:
  explicit Encoding(const Candidates& candidates)
      : candidates_(candidates),
        graph_(candidates.graph()),
        needed_(graph_.class_count),
        chosen_(graph_.nodes.size()) {
    for (const FlatClassId id : needed_.ids()) {
      if (!candidates.of(id).empty()) declare(id);
    }
    Store<FlatClassId, bool> is_root(graph_.class_count);
    for (const FlatClassId root : graph_.roots) {
      require({}, {needed_[root]});
      is_root[root] = true;
    }
    for (const FlatClassId id : classes_) {
      require_a_node(id);
      if (candidates.has_negative_cost()) forbid_extras(id, is_root[id]);
    }
    forbid_cycles([](FlatNodeId, FlatClassId) { return true; });
  }

  const ChoiceProblem& problem() const { return problem_; }

  double cost(const Solution& solution) const {
    double sum = 0;
    for (const Variable id : solution.ids()) sum += solution[id] ? problem_.costs[id] : 0;
    return sum;
  }

  // The solution as a choice, or nothing after adding clauses against its cycles.
  std::optional<Choice> accept(const Solution& solution) {
    const auto is_chosen = [&](FlatNodeId id) { return solution[chosen_[id]]; };
    const auto price = [&](FlatNodeId id) {
      return is_chosen(id) ? std::optional(0.0) : std::nullopt;
    };
    Choice choice = candidates_.cheapest_trees(price).choice;
    const auto is_settled = [&](FlatClassId id) { return choice[id] || !solution[needed_[id]]; };
    // A cycle that no root reaches matters only if it can lower the cost.
    if (std::ranges::all_of(candidates_.has_negative_cost() ? classes_ : graph_.roots, is_settled))
      return choice;
    forbid_cycles([&](FlatNodeId id, FlatClassId operand) {
      return is_chosen(id) && !choice[operand] && !choice[graph_.nodes[id].owner];
    });
    if (!std::exchange(has_eliminated_, true)) eliminate_vertices();
    return std::nullopt;
  }

 private:
  void require(std::vector<Variable> given, std::vector<Variable> wanted) {
    problem_.clauses.push_back({std::move(given), std::move(wanted)});
  }

  // The class pays for its cheapest node, which the solver then sees without choosing one.
  void declare(FlatClassId id) {
    const auto nodes = candidates_.of(id);
    const auto cost_of = [&](FlatNodeId node) { return graph_.nodes[node].cost; };
    const double least = cost_of(std::ranges::min(nodes, {}, cost_of));
    classes_.push_back(id);
    needed_[id] = problem_.costs.add(least);
    for (const FlatNodeId node : nodes)
      chosen_[node] = nodes.size() == 1 ? needed_[id] : problem_.costs.add(cost_of(node) - least);
  }

  std::vector<Variable> variables(std::span<const FlatNodeId> nodes) const {
    std::vector<Variable> out;
    for (const FlatNodeId node : nodes) out.push_back(chosen_[node]);
    return out;
  }

  void require_a_node(FlatClassId id) {
    require({needed_[id]}, variables(candidates_.of(id)));
    for (const FlatNodeId node : candidates_.of(id)) {
      require({chosen_[node]}, {needed_[id]});
      for (const FlatClassId operand : candidates_.needs(node))
        require({chosen_[node]}, {needed_[operand]});
    }
  }

  // Without negative costs, an optimum has no use for a second node or an unused class.
  void forbid_extras(FlatClassId id, bool is_root) {
    if (!is_root) require({needed_[id]}, variables(candidates_.users(id)));
    Variable any_earlier;
    for (const FlatNodeId node : candidates_.of(id)) {
      const Variable any_so_far = problem_.costs.add(0);
      require({chosen_[node]}, {any_so_far});
      if (any_earlier) {
        require({any_earlier}, {any_so_far});
        require({any_earlier, chosen_[node]}, {});
      }
      any_earlier = any_so_far;
    }
  }

  // Requires a way out of each strongly connected set of the edges for which `has_edge` holds.
  void forbid_cycles(const std::function<bool(FlatNodeId, FlatClassId)>& has_edge) {
    std::vector<std::vector<std::uint32_t>> successors(graph_.class_count);
    for (const FlatClassId id : classes_) {
      for (const FlatNodeId node : candidates_.of(id)) {
        for (const FlatClassId operand : candidates_.needs(node)) {
          if (has_edge(node, operand)) successors[id.index()].push_back(operand.index());
        }
      }
    }
    const Components components = find_cycles(successors);
    std::map<std::uint32_t, std::vector<FlatClassId>> sets;
    for (const FlatClassId id : classes_) {
      if (components.is_on_cycle[id.index()]) sets[components.of[id.index()]].push_back(id);
    }
    for (const auto& [ignored, set] : sets) require_a_way_out(set);
  }

  void eliminate_vertices() {
    Elimination elimination(problem_, graph_.class_count);
    for (const FlatClassId id : classes_) {
      for (const FlatNodeId node : candidates_.of(id)) {
        for (const FlatClassId operand : candidates_.needs(node)) {
          if (candidates_.component(operand) == candidates_.component(id))
            require({chosen_[node]}, {elimination.edge(id, operand)});
        }
      }
    }
    elimination.run();
  }

  // `set` is sorted.
  void require_a_way_out(std::span<const FlatClassId> set) {
    const auto is_inside = [&](FlatClassId id) { return std::ranges::binary_search(set, id); };
    const Variable is_entered = problem_.costs.add(0);
    std::vector<Variable> exits;
    for (const FlatClassId id : set) {
      require({needed_[id]}, {is_entered});
      for (const FlatNodeId node : candidates_.of(id)) {
        if (std::ranges::none_of(candidates_.needs(node), is_inside))
          exits.push_back(chosen_[node]);
      }
    }
    require({is_entered}, std::move(exits));
  }

  const Candidates& candidates_;
  const FlatGraph& graph_;
  std::vector<FlatClassId> classes_;
  Store<FlatClassId, Variable> needed_;
  Store<FlatNodeId, Variable> chosen_;
  ChoiceProblem problem_;
  bool has_eliminated_ = false;
};

}  // namespace

std::optional<Extraction> extract_exact(const FlatGraph& graph, const ChoiceSolver& solver) {
  std::optional<Extraction> best = extract_dag(graph);
  if (!best) return std::nullopt;
  Candidates candidates(graph);
  candidates.drop_dominated();
  Encoding encoding(candidates);
  while (const std::optional<Solution> solution = solver(encoding.problem())) {
    // The two sums round differently.
    const double slack = 1e-12 * std::abs(best->dag_cost);
    if (encoding.cost(*solution) < best->dag_cost - slack) {
      const std::optional<Choice> choice = encoding.accept(*solution);
      if (!choice) continue;
      best = measure(graph, *choice);
    }
    best->is_optimal = true;
    break;
  }
  return best;
}

}  // namespace skerry::saturate
