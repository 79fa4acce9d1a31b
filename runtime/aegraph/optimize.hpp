// The mid-end: rewriting, value numbering, alias analysis, code motion and dead-code elimination.
#pragma once

#include "runtime/aegraph/machine.hpp"
#include "runtime/aegraph/rewriter.hpp"
#include "runtime/cfg/graph.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::aegraph {

struct Options {
  Rules rules = shipped_rules;
  Limits limits{};
  Statistics* statistics = nullptr;  // If given, it is added to.
  Machine machine{};
  ExtraRules extra_rules{};    // If given, these are tried after `rules`.
  Insight* insight = nullptr;  // If given, it sees each rewrite, and may refuse it.
};

// Gives the graph new code. Its blocks, edges, dominators and loops stay as they are.
void optimize(cfg::Graph& graph, const Options& options = {});

// An equivalent of a function that the IR's verifier accepts, by way of its graph.
ir::Function optimize(const ir::Function& function, const Options& options = {});

}  // namespace skerry::aegraph
