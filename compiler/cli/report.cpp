#include "compiler/cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>

namespace skerry::cli {
namespace {

using verify::Outcome;
using verify::State;

void add_place(const Sources& sources, Location location, boost::json::object& out) {
  out["file"] = valid_utf8(sources.path(location.file));
  out["line"] = sources.position(location).line;
  out["column"] = sources.position(location).column;
}

boost::json::object to_json(const verify::Counterexample& counterexample) {
  boost::json::object inputs;
  for (const auto& [name, value] : counterexample.inputs)
    inputs[valid_utf8(name)] = valid_utf8(value);
  return {{"types", valid_utf8(counterexample.types)},
          {"inputs", std::move(inputs)},
          {"left", valid_utf8(counterexample.left)},
          {"right", valid_utf8(counterexample.right)}};
}

boost::json::array to_json(const Sources& sources, const std::vector<Outcome>& outcomes) {
  boost::json::array list;
  for (const Outcome& outcome : outcomes) {
    boost::json::object entry;
    entry["name"] = valid_utf8(outcome.name);
    add_place(sources, outcome.location, entry);
    entry["state"] = name_of(outcome.state);
    entry["cached"] = outcome.is_cached;
    entry["helper"] = outcome.is_helper;
    if (outcome.state <= State::Assumed)
      entry["relation"] = outcome.is_equality ? "equality" : "refinement";
    boost::json::array& types = entry["types"].emplace_array();
    for (const std::string& choice : outcome.types) types.emplace_back(valid_utf8(choice));
    if (outcome.state != State::Proved) entry["reason"] = valid_utf8(outcome.reason);
    if (outcome.counterexample) entry["counterexample"] = to_json(*outcome.counterexample);
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace

std::string count_states(const verify::Report& report) {
  std::string text =
      fmt::format("{} rule{}: ", report.rules.size(), report.rules.size() == 1 ? "" : "s");
  for (const State state :
       {State::Proved, State::Assumed, State::Refuted, State::Unknown, State::Vacuous}) {
    const auto count = std::ranges::count(report.rules, state, &Outcome::state);
    if (state == State::Proved || count > 0)
      text += fmt::format("{}{} {}", state == State::Proved ? "" : ", ", count, name_of(state));
  }
  return text;
}

std::string summary(const Sources& sources, const verify::Report& report) {
  std::string text;
  for (const Outcome& rule : report.rules) {
    if (rule.state != State::Assumed) continue;
    text += fmt::format("{}:{}: '{}' is assumed: {}\n", sources.path(rule.location.file),
                        sources.position(rule.location).line, rule.name, rule.reason);
  }
  const auto cached = std::ranges::count(report.rules, true, &Outcome::is_cached);
  return text + fmt::format("{} ({} checked now, {} from the cache)\n", count_states(report),
                            std::ssize(report.rules) - cached, cached);
}

std::string json(const Sources& sources, const verify::Report& report,
                 const Diagnostics& diagnostics) {
  boost::json::array messages;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    boost::json::object entry;
    entry["severity"] = diagnostic.severity == Severity::Error ? "error" : "warning";
    add_place(sources, diagnostic.location, entry);
    entry["message"] = valid_utf8(diagnostic.message);
    messages.push_back(std::move(entry));
  }
  return serialize(boost::json::object{{"rules", to_json(sources, report.rules)},
                                       {"commutative", to_json(sources, report.laws)},
                                       {"diagnostics", std::move(messages)}}) +
         "\n";
}

}  // namespace skerry::cli
