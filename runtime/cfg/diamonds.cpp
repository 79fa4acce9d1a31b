// A branch whose two ways meet at once, after little pure work, becomes `select`s.
#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

constexpr std::size_t max_speculated = 3;  // Instructions of both arms, without constants.
constexpr std::size_t max_selects = 3;
constexpr std::size_t max_arm_size = 8;

bool is_quick_on_floats(ir::Opcode opcode) {
  using enum ir::Opcode;
  return opcode == fadd || opcode == fsub || opcode == fneg || opcode == fabs || opcode == select;
}

// Constants and truncations are nearly free.
std::optional<std::size_t> speculation_cost(const Graph& graph, BlockId arm) {
  const ir::Function& function = graph.function();
  const ir::Block& block = function.blocks[arm];
  if (block.is_cold || !block.parameters.empty() || block.instructions.size() > max_arm_size)
    return std::nullopt;
  std::size_t cost = 0;
  for (const ValueId id : std::span(block.instructions).first(block.instructions.size() - 1)) {
    const ir::Node& node = function[id];
    if (info(node.opcode).is_skeleton || node.result_count != 1) return std::nullopt;
    if (node.opcode == ir::Opcode::tls_value) return std::nullopt;
    if (node.operand_count == 0 || node.opcode == ir::Opcode::ireduce) continue;
    if ((ir::is_float(node.type) || ir::is_float(function.type(function.operands(id)[0]))) &&
        !is_quick_on_floats(node.opcode) && node.opcode != ir::Opcode::fcmp)
      return std::nullopt;
    ++cost;
  }
  return cost;
}

bool is_small_diamond(const Graph& graph, BlockId block) {
  if (graph.successors(block).size() != 2 ||
      !graph.function()[graph.terminator(block)].is(ir::Opcode::brif))
    return false;
  const std::array ends = {graph.end_of_arm({block, 0}), graph.end_of_arm({block, 1})};
  const ir::Edge& first = edge_at(graph.function(), ends[0]);
  const ir::Edge& second = edge_at(graph.function(), ends[1]);
  if (first.target != second.target || graph.loop_of(first.target) != graph.loop_of(block))
    return false;
  std::size_t speculated = 0;
  for (const EdgeRef end : ends) {
    if (end.source != block)
      speculated += speculation_cost(graph, end.source).value_or(max_speculated + 1);
  }
  std::size_t selects = 0;
  for (std::size_t i = 0; i < first.arguments.size(); ++i) {
    if (first.arguments[i] == second.arguments[i]) continue;
    // Floats take a mask, or on some machines a branch after all.
    if (!ir::is_float(graph.function().type(first.arguments[i]))) {
      ++selects;
    } else if (speculated == 0 || graph.function()[graph.selector(block)].is(ir::Opcode::fcmp)) {
      selects += max_selects;
    } else {
      return false;
    }
  }
  return speculated <= max_speculated && selects <= max_selects;
}

}  // namespace

// An inner diamond leaves a chain, which may be the arm of the next one out.
void select_diamonds(Graph& graph, Budget& budget) {
  for (const BlockId start : graph.function().blocks.ids()) {
    for (BlockId block = start; block && is_small_diamond(graph, block) && budget.spend(0);) {
      graph.flatten(block);
      if (graph.can_straighten(block)) {
        graph.straighten(block);
        if (is_small_diamond(graph, block)) continue;
      }
      block = graph.dominator(block);
    }
  }
}

}  // namespace skerry::cfg
