#include "runtime/aegraph/insight.hpp"

#include <fmt/format.h>

#include "runtime/cfg/dot.hpp"
#include "runtime/ir/spelling.hpp"

namespace skerry::aegraph {
namespace {

constexpr unsigned traced_depth = 3;

std::string immediate_text(ir::Field field, Immediate bits, Type type) {
  switch (field) {
    case ir::Field::Constant: return fmt::format(" {}", ir::literal_text(bits, type));
    case ir::Field::IntCondition:
    case ir::Field::FloatCondition: return fmt::format(" {}", ir::keywords(field)[bits]);
    case ir::Field::Flags: return "";
    case ir::Field::Offset:
      return bits == 0 ? "" : fmt::format(" {:+}", static_cast<std::int32_t>(bits));
    case ir::Field::TrapCode: return fmt::format(" {}", ir::trap_name(bits));
    case ir::Field::Label: return fmt::format(" edge{}", bits);
    default: return fmt::format(" {}{}", ir::prefix(field), bits);
  }
}

// A node without its operands.
std::string head_text(const Node& node) {
  if (node.kind == Node::Kind::Parameter)
    return fmt::format("parameter {} of block{}", node.immediates[1], node.immediates[0]);
  if (node.kind == Node::Kind::Result) return "result";
  if (node.kind == Node::Kind::Tuple) return "results";
  std::string text(info(node.opcode).name);
  if (node.type != Type::None) text += fmt::format(".{}", ir::type_name(node.type));
  std::size_t next = 0;
  for (const ir::Field field : ir::fields(node.opcode)) {
    if (field != ir::Field::Operand)
      text += immediate_text(field, node.immediates[next++], node.type);
  }
  return text;
}

// Below the top, leaves and whatever is deep go by their names in the drawing.
std::string term_text(const Graph& graph, NodeId value, unsigned depth = 0) {
  const NodeId id = graph[value].best;
  const Node& node = graph[id];
  const bool is_named = node.kind == Node::Kind::Parameter || node.kind == Node::Kind::Result ||
                        (node.kind == Node::Kind::Effect ? depth > 0 : depth >= traced_depth);
  if (is_named && !graph.is_constant(id)) return fmt::format("n{}", id.index());
  std::string text = fmt::format("({}", head_text(node));
  for (const NodeId operand : node.inputs())
    text += fmt::format(" {}", term_text(graph, operand, depth + 1));
  return text + ")";
}

}  // namespace

void Insight::start(const ir::Function& function) {
  if (trace || draw) function_ = ir::symbol_text(function.name);
  phase_start_ = std::chrono::steady_clock::now();
}

void Insight::finish(Phase phase) {
  const auto now = std::chrono::steady_clock::now();
  times[static_cast<std::size_t>(phase)] += now - std::exchange(phase_start_, now);
}

bool Insight::allows(const skerry_1::RuleInfo& rule, const Graph& graph, NodeId from, NodeId to) {
  if (fuel && rewrites >= *fuel) return false;
  ++rewrites;
  const std::string_view name = rule.name.empty() ? "(unnamed)" : rule.name;
  auto count = firings.find(name);
  if (count == firings.end()) count = firings.emplace(name, 0).first;
  ++count->second;
  if (trace) {
    trace(fmt::format("{} {} {}{}: {}{}\n", rewrites, function_, name,
                      rule.file.empty() ? "" : fmt::format(" ({}:{})", rule.file, rule.line),
                      term_text(graph, from),
                      to ? fmt::format(" => {}", term_text(graph, to)) : ""));
  }
  return true;
}

void Insight::show(const Graph& graph) const {
  if (!draw) return;
  std::string out =
      fmt::format("digraph {{\nlabel=\"{}\"\nlabelloc=t\nnode [shape=box fontname=monospace]\n",
                  cfg::escaped_for_dot(function_));
  const auto add = std::back_inserter(out);
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const Node& node = graph[NodeId(i)];
    if (node.kind == Node::Kind::Union) {
      fmt::format_to(add, "n{0} [label=\"n{0}: best n{1}\" shape=ellipse style=dashed]\n", i,
                     node.best.index());
      for (const NodeId member : node.inputs())
        fmt::format_to(add, "n{} -> n{} [style=dashed]\n", i, member.index());
      continue;
    }
    fmt::format_to(add, "n{0} [label=\"n{0}: {1}\"{2}]\n", i, head_text(node),
                   node.kind == Node::Kind::Pure ? "" : " style=filled");
    for (std::size_t k = 0; k < node.operand_count; ++k)
      fmt::format_to(add, "n{} -> n{} [label={}]\n", i, node.operands[k].index(), k);
    if (node.rewritten && graph[node.rewritten].kind != Node::Kind::Union &&
        node.rewritten != NodeId(i)) {
      fmt::format_to(add, "n{} -> n{} [style=dotted color=blue constraint=false]\n", i,
                     node.rewritten.index());
    }
  }
  draw(out + "}\n");
}

}  // namespace skerry::aegraph
