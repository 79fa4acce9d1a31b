#include "runtime/aegraph/optimize.hpp"

#include "runtime/aegraph/program.hpp"
#include "runtime/cfg/tidy.hpp"

namespace skerry::aegraph {

void optimize(cfg::Graph& graph, const Options& options) {
  Statistics unwanted;
  const Input input = {graph.function(), graph.analysis(),
                       cfg::dominance_order(graph.function(), graph.analysis())};
  const Program program = build(input, options.rules, options.limits,
                                options.statistics != nullptr ? *options.statistics : unwanted);
  graph.replace_code(elaborate(input, program, find_live_nodes(input, program)));
}

ir::Function optimize(const ir::Function& function, const Options& options) {
  cfg::Graph graph(function);
  optimize(graph, options);
  return cfg::tidied(std::move(graph).release());
}

}  // namespace skerry::aegraph
