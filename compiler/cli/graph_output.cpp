#include "compiler/cli/graph_output.hpp"

#include <fmt/format.h>

namespace skerry::cli {

using saturate::ClassId;
using saturate::FlatClassId;
using saturate::FlatNodeId;

SerializedGraph serialize(const theory::Language& language, const saturate::EGraph& graph,
                          std::span<const ClassId> roots, const saturate::Cost& cost) {
  const auto flat = [&](ClassId id) {
    return FlatClassId(std::ranges::lower_bound(graph.classes(), graph.find(id)) -
                       graph.classes().begin());
  };
  SerializedGraph out;
  out.graph.class_count = graph.classes().size();
  std::ranges::transform(roots, std::back_inserter(out.graph.roots), flat);
  for (const ClassId id : graph.classes()) {
    for (const saturate::Node& node : graph.nodes(id)) {
      saturate::FlatGraph::Node made = {flat(id), cost(id, node), {}};
      std::ranges::transform(node.operands(), std::back_inserter(made.operands), flat);
      out.graph.nodes.add(std::move(made));
      out.operators.add(language.label(language.terms[node.symbol]));
    }
  }
  return out;
}

std::string draw_graph(const SerializedGraph& serialized) {
  const saturate::FlatGraph& graph = serialized.graph;
  Store<FlatClassId, std::vector<FlatNodeId>> members(graph.class_count);
  for (const FlatNodeId id : graph.nodes.ids()) members[graph.nodes[id].owner].push_back(id);
  std::string text = "digraph egraph {\n  compound=true\n  node [shape=box]\n";
  auto out = std::back_inserter(text);
  for (const FlatClassId id : members.ids()) {
    const bool is_root = std::ranges::count(graph.roots, id) > 0;
    fmt::format_to(out, "  subgraph cluster_{} {{\n    style={}\n", id.index(),
                   is_root ? "bold" : "dashed");
    for (const FlatNodeId node : members[id])
      fmt::format_to(out, "    n{} [label={}]\n", node.index(),
                     json_string(serialized.operators[node]));
    text += "  }\n";
  }
  for (const FlatNodeId id : graph.nodes.ids()) {
    const saturate::FlatGraph::Node& node = graph.nodes[id];
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const FlatClassId operand = node.operands[i];
      // Graphviz cannot end an edge at the box that it starts in.
      fmt::format_to(
          out, "  n{} -> n{} [taillabel={}{}]\n", id.index(), members[operand][0].index(), i,
          operand == node.owner ? "" : fmt::format(", lhead=cluster_{}", operand.index()));
    }
  }
  return text + "}\n";
}

}  // namespace skerry::cli
