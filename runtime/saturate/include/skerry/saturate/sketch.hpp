// Sketches, and the cheapest term of a class that fits one.
//
// Each part of a sketch gets a table of every class's cheapest fitting term, innermost first. The
// tables of `?` and `contains` refer to themselves, so they are relaxed until nothing improves.
// An entry changes only for a strictly lower cost, so no choice is ever on a cycle.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>

#include "skerry/saturate/graph.hpp"

namespace skerry::saturate {

// The cost of one node, without its operands. It may not be negative. By default it is 1.
using Cost = std::function<double(ClassId, const Node&)>;

// A cheap handle. The default is `?`, which any term fits.
class Sketch {
 public:
  using Head = std::function<bool(const Symbol&)>;
  using Condition = std::function<bool(ClassId)>;

  Sketch() = default;
  // A node that `head` accepts, each of whose operands fits its sketch.
  static Sketch node(Head head, std::vector<Sketch> operands) {
    return Sketch({Kind::Node, std::move(operands), std::move(head), {}});
  }
  // A term with a subterm that fits, which may be the whole.
  static Sketch contains(Sketch part) {
    return Sketch({Kind::Contains, {std::move(part)}, {}, {}});
  }
  static Sketch either(std::vector<Sketch> choices) {
    return Sketch({Kind::Either, std::move(choices), {}, {}});
  }
  // This sketch, in the classes that meet a condition, such as one on their types.
  Sketch where(Condition condition) const {
    return Sketch({Kind::Either, {*this}, {}, std::move(condition)});
  }
  // This sketch, in the classes of one type.
  Sketch typed(std::uint32_t type) const { return Sketch({Kind::Either, {*this}, {}, {}, type}); }

 private:
  friend class Extractor;
  enum class Kind : std::uint8_t { Node, Contains, Either };
  struct Part {
    Kind kind;
    std::vector<Sketch> parts;
    Head head;
    Condition condition;
    std::optional<std::uint32_t> type{};
  };

  explicit Sketch(Part part) : part_(std::make_shared<const Part>(std::move(part))) {}

  std::shared_ptr<const Part> part_;
};

struct Found {
  TermId term;
  double cost;
};

// Extracts by tree cost from one snapshot. It may be asked until the graph is next rebuilt.
class Extractor {
 public:
  explicit Extractor(const EGraph& graph, const Cost& cost = {})
      : graph_(graph), places_(graph.id_count(), absent) {
    for (std::uint32_t place = 0; const ClassId id : graph.classes()) {
      places_[index(id)] = place++;
      if (!cost) continue;
      for (const Node& node : graph.nodes(id)) {
        costs_.push_back(cost(id, node));
        if (!(costs_.back() >= 0)) throw std::domain_error("the cost of a node is negative");
      }
    }
  }

  // Nothing if no term of the class fits.
  std::optional<double> cost(ClassId id, const Sketch& sketch = {}) {
    const Table& found = table(sketch);
    if (!found.has_any || place(id) == absent) return std::nullopt;
    const double least = found.entries[place(id)].cost;
    return least < endless ? std::optional(least) : std::nullopt;
  }

  std::optional<Found> cheapest(ClassId id, const Sketch& sketch = {}) {
    const std::optional<double> least = cost(id, sketch);
    if (!least) return std::nullopt;
    return Found{build({&table(sketch), place(id)}), *least};
  }

  // The root of a class's cheapest term.
  const Node& cheapest_node(ClassId id) {
    return graph_.nodes()[table({}).entries.at(place(id)).node];
  }

 private:
  using Kind = Sketch::Kind;

  static constexpr double endless = std::numeric_limits<double>::infinity();
  static constexpr double max_cost = 1e300;  // Tree costs grow exponentially with depth.
  static constexpr std::uint32_t absent = ~std::uint32_t{0};

  struct Entry {
    double cost = endless;
    std::uint32_t node = absent;  // If there is none, the entry is that of the part `through`.
    std::uint32_t through = 0;    // For `contains`, the operand that does.
  };

  struct Table {
    Sketch sketch;
    std::vector<const Table*> parts;
    std::vector<Entry> entries;
    bool has_any = false;
  };

  using Item = std::pair<const Table*, std::uint32_t>;

  std::uint32_t place(ClassId id) const {
    if (index(id) < places_.size() && places_[index(id)] != absent) return places_[index(id)];
    const std::size_t canonical = index(graph_.find(id));
    return canonical < places_.size() ? places_[canonical] : absent;
  }
  double cost_in(const Table& table, ClassId id) const {
    return table.entries[places_[index(id)]].cost;
  }

