#include "isa/lower/context.hpp"

#include <fmt/format.h>

namespace skerry::isa {

using Kind = Template::Hole::Kind;

std::optional<std::tuple<std::uint64_t, std::int32_t>> MatchContext::in_slot(Value value) const {
  const ir::Node& node = nodes_[value];
  if (!node.is(ir::Opcode::stack_addr) || lowering_.slack_of(ir::SlotId(node.immediates[0])) != 0)
    return std::nullopt;
  return std::tuple(static_cast<std::uint64_t>(node.immediates[0]),
                    static_cast<std::int32_t>(node.immediates[1]));
}

std::optional<std::uint64_t> MatchContext::near_symbol(Value value) const {
  const ir::Node& node = nodes_[value];
  if (!node.is(ir::Opcode::symbol_value)) return std::nullopt;
  const ir::GlobalId id(node.immediates[0]);
  const ir::Global& global = function_.globals[id];
  if (!global.symbol.is_colocated || global.is_thread_local) return std::nullopt;
  return id.index();
}

// The node goes before the rule's machine instructions, so it must not pass one with an effect.
MatchContext::Value MatchContext::make(ir::Opcode opcode, ir::Type type,
                                       std::span<const Value> operands,
                                       std::span<const ir::Immediate> immediates) {
  if (has_acted_ && info(opcode).is_skeleton) {
    throw Unsupported(
        fmt::format("a rule makes {} after an instruction with an effect", info(opcode).name));
  }
  return lowering_.add(opcode, type, operands, immediates);
}

MatchContext::Value MatchContext::library_divide(bool is_signed, bool is_remainder, Value x,
                                                 Value y) {
  return lowering_.add_call(
      fmt::format("__{}{}ti3", is_signed ? "" : "u", is_remainder ? "mod" : "div"), ir::Type::I128,
      {x, y});
}

MatchContext::Value MatchContext::library_to_float(ir::Type to, bool is_signed, Value x) {
  return lowering_.add_call(
      fmt::format("__float{}ti{}f", is_signed ? "" : "un", to == ir::Type::F32 ? 's' : 'd'), to,
      {x});
}

MatchContext::Value MatchContext::library_from_float(Value x) {
  return lowering_.add_call(type(x) == ir::Type::F32 ? "__fixsfti" : "__fixdfti", ir::Type::I128,
                            {x});
}

MatchContext::Reg MatchContext::add(RegisterId id, ClassNumber register_class) {
  parts_.push_back({Operand::of(id), register_class});
  return {static_cast<std::uint32_t>(parts_.size() - 1), 1};
}

MatchContext::Reg MatchContext::results(std::span<const Reg> each) {
  Reg all = {static_cast<std::uint32_t>(parts_.size()), 0};
  for (const Reg reg : each) {
    for (std::uint32_t i = 0; i < reg.count; ++i) parts_.push_back(Part(parts_[reg.first + i]));
    all.count += reg.count;
  }
  return all;
}

void MatchContext::finish(Value instruction, Reg results) {
  std::uint32_t next = results.first;
  for (std::size_t i = 0; i < nodes_[instruction].result_count; ++i) {
    const Value value = result(instruction, i);
    lowering_.define(value, RegisterId(parts_[next++].operand.index));
    if (type(value) == ir::Type::I128)
      lowering_.define(value, RegisterId(parts_[next++].operand.index), 1);
  }
  parts_.clear();
  has_acted_ = false;
}

void MatchContext::emit(const Template& text, const Arguments& arguments, bool accesses_memory) {
  temporaries_.clear();
  for (const std::string_view register_class : text.temporaries())
    temporaries_.push_back(lowering_.add_register(register_class));
  for (const Template::Line& line : text.lines()) {
    if (line.opcode.empty()) {
      lowering_.start_block();
      continue;
    }
    MachineInstruction& made = lowering_.emit(line.opcode, fill(line, arguments));
    if (accesses_memory) lowering_.describe_access(made);
    if (line.is_invariant) made.access = Access::Invariant;
    made.is_unpredictable = line.is_unpredictable;
  }
}

MatchContext::Reg MatchContext::addressing_mode(const Template& text, const Arguments& arguments,
                                                ClassNumber register_class) {
  const Operands operands = fill(text.lines()[0], arguments);
  const Reg made = {static_cast<std::uint32_t>(parts_.size()),
                    static_cast<std::uint32_t>(operands.size())};
  for (const Operand& operand : operands) parts_.push_back({operand, register_class});
  return made;
}

Operands MatchContext::fill(const Template::Line& line, const Arguments& arguments) {
  Operands operands;
  for (const Template::Hole& hole : line.holes) {
    if (hole.kind == Kind::Input && arguments.inputs[hole.index].count > 1) {
      const Reg mode = arguments.inputs[hole.index];
      for (const Part& part : std::span(parts_).subspan(mode.first, mode.count))
        operands.push_back(part.operand);
      continue;
    }
    Operand& added = operands.emplace_back(fill(hole, arguments));
    added.is_definition = hole.operand.is_definition;
    added.is_implicit = hole.operand.is_implicit;
    added.name = hole.operand.name;
  }
  return operands;
}

Operand MatchContext::fill(const Template::Hole& hole, const Arguments& arguments) {
  const auto number = [&] { return arguments.immediates[hole.index]; };
  Operand made = hole.operand;
  switch (hole.kind) {
    case Kind::None: break;
    case Kind::Input: return parts_[arguments.inputs[hole.index].first].operand;
    case Kind::Result: return parts_[arguments.results.first + hole.index].operand;
    case Kind::Temporary: return Operand::of(temporaries_[hole.index]);
    case Kind::Immediate: made.value = number(); break;
    case Kind::Label: return Operand::of(lowering_.label(number()));
    case Kind::Slot: return Operand::of(Lowering::frame_object(ir::SlotId(number())));
    case Kind::Library: return Operand::of(lowering_.symbol(hole.library), {});
    case Kind::Trap: return Operand::of(lowering_.trap_block());
    case Kind::JumpTable: return Operand::of(lowering_.jump_table());
    case Kind::Symbol:
      made =
          Operand::of(lowering_.symbol(function_.globals[ir::GlobalId(number())].symbol.name), {});
      if (hole.addend) made.value = arguments.immediates[*hole.addend];
  }
  return made;
}

}  // namespace skerry::isa
