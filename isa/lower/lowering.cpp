#include "isa/lower/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "isa/lower/target.hpp"

namespace skerry::isa {
namespace {

using ir::Opcode;

// Offsets into a frame must fit a 32-bit displacement, with room for spills and for a folded
// offset.
constexpr std::uint64_t max_frame_size = std::uint64_t{1} << 30;

std::string name_of(ir::Type type) {
  return fmt::format("{}{}", ir::is_float(type) ? 'f' : 'i', width_of(type));
}

std::uint8_t access_size(const ir::Function& function, ir::ValueId instruction) {
  switch (function[instruction].opcode) {
    case Opcode::load: return width_of(function.type(instruction)) / 8;
    case Opcode::store: return width_of(function.type(function.operands(instruction)[0])) / 8;
    case Opcode::uload8:
    case Opcode::sload8:
    case Opcode::istore8: return 1;
    case Opcode::uload16:
    case Opcode::sload16:
    case Opcode::istore16: return 2;
    case Opcode::uload32:
    case Opcode::sload32:
    case Opcode::istore32: return 4;
    default: return 0;
  }
}

}  // namespace

Lowering::Lowering(const ir::Function& function)
    : function_(function),
      uses_(function),
      lowered_(function.blocks.size()),
      registers_(function.value_count()),
      is_sunk_(function.value_count(), false) {
  machine_.name = function.name;
}

MachineFunction Lowering::run(Abi& abi, Selection& selection) {
  abi_ = &abi;
  selection_ = &selection;
  std::uint64_t frame_size = 0;
  for (const ir::StackSlot& slot : function_.slots) {
    frame_size += std::min(slot.size, max_frame_size + 1) + slot.alignment - 1;
    add_frame_object({slot.size, slot.alignment});
  }
  if (frame_size > max_frame_size) throw Unsupported("the stack slots exceed the limit of 1 GiB");

  for (const ir::BlockId id : uses_.postorder() | std::views::reverse) {
    lowered_[id].first = machine_.blocks.add({.is_cold = function_.blocks[id].is_cold});
    if (id == ir::Function::entry) continue;
    for (const ir::ValueId parameter : function_.blocks[id].parameters)
      lowered_[id].phis.push_back({"PHI", {Operand::of(use(parameter)).defined()}});
  }
  abi.enter();
  machine_.blocks[lowered_[ir::Function::entry].first].instructions = std::exchange(emitted_, {});
  for (const ir::BlockId id : uses_.postorder()) lower_block(id);
  lay_out();
  resolve_aliases();
  return std::move(machine_);
}

// Blocks.

void Lowering::lower_block(ir::BlockId id) {
  const ir::Block& block = function_.blocks[id];
  choose_labels(block);
  for (const ir::ValueId instruction : block.instructions | std::views::reverse) {
    if (!is_needed(instruction)) continue;
    const auto start = std::ssize(emitted_);
    lower_instruction(instruction);
    std::reverse(emitted_.begin() + start, emitted_.end());
  }
  std::ranges::reverse(emitted_);
  place(lowered_[id].first, lowered_[id].blocks);
  connect(id);
}

// A PHI has one input for each predecessor. So an edge gets a block of its own if an earlier edge
// goes to the same place with other arguments.
void Lowering::choose_labels(const ir::Block& block) {
  labels_.clear();
  boost::unordered_flat_map<ir::BlockId, const ir::Edge*> first_edges;
  for (const ir::Edge& edge : block.successors) {
    for (const ir::ValueId argument : edge.arguments) use(argument);
    const bool is_direct =
        edge.arguments.empty() ||
        first_edges.try_emplace(edge.target, &edge).first->second->arguments == edge.arguments;
    labels_.push_back(is_direct ? lowered_[edge.target].first : machine_.blocks.add({}));
  }
}

void Lowering::connect(ir::BlockId id) {
  const std::vector<ir::Edge>& edges = function_.blocks[id].successors;
  const std::vector<MachineBlockId> body = lowered_[id].blocks;
  boost::unordered_flat_map<MachineBlockId, const ir::Edge*> direct;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].arguments.empty()) continue;
    const MachineBlockId target = lowered_[edges[i].target].first;
    if (labels_[i] == target) {
      direct.emplace(target, &edges[i]);
      continue;
    }
    abi_->jump(target);
    place(labels_[i], lowered_[id].blocks);
    add_phi_inputs(edges[i], labels_[i]);
  }
  for (const MachineBlockId from : body) {
    for (const MachineBlockId successor : machine_.blocks[from].successors) {
      if (const auto found = direct.find(successor); found != direct.end())
        add_phi_inputs(*found->second, from);
    }
  }
}

void Lowering::add_phi_inputs(const ir::Edge& edge, MachineBlockId from) {
  for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
    Operands& operands = lowered_[edge.target].phis[i].operands;
    operands.insert(operands.end(), {Operand::of(use(edge.arguments[i])), Operand::of(from)});
  }
}

void Lowering::place(MachineBlockId first, std::vector<MachineBlockId>& filled) {
  MachineBlockId current = first;
  const auto close = [&] {
    find_successors(machine_.blocks[current]);
    filled.push_back(current);
  };
  for (MachineInstruction& instruction : emitted_) {
    if (!instruction.opcode.empty()) {
      machine_.blocks[current].instructions.push_back(std::move(instruction));
      continue;
    }
    const MachineBlockId next = machine_.blocks.add({.is_cold = machine_.blocks[first].is_cold});
    machine_.blocks[current].successors.push_back(next);
    close();
    current = next;
  }
  close();
  emitted_.clear();
}

