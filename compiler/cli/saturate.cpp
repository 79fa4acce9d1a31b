// `skerry saturate` and `skerry prove`.
#include <fmt/format.h>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/graph_output.hpp"
#include "compiler/theory/machine.hpp"
#include "compiler/theory/replay.hpp"
#include "compiler/verify/optimizer.hpp"
#include "dsl/checker.hpp"
#include "dsl/lexer.hpp"
#include "dsl/parser.hpp"
#include "skerry/saturate/guide.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

using saturate::ClassId;
using saturate::EGraph;
using saturate::Report;
using saturate::TermId;
using theory::Selection;
using theory::Written;

std::string count(std::size_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", number, number == 1 ? one : many);
}

std::string sizes(const Report& report) {
  return count(report.nodes, "node, ", "nodes, ") + count(report.classes, "class", "classes");
}

std::string describe(const Report& report) {
  return fmt::format("{} after {}: {}", name_of(report.stop),
                     count(report.iterations, "iteration", "iterations"), sizes(report));
}

std::string fields(const Report& report) {
  return fmt::format(R"("stop":"{}","iterations":{},"nodes":{},"classes":{},"seconds":{:.6f})",
                     name_of(report.stop), report.iterations, report.nodes, report.classes,
                     report.seconds);
}

// What both commands need: the theory, the gate's verdicts, the limits, and one graph at a time.
class Session {
 public:
  Session(const Arguments& arguments, Compilation& compilation)
      : arguments(arguments),
        options(arguments.saturate),
        compilation(compilation),
        program(compilation.program),
        theory(program, *compilation.model, compilation.diagnostics),
        language(theory.language) {
    for (std::size_t i = 0; i < program.sources.size(); ++i) {
      for (const std::filesystem::path& path : {options.egraph, options.dot}) {
        std::error_code ignored;
        if (std::filesystem::equivalent(program.sources.path(FileId(i)), path, ignored))
          throw Failure(
              fmt::format("'{}' is a rule file; it will not be overwritten", path.string()));
      }
    }
  }

  // The text of an option is a file of that name, so that a message can point into it.
  dsl::Name word(const char* option, const std::string& text) {
    const FileId file = compilation.program.sources.add(option, text);
    const std::string_view kept = program.sources.text(file);
    return {kept, {file, 0, static_cast<std::uint32_t>(kept.size())}};
  }

  std::vector<const dsl::Node*> parse(const char* option, std::span<const std::string> texts) {
    std::vector<const dsl::Node*> nodes;
    for (const std::string& text : texts) {
      const FileId file = word(option, text).location.file;
      std::optional<dsl::Node> node =
          dsl::parse_term(program.sources, file, compilation.diagnostics);
      if (!node) throw dsl::FollowOnMistake();
      nodes.push_back(&nodes_.emplace_back(std::move(*node)));
    }
    return nodes;
  }

  Selection given_rules() {
    std::vector<dsl::Name> names;
    names.reserve(options.rules.size());
    for (const std::string& name : options.rules) names.push_back(word("--rules", name));
    return theory.rules_named(names);
  }

  template <class Item>
  const Item* named(const std::vector<Item>& items, std::string_view name) const {
    const auto found =
        std::ranges::find(items, name, [](const Item& item) { return item.name.text; });
    return found == items.end() ? nullptr : &*found;
  }

  void run_gate() {
    is_refinement_.resize(program.rules.size());
    if (arguments.no_verify) return;
    verify::Report report = prove(arguments, compilation);
    if (has_failed(arguments, compilation)) throw dsl::FollowOnMistake();
    is_refinement_ = std::move(report.is_refinement);
    for (const verify::Outcome& outcome : report.rules) {
      if (outcome.state == verify::State::Assumed) assumed_.emplace(outcome.location, outcome.name);
    }
  }

