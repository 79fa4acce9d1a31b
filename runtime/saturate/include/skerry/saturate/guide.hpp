// Guided saturation: a chain of small searches, each in a fresh e-graph, in place of one large one.
#pragma once

#include "skerry/saturate/explain.hpp"
#include "skerry/saturate/runner.hpp"
#include "skerry/saturate/sketch.hpp"

namespace skerry::saturate {

// Attaches analyses to an empty graph, and gives the matcher for it.
using SetUp = std::function<Matcher(EGraph&)>;

struct Stage {
  Sketch sketch;
  SetUp set_up;
  Options options{};
  Cost cost{};
};

struct Outcome {
  Report report;
  std::optional<Found> found;  // The cheapest term that fits the sketch, if one was reached.
};

// Iterates until some term of `root` fits the sketch.
inline Outcome reach(EGraph& graph, ClassId root, const Sketch& sketch, const Matcher& matcher,
                     Options options = {}, const Cost& cost = {}) {
  Outcome outcome;
  options.is_reached = [&] {
    outcome.found = Extractor(graph, cost).cheapest(root, sketch);
    return outcome.found.has_value();
  };
  outcome.report = run(graph, matcher, options);
  return outcome;
}

// Each stage starts from the term that the one before has found. It stops at the first that fails.
// `look` is shown each stage's graph before that is dropped.
inline std::vector<Outcome> follow(Terms& terms, TermId start, std::span<const Stage> stages,
                                   const std::function<void(EGraph&, ClassId)>& look = {}) {
  std::vector<Outcome> outcomes;
  for (const Stage& stage : stages) {
    EGraph graph(terms);
    const Matcher matcher = stage.set_up(graph);
    const ClassId root = graph.add(start);
    outcomes.push_back(reach(graph, root, stage.sketch, matcher, stage.options, stage.cost));
    if (look) look(graph, root);
    const std::optional<Found>& found = outcomes.back().found;
    if (!found) break;
    start = found->term;
  }
  return outcomes;
}

struct Proof {
  std::vector<Report> reports;  // One for each pair, up to the first that was not shown equal.
  bool is_equal = false;
  std::optional<Explanation> explanation;  // From the first term to the last, unless too long.
};

// Shows each term of a chain equal to the next. `look` is shown each graph, and its two terms.
inline Proof prove(Terms& terms, std::span<const TermId> chain, const SetUp& set_up,
                   Options options = {},
                   const std::function<void(EGraph&, ClassId, ClassId)>& look = {}) {
  if (chain.empty()) throw std::invalid_argument("a proof needs terms");
  Proof proof = {{}, true, Explanation{chain[0], {}}};
  for (std::size_t i = 1; i < chain.size() && proof.is_equal; ++i) {
    EGraph graph(terms, true);
    const Matcher matcher = set_up(graph);
    const ClassId from = graph.add(chain[i - 1]);
    const ClassId to = graph.add(chain[i]);
    options.is_reached = [&] { return graph.find(from) == graph.find(to); };
    proof.reports.push_back(run(graph, matcher, options));
    proof.is_equal = proof.reports.back().stop == Stop::Reached;
    if (look) look(graph, from, to);
    const std::optional<Explanation> part = explain(graph, from, to);
    if (!part) proof.explanation.reset();
    if (part && proof.explanation) extend(*proof.explanation, part->steps);
  }
  return proof;
}

}  // namespace skerry::saturate