void Lowering::find_successors(MachineBlock& block) const {
  std::vector<MachineBlockId>& successors = block.successors;
  for (const MachineInstruction& instruction : block.instructions) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::Block) successors.emplace_back(operand.index);
      if (operand.kind == Operand::Kind::Table)
        std::ranges::copy(machine_.tables[TableId(operand.index)], std::back_inserter(successors));
    }
  }
  std::ranges::sort(successors);
  successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
}

void Lowering::lay_out() {
  for (const bool is_cold : {false, true}) {
    for (const ir::BlockId id : lowered_.ids()) {
      Lowered& block = lowered_[id];
      if (!block.first || (function_.blocks[id].is_cold && id != ir::Function::entry) != is_cold)
        continue;
      std::vector<MachineInstruction>& instructions = machine_.blocks[block.first].instructions;
      instructions.insert(instructions.begin(), std::move_iterator(block.phis.begin()),
                          std::move_iterator(block.phis.end()));
      std::ranges::copy(block.blocks, std::back_inserter(machine_.layout));
    }
  }
  if (!trap_block_) return;
  abi_->trap();
  place(trap_block_, machine_.layout);
}

TableId Lowering::jump_table() { return machine_.tables.add({labels_.begin() + 1, labels_.end()}); }

MachineBlockId Lowering::trap_block() {
  if (!trap_block_) trap_block_ = machine_.blocks.add({.is_cold = true});
  return trap_block_;
}

// Instructions.

bool Lowering::is_needed(ir::ValueId instruction) const {
  if (is_sunk_[instruction]) return false;
  for (std::size_t i = 0; i < function_[instruction].result_count; ++i) {
    if (registers_[ir::Function::result(instruction, i)]) return true;
  }
  return has_effect(function_[instruction]);
}

void Lowering::lower_instruction(ir::ValueId instruction) {
  root_ = instruction;
  switch (function_[instruction].opcode) {
    case Opcode::return_: return abi_->leave(instruction);
    case Opcode::call:
    case Opcode::call_indirect: return abi_->call(instruction);
    case Opcode::stack_addr:
    case Opcode::func_addr:
    case Opcode::symbol_value:
    case Opcode::tls_value: return abi_->address(instruction);
    default: break;
  }
  access_ = Access::Plain;
  note_access(instruction);
  if (!selection_->select(instruction)) no_rule();
}

void Lowering::no_rule() const {
  std::vector<std::string> types;
  if (function_[root_].result_count > 0) types.push_back(name_of(function_.type(root_)));
  for (const ir::ValueId operand : function_.operands(root_)) {
    std::string type = name_of(function_.type(operand));
    if (std::ranges::count(types, type) == 0) types.push_back(std::move(type));
  }
  throw Unsupported(fmt::format("no rule for {} at {}", info(function_[root_].opcode).name,
                                fmt::join(types, " and ")));
}

void Lowering::sink(ir::ValueId load) {
  assert(!is_sunk_[load] && !registers_[load]);
  is_sunk_[load] = true;
  note_access(load);
}

void Lowering::note_access(ir::ValueId instruction) {
  access_size_ = access_size(function_, instruction);
  if (access_size_ != 0 && is_ordered(function_[instruction])) access_ = Access::Ordered;
}

void Lowering::describe_access(MachineInstruction& instruction) const {
  instruction.access = access_;
  instruction.access_size = access_size_;
}

MachineInstruction& Lowering::emit(std::string_view opcode, Operands operands) {
  return emitted_.emplace_back(MachineInstruction{opcode, std::move(operands)});
}

// Registers, frame objects and symbols.

RegisterId Lowering::use(ir::ValueId value) {
  assert(!is_sunk_[value] && "a rule has sunk a load that it also needs in a register");
  if (!registers_[value]) registers_[value] = add_register(function_.type(value));
  return registers_[value];
}

void Lowering::define(ir::ValueId value, RegisterId holder) {
  assert(machine_.registers[holder] == selection_->register_class(function_.type(value)));
  (registers_[value] ? aliases_[registers_[value]] : registers_[value]) = holder;
}

void Lowering::resolve_aliases() {
  const auto resolve = [&](RegisterId id) {
    RegisterId last = id;
    while (aliases_[last]) last = aliases_[last];
    while (id != last) id = std::exchange(aliases_[id], last);
    return last;
  };
  for (MachineBlock& block : machine_.blocks) {
    for (MachineInstruction& instruction : block.instructions) {
      for (Operand& operand : instruction.operands) {
        if (operand.kind == Operand::Kind::Virtual)
          operand.index = resolve(RegisterId(operand.index)).index();
      }
    }
  }
}

RegisterId Lowering::add_register(std::string_view register_class) {
  aliases_.add({});
  return machine_.registers.add(register_class);
}

RegisterId Lowering::add_register(ir::Type type) {
  const std::string_view register_class = selection_->register_class(type);
  if (register_class.empty())
    throw Unsupported(fmt::format("no register holds a value of {}", name_of(type)));
  return add_register(register_class);
}

RegisterId Lowering::live_in(std::string_view physical, ir::Type type) {
  return machine_.live_ins.emplace_back(MachineFunction::LiveIn{physical, add_register(type)}).copy;
}

FrameId Lowering::add_frame_object(const FrameObject& object) { return machine_.frame.add(object); }

SymbolId Lowering::symbol(std::string_view name, bool is_thread_local) {
  SymbolId& id = symbols_[{name, is_thread_local}];
  if (!id) id = machine_.symbols.add({std::string(name), is_thread_local});
  return id;
}

}  // namespace skerry::isa