  // The equalities among the selected rules that can rewrite this term.
  Selection equalities(const Selection& selected, const Written& start) {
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

  theory::Machine& start(EGraph& graph) {
    return *(machine = std::make_unique<theory::Machine>(language, compilation.forest, graph));
  }

  // Throws a `Mistake` if the theory rejects some part of the term.
  void check_input(const Written& input) {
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

  saturate::Options run_options() const {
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

  void write_graph(const EGraph& graph, std::span<const ClassId> roots,
                   const saturate::Cost& cost) const {
    if (options.egraph.empty() && options.dot.empty()) return;
    const SerializedGraph serialized = serialize(language, graph, roots, cost);
    if (!options.egraph.empty()) replace_file(options.egraph, write_serialized(serialized));
    if (!options.dot.empty()) replace_file(options.dot, draw_graph(serialized));
  }

  // Says on standard error what the result rests on, and gives the same as a field of JSON.
  std::string close() {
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
    return fmt::format(R"("rules":{{"used":{},"assumed":{},"left_out":[{}]}})", used_.size(),
                       assumed, fmt::join(names, ","));
  }

  const Arguments& arguments;
  const SaturateArguments& options;
  Compilation& compilation;
  const dsl::Program& program;
  theory::Theory theory;
  theory::Language& language;
  std::unique_ptr<theory::Machine> machine;  // Of the latest graph.

 private:
  using Key = std::pair<Location, std::string>;

  std::deque<dsl::Node> nodes_;
  Store<dsl::RuleId, bool> is_refinement_;
  std::set<Key> assumed_;
  std::set<Key> used_;
  std::set<Key> left_out_;
};

// `skerry saturate`.

struct Costs {
  double tree = 0;
  double dag = 0;
};

// Of a term, with the facts that it shows by itself.
Costs costs_of(Session& session, TermId term, dsl::TermId cost_term) {
  EGraph graph(session.language.terms);
  theory::Machine machine(session.language, session.compilation.forest, graph);
  const ClassId root = graph.add(term);
  graph.rebuild();
  const saturate::Cost cost = machine.cost(cost_term);
  Costs costs = {saturate::Extractor(graph, cost).cost(root).value_or(0), 0};
  for (const saturate::Node& node : graph.nodes()) costs.dag += cost(node.id, node);
  return costs;
}

struct Best {
  TermId term;
  bool is_optimal;
};

Best extract_best(Session& session, const EGraph& graph, ClassId root, TermId start,
                  dsl::TermId cost_term) {
  const saturate::Cost cost = session.machine->cost(cost_term);
  const std::string& method = session.options.method;
  if (method == "tree") {
    const std::optional<saturate::Found> found = saturate::Extractor(graph, cost).cheapest(root);
    return {found ? found->term : start, true};
  }
  const saturate::FlatGraph flat = serialize(session.language, graph, {&root, 1}, cost).graph;
  const std::chrono::duration<double> time(session.run_options().limits.seconds);
  const std::optional<saturate::Extraction> found =
      method == "dag" ? extract_dag(flat) : extract_exact(flat, verify::choice_solver(time));
  if (!found) return {start, false};
  Store<saturate::FlatClassId, TermId> terms(flat.class_count);
  for (const saturate::FlatClassId id : found->order) {
    const saturate::FlatNodeId node = found->choice[id];
    std::vector<TermId> operands;
    for (const saturate::FlatClassId operand : flat.nodes[node].operands)
      operands.push_back(terms[operand]);
    terms[id] = session.language.terms.make(graph.nodes()[node.index()].symbol, operands);
  }
  // A heuristic may miss what the input has already.
  if (costs_of(session, start, cost_term).dag < found->dag_cost && !found->is_optimal)
    return {start, false};
  return {terms[flat.roots[0]], found->is_optimal};
}

theory::Goal read_goal(Session& session) {
  const SaturateArguments& options = session.options;
  if (!options.names.empty()) {
    if (const theory::Goal* goal = session.named(session.theory.goals, options.names[0]))
      return *goal;
    Suggestion suggestion(options.names[0]);
    for (const theory::Goal& goal : session.theory.goals) suggestion.offer(goal.name.text);
    throw Failure(fmt::format("there is no goal '{}'{}", options.names[0], suggestion.text()));
  }
  theory::Reader& reader = session.theory.reader;
  theory::Goal goal = {{}, reader.terms(session.parse("--term", options.terms))[0], {}};
  theory::Goal::Stage stage = {{}, goal.start.location, session.given_rules(), {}};
  if (!options.cost.empty())
    stage.cost = session.theory.cost_named(session.word("--cost", options.cost));
  for (const dsl::Node* node : session.parse("--sketch", options.sketches))
    goal.stages.push_back({reader.sketch(*node), node->location, stage.rules, stage.cost});
  if (goal.stages.empty()) goal.stages.push_back(stage);
  return goal;
}

std::vector<saturate::Outcome> follow_goal(Session& session, const theory::Goal& goal) {
  std::vector<saturate::Stage> stages;
  saturate::Cost cost;
  for (const theory::Goal::Stage& stage : goal.stages) {
    const auto set_up = [&, rules = session.equalities(stage.rules, goal.start)](EGraph& graph) {
      cost = session.start(graph).cost(stage.cost);
      return session.machine->matcher(rules);
    };
    stages.push_back({stage.sketch, set_up, session.run_options(), std::ref(cost)});
  }
  return follow(session.language.terms, goal.start.term, stages,
                [&](EGraph& graph, ClassId root) { session.write_graph(graph, {&root, 1}, cost); });
}

std::string saturate_term(Session& session) {
  const theory::Goal goal = read_goal(session);
  session.check_input(goal.start);
  session.run_gate();
  const theory::Language& language = session.language;
  std::vector<saturate::Outcome> outcomes;
  bool is_optimal = true;
  if (session.options.names.empty() && session.options.sketches.empty()) {
    EGraph graph(session.language.terms);
    const saturate::Cost cost = session.start(graph).cost(goal.stages[0].cost);
    const ClassId root = graph.add(goal.start.term);
    const Selection rules = session.equalities(goal.stages[0].rules, goal.start);
    const Report report = run(graph, session.machine->matcher(rules), session.run_options());
    session.write_graph(graph, {&root, 1}, cost);
    const Best best = extract_best(session, graph, root, goal.start.term, goal.stages[0].cost);
    outcomes.push_back({report, saturate::Found{best.term, 0}});
    is_optimal = best.is_optimal;
  } else {
    outcomes = follow_goal(session, goal);
  }
  std::string text;
  std::vector<std::string> stages;
  for (const auto& [report, found] : outcomes) {
    text += fmt::format("; {}\n", describe(report));
    stages.push_back(fmt::format(R"({{{},"term":{}}})", fields(report),
                                 found ? json_string(language.show(found->term)) : "null"));
  }
  const auto& [report, found] = outcomes.back();
  const theory::Goal::Stage& last = goal.stages[outcomes.size() - 1];
  std::string result = R"("term":null)";
  if (found) {
    const Costs before = costs_of(session, goal.start.term, last.cost);
    const Costs after = costs_of(session, found->term, last.cost);
    const std::string shown = language.show(found->term);
    text += fmt::format("; tree cost {} -> {}, DAG cost {} -> {}{}\n{}\n", before.tree, after.tree,
                        before.dag, after.dag, is_optimal ? "" : ", not proved optimal", shown);
    result = fmt::format(R"("input_tree_cost":{},"input_dag_cost":{},"tree_cost":{},"dag_cost":{},)"
                         R"("optimal":{},"size":{},"term":{})",
                         before.tree, before.dag, after.tree, after.dag, is_optimal,
                         language.terms.size(found->term), json_string(shown));
  } else {
    session.compilation.diagnostics.error(last.location,
                                          "this sketch is not reached: " + describe(report));
  }
  const std::string rules = session.close();
  if (!session.arguments.json) return text;
  return fmt::format("{{{},{},{},\"stages\":[{}]}}\n", fields(report), result, rules,
                     fmt::join(stages, ","));
}

// `skerry prove`.

struct Verdict {
  std::string_view name;
  std::vector<Report> reports{};
  std::optional<theory::WrittenProof> proof{};  // One that the checker has accepted.
};

theory::WrittenProof search_proof(Session& session, const theory::Theorem& theorem,
                                  const Selection& rules, Verdict& verdict) {
  std::vector<TermId> chain;
  chain.reserve(theorem.chain.size());
  for (const Written& term : theorem.chain) chain.push_back(term.term);
  const saturate::Proof proof = saturate::prove(
      session.language.terms, chain,
      [&](EGraph& graph) { return session.start(graph).matcher(rules); }, session.run_options(),
      [&](EGraph& graph, ClassId from, ClassId to) {
        session.write_graph(graph, std::array{from, to}, session.machine->cost({}));
      });
  verdict.reports = proof.reports;
  if (!proof.is_equal) {
    throw Mistake{theorem.chain[proof.reports.size()].location,
                  fmt::format("'{}' is not proved: this term was not shown equal to the one "
                              "before; {}",
                              theorem.name.text, describe(proof.reports.back()))};
  }
  const auto is_too_large = [&](const saturate::Step& step) {
    return session.language.terms.size(step.term) > theory::max_shown_size;
  };
  if (!proof.explanation || std::ranges::any_of(proof.explanation->steps, is_too_large)) {
    throw Mistake{theorem.name.location,
                  "these terms are equal, but the explanation is too long to check; add a guide"};
  }
  theory::WrittenProof written = {theorem.name, theorem.chain[0], {}};
  for (const saturate::Step& step : proof.explanation->steps) {
    const dsl::Rule& rule = session.program.rules[dsl::RuleId(saturate::index(step.rule))];
    written.steps.push_back(
        {{rule.name, rule.location}, step.is_backward, {step.term, theorem.name.location}});
  }
  return written;
}

// Either may be null. A proof that is written out is only replayed.
Verdict settle(Session& session, const theory::Theorem* theorem,
               const theory::WrittenProof* written) {
  Verdict verdict = {theorem != nullptr ? theorem->name.text : written->name.text};
  try {
    const Selection rules = theorem != nullptr
                                ? session.equalities(theorem->rules, theorem->chain[0])
                                : session.equalities({}, written->start);
    if (theorem != nullptr) {
      for (const Written& term : theorem->chain) session.check_input(term);
    }
    theory::WrittenProof proof =
        written != nullptr ? *written : search_proof(session, *theorem, rules, verdict);
    const TermId end = proof.steps.empty() ? proof.start.term : proof.steps.back().result.term;
    if (theorem != nullptr &&
        (proof.start.term != theorem->chain[0].term || end != theorem->chain.back().term)) {
      throw Mistake{proof.name.location,
                    "this proof does not lead from its theorem's first term to the last"};
    }
    replay(session.language, session.compilation.forest, rules, proof);
    verdict.proof = std::move(proof);
  } catch (const Mistake& mistake) {
    session.compilation.diagnostics.report(mistake);
  }
  return verdict;
}

std::string as_text(const theory::Language& language, const Verdict& verdict) {
  std::string text;
  for (const Report& report : verdict.reports) text += fmt::format("; {}\n", describe(report));
  if (!verdict.proof) return text + fmt::format("; {} is not proved\n", verdict.name);
  const TermId start = verdict.proof->start.term;
  std::string first = language.show(start);
  if (language.operator_of(language.head(start)) == nullptr)
    first =
        fmt::format("(typed {} {})", language.program.types[language.type(start)].name.text, first);
  text += fmt::format("(proof {}\n  (from {})", verdict.name, first);
  for (const theory::WrittenProof::Step& step : verdict.proof->steps) {
    const char* quote = dsl::is_identifier(step.rule.text) ? "" : "\"";
    text += fmt::format("\n  ({0} {1}{2}{1} {3})", step.is_backward ? "back" : "by", quote,
                        step.rule.text, language.show(step.result.term));
  }
  return text + ")\n";
}

std::string as_json(const theory::Language& language, const Verdict& verdict) {
  std::vector<std::string> searches;
  searches.reserve(verdict.reports.size());
  for (const Report& report : verdict.reports) searches.push_back("{" + fields(report) + "}");
  std::string text =
      fmt::format(R"({{"name":{},"proved":{},"searches":[{}])", json_string(verdict.name),
                  verdict.proof.has_value(), fmt::join(searches, ","));
  if (!verdict.proof) return text + "}";
  std::vector<std::string> steps;
  for (const theory::WrittenProof::Step& step : verdict.proof->steps) {
    steps.push_back(fmt::format(R"({{"rule":{},"backward":{},"term":{}}})",
                                json_string(step.rule.text), step.is_backward,
                                json_string(language.show(step.result.term))));
  }
  return text + fmt::format(R"(,"from":{},"steps":[{}]}})",
                            json_string(language.show(verdict.proof->start.term)),
                            fmt::join(steps, ","));
}

// Those that are asked for, or else those of the files that were named.
std::vector<std::string_view> theorem_names(const Session& session) {
  std::vector<std::string_view> known;
  std::vector<std::string_view> own;
  const auto offer = [&](const dsl::Name& name) {
    known.push_back(name.text);
    if (!session.program.imported.contains(name.location.file) &&
        std::ranges::count(own, name.text) == 0)
      own.push_back(name.text);
  };
  for (const theory::Theorem& theorem : session.theory.theorems) offer(theorem.name);
  for (const theory::WrittenProof& proof : session.theory.proofs) offer(proof.name);
  const std::vector<std::string>& asked = session.options.names;
  if (asked.empty() && own.empty())
    throw Failure("these files state no theorem; give --term twice, or --theorem NAME");
  for (const std::string& name : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    Suggestion suggestion(name);
    for (const std::string_view other : known) suggestion.offer(other);
    throw Failure(fmt::format("there is no theorem '{}'{}", name, suggestion.text()));
  }
  return asked.empty() ? own : std::vector<std::string_view>(asked.begin(), asked.end());
}

std::string prove_theorems(Session& session) {
  std::vector<Verdict> verdicts;
  if (session.options.terms.empty()) {
    const std::vector<std::string_view> names = theorem_names(session);
    session.run_gate();
    for (const std::string_view name : names) {
      verdicts.push_back(settle(session, session.named(session.theory.theorems, name),
                                session.named(session.theory.proofs, name)));
    }
  } else {
    const std::vector<Written> chain =
        session.theory.reader.terms(session.parse("--term", session.options.terms));
    const theory::Theorem theorem = {{"claim", chain[0].location}, session.given_rules(), chain};
    session.run_gate();
    verdicts.push_back(settle(session, &theorem, nullptr));
  }
  std::vector<std::string> parts;
  parts.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts)
    parts.push_back((session.arguments.json ? as_json : as_text)(session.language, verdict));
  const auto proved = std::ranges::count_if(verdicts, [](const Verdict& v) { return !!v.proof; });
  const std::string rules = session.close();
  session.compilation.closing_remark +=
      fmt::format("{} proved, {} not proved\n", proved, std::ssize(verdicts) - proved);
  if (!session.arguments.json) return fmt::to_string(fmt::join(parts, "\n"));
  return fmt::format("{{\"proved\":{},{},\"theorems\":[{}]}}\n", proved == std::ssize(verdicts),
                     rules, fmt::join(parts, ","));
}

}  // namespace

void check_theory(Compilation& compilation) {
  const theory::Theory checked(compilation.program, *compilation.model, compilation.diagnostics);
}

std::string run_saturation(const Arguments& arguments, Compilation& compilation) {
  Session session(arguments, compilation);
  try {
    return arguments.command == "prove" ? prove_theorems(session) : saturate_term(session);
  } catch (const dsl::FollowOnMistake&) {
    return "";
  }
}

}  // namespace skerry::cli
