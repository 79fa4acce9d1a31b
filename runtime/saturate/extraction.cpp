// Extraction by tree cost, and by a local search for shared terms.
//
// The search keeps a choice for every class, needed or not, that has no cycle, and counts the uses
// of each class. Giving one class another node then changes the DAG cost by what the new operands
// bring in, less what the old ones no longer hold. It anneals over such moves. Between sweeps the
// unused classes choose again, as trees in which all that is already paid for is free.
#include "runtime/saturate/extraction.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <random>
#include <tuple>

#include "runtime/saturate/candidates.hpp"
#include "support/cycles.hpp"

namespace skerry::saturate {
namespace {

double add_tree_costs(double a, double b) {
  return std::clamp(a + b, -max_tree_cost, max_tree_cost);
}

Candidates::Trees plain_trees(const Candidates& candidates) {
  return candidates.cheapest_trees(
      [&](FlatNodeId id) { return candidates.graph().nodes[id].cost; });
}

class SharingSearch {
 public:
  explicit SharingSearch(const Candidates& candidates)
      : candidates_(candidates),
        graph_(candidates.graph()),
        choice_(plain_trees(candidates).choice),
        uses_(graph_.class_count),
        visited_(graph_.class_count) {
    for (const FlatClassId root : graph_.roots) cost_ += count_use(root, 1);
    best_ = choice_;
    best_cost_ = cost_;
  }

  Choice run() {
    for (unsigned sweep = 0; sweep < max_sweeps && work_ < max_work; ++sweep) {
      // Each round starts hot and ends by taking only what is no worse. Costs may be of many
      // scales, so the later rounds start from the dearest node, not the median.
      const double heat = std::max(0.0, 1 - sweep % round_length / double{round_length - 3});
      const double rank = sweep < max_sweeps / 2 ? 0.5 : std::sqrt(heat);
      choose_unused_again(heat > 0);
      const double temperature = heat * cost_at(rank);
      bool has_moves = false;
      for (const FlatClassId id : choice_.ids()) {
        if (uses_[id] == 0 || candidates_.of(id).size() == 1) continue;
        has_moves = true;
        try_moves(id, temperature);
      }
      if (!has_moves) break;
      if (cost_ >= best_cost_) continue;
      best_ = choice_;
      best_cost_ = cost_;
    }
    return best_;
  }

 private:
  static constexpr unsigned round_length = 16;
  static constexpr unsigned max_sweeps = 8 * round_length;
  static constexpr std::size_t max_work = 30'000'000;

  // Adds a use (`change` is 1) or drops one (-1), and returns the change in cost.
  double count_use(FlatClassId first, int change) {
    double difference = 0;
    for (stack_.assign(1, first); !stack_.empty(); ++work_) {
      const FlatClassId id = stack_.back();
      stack_.pop_back();
      uses_[id] += change;
      if (uses_[id] != (change > 0 ? 1 : 0)) continue;
      difference += change * graph_.nodes[choice_[id]].cost;
      const auto needs = candidates_.needs(choice_[id]);
      stack_.insert(stack_.end(), needs.begin(), needs.end());
    }
    return difference;
  }

  double replace_uses(FlatNodeId from, FlatNodeId to) {
    double difference = graph_.nodes[to].cost - graph_.nodes[from].cost;
    for (const FlatClassId id : candidates_.needs(to)) difference += count_use(id, 1);
    for (const FlatClassId id : candidates_.needs(from)) difference += count_use(id, -1);
    return difference;
  }

  bool closes_cycle(FlatNodeId node) {
    const FlatClassId owner = graph_.nodes[node].owner;
    const auto first = candidates_.needs(node);
    ++epoch_;
    for (stack_.assign(first.begin(), first.end()); !stack_.empty(); ++work_) {
      const FlatClassId id = stack_.back();
      stack_.pop_back();
      if (id == owner) return true;
      if (candidates_.component(id) != candidates_.component(owner)) continue;
      if (std::exchange(visited_[id], epoch_) == epoch_) continue;
      const auto needs = candidates_.needs(choice_[id]);
      stack_.insert(stack_.end(), needs.begin(), needs.end());
    }
    return false;
  }

  // In (0, 1]. The standard distributions differ between libraries.
  double uniform() { return static_cast<double>(random_()) / std::minstd_rand::max(); }

  void choose_unused_again(bool is_noisy) {
    work_ += graph_.nodes.size();
    const auto price = [&](FlatNodeId id) -> std::optional<double> {
      const FlatGraph::Node& node = graph_.nodes[id];
      if (uses_[node.owner] == 0) return node.cost * (is_noisy ? 0.5 + uniform() : 1);
      return choice_[node.owner] == id ? std::optional(0.0) : std::nullopt;
    };
    choice_ = candidates_.cheapest_trees(price).choice;
  }

