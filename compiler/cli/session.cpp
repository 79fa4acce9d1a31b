#include "compiler/cli/session.hpp"

#include <fmt/format.h>

#include "compiler/cli/graph_output.hpp"
#include "dsl/checker.hpp"
#include "dsl/parser.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

std::string count(std::size_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", number, number == 1 ? one : many);
}

std::string sizes(const Report& report) {
  return count(report.nodes, "node, ", "nodes, ") + count(report.classes, "class", "classes");
}

}  // namespace

std::string describe(const Report& report) {
  return fmt::format("{} after {}: {}", name_of(report.stop),
                     count(report.iterations, "iteration", "iterations"), sizes(report));
}

std::string fields(const Report& report) {
  return fmt::format(R"("stop":"{}","iterations":{},"nodes":{},"classes":{},"seconds":{:.6f})",
                     name_of(report.stop), report.iterations, report.nodes, report.classes,
                     report.seconds);
}

dsl::Name Session::word(const char* option, const std::string& text) {
  const FileId file = compilation.program.sources.add(option, text);
  const std::string_view kept = program.sources.text(file);
  return {kept, {file, 0, static_cast<std::uint32_t>(kept.size())}};
}

std::vector<const dsl::Node*> Session::parse(const char* option,
                                             std::span<const std::string> texts) {
  std::vector<const dsl::Node*> nodes;
  for (const std::string& text : texts) {
    const FileId file = word(option, text).location.file;
    std::optional<dsl::Node> node = dsl::parse_term(program.sources, file, compilation.diagnostics);
    if (!node) throw dsl::FollowOnMistake();
    nodes.push_back(&nodes_.emplace_back(std::move(*node)));
  }
  return nodes;
}

Selection Session::given_rules() {
  std::vector<dsl::Name> names;
  names.reserve(options.rules.size());
  for (const std::string& name : options.rules) names.push_back(word("--rules", name));
  return theory.rules_named(names);
}

void Session::run_gate() {
  is_refinement_.resize(program.rules.size());
  if (arguments.no_verify) return;
  verify::Report report = prove(arguments, compilation);
  if (has_failed(arguments, compilation)) throw dsl::FollowOnMistake();
  is_refinement_ = std::move(report.is_refinement);
  for (const verify::Outcome& outcome : report.rules) {
    if (outcome.state == verify::State::Assumed) assumed_.emplace(outcome.location, outcome.name);
  }
}

Selection Session::equalities(const Selection& selected, const Written& start) {
  const dsl::IrId ir = program.types[language.type(start.term)].ir;
  Selection usable;
  for (const dsl::RuleId id : program.rules.ids()) {
    const dsl::Rule& rule = program.rules[id];
    const dsl::Term& term = program.terms[rule.term];
    if (!is_saturating(term) || program.sorts[term.result].ir != ir ||
        (!selected.empty() && !selected.contains(id)))
      continue;
    (is_refinement_[id] ? left_out_ : used_).emplace(rule.location, rule.name);
    if (!is_refinement_[id]) usable.insert(id);
  }
  return usable;
}

theory::Machine& Session::start(EGraph& graph) {
  return *(machine = std::make_unique<theory::Machine>(language, compilation.forest, graph));
}

void Session::check_input(const Written& input) {
  if (theory.rejections.empty()) return;
  EGraph graph(language.terms);
  theory::Machine checker(language, compilation.forest, graph);
  graph.add(input.term);
  graph.rebuild();
  for (const saturate::Node& node : graph.nodes()) {
    for (const theory::Rejection& rejection : theory.rejections) {
      if (!checker.ask(rejection.term, node.id, node)) continue;
      const auto part = saturate::Extractor(graph).cheapest(node.id);
      throw Mistake{input.location, fmt::format("{} in {}", rejection.reason,
                                                language.show(part ? part->term : input.term))};
    }
  }
}

saturate::Options Session::run_options() const {
  saturate::Options made;
  saturate::Limits& limits = made.limits;
  limits.iterations = options.iterations.value_or(limits.iterations);
  limits.nodes = options.nodes.value_or(limits.nodes);
  if (options.seconds) limits.seconds = *options.seconds;
  if (options.megabytes) limits.bytes = std::size_t{*options.megabytes} << 20;
  if (options.back_off) made.back_off = saturate::BackOff{.matches = *options.back_off};
  made.progress = [shown = 0.0, always = options.shows_progress](const Report& report) mutable {
    if (!always && report.seconds < shown + 1) return;
    shown = report.seconds;
    write_error(fmt::format("skerry: iteration {}: {}, {:.1f} s\n", report.iterations,
                            sizes(report), report.seconds));
  };
  return made;
}

void Session::write_graph(const EGraph& graph, std::span<const ClassId> roots,
                          const saturate::Cost& cost) const {
  if (options.egraph.empty() && options.dot.empty()) return;
  const SerializedGraph serialized = serialize(language, graph, roots, cost);
  if (!options.egraph.empty()) replace_file(options.egraph, write_serialized(serialized));
  if (!options.dot.empty()) replace_file(options.dot, draw_graph(serialized));
}

std::string Session::close() {
  const auto assumed = std::ranges::count_if(
      used_, [&](const Key& key) { return arguments.no_verify || assumed_.contains(key); });
  std::vector<std::string> names;
  for (const Key& key : left_out_) names.push_back(key.second);
  std::string& remark = compilation.closing_remark;
  remark = fmt::format("{}, of which {} {}\n", count(used_.size(), "rule", "rules"), assumed,
                       arguments.no_verify ? "not verified" : "assumed");
  if (!names.empty()) {
    constexpr std::size_t most = 8;
    remark += fmt::format("{} left out, being neither an axiom nor proved an equality: {}{}\n",
                          count(names.size(), "rule is", "rules are"),
                          fmt::join(std::span(names).first(std::min(names.size(), most)), ", "),
                          names.size() > most ? ", ..." : "");
  }
  std::ranges::transform(names, names.begin(), json_string);
  return fmt::format(R"("rules":{{"used":{},"assumed":{},"left_out":[{}]}})", used_.size(), assumed,
                     fmt::join(names, ","));
}

}  // namespace skerry::cli
