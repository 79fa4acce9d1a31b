#include "isa/lower/nodes.hpp"

#include <algorithm>

namespace skerry::isa {

using ir::ValueId;

Nodes::Call Nodes::call(ValueId id) const {
  const ir::Node& node = (*this)[id];
  if (is_added(id)) {
    const Routine& routine = *routines_[static_cast<std::size_t>(node.immediates[0])];
    return {&routine.symbol, &routine.signature};
  }
  const bool is_direct = node.opcode == ir::Opcode::call;
  return {is_direct ? &function_.callees[ir::CalleeId(node.immediates[0])].symbol : nullptr,
          &function_.call_signature(node.opcode, node.immediates[0])};
}

ValueId Nodes::add(ir::Opcode opcode, ir::Type type, std::span<const ValueId> operands,
                   std::span<const ir::Immediate> immediates) {
  const auto signatures = info(opcode).signatures;
  const auto found = std::ranges::find_if(signatures, [&](const auto& signature) {
    return signature.type == type &&
           std::ranges::equal(signature.operands, operands, {}, {},
                              [&](ValueId operand) { return (*this)[operand].type; });
  });
  assert(found != signatures.end() && "the operator does not exist at these types");
  return global(added_.make(opcode, found->results, operands, immediates));
}

ValueId Nodes::add_leaf(ir::Type type) {
  if (added_.blocks.empty()) added_.add_block();
  return global(added_.add_parameter(ir::Function::entry, type));
}

ValueId Nodes::add_call(std::string name, ir::Type result, std::span<const ValueId> arguments) {
  ir::Signature signature = {{}, {{result}}};
  for (const ValueId argument : arguments) signature.parameters.push_back({type(argument)});
  const ir::Immediate index = routines_.size();
  routines_.push_back(std::make_unique<Routine>(Routine{{std::move(name)}, std::move(signature)}));
  return global(added_.make(ir::Opcode::call, {&result, 1}, arguments, {&index, 1}));
}

}  // namespace skerry::isa
