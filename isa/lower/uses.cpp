#include "isa/lower/uses.hpp"

namespace skerry::isa {

bool is_ordered(const ir::Node& access) {
  using namespace ir::memory_flag;
  return (access.immediates[0] & (notrap | is_volatile)) != notrap;
}

bool has_effect(const ir::Node& node) {
  const auto& op = info(node.opcode);
  return op.loads && !op.stores ? is_ordered(node) : op.is_skeleton;
}

Uses::Uses(const ir::Function& function) : function_(function), values_(function.value_count()) {
  order_blocks();
  std::uint32_t epoch = 0;
  for (const ir::BlockId id : postorder_) {
    const ir::Block& block = function.blocks[id];
    ++epoch;
    for (const ir::ValueId instruction : block.instructions) {
      values_[instruction].epoch = epoch;
      if (has_effect(function[instruction])) ++epoch;
      if (function[instruction].opcode == ir::Opcode::stack_addr) takes_slot_address_ = true;
      for (const ir::ValueId operand : function.operands(instruction))
        add_use(operand, instruction);
    }
    for (const ir::Edge& edge : block.successors) {
      for (const ir::ValueId argument : edge.arguments) add_use(argument, {});
    }
  }
}

void Uses::order_blocks() {
  Store<ir::BlockId, bool> is_seen(function_.blocks.size(), false);
  std::vector<std::pair<ir::BlockId, std::size_t>> path = {{ir::Function::entry, 0}};
  is_seen[ir::Function::entry] = true;
  while (!path.empty()) {
    auto& [block, visited] = path.back();
    const std::vector<ir::Edge>& successors = function_.blocks[block].successors;
    if (visited == successors.size()) {
      postorder_.push_back(block);
      path.pop_back();
    } else if (const ir::BlockId next = successors[visited++].target; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

void Uses::add_use(ir::ValueId value, ir::ValueId user) {
  ++values_[value].count;
  values_[value].user = user;
}

bool Uses::passes_no_effect(ir::ValueId load, ir::ValueId root) const {
  const ir::Node& node = function_[load];
  if (node.kind != ir::Node::Kind::Instruction || !info(node.opcode).loads) return false;
  return values_[load].epoch + (has_effect(node) ? 1 : 0) == values_[root].epoch;
}

}  // namespace skerry::isa
