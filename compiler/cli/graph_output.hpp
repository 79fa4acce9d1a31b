// An e-graph as JSON, for the extractors that share terms, and for Graphviz.
#pragma once

#include "compiler/cli/serialized.hpp"
#include "compiler/theory/language.hpp"
#include "skerry/saturate/sketch.hpp"

namespace skerry::cli {

// Its nodes are in the order of `graph.nodes()`. The graph must be rebuilt.
SerializedGraph serialize(const theory::Language& language, const saturate::EGraph& graph,
                          std::span<const saturate::ClassId> roots, const saturate::Cost& cost);

// Each class is a box around its nodes.
std::string draw_graph(const SerializedGraph& serialized);

}  // namespace skerry::cli
