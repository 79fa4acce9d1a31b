// The one file that is compiled again when a rule changes.
#include "generated/opt.hpp"
#include "runtime/aegraph/rewriter.hpp"

namespace skerry::aegraph {

bool shipped_rules(Rewriter& rewriter, NodeId value, skerry_1::Yield<Rewrite> yield) {
  return opt::simplify(rewriter, value, yield);
}

}  // namespace skerry::aegraph
