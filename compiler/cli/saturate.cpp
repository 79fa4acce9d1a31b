// `skerry saturate`.
#include <fmt/format.h>

#include "compiler/cli/graph_output.hpp"
#include "compiler/cli/session.hpp"
#include "compiler/verify/optimizer.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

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

}  // namespace

std::string run_saturation(const Arguments& arguments, Compilation& compilation) {
  Session session(arguments, compilation);
  return saturate_term(session);
}

}  // namespace skerry::cli
