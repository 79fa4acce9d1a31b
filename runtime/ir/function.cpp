#include "runtime/ir/function.hpp"

#include <algorithm>

namespace skerry::ir {

ValueId Function::add_parameter(BlockId block, Type type) {
  const ValueId id = nodes_.add({.kind = Node::Kind::Parameter, .type = type});
  blocks[block].parameters.push_back(id);
  return id;
}

[[gnu::flatten]] ValueId Function::make(Opcode opcode, std::span<const Type> results,
                                        std::span<const ValueId> operands,
                                        std::span<const Immediate> immediates) {
  assert(immediates.size() <= 2 && results.size() <= 0xffff);
  // It is filled where it lies. To copy it whole just after writing its parts would stall.
  static constexpr Node blank;
  const ValueId id = nodes_.add(blank);
  Node& node = *(nodes_.end() - 1);
  node.opcode = opcode;
  node.type = results.empty() ? Type::None : results[0];
  node.result_count = results.size();
  node.operand_count = operands.size();
  node.first_operand = operands_.size();
  if (!immediates.empty())
    node.immediates = {immediates[0], immediates.size() > 1 ? immediates[1] : 0};
  for (const ValueId operand : operands) operands_.push_back(operand);
  for (std::size_t i = 1; i < results.size(); ++i) {
    nodes_.add({.kind = Node::Kind::Result,
                .type = results[i],
                .operand_count = 1,
                .first_operand = static_cast<std::uint32_t>(operands_.size())});
    operands_.push_back(id);
  }
  return id;
}

ValueId Function::make(Opcode opcode, Type type, std::span<const ValueId> operands,
                       std::span<const Immediate> immediates) {
  if (is_call(opcode)) {
    boost::container::small_vector<Type, 4> results;
    for (const AbiParameter& result : call_signature(opcode, immediates[0]).results)
      results.push_back(result.type);
    return make(opcode, std::span(results.data(), results.size()), operands, immediates);
  }
  const std::optional<std::size_t> index = find_signature(opcode, type, operands);
  return index ? make(opcode, info(opcode).signatures[*index].results, operands, immediates)
               : ValueId();
}

ValueId Function::append(BlockId block, Opcode opcode, Type type,
                         std::initializer_list<ValueId> operands,
                         std::initializer_list<Immediate> immediates) {
  const ValueId id = make(opcode, type, operands, immediates);
  assert(id && "the operator does not exist at these types");
  blocks[block].instructions.push_back(id);
  return id;
}

std::optional<std::size_t> Function::find_signature(Opcode opcode, Type type,
                                                    std::span<const ValueId> operands) const {
  const auto& op = info(opcode);
  for (std::size_t i = 0; i < op.signatures.size(); ++i) {
    const std::span<const Type> wanted = op.signatures[i].operands;
    const auto given =
        op.is_variadic ? operands.first(std::min(operands.size(), wanted.size())) : operands;
    if ((op.signatures[i].type == type || is_call(opcode)) &&
        std::ranges::equal(wanted, given, {}, {}, [&](ValueId id) { return nodes_[id].type; })) {
      return i;
    }
  }
  return std::nullopt;
}

const Signature& Function::call_signature(Opcode opcode, Immediate reference) const {
  return signatures[opcode == Opcode::call ? callees[CalleeId(reference)].signature
                                           : SignatureId(reference)];
}

Function Function::without_body() const {
  Function empty;
  empty.name = name;
  empty.location = location;
  empty.signature = signature;
  empty.slots = slots;
  empty.signatures = signatures;
  empty.callees = callees;
  empty.globals = globals;
  return empty;
}

std::size_t Function::instruction_count() const {
  std::size_t count = 0;
  for (const Block& block : blocks) count += block.instructions.size();
  return count;
}

}  // namespace skerry::ir
