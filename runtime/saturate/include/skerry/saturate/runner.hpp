// Equality saturation: iterations until nothing changes, a goal is reached or a limit is.
#pragma once

#include <functional>

#include "skerry/saturate/search.hpp"

namespace skerry::saturate {

struct Matcher {
  // Tries all rules on one class. For each match it asks `Search::admits`, builds the right side
  // and calls `Search::unite`. It may also add to the graph and merge by itself.
  std::function<void(Search&, Value)> match{};
  // If given, it is called on each snapshot before any class of it is matched.
  std::function<void()> prepare{};
  // The most levels of operators in a pattern, or 0 if that is not known. A class is not looked at
  // unless something so far below it has changed.
  unsigned depth = 0;
  // Whether rules see no more than the nodes that they match, and the facts of analyses. If not,
  // everything is matched once more before the graph is called saturated.
  bool is_local = false;
  // If false, every class is matched in full in every iteration.
  bool is_incremental = true;
  // If given, it is called after the last class, for what `match` has put off.
  std::function<void(Search&)> finish{};
};

struct Report {
  Stop stop = Stop::Saturated;
  std::size_t iterations = 0;
  std::size_t nodes = 0;
  std::size_t classes = 0;
  double seconds = 0;
};

struct Options {
  Limits limits{};
  std::optional<BackOff> back_off{};
  // The rules to use, by their places in `rule_table`. By default, all.
  std::optional<std::vector<std::size_t>> rules{};
  // Asked of each snapshot, the first included.
  std::function<bool()> is_reached{};
  // Called after each iteration.
  std::function<void(const Report&)> progress{};
};

class Runner {
 public:
  Runner(EGraph& graph, const Matcher& matcher, const Options& options)
      : graph_(graph), matcher_(matcher), options_(options), search_(graph) {
    search_.limits_ = options.limits;
    search_.start_ = Search::Clock::now();
    if (!options.rules) return;
    search_.other_turn_.is_enabled = false;
    for (const std::size_t rule : *options.rules) {
      if (rule >= search_.turns_.size()) search_.turns_.resize(rule + 1, search_.other_turn_);
      search_.turns_[rule].is_enabled = true;
    }
  }

  Report run() {
    graph_.rebuild();
    for (bool has_changed = true;;) {
      Report report = {Stop::Saturated, iteration_, graph_.node_count(), graph_.classes().size(),
                       search_.seconds()};
      if (iteration_ > 0 && options_.progress) options_.progress(report);
      if (has_changed && options_.is_reached && options_.is_reached()) {
        search_.stop_ = Stop::Reached;
      } else if (!search_.stop_ && !has_changed) {
        search_.stop_ = Stop::Saturated;
      } else if (iteration_ >= options_.limits.iterations && !search_.stop_) {
        search_.stop_ = Stop::Iterations;
      } else if (!search_.stop_) {
        search_.look_at_limits();
      }
      if (search_.stop_) {
        report.stop = *search_.stop_;
        report.seconds = search_.seconds();
        return report;
      }
      has_changed = iterate();
    }
  }

 private:
  using Turn = Search::Turn;

  static constexpr unsigned max_doublings = 24;
  static constexpr unsigned max_marking_sweeps = 8;

  template <class Visit>
  void for_each_turn(const Visit& visit) {
    for (Turn& turn : search_.turns_) visit(turn);
    visit(search_.other_turn_);
  }

  // Returns whether the graph has changed. It has not only if no rule can change it, or at a limit.
  bool iterate() {
    ++iteration_;
    const std::uint64_t before = graph_.changes();
    if (matcher_.prepare) matcher_.prepare();
    for (bool is_whole = iteration_ == 1 || !matcher_.is_incremental;;) {
      const bool has_resting = match_all(is_whole);
      if (graph_.changes() != before || search_.stop_) break;
      if (!has_resting && (is_whole || matcher_.is_local)) break;
      is_whole = !has_resting || !matcher_.is_incremental;
      for_each_turn([](Turn& turn) { turn.rests_until = 0; });
    }
    graph_.rebuild();
    return graph_.changes() != before;
  }

  // Returns whether some rule has matches left over.
  bool match_all(bool is_whole) {
    std::uint32_t oldest = std::numeric_limits<std::uint32_t>::max();
    for_each_turn([&](Turn& turn) {
      if (is_whole) turn.since = 0;
      turn.room = 0;
      if (!turn.is_enabled || turn.rests_until > iteration_) return;
      turn.room = options_.back_off ? doubled(options_.back_off->matches, turn.rests)
                                    : std::numeric_limits<std::size_t>::max();
      oldest = std::min(oldest, turn.since);
    });
    const std::vector<bool> is_changed = changed_since(oldest);
    for (const ClassId id : graph_.classes()) {
      if (!is_changed[index(id)]) continue;
      search_.root_ = {id, Search::root_place};
      matcher_.match(search_, search_.root_);
      if (!search_.goes_on()) break;
    }
    if (matcher_.finish) matcher_.finish(search_);
    bool has_resting = false;
    for_each_turn([&](Turn& turn) {
      if (turn.room != 0) turn.since = graph_.stamp() + 1;
      if (turn.room != 0 || !turn.is_enabled) return;
      has_resting = true;
      if (turn.rests_until > iteration_ || !options_.back_off) return;
      turn.rests_until = iteration_ + 1 + doubled(options_.back_off->iterations, turn.rests++);
    });
    return has_resting;
  }

  static std::size_t doubled(std::size_t number, unsigned times) {
    if (times > max_doublings) return std::numeric_limits<std::size_t>::max() / 2;
    return std::clamp<std::size_t>(number, 1, std::numeric_limits<std::uint32_t>::max()) << times;
  }

  // By id, the classes from which a pattern may reach a node that is no older than `stamp`.
  std::vector<bool> changed_since(std::uint32_t stamp) const {
    std::vector<bool> marks(graph_.id_count(), stamp == 0);
    const auto is_marked = [&](ClassId id) { return static_cast<bool>(marks[index(id)]); };
    const auto is_news = [&](const Node& node) {
      return node.stamp >= stamp || std::ranges::any_of(node.operands(), is_marked);
    };
    for (unsigned sweep = 1; sweep <= max_marking_sweeps; ++sweep) {
      bool has_marked = false;
      for (const ClassId id : graph_.classes()) {
        if (is_marked(id) || std::ranges::none_of(graph_.nodes(id), is_news)) continue;
        marks[index(id)] = has_marked = true;
      }
      if (!has_marked || sweep == matcher_.depth) return marks;
    }
    marks.assign(marks.size(), true);
    return marks;
  }

  EGraph& graph_;
  const Matcher& matcher_;
  const Options& options_;
  Search search_;
  std::size_t iteration_ = 0;
};

// The graph is rebuilt when it returns, whatever has stopped it.
inline Report run(EGraph& graph, const Matcher& matcher, const Options& options = {}) {
  return Runner(graph, matcher, options).run();
}

}  // namespace skerry::saturate
