#include "isa/cli/observer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"

namespace skerry::cc {

Observer::Observer(const Arguments& arguments, aegraph::Pipeline& pipeline) {
  if (!arguments.stats && !arguments.trace && !arguments.fuel && !arguments.dot_aegraph) return;
  pipeline.aegraph.insight = &insight_;
  pipeline.aegraph.statistics = &statistics_;
  insight_.fuel = arguments.fuel;
  if (arguments.trace) insight_.trace = write_error;
  if (arguments.dot_aegraph) insight_.draw = [this](const std::string& text) { drawings_ += text; };
  pipeline.on_graph = [this](cfg::Graph& /*graph*/) { charge("canonicalize, tidy"); };
  pipeline.after_pass = [this](const cfg::Graph& /*graph*/, aegraph::Pass pass) {
    charge(aegraph::name_of(pass));
  };
}

void Observer::charge(std::string_view pass) {
  const Clock::time_point now = Clock::now();
  times_[pass] += now - std::exchange(last_, now);
}

std::string Observer::statistics() const {
  const auto line = [](std::string_view indent, std::string_view name, Clock::duration time) {
    return fmt::format("{:>10.3f} ms  {}{}\n",
                       std::chrono::duration<double, std::milli>(time).count(), indent, name);
  };
  std::string text = "time by phase:\n";
  for (const auto& [pass, time] : times_) {
    text += line("", pass, time);
    for (std::size_t i = 0; pass == "aegraph" && i < insight_.times.size(); ++i)
      text += line("  ", aegraph::Insight::phase_names[i], insight_.times[i]);
  }
  text += fmt::format("limits reached: results {}, members {}, depth {}, nodes {}\n",
                      statistics_.at_result_limit, statistics_.at_member_limit,
                      statistics_.at_depth_limit, statistics_.at_node_limit);
  text += fmt::format("rewrites: {}, among {} nodes\n", insight_.rewrites, statistics_.nodes);
  std::vector<std::pair<std::string, std::size_t>> firings(insight_.firings.begin(),
                                                           insight_.firings.end());
  std::ranges::stable_sort(firings, std::greater(), &std::pair<std::string, std::size_t>::second);
  for (const auto& [rule, count] : firings) text += fmt::format("{:>10}  {}\n", count, rule);
  return text;
}

}  // namespace skerry::cc
