#include "runtime/aegraph/optimize.hpp"

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {

ir::Function optimize(const ir::Function& function, const Options& options) {
  const cfg::Analysis flow = cfg::analyze(function);
  if (const std::optional<ir::Function> prepared = cfg::with_preheaders(function, flow))
    return optimize(*prepared, cfg::analyze(*prepared), options);
  return optimize(function, flow, options);
}

ir::Function optimize(const ir::Function& function, const cfg::Analysis& flow,
                      const Options& options) {
  Statistics unwanted;
  const Input input = {function, flow, cfg::dominance_order(function, flow)};
  const Program program = build(input, options.rules, options.limits,
                                options.statistics != nullptr ? *options.statistics : unwanted);
  return elaborate(input, program, find_live_nodes(input, program));
}

}  // namespace skerry::aegraph