  // A quantile, from 0 to 1, of the costs of the nodes in use.
  double cost_at(double rank) {
    std::vector<double> costs;
    for (const FlatClassId id : choice_.ids()) {
      if (uses_[id] > 0 && graph_.nodes[choice_[id]].cost != 0)
        costs.push_back(std::abs(graph_.nodes[choice_[id]].cost));
    }
    if (costs.empty()) return 0;
    const auto middle = costs.begin() + std::lround(rank * static_cast<double>(costs.size() - 1));
    std::ranges::nth_element(costs, middle);
    return *middle;
  }

  // A step uphill ends the class's turn, so that others can gain from it before it is undone.
  void try_moves(FlatClassId id, double temperature) {
    const auto nodes = candidates_.of(id);
    const std::size_t start = random_();
    for (std::size_t i = 0; i < nodes.size() && work_ < max_work; ++i) {
      const FlatNodeId node = nodes[(start + i) % nodes.size()];
      if (node == choice_[id] || closes_cycle(node)) continue;
      const double difference = replace_uses(choice_[id], node);
      if (difference == 0 ? uniform() < 0.5 : difference > -temperature * std::log(uniform())) {
        replace_uses(node, choice_[id]);
        continue;
      }
      choice_[id] = node;
      cost_ += difference;
      if (difference > 0) return;
    }
  }

