#include "runtime/cfg/constants.hpp"

#include <algorithm>

#include "generated/clif_meanings.hpp"

namespace skerry::cfg {
namespace {

using skerry_1::Outcome;

struct NoMemory {
  static bool load(U128 /*address*/, unsigned /*bits*/, U128& /*value*/) { return false; }
  static bool store(U128 /*address*/, unsigned /*bits*/, U128 /*value*/) { return false; }
};

Outcome run(const ir::Function& function, ValueId instruction, std::span<const U128> operands,
            U128& result) {
  const ir::Node& node = function[instruction];
  NoMemory memory;
  return clif_meanings::evaluate(
      node.opcode,
      function.find_signature(node.opcode, node.type, function.operands(instruction)).value(),
      operands, node.immediates, {&result, 1}, memory);
}

// Floats are left alone, since the machine may choose another NaN than the evaluator does.
bool is_foldable(const ir::Node& node) {
  return node.kind == ir::Node::Kind::Instruction && node.result_count == 1 &&
         !ir::is_float(node.type) && !info(node.opcode).is_skeleton;
}

}  // namespace

std::optional<U128> fold(const ir::Function& function, ValueId instruction,
                         std::span<const U128> operands) {
  U128 result = 0;
  if (!is_foldable(function[instruction]) ||
      run(function, instruction, operands, result).kind != Outcome::Kind::Done)
    return std::nullopt;
  return result;
}

std::uint32_t taken_label(const ir::Function& function, ValueId branch, U128 selector) {
  U128 unused = 0;
  return run(function, branch, {&selector, 1}, unused).label;
}

void Constants::follow(EdgeRef edge) {
  const ir::Edge& followed = edge_at(graph_.function(), edge);
  decltype(known_) next;
  for (std::size_t i = 0; i < followed.arguments.size(); ++i) {
    if (const std::optional<U128> value = value_of(followed.arguments[i]))
      next.emplace_back(graph_.function().blocks[followed.target].parameters[i], *value);
  }
  for (const auto& entry : known_) {
    if (graph_.home(entry.first) != followed.target) next.push_back(entry);
  }
  known_ = std::move(next);
}

std::optional<U128> Constants::evaluate(ValueId value, unsigned depth) const {
  const ir::Function& function = graph_.function();
  const ir::Node& node = function[value];
  if (node.is(ir::Opcode::iconst)) return node.immediates[0];
  if (depth == 0 || ir::is_float(node.type)) return std::nullopt;
  if (node.kind == ir::Node::Kind::Parameter) {
    for (const auto& [parameter, constant] : known_) {
      if (parameter == value) return constant;
    }
    const BlockId block = graph_.home(value);
    if (graph_.predecessors(block).size() != 1) return std::nullopt;
    const ir::Values& parameters = function.blocks[block].parameters;
    const std::size_t position = std::ranges::find(parameters, value) - parameters.begin();
    return evaluate(edge_at(function, graph_.predecessors(block)[0]).arguments[position],
                    depth - 1);
  }
  if (!is_foldable(node)) return std::nullopt;
  std::array<U128, 3> operands;
  std::size_t count = 0;
  for (const ValueId operand : function.operands(value)) {
    const std::optional<U128> known = evaluate(operand, depth - 1);
    if (!known) return std::nullopt;
    operands.at(count++) = *known;
  }
  return fold(function, value, {operands.data(), count});
}

std::optional<EdgeRef> Constants::taken_edge(BlockId block) const {
  const ValueId terminator = graph_.terminator(block);
  if (graph_.successors(block).size() == 1) return EdgeRef{block, 0};
  if (graph_.successors(block).empty()) return std::nullopt;
  const std::optional<U128> selector = value_of(graph_.selector(block));
  if (!selector) return std::nullopt;
  return EdgeRef{block, taken_label(graph_.function(), terminator, *selector)};
}

}  // namespace skerry::cfg
