#include "runtime/aegraph/optimize.hpp"

#include "runtime/aegraph/insight.hpp"
#include "runtime/aegraph/program.hpp"
#include "runtime/cfg/tidy.hpp"

namespace skerry::aegraph {

void optimize(cfg::Graph& graph, const Options& options) {
  const auto finish = [&](Insight::Phase phase) {
    if (options.insight != nullptr) options.insight->finish(phase);
  };
  if (options.insight != nullptr) options.insight->start(graph.function());
  Statistics unwanted;
  const Input input = {graph, graph.function(), graph.analysis(),
                       cfg::dominance_order(graph.function(), graph.analysis())};
  Program program =
      build(input, options, options.statistics != nullptr ? *options.statistics : unwanted);
  if (options.insight != nullptr) options.insight->show(program.graph);
  finish(Insight::Phase::Build);
  const UseCounts uses = extract(input, program);
  finish(Insight::Phase::Extract);
  schedule(input, program, uses, options.machine);
  finish(Insight::Phase::Schedule);
  graph.recode([&](cfg::Graph::Recoding& output) {
    elaborate(input, program, uses, output);
    finish(Insight::Phase::Elaborate);
  });
  finish(Insight::Phase::CloseLoops);
}

ir::Function optimize(const ir::Function& function, const Options& options) {
  cfg::Graph graph(function);
  optimize(graph, options);
  return cfg::tidied(std::move(graph).release());
}

}  // namespace skerry::aegraph
