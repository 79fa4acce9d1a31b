#include "isa/lower/costs.hpp"

#include <algorithm>

namespace skerry::isa {
namespace {

using ir::Opcode;
using ir::Type;
using Signature = skerry_1::Signature<Type>;

constexpr unsigned instruction_cost = 3;

bool is_shift(Opcode opcode) {
  return opcode == Opcode::ishl || opcode == Opcode::ushr || opcode == Opcode::sshr ||
         opcode == Opcode::rotl || opcode == Opcode::rotr;
}

// Whether the operator's own cost is that of one slow instruction, and not a guess at a count.
bool is_slow(Opcode opcode, const Signature& signature) {
  return ir::is_float(signature.type) || std::ranges::any_of(signature.operands, ir::is_float) ||
         opcode == Opcode::imul || opcode == Opcode::umulhi || opcode == Opcode::smulhi;
}

// The register allocator removes these.
bool is_free(const MachineInstruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  return opcode == "COPY" || opcode == "PHI" || opcode == "IMPLICIT_DEF" ||
         opcode == "INSERT_SUBREG" || opcode == "SUBREG_TO_REG";
}

// The operator has the middle block of three to itself. A shift is by a constant, as most are.
unsigned count_instructions(const Target& target, Opcode opcode, const Signature& signature) {
  ir::Function function;
  const ir::BlockId entry = function.add_block();
  const ir::BlockId middle = function.add_block();
  const ir::BlockId exit = function.add_block();
  ir::Values operands;
  for (const Type type : signature.operands) {
    function.signature.parameters.push_back({type});
    operands.push_back(function.add_parameter(entry, type));
  }
  if (is_shift(opcode)) operands[1] = function.append(middle, Opcode::iconst, Type::I64, {}, {3});
  const ir::ValueId made =
      function.make(opcode, signature.type, {operands.data(), operands.size()});
  function.blocks[middle].instructions.push_back(made);
  function.add_parameter(exit, signature.type);
  function.blocks[entry].successors = {{middle}};
  function.blocks[middle].successors = {{exit, {made}}};
  for (const ir::BlockId block : {entry, middle})
    function.append(block, Opcode::jump, Type::None, {}, {0});
  function.append(exit, Opcode::return_, Type::None, {});

  const MachineFunction lowered = lower(target, function);
  const auto& instructions = lowered.blocks[lowered.layout[1]].instructions;
  return instructions.size() - std::ranges::count_if(instructions, is_free) - 1;
}

// Of those with one type of result, the one whose operands are nearest to 32 bits.
unsigned strangeness(const Signature& signature) {
  unsigned sum = 0;
  for (const Type type : signature.operands) sum += type == Type::I128 ? 9 : type != Type::I32;
  return sum;
}

}  // namespace

aegraph::Machine describe_machine(const Target& target) {
  aegraph::Machine machine = {.registers = target.registers,
                              .float_registers = target.float_registers};
  const auto operators = clif::operators(Opcode{});
  for (std::size_t index = 0; index < operators.size(); ++index) {
    const auto opcode = static_cast<Opcode>(index);
    if (operators[index].is_skeleton) continue;
    for (const Type type :
         {Type::I8, Type::I16, Type::I32, Type::I64, Type::I128, Type::F32, Type::F64}) {
      const Signature* typical = nullptr;
      for (const Signature& signature : operators[index].signatures) {
        if (signature.type != type || signature.operands.empty()) continue;
        if (typical == nullptr || strangeness(signature) < strangeness(*typical))
          typical = &signature;
      }
      if (typical == nullptr) continue;
      const unsigned count = count_instructions(target, opcode, *typical);
      const unsigned cost = instruction_cost * count;
      if (is_slow(opcode, *typical)) {
        machine.costs.set(opcode, type, std::max(cost, typical->cost));
      } else {
        machine.costs.set(opcode, type, count > 1 ? cost : std::min(cost, typical->cost));
      }
    }
  }
  return machine;
}

}  // namespace skerry::isa
