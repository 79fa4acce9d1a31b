// What --stats, --trace, --fuel and --dot=aegraph see of the mid-end.
#pragma once

#include <chrono>
#include <map>
#include <string>

#include "isa/cli/arguments.hpp"
#include "runtime/aegraph/insight.hpp"

namespace skerry::cc {

class Observer {
 public:
  // It hooks itself into the pipeline, if any of those options is given.
  Observer(const Arguments& arguments, aegraph::Pipeline& pipeline);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  // Time by phase, and firings by rule.
  std::string statistics() const;
  const std::string& drawings() const { return drawings_; }

 private:
  using Clock = std::chrono::steady_clock;

  void charge(std::string_view pass);

  aegraph::Insight insight_;
  aegraph::Statistics statistics_;
  std::string drawings_;
  std::map<std::string_view, Clock::duration> times_;  // By pass.
  Clock::time_point last_ = Clock::now();
};

}  // namespace skerry::cc
