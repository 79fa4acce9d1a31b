#include "isa/lower/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "isa/lower/abi.hpp"

namespace skerry::isa {
namespace {

using ir::Opcode;

// Offsets into a frame must fit a 32-bit displacement, with room for spills and for a folded
// offset.
constexpr std::uint64_t max_frame_size = std::uint64_t{1} << 30;
// Rules that lower two nodes through each other would go on for ever.
constexpr unsigned max_depth = 64;

unsigned words_of(ir::Type type) { return type == ir::Type::I128 ? 2 : 1; }

std::string name_of(ir::Type type) {
  return fmt::format("{}{}", ir::is_float(type) ? 'f' : 'i', width_of(type));
}

std::uint8_t access_size(const Nodes& nodes, ir::ValueId instruction) {
  switch (nodes[instruction].opcode) {
    case Opcode::load: return width_of(nodes.type(instruction)) / 8;
    case Opcode::store: return width_of(nodes.type(nodes.operands(instruction)[0])) / 8;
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

Opcode extending_load(ir::Type from, bool is_signed) {
  if (from == ir::Type::I8) return is_signed ? Opcode::sload8 : Opcode::uload8;
  if (from == ir::Type::I16) return is_signed ? Opcode::sload16 : Opcode::uload16;
  return is_signed ? Opcode::sload32 : Opcode::uload32;
}

// Whether a condition is guessed to hold. Numbers are seldom equal, and seldom negative.
std::optional<bool> usual_truth(const ir::Function& function, ir::ValueId condition) {
  const ir::Node& node = function[condition];
  if (!node.is(Opcode::icmp)) return node.type == ir::Type::I8 ? std::nullopt : std::optional(true);
  const ir::Node& right = function[function.operands(condition)[1]];
  const bool is_constant = right.is(Opcode::iconst);
  const bool is_zero = is_constant && right.immediates[0] == 0;
  const bool is_pointer = !is_constant && right.type == ir::Type::I64;
  switch (static_cast<ir::IntCC>(node.immediates[0])) {
    case ir::IntCC::Equal: return is_zero || is_pointer ? std::optional(false) : std::nullopt;
    case ir::IntCC::NotEqual: return is_zero || is_pointer ? std::optional(true) : std::nullopt;
    case ir::IntCC::SignedLessThan:
    case ir::IntCC::SignedLessThanOrEqual: return is_zero ? std::optional(false) : std::nullopt;
    case ir::IntCC::SignedGreaterThan:
    case ir::IntCC::SignedGreaterThanOrEqual: return is_zero ? std::optional(true) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

Lowering::Lowering(const Target& target, const ir::Function& function, const LowerOptions& options)
    : target_(target),
      function_(function),
      options_(options),
      nodes_(function),
      uses_(function),
      lowered_(function.blocks.size()),
      registers_(function.value_count()),
      states_(function.value_count()) {
  machine_.name = function.name;
}

void Lowering::emit_backward(const auto& step) {
  if (++depth_ > max_depth) no_rule();
  const auto start = std::ssize(emitted_);
  const std::size_t first_added = nodes_.size();
  step();
  std::reverse(emitted_.begin() + start, emitted_.end());
  for (std::size_t index = nodes_.size(); index-- > first_added;) {
    if (const ir::ValueId added(index); is_needed(added)) lower_instruction(added);
  }
  --depth_;
}

void Lowering::emit_forward(const auto& step) {
  const auto start = std::ssize(emitted_);
  step();
  std::reverse(emitted_.begin() + start, emitted_.end());
}

MachineFunction Lowering::run(Abi& abi, Selection& selection) {
  abi_ = &abi;
  selection_ = &selection;
  std::uint64_t frame_size = 0;
  for (const ir::SlotId id : function_.slots.ids()) {
    const ir::StackSlot& slot = function_.slots[id];
    frame_size += std::min(slot.size, max_frame_size + 1) + slot.alignment - 1;
    add_frame_object({slot.size + slack_of(id), slot.alignment - slack_of(id)});
  }
  if (frame_size > max_frame_size) throw Unsupported("the stack slots exceed the limit of 1 GiB");

  for (const ir::BlockId id : uses_.postorder() | std::views::reverse) {
    lowered_[id].first = machine_.blocks.add({.is_cold = function_.blocks[id].is_cold});
    if (id == ir::Function::entry) continue;
    for (const ir::ValueId parameter : function_.blocks[id].parameters) {
      for (unsigned word = 0; word < words_of(function_.type(parameter)); ++word)
        lowered_[id].phis.push_back({"PHI", {Operand::of(use(parameter, word)).defined()}});
    }
  }
  emit_forward([&] { emit_backward([&] { abi.enter(); }); });
  machine_.blocks[lowered_[ir::Function::entry].first].instructions = std::exchange(emitted_, {});
  lowered_[ir::Function::entry].is_reached = true;
  for (const ir::BlockId id : uses_.postorder()) lower_block(id);
  lay_out();
  resolve_aliases();
  return std::move(machine_);
}

// Blocks.

void Lowering::lower_block(ir::BlockId id) {
  const ir::Block& block = function_.blocks[id];
  std::span<const ir::ValueId> instructions = block.instructions;
  const ir::ValueId tail_call = find_tail_call(block);
  emit_forward([&] {
    if (tail_call) {
      instructions = instructions.first(instructions.size() - 2);
      emit_backward([&] { abi_->tail_call(tail_call); });
    } else {
      choose_labels(block);
    }
    for (const ir::ValueId instruction : instructions | std::views::reverse) {
      if (is_needed(instruction)) lower_instruction(instruction);
    }
  });
  place(lowered_[id].first, lowered_[id].blocks);
  if (tail_call) return;
  guess_branch(block, lowered_[id].blocks.back());
  connect(id);
}

void Lowering::guess_branch(const ir::Block& block, MachineBlockId last) {
  const ir::ValueId branch = block.instructions.back();
  if (function_[branch].opcode != Opcode::brif) return;
  if (const std::optional<bool> holds = usual_truth(function_, function_.operands(branch)[0]))
    machine_.blocks[last].unlikely = label(function_[branch].immediates[*holds ? 1 : 0]);
}

ir::ValueId Lowering::find_tail_call(const ir::Block& block) const {
  // The callee could be given the address of a slot.
  if (!options_.tail_calls || block.instructions.size() < 2 || uses_.takes_slot_address())
    return {};
  const ir::ValueId call = block.instructions.end()[-2];
  if (!ir::is_call(function_[call].opcode)) return {};
  const bool jumps = function_[block.instructions.back()].opcode == Opcode::jump;
  const ir::Block& last = jumps ? function_.blocks[block.successors[0].target] : block;
  const ir::ValueId exit = jumps ? last.instructions.front() : last.instructions.back();
  if (function_[exit].opcode != Opcode::return_) return {};
  const std::span<const ir::ValueId> returned = function_.operands(exit);
  if (returned.size() > function_[call].result_count) return {};
  for (std::size_t i = 0; i < returned.size(); ++i) {
    ir::ValueId value = returned[i];
    if (const auto found = std::ranges::find(last.parameters, value);
        jumps && found != last.parameters.end())
      value = block.successors[0].arguments[found - last.parameters.begin()];
    if (value != ir::Function::result(call, i)) return {};
  }
  return abi_->allows_tail_call(call) ? call : ir::ValueId();
}

// A PHI has one input for each predecessor. So an edge gets a block of its own if an earlier edge
// goes to the same place with other arguments.
void Lowering::choose_labels(const ir::Block& block) {
  labels_.clear();
  table_ = {};
  boost::unordered_flat_map<ir::BlockId, const ir::Edge*> first_edges;
  for (const ir::Edge& edge : block.successors) {
    lowered_[edge.target].is_reached = true;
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
    const MachineBlockId detour = std::exchange(labels_[i], target);
    perform(add(Opcode::jump, ir::Type::None, {}, {i}));
    place(detour, lowered_[id].blocks);
    add_phi_inputs(edges[i], detour);
  }
  for (const MachineBlockId from : body) {
    for (const MachineBlockId successor : machine_.blocks[from].successors) {
      if (const auto found = direct.find(successor); found != direct.end())
        add_phi_inputs(*found->second, from);
    }
  }
}

void Lowering::add_phi_inputs(const ir::Edge& edge, MachineBlockId from) {
  auto phi = lowered_[edge.target].phis.begin();
  for (const ir::ValueId argument : edge.arguments) {
    for (unsigned word = 0; word < words_of(function_.type(argument)); ++word) {
      Operands& operands = phi++->operands;
      operands.insert(operands.end(), {Operand::of(use(argument, word)), Operand::of(from)});
    }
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
      if (!block.is_reached ||
          (function_.blocks[id].is_cold && id != ir::Function::entry) != is_cold)
        continue;
      std::vector<MachineInstruction>& instructions = machine_.blocks[block.first].instructions;
      instructions.insert(instructions.begin(), std::move_iterator(block.phis.begin()),
                          std::move_iterator(block.phis.end()));
      std::ranges::copy(block.blocks, std::back_inserter(machine_.layout));
    }
  }
  if (!trap_block_) return;
  perform(add(Opcode::trap, ir::Type::None, {}, {1}));
  place(trap_block_, machine_.layout);
}

TableId Lowering::jump_table() {
  if (!table_) table_ = machine_.tables.add({labels_.begin() + 1, labels_.end()});
  return table_;
}

MachineBlockId Lowering::trap_block() {
  if (!trap_block_) trap_block_ = machine_.blocks.add({.is_cold = true});
  return trap_block_;
}

// Instructions.

bool Lowering::is_needed(ir::ValueId instruction) const {
  const ir::Node& node = nodes_[instruction];
  if (states_[instruction] == State::Extended) return true;
  if (states_[instruction] != State::Waiting || node.kind != ir::Node::Kind::Instruction)
    return false;
  for (std::size_t i = 0; i < node.result_count; ++i) {
    if (registers_[ir::Function::result(instruction, i)]) return true;
  }
  return has_effect(node);
}

void Lowering::lower_instruction(ir::ValueId instruction) {
  root_ = instruction;
  const State state = std::exchange(states_[instruction], State::Lowered);
  emit_backward([&] {
    if (state == State::Extended) return lower_extended(instruction, extensions_.at(instruction));
    switch (nodes_[instruction].opcode) {
      case Opcode::return_: return abi_->leave(instruction);
      case Opcode::call:
      case Opcode::call_indirect: return abi_->call(instruction);
      case Opcode::stack_addr:
      case Opcode::func_addr:
      case Opcode::symbol_value:
      case Opcode::tls_value: return abi_->address(instruction);
      default: break;
    }
    if (options_.intercept && options_.intercept(*this, instruction)) return;
    access_ = Access::Plain;
    note_access(instruction);
    if (!selection_->select(instruction)) no_rule();
  });
}

bool Lowering::can_extend_early(ir::Type type, bool is_signed, ir::ValueId value) const {
  if (nodes_.is_added(value) || type == ir::Type::I128) return false;
  if (states_[value] == State::Extended) {
    const Extension& made = extensions_.at(value);
    return made.is_signed == is_signed && width_of(nodes_.type(made.result)) >= width_of(type);
  }
  const ir::Node& node = function_[value];
  return states_[value] == State::Waiting && node.kind == ir::Node::Kind::Instruction &&
         node.result_count == 1 &&
         (node.opcode == Opcode::load ? !may_sink(value) : !info(node.opcode).is_skeleton);
}

ir::ValueId Lowering::extend_early(ir::Type type, bool is_signed, ir::ValueId value) {
  if (states_[value] != State::Extended) {
    use(value);
    states_[value] = State::Extended;
    extensions_[value] = {note_added(nodes_.add_leaf(type)), is_signed};
  }
  const ir::ValueId result = extensions_[value].result;
  return nodes_.type(result) == type ? result : add(Opcode::ireduce, type, {result});
}

void Lowering::lower_extended(ir::ValueId instruction, Extension extension) {
  const ir::Node& node = function_[instruction];
  const ir::Type type = nodes_.type(extension.result);
  const std::span<const ir::ValueId> operands = function_.operands(instruction);
  const ir::ValueId whole =
      node.opcode == Opcode::load
          ? add(extending_load(node.type, extension.is_signed), type, operands, node.immediates)
          : add(extension.is_signed ? Opcode::sextend : Opcode::uextend, type,
                {add(node.opcode, node.type, operands, node.immediates)});
  define(extension.result, use(whole));
  define(instruction, use(add(Opcode::ireduce, node.type, {whole})));
}

ir::ValueId Lowering::perform(ir::ValueId added) {
  emit_forward([&] { lower_instruction(added); });
  return added;
}

ir::ValueId Lowering::add(Opcode opcode, ir::Type type, std::span<const ir::ValueId> operands,
                          std::span<const ir::Immediate> immediates) {
  return note_added(nodes_.add(opcode, type, operands, immediates));
}

ir::ValueId Lowering::add_call(std::string name, ir::Type result,
                               std::initializer_list<ir::ValueId> arguments) {
  return note_added(nodes_.add_call(std::move(name), result, arguments));
}

ir::ValueId Lowering::hold(RegisterId holder, ir::Type type) {
  const ir::ValueId value = note_added(nodes_.add_leaf(type));
  define(value, holder);
  return value;
}

// It takes the place of the instruction being lowered as a user of the function's own values.
ir::ValueId Lowering::note_added(ir::ValueId id) {
  registers_.resize(nodes_.size());
  states_.resize(nodes_.size());
  uses_.resize(nodes_.size());
  for (const ir::ValueId operand : nodes_.operands(id)) {
    if (nodes_.is_added(operand)) uses_.add_use(operand, id);
  }
  return id;
}

void Lowering::no_rule() const {
  std::vector<std::string> types;
  if (nodes_[root_].result_count > 0) types.push_back(name_of(nodes_.type(root_)));
  for (const ir::ValueId operand : nodes_.operands(root_)) {
    std::string type = name_of(nodes_.type(operand));
    if (std::ranges::count(types, type) == 0) types.push_back(std::move(type));
  }
  throw Unsupported(fmt::format(depth_ > max_depth
                                    ? fmt::runtime("the rules for {} at {} go round in a circle")
                                    : fmt::runtime("no rule for {} at {}"),
                                info(nodes_[root_].opcode).name, fmt::join(types, " and ")));
}

bool Lowering::may_sink(ir::ValueId load) const {
  if (nodes_.is_added(load) || nodes_.is_added(root_) || !uses_.passes_no_effect(load, root_))
    return false;
  // Nothing else may need the load, or any value on the way from it. A later instruction may have
  // folded this one in, and so need one of those in a register, though it has only one use.
  ir::ValueId value = load;
  while (value && value != root_ && !registers_[value]) value = uses_.only_user(value);
  return value == root_;
}

void Lowering::sink(ir::ValueId load) {
  assert(states_[load] == State::Waiting && !registers_[load]);
  states_[load] = State::Sunk;
  note_access(load);
}

void Lowering::note_access(ir::ValueId instruction) {
  access_size_ = access_size(nodes_, instruction);
  if (access_size_ != 0 && is_ordered(nodes_[instruction])) access_ = Access::Ordered;
}

void Lowering::describe_access(MachineInstruction& instruction) const {
  instruction.access = access_;
  instruction.access_size = access_size_;
}

MachineInstruction& Lowering::emit(std::string_view opcode, Operands operands) {
  return emitted_.emplace_back(MachineInstruction{opcode, std::move(operands)});
}

// Registers, frame objects and symbols.

RegisterId Lowering::use(ir::ValueId value, unsigned word) {
  assert(states_[value] != State::Sunk && "a rule has sunk a load that it needs in a register");
  if (!registers_[value]) {
    const ir::Type type = nodes_.type(value);
    registers_[value] = add_register(type == ir::Type::I128 ? ir::Type::I64 : type);
    if (type == ir::Type::I128) add_register(ir::Type::I64);
  }
  return RegisterId(registers_[value].index() + word);
}

void Lowering::define(ir::ValueId value, RegisterId holder, unsigned word) {
  if (!registers_[value] && nodes_.type(value) != ir::Type::I128) {
    registers_[value] = holder;
    return;
  }
  const RegisterId used = use(value, word);
  assert(machine_.registers[holder] == machine_.registers[used]);
  aliases_[used] = holder;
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
  return add_register(selection_->register_class(type));
}

RegisterId Lowering::live_in(std::string_view physical, ir::Type type) {
  return machine_.live_ins.emplace_back(MachineFunction::LiveIn{physical, add_register(type)}).copy;
}

FrameId Lowering::add_frame_object(const FrameObject& object) { return machine_.frame.add(object); }

std::uint32_t Lowering::slack_of(ir::SlotId slot) const {
  const std::uint32_t limit = target_.fixed_stack_alignment;
  if (limit == 0 || slot.index() >= function_.slots.size()) return 0;
  return std::max(function_.slots[slot].alignment, limit) - limit;
}

SymbolId Lowering::symbol(std::string_view name, bool is_thread_local) {
  SymbolId& id = symbols_[{name, is_thread_local}];
  if (!id) id = machine_.symbols.add({std::string(name), is_thread_local});
  return id;
}

}  // namespace skerry::isa