  const Candidates& candidates_;
  const FlatGraph& graph_;
  Choice choice_;
  Choice best_;
  Store<FlatClassId, int> uses_;
  Store<FlatClassId, std::size_t> visited_;
  std::vector<FlatClassId> stack_;
  std::minstd_rand random_;
  double cost_ = 0;
  double best_cost_ = 0;
  std::size_t epoch_ = 0;
  std::size_t work_ = 0;
};

}  // namespace

Candidates::Candidates(const FlatGraph& graph)
    : graph_(graph),
      nodes_(graph.class_count),
      users_(graph.class_count),
      needs_(graph.nodes.size()),
      components_(graph.class_count) {
  for (const FlatNodeId id : graph.nodes.ids()) {
    const FlatGraph::Node& node = graph.nodes[id];
    std::vector<FlatClassId>& needs = needs_[id];
    needs = node.operands;
    std::ranges::sort(needs);
    needs.erase(std::unique(needs.begin(), needs.end()), needs.end());
    if (std::ranges::binary_search(needs, node.owner)) continue;
    nodes_[node.owner].push_back(id);
    for (const FlatClassId operand : needs) users_[operand].push_back(id);
  }
  const Choice finite = cheapest_trees([](FlatNodeId) { return 0.0; }).choice;
  for (std::vector<FlatNodeId>& nodes : nodes_) {
    std::erase_if(nodes, [&](FlatNodeId id) {
      return std::ranges::any_of(needs_[id], [&](FlatClassId operand) { return !finite[operand]; });
    });
  }
  keep_reachable();
}

void Candidates::keep_reachable() {
  Store<FlatClassId, std::vector<FlatNodeId>> kept(graph_.class_count);
  std::vector<std::vector<std::uint32_t>> successors(graph_.class_count);
  for (std::vector<FlatNodeId>& users : users_) users.clear();
  for (std::vector<FlatClassId> stack = graph_.roots; !stack.empty();) {
    const FlatClassId id = stack.back();
    stack.pop_back();
    if (!kept[id].empty()) continue;
    kept[id] = std::move(nodes_[id]);
    for (const FlatNodeId node : kept[id]) {
      has_negative_cost_ |= graph_.nodes[node].cost < 0;
      for (const FlatClassId operand : needs_[node]) {
        users_[operand].push_back(node);
        successors[id.index()].push_back(operand.index());
        stack.push_back(operand);
      }
    }
  }
  nodes_ = std::move(kept);
  components_ = find_cycles(successors).of;
}

bool Candidates::covers_roots() const {
  return std::ranges::none_of(graph_.roots, [&](FlatClassId root) { return nodes_[root].empty(); });
}

void Candidates::drop_dominated() {
  if (has_negative_cost_) return;  // Then it may pay to need more.
  constexpr std::size_t max_rivals = 256;
  for (std::vector<FlatNodeId>& nodes : nodes_) {
    std::ranges::sort(nodes, {}, [&](FlatNodeId id) {
      return std::tuple(graph_.nodes[id].cost, needs_[id].size(), id);
    });
    std::vector<FlatNodeId> kept;
    for (const FlatNodeId id : nodes) {
      const auto rivals = std::span(kept).first(std::min(kept.size(), max_rivals));
      const auto dominates = [&](FlatNodeId rival) {
        return std::ranges::includes(needs_[id], needs_[rival]);
      };
      if (std::ranges::none_of(rivals, dominates)) kept.push_back(id);
    }
    nodes = std::move(kept);
  }
  keep_reachable();
}

double Candidates::tree_cost(FlatNodeId id, double own,
                             const Store<FlatClassId, double>& costs) const {
  for (const FlatClassId operand : graph_.nodes[id].operands)
    own = add_tree_costs(own, costs[operand]);
  return own;
}

// Knuth's generalisation of Dijkstra's algorithm. Taking one component at a time, operands first,
// makes it exact for negative costs that are on no cycle.
Candidates::Trees Candidates::cheapest_trees(
    const std::function<std::optional<double>(FlatNodeId)>& price) const {
  Trees trees = {Choice(graph_.class_count), Store<FlatClassId, double>(graph_.class_count)};
  using Offer = std::tuple<std::uint32_t, double, FlatNodeId>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  Store<FlatNodeId, std::size_t> waiting(graph_.nodes.size());
  const auto offer = [&](FlatNodeId id) {
    const FlatClassId owner = graph_.nodes[id].owner;
    if (trees.choice[owner]) return;
    if (const std::optional<double> own = price(id))
      offers.emplace(component(owner), tree_cost(id, *own, trees.costs), id);
  };
  for (const std::vector<FlatNodeId>& nodes : nodes_) {
    for (const FlatNodeId id : nodes) {
      waiting[id] = needs_[id].size();
      if (waiting[id] == 0) offer(id);
    }
  }
  while (!offers.empty()) {
    const auto [ignored, cost, id] = offers.top();
    offers.pop();
    const FlatClassId owner = graph_.nodes[id].owner;
    if (trees.choice[owner]) continue;
    trees.choice[owner] = id;
    trees.costs[owner] = cost;
    for (const FlatNodeId user : users_[owner]) {
      if (--waiting[user] == 0) offer(user);
    }
  }
  return trees;
}

Extraction measure(const FlatGraph& graph, const Choice& choice) {
  Extraction out;
  out.choice = Choice(graph.class_count);
  Store<FlatClassId, double> costs(graph.class_count);
  for (const FlatClassId root : graph.roots) {
    std::vector<std::pair<FlatClassId, std::size_t>> path;
    if (!out.choice[root]) path.emplace_back(root, 0);
    while (!path.empty()) {
      const auto [id, position] = path.back();
      const FlatGraph::Node& node = graph.nodes[choice[id]];
      if (position < node.operands.size()) {
        ++path.back().second;
        if (!out.choice[node.operands[position]]) path.emplace_back(node.operands[position], 0);
        assert(path.size() <= graph.class_count);
        continue;
      }
      costs[id] = node.cost;
      for (const FlatClassId operand : node.operands)
        costs[id] = add_tree_costs(costs[id], costs[operand]);
      out.choice[id] = choice[id];
      out.order.push_back(id);
      out.dag_cost += node.cost;
      path.pop_back();
    }
    out.tree_cost = add_tree_costs(out.tree_cost, costs[root]);
  }
  return out;
}

Extraction search_for_sharing(const Candidates& candidates) {
  return measure(candidates.graph(), SharingSearch(candidates).run());
}

std::optional<Extraction> extract_tree(const FlatGraph& graph) {
  const Candidates candidates(graph);
  if (!candidates.covers_roots()) return std::nullopt;
  const Candidates::Trees trees = plain_trees(candidates);
  Extraction out = measure(graph, trees.choice);
  // If no node beats its class then, by induction on terms, no term does.
  out.is_optimal = std::abs(out.tree_cost) < max_tree_cost;
  for (const FlatClassId id : trees.choice.ids()) {
    for (const FlatNodeId node : candidates.of(id)) {
      const double cost = candidates.tree_cost(node, graph.nodes[node].cost, trees.costs);
      out.is_optimal = out.is_optimal && cost >= trees.costs[id];
    }
  }
  return out;
}

std::optional<Extraction> extract_dag(const FlatGraph& graph) {
  Candidates candidates(graph);
  if (!candidates.covers_roots()) return std::nullopt;
  Extraction by_trees = measure(graph, plain_trees(candidates).choice);
  candidates.drop_dominated();
  Extraction found = search_for_sharing(candidates);
  return std::move(found.dag_cost < by_trees.dag_cost ? found : by_trees);
}

}  // namespace skerry::saturate
