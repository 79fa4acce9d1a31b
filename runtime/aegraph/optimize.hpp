// The mid-end: rewriting, value numbering, code motion and dead-code elimination, in one walk.
#pragma once

#include "runtime/aegraph/rewriter.hpp"
#include "runtime/cfg/analysis.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::aegraph {

struct Options {
  Rules rules = shipped_rules;
  Limits limits{};
  Statistics* statistics = nullptr;  // If given, it is added to.
};

// An equivalent of a function that the IR's verifier accepts.
ir::Function optimize(const ir::Function& function, const Options& options = {});

// The same, for a function whose control flow is known, and whose loops all have preheaders.
ir::Function optimize(const ir::Function& function, const cfg::Analysis& flow,
                      const Options& options = {});

}  // namespace skerry::aegraph
