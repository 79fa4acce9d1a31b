#include "compiler/report/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>

#include "support/uri.hpp"

namespace skerry::report {
namespace {

using verify::Outcome;
using verify::State;

void add_place(const Sources& sources, Location location, boost::json::object& out) {
  out["file"] = valid_utf8(sources.path(location.file));
  out["line"] = sources.position(location).line;
  out["column"] = sources.position(location).column;
}

boost::json::array to_json(const std::vector<std::string>& texts) {
  boost::json::array list;
  for (const std::string& text : texts) list.emplace_back(valid_utf8(text));
  return list;
}

boost::json::object to_json(const verify::Counterexample& counterexample) {
  boost::json::object inputs;
  for (const auto& [name, value] : counterexample.inputs)
    inputs[valid_utf8(name)] = valid_utf8(value);
  boost::json::array subterms;
  for (const auto& [term, value] : counterexample.subterms)
    subterms.push_back(
        boost::json::object{{"term", valid_utf8(term)}, {"value", valid_utf8(value)}});
  return {
      {"types", valid_utf8(counterexample.types)}, {"inputs", std::move(inputs)},
      {"subterms", std::move(subterms)},           {"left", valid_utf8(counterexample.left)},
      {"right", valid_utf8(counterexample.right)}, {"holds_at", to_json(counterexample.holds_at)}};
}

std::string full_message(const Diagnostic& diagnostic) {
  std::string text = diagnostic.message + "\n" + diagnostic.detail;
  text.pop_back();
  return valid_utf8(text);
}

boost::json::object sarif_location(const Sources& sources, Location location) {
  const Position start = sources.position(location);
  const Position end = sources.position({location.file, location.offset + location.length, 0});
  return {{"physicalLocation",
           {{"artifactLocation",
             boost::json::object{{"uri", uri_of(project_path(sources, location.file))}}},
            {"region",
             {{"startLine", start.line},
              {"startColumn", start.column},
              {"endLine", end.line},
              {"endColumn", end.column}}}}}};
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
    entry["types"] = to_json(outcome.types);
    entry["obligations"] = outcome.obligations;
    entry["milliseconds"] = static_cast<std::uint64_t>(1000 * outcome.seconds);
    if (outcome.state != State::Proved) entry["reason"] = valid_utf8(outcome.reason);
    if (outcome.counterexample) entry["counterexample"] = to_json(*outcome.counterexample);
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace

std::string project_path(const Sources& sources, FileId file) {
  const std::filesystem::path path = std::filesystem::path(sources.path(file)).lexically_normal();
  std::error_code ignored;
  const std::string relative = path.lexically_relative(std::filesystem::current_path(ignored));
  return relative.empty() || relative.starts_with("../") ? path.string() : relative;
}

std::string_view name_of(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

std::vector<std::string> skips(const verify::Report& report) {
  std::vector<std::string> lines;
  if (report.skipped > 0)
    lines.push_back(fmt::format("{} rules skipped for their tags", report.skipped));
  if (report.partly_skipped > 0) {
    lines.push_back(fmt::format("{} rules checked without the skipped rules of their helpers",
                                report.partly_skipped));
  }
  return lines;
}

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
  for (const std::string& line : skips(report)) text += line + "\n";
  const auto cached = std::ranges::count(report.rules, true, &Outcome::is_cached);
  return text + fmt::format("{} ({} checked now, {} from the cache)\n", count_states(report),
                            std::ssize(report.rules) - cached, cached);
}

std::string trusted_list(const Sources& sources, std::span<const verify::Trusted> trusted) {
  std::string text;
  for (const verify::Trusted& entry : trusted) {
    text += fmt::format("{}:{}: trusted {} '{}'{}{}\n", sources.path(entry.location.file),
                        sources.position(entry.location).line, entry.kind, entry.name,
                        entry.remark.empty() ? "" : ": ", entry.remark);
  }
  return text;
}

std::string json(const Sources& sources, const verify::Report& report,
                 const std::optional<std::vector<verify::Trusted>>& trusted,
                 const Diagnostics& diagnostics) {
  boost::json::array messages;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    boost::json::object entry;
    entry["severity"] = name_of(diagnostic.severity);
    add_place(sources, diagnostic.location, entry);
    entry["message"] = valid_utf8(diagnostic.message);
    messages.push_back(std::move(entry));
  }
  boost::json::object out = {
      {"rules", to_json(sources, report.rules)},   {"commutative", to_json(sources, report.laws)},
      {"lemmas", to_json(sources, report.lemmas)}, {"skipped", report.skipped},
      {"partly_skipped", report.partly_skipped},   {"diagnostics", std::move(messages)}};
  if (trusted) {
    boost::json::array& list = out["trusted"].emplace_array();
    for (const verify::Trusted& part : *trusted) {
      boost::json::object entry = {{"kind", part.kind}, {"name", valid_utf8(part.name)}};
      add_place(sources, part.location, entry);
      if (!part.remark.empty()) entry["remark"] = valid_utf8(part.remark);
      list.push_back(std::move(entry));
    }
  }
  return serialize(out) + "\n";
}

std::string sarif(const Sources& sources, const Diagnostics& diagnostics) {
  using boost::json::array;
  using boost::json::object;
  array results;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    array related;
    for (const Diagnostic::Note& note : diagnostic.notes) {
      object place = sarif_location(sources, note.location);
      place["message"] = object{{"text", valid_utf8(note.message)}};
      related.push_back(std::move(place));
    }
    array places;
    places.push_back(sarif_location(sources, diagnostic.location));
    results.push_back(object{{"ruleId", fmt::format("skerry/{}", name_of(diagnostic.severity))},
                             {"level", name_of(diagnostic.severity)},
                             {"message", object{{"text", full_message(diagnostic)}}},
                             {"locations", std::move(places)},
                             {"relatedLocations", std::move(related)}});
  }
  array runs;
  runs.push_back(
      object{{"tool", object{{"driver", {{"name", "skerry"}, {"version", SKERRY_VERSION}}}}},
             {"columnKind", "unicodeCodePoints"},
             {"results", std::move(results)}});
  return serialize(object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                          {"version", "2.1.0"},
                          {"runs", std::move(runs)}}) +
         "\n";
}

std::string github_annotations(const Sources& sources, const Diagnostics& diagnostics) {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  const auto ends_property = [&](char c) { return ends_line(c) || c == ':' || c == ','; };
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    const Position position = sources.position(diagnostic.location);
    text += fmt::format(
        "::{} file={},line={},col={}::{}\n", name_of(diagnostic.severity),
        percent_encoded(project_path(sources, diagnostic.location.file), ends_property),
        position.line, position.column, percent_encoded(full_message(diagnostic), ends_line));
  }
  return text;
}

}  // namespace skerry::report
