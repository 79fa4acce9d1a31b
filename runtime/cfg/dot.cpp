#include "runtime/cfg/dot.hpp"

#include <fmt/format.h>

#include <sstream>

#include "runtime/cfg/analysis.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/spelling.hpp"

namespace skerry::cfg {
namespace {

// The printer starts each block at the margin, and indents its instructions.
Store<BlockId, std::string> block_labels(const ir::Function& function) {
  Store<BlockId, std::string> labels;
  std::istringstream text(ir::print(function));
  BlockId block;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("block")) block = labels.add("");
    if (block && !line.empty() && line != "}") labels[block] += escaped_for_dot(line) + "\\l";
  }
  return labels;
}

}  // namespace

// CLIF has already spelt any other odd byte of a name in digits.
std::string escaped_for_dot(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return out;
}

std::string to_dot(const ir::Function& function) {
  const Analysis flow = analyze(function);
  const Store<BlockId, std::string> labels = block_labels(function);
  std::string out =
      fmt::format("digraph {{\nlabel=\"{}\"\nlabelloc=t\nnode [shape=box fontname=monospace]\n",
                  escaped_for_dot(ir::symbol_text(function.name)));
  const auto add = std::back_inserter(out);

  // None stands for the end of a box.
  for (std::vector<LoopId> pending = {LoopForest::root}; !pending.empty();) {
    const LoopId loop = pending.back();
    pending.pop_back();
    if (!loop) {
      out += "}\n";
      continue;
    }
    if (const BlockId header = flow.loops.headers[loop]) {
      fmt::format_to(add, "subgraph cluster_{0} {{\nlabel=\"loop of block{0}\"\n", header.index());
      pending.emplace_back();
    }
    for (const BlockId block : flow.loops.bodies.members(loop))
      fmt::format_to(add, "block{} [label=\"{}\"]\n", block.index(), labels[block]);
    for (const LoopId inner : flow.loops.nesting.members(loop)) pending.push_back(inner);
  }

  for (const BlockId block : function.blocks.ids()) {
    if (!flow.loops.innermost(block))
      fmt::format_to(add, "block{} [label=\"{}\" color=gray]\n", block.index(), labels[block]);
    for (const ir::Edge& edge : function.blocks[block].successors)
      fmt::format_to(add, "block{} -> block{}\n", block.index(), edge.target.index());
    if (const BlockId dominator = flow.dominators.owner(block)) {
      fmt::format_to(add, "block{} -> block{} [style=dashed color=blue constraint=false]\n",
                     dominator.index(), block.index());
    }
  }
  return out + "}\n";
}

}  // namespace skerry::cfg
