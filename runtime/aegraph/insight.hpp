// A view of the ægraph at work: what fires, where the time goes, and a stop after so many rewrites.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/aegraph/graph.hpp"

namespace skerry::aegraph {

class Insight {
 public:
  static constexpr std::array<std::string_view, 5> phase_names = {"build", "extract", "schedule",
                                                                  "elaborate", "close loops"};
  enum class Phase : std::uint8_t { Build, Extract, Schedule, Elaborate, CloseLoops };

  // Rewrites after so many are refused. A load or a store that goes or moves counts as one.
  std::optional<std::size_t> fuel;
  // Gets one line for each rewrite.
  std::function<void(const std::string&)> trace;
  // Gets each ægraph once it is built, for Graphviz.
  std::function<void(const std::string&)> draw;

  std::size_t rewrites = 0;
  std::map<std::string, std::size_t, std::less<>> firings;  // By rule.
  std::array<std::chrono::steady_clock::duration, phase_names.size()> times{};

  // The ægraph calls these.

  void start(const ir::Function& function);
  void finish(Phase phase);
  void show(const Graph& graph) const;
  // Whether a rewrite may go ahead, in which case it is counted. `to` may be none.
  bool allows(const skerry_1::RuleInfo& rule, const Graph& graph, NodeId from, NodeId to);

 private:
  std::string function_;
  std::chrono::steady_clock::time_point phase_start_;
};

}  // namespace skerry::aegraph
