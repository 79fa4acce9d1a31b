// What a matcher sees of an e-graph, and the schedule of its rules.
//
// A decision tree runs as nested loops over the nodes of classes. The open loops form a stack, so
// when the tree comes to a rule they hold exactly the nodes that it matched. If all of those are
// older than the rule's last turn, the match has been applied already. They also spell out the
// left side, for an explanation.
#pragma once

#include <chrono>
#include <limits>
#include <optional>

#include "skerry/saturate/graph.hpp"

namespace skerry::saturate {

enum class Stop : std::uint8_t { Saturated, Reached, Iterations, Nodes, Time, Memory };

constexpr std::string_view name_of(Stop stop) {
  constexpr std::array<std::string_view, 6> names = {"saturated",  "reached",    "iteration limit",
                                                     "node limit", "time limit", "memory limit"};
  return names[index(stop)];
}

struct Limits {
  std::size_t iterations = 1000;
  std::size_t nodes = 10'000'000;
  double seconds = 60;
  std::size_t bytes = std::size_t{2} << 30;
};

// A rule that has more than `matches` new matches in one iteration is cut off there, and rests for
// `iterations`. Both numbers double each time.
struct BackOff {
  std::size_t matches = 1000;
  std::size_t iterations = 5;
};

// A class, and where in the pattern the matcher found it.
struct Value {
  ClassId id{};
  std::uint32_t place = 0;
};

class Search {
 public:
  // One open loop.
  struct Cursor {
    const Node* node;
    const Cursor* outer;
    std::uint32_t place;
    std::uint32_t depth;
    std::uint32_t newest;  // The latest stamp in this loop and those around it.
  };

  class Loop {
   public:
    struct Iterator {
      Cursor* cursor;
      const Node* last;

      const Cursor& operator*() const {
        cursor->newest = std::max(cursor->outer->newest, cursor->node->stamp);
        return *cursor;
      }
      void operator++() const { ++cursor->node; }
      bool operator==(std::default_sentinel_t) const { return cursor->node == last; }
    };

    Loop(Search& search, std::span<const Node> nodes, std::uint32_t place)
        : search_(search),
          cursor_{nodes.data(), search.innermost_, place, search.innermost_->depth + 1, 0},
          last_(nodes.data() + nodes.size()) {
      search.innermost_ = &cursor_;
    }
    ~Loop() { search_.innermost_ = cursor_.outer; }
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;

    Iterator begin() { return {&cursor_, last_}; }
    static std::default_sentinel_t end() { return {}; }

   private:
    Search& search_;
    Cursor cursor_;
    const Node* last_;
  };

  explicit Search(EGraph& graph) : graph_(graph) {}
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  EGraph& graph() const { return graph_; }

  // For a matcher.

  // Once a limit is reached no class has nodes, which ends even a search that finds no match.
  Loop nodes(Value value) {
    if (++steps_ >= steps_between_looks) look_at_limits();
    if (stop_) return {*this, {}, value.place};
    return {*this, value.place == focus_place ? std::span(focus_, 1) : graph_.nodes(value.id),
            value.place};
  }
  static Value operand(const Cursor& cursor, std::size_t position) {
    return {cursor.node->operands()[position],
            cursor.depth << 16 | static_cast<std::uint32_t>(position)};
  }
  // A value whose only node is this one, for a transfer or a cost.
  Value focus(ClassId id, const Node& node) {
    focus_ = &node;
    return {id, focus_place};
  }

  // Whether to build the right side of a rule that has matched.
  bool admits(RuleId rule) {
    if (index(rule) >= turns_.size()) turns_.resize(index(rule) + 1, other_turn_);
    Turn& turn = turns_[index(rule)];
    const std::uint32_t newest = innermost_ == &outermost_ ? graph_.stamp() : innermost_->newest;
    if (newest < turn.since || turn.room == 0) return false;
    --turn.room;
    rule_ = rule;
    return true;
  }

  Value make(SymbolId symbol, std::span<const Value> operands) {
    if (graph_.explains() || operands.size() > Node::inline_operands) {
      std::vector<ClassId> ids;
      for (const Value operand : operands) ids.push_back(spell(operand));
      return {graph_.add(symbol, ids)};
    }
    std::array<ClassId, Node::inline_operands> ids = {};
    for (std::size_t i = 0; i < operands.size(); ++i) ids[i] = operands[i].id;
    return {graph_.add(symbol, std::span(ids).first(operands.size()))};
  }

  // Makes the result of the rule that was last admitted equal to the class that is being matched.
  // Returns false once a limit is reached.
  bool unite(Value result) {
    if (!graph_.explains()) {
      graph_.merge(root_.id, result.id, rule_);
    } else if (graph_.find(root_.id) != graph_.find(result.id)) {
      graph_.merge(spell(root_), spell(result), rule_);
    }
    return goes_on();
  }

  // Counts steps of work. Returns false once a limit is reached.
  bool goes_on(std::size_t steps = 1) {
    if (graph_.node_count() > limits_.nodes) stop_ = Stop::Nodes;
    steps_ += steps;
    if (steps_ >= steps_between_looks) look_at_limits();
    return !stop_;
  }

 private:
  friend class Runner;
  using Clock = std::chrono::steady_clock;

  static constexpr std::uint32_t root_place = 1;
  static constexpr std::uint32_t focus_place = 2;
  static constexpr std::uint32_t steps_between_looks = 1024;

  // A rule's share of an iteration.
  struct Turn {
    std::uint32_t since = 0;  // It has seen every match whose nodes are all older.
    std::size_t room = 0;
    std::size_t rests_until = 0;
    unsigned rests = 0;
    bool is_enabled = true;
  };

  // The id of the very term that the open loops have matched at this value.
  ClassId spell(Value value) {
    if (!graph_.explains()) return value.id;
    for (const Cursor* cursor = innermost_; cursor != &outermost_; cursor = cursor->outer) {
      if (value.place == 0 || cursor->place != value.place) continue;
      std::vector<ClassId> operands;
      for (std::size_t i = 0; i < cursor->node->arity; ++i)
        operands.push_back(spell(operand(*cursor, i)));
      return graph_.add(cursor->node->symbol, operands);
    }
    return value.id;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  void look_at_limits() {
    steps_ = 0;
    if (seconds() > limits_.seconds) stop_ = Stop::Time;
    if (graph_.bytes() > limits_.bytes) stop_ = Stop::Memory;
    if (graph_.node_count() > limits_.nodes) stop_ = Stop::Nodes;
  }

  EGraph& graph_;
  Cursor outermost_ = {};
  const Cursor* innermost_ = &outermost_;
  const Node* focus_ = nullptr;
  Value root_;
  RuleId rule_ = by_hand;
  std::vector<Turn> turns_;
  Turn other_turn_;  // Of each rule that has never matched.
  Limits limits_ = {SIZE_MAX, SIZE_MAX, std::numeric_limits<double>::infinity(), SIZE_MAX};
  Clock::time_point start_;
  std::size_t steps_ = 0;
  std::optional<Stop> stop_;
};

}  // namespace skerry::saturate