  // Offers each node to its class, with the cost of its operands. Returns whether any was better.
  template <class Offer>
  bool sweep(Table& table, const Offer& offer) {
    bool has_improved = false;
    std::uint32_t at = 0;
    for (Entry* best = table.entries.data(); const ClassId id : graph_.classes()) {
      for (const Node& node : graph_.nodes(id)) {
        Entry entry = offer(node);
        entry.node = at++;
        if (entry.cost == endless) continue;
        entry.cost = std::min(entry.cost + (costs_.empty() ? 1 : costs_[entry.node]), max_cost);
        if (entry.cost >= best->cost) continue;
        *best = entry;
        has_improved = table.has_any = true;
      }
      ++best;
    }
    return has_improved;
  }

  void fill_any(Table& table) {
    const auto offer = [&](const Node& node) {
      Entry entry = {0};
      for (const ClassId operand : node.operands()) entry.cost += cost_in(table, operand);
      return entry;
    };
    while (sweep(table, offer)) continue;
  }

  void fill_node(Table& table, const Sketch::Head& head) {
    sweep(table, [&](const Node& node) {
      if (node.arity != table.parts.size()) return Entry();
      Entry entry = {0};
      for (std::size_t i = 0; i < node.arity; ++i)
        entry.cost += cost_in(*table.parts[i], node.operands()[i]);
      return entry.cost < endless && head(graph_.terms()[node.symbol]) ? entry : Entry();
    });
  }

  void fill_either(Table& table, const Sketch::Condition& condition) {
    for (std::uint32_t part = 0; part < table.parts.size(); ++part) {
      for (std::size_t i = 0; i < table.entries.size() && table.parts[part]->has_any; ++i) {
        const double cost = table.parts[part]->entries[i].cost;
        if (cost >= table.entries[i].cost || (condition && !condition(graph_.classes()[i])))
          continue;
        table.entries[i] = {cost, absent, part};
        table.has_any = true;
      }
    }
  }

  void fill_contains(Table& table, const Table& any) {
    fill_either(table, {});
    const auto offer = [&](const Node& node) {
      const std::span<const ClassId> operands = node.operands();
      Entry best;
      for (std::uint32_t through = 0; through < operands.size(); ++through) {
        double cost = cost_in(table, operands[through]);
        for (std::size_t i = 0; i < operands.size() && cost < endless; ++i)
          cost += i == through ? 0 : cost_in(any, operands[i]);
        if (cost < best.cost) best = {cost, absent, through};
      }
      return best;
    };
    while (sweep(table, offer)) continue;
  }

  const Table& table(const Sketch& sketch) {
    const Sketch::Part* part = sketch.part_.get();
    const auto [entry, added] = tables_.try_emplace(part);
    Table& made = entry->second;
    if (!added) return made;
    made.sketch = sketch;
    if (part == nullptr) {
      made.entries.resize(graph_.classes().size());
      fill_any(made);
      return made;
    }
    for (const Sketch& inner : part->parts) {
      made.parts.push_back(&table(inner));
      if (part->kind != Kind::Either && !made.parts.back()->has_any) return made;
    }
    made.entries.resize(graph_.classes().size());
    if (part->kind == Kind::Node) fill_node(made, part->head);
    const auto has_type = [&](ClassId id) { return graph_.type(id) == part->type; };
    if (part->kind == Kind::Either) fill_either(made, part->type ? has_type : part->condition);
    if (part->kind == Kind::Contains) fill_contains(made, table({}));
    return made;
  }

  std::vector<Item> parts_of(Item item) {
    const Table& from = *item.first;
    const Entry& entry = from.entries[item.second];
    if (entry.node == absent) return {{from.parts[entry.through], item.second}};
    const Sketch::Part* part = from.sketch.part_.get();
    std::vector<Item> parts;
    for (const ClassId operand : graph_.nodes()[entry.node].operands()) {
      const Table* inner = &from;
      if (part != nullptr && part->kind == Kind::Node) {
        inner = from.parts[parts.size()];
      } else if (part != nullptr && parts.size() != entry.through) {
        inner = &table({});
      }
      parts.emplace_back(inner, places_[index(operand)]);
    }
    return parts;
  }

  TermId build(Item root) {
    detail::parts_first(
        root, [&](Item item) { return parts_of(item); },
        [&](Item item) { return built_.contains(item); },
        [&](Item item) {
          std::vector<TermId> operands;
          for (const Item& part : parts_of(item)) operands.push_back(built_.at(part));
          const std::uint32_t node = item.first->entries[item.second].node;
          built_[item] = node == absent
                             ? operands[0]
                             : graph_.terms().make(graph_.nodes()[node].symbol, operands);
        });
    return built_.at(root);
  }

  const EGraph& graph_;
  std::vector<std::uint32_t> places_;  // By id, its place among the snapshot's classes.
  std::vector<double> costs_;
  std::map<const Sketch::Part*, Table> tables_;
  std::map<Item, TermId> built_;
};

}  // namespace skerry::saturate
