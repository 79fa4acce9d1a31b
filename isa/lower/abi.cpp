#include "isa/lower/abi.hpp"

#include <algorithm>

namespace skerry::isa {
namespace {

using ir::Opcode;
using ir::Type;
using ir::ValueId;
using Kind = Piece::Kind;

// A larger struct is offered to `copy_bytes`.
constexpr std::uint32_t most_bytes_to_unroll = 128;
constexpr std::uint32_t most_bytes_without_loop = 1 << 16;

std::int64_t size_of(Type type) { return width_of(type) / 8; }
ir::Immediate displacement(std::int64_t offset) { return static_cast<std::uint32_t>(offset); }

}  // namespace

// Entry and exit.

void Abi::enter() {
  const ir::Function& function = lowering_.function();
  own_ = place(convention_, function.signature);
  if (own_.area_size != 0)
    result_pointer_ = lowering_.hold(lowering_.live_in(own_.area_pointer, Type::I64), Type::I64);
  for (const Piece& piece : own_.parameters) {
    const ir::AbiParameter& parameter = function.signature.parameters[piece.index];
    const ValueId value = function.blocks[ir::Function::entry].parameters[piece.index];
    if (parameter.is_struct_return && function.signature.results.empty()) result_pointer_ = value;
    if (!piece.physical.empty()) {
      define_from(value, piece, lowering_.live_in(piece.physical, piece.type));
      continue;
    }
    const std::uint64_t size =
        piece.kind == Kind::Struct ? parameter.struct_size : size_of(piece.type);
    const ValueId start = address_of(lowering_.add_frame_object(
        {size, 8, /*is_argument=*/true, convention_.incoming_start + piece.offset}));
    const ValueId held = piece.kind == Kind::Struct ? start : load(piece.type, start, 0);
    define_from(value, piece, lowering_.use(held));
    if (piece.type == Type::I128) lowering_.define(value, lowering_.use(held, 1), 1);
  }
}

void Abi::leave(ValueId instruction) {
  const ir::Function& function = lowering_.function();
  Operands rest;
  const auto returned = [&](const Piece& piece) {
    return piece_of(function.operands(instruction)[piece.index], piece,
                    function.signature.results[piece.index]);
  };
  for (const Piece& piece : own_.results) {
    if (piece.physical.empty()) {
      store(returned(piece), result_pointer_, piece.offset);
    } else {
      pass(piece.physical, lowering_.use(returned(piece)), rest);
    }
  }
  if (result_pointer_ && !convention_.returned_pointer.empty())
    pass(convention_.returned_pointer, lowering_.use(result_pointer_), rest);
  emit_return(rest);
}

// Pieces.

ValueId Abi::piece_of(ValueId value, const Piece& piece, const ir::AbiParameter& parameter) {
  switch (piece.kind) {
    case Kind::Struct: return value;
    case Kind::Bits: return lowering_.add(Opcode::bitcast, piece.type, {value});
    case Kind::Low: return lowering_.hold(lowering_.use(value, 0), Type::I64);
    case Kind::High: return lowering_.hold(lowering_.use(value, 1), Type::I64);
    case Kind::Reference: {
      const ValueId copy = address_of(lowering_.add_frame_object({16, 8}));
      store(value, copy, 0);
      return copy;
    }
    case Kind::Whole: break;
  }
  if (piece.type == parameter.type) return value;
  const bool is_signed = parameter.extension == ir::AbiParameter::Extension::Sign;
  return lowering_.add(is_signed ? Opcode::sextend : Opcode::uextend, piece.type, {value});
}

void Abi::define_from(ValueId value, const Piece& piece, RegisterId holder) {
  const Type type = lowering_.nodes().type(value);
  if (piece.type == type || piece.kind == Kind::Low || piece.kind == Kind::High)
    return lowering_.define(value, holder, piece.kind == Kind::High ? 1 : 0);
  const ValueId held = lowering_.hold(holder, piece.type);
  if (piece.kind == Kind::Reference) {
    const ValueId whole = load(type, held, 0);
    for (const unsigned word : {0, 1}) lowering_.define(value, lowering_.use(whole, word), word);
    return;
  }
  const Opcode opcode = piece.kind == Kind::Bits ? Opcode::bitcast : Opcode::ireduce;
  lowering_.define(value, lowering_.use(lowering_.perform(lowering_.add(opcode, type, {held}))));
}

// Calls.

void Abi::call(ValueId instruction) {
  const ir::Signature& signature = *lowering_.nodes().call(instruction).signature;
  const Placement placement = place(convention_, signature);
  const ir::Values pieces = prepare_arguments(instruction, placement);
  ValueId area;
  if (placement.area_size != 0) {
    area = address_of(
        lowering_.add_frame_object({static_cast<std::uint64_t>(placement.area_size), 16}));
  }

  begin_call(placement.stack_size);
  ValueId stack;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = placement.parameters[i];
    if (!piece.physical.empty()) continue;
    if (!stack) stack = lowering_.hold(receive(convention_.stack_pointer, Type::I64), Type::I64);
    const std::int64_t offset = convention_.outgoing_start + piece.offset;
    if (piece.kind == Kind::Struct) {
      copy_struct(pieces[i], stack, offset, signature.parameters[piece.index].struct_size);
    } else {
      store(pieces[i], stack, offset);
    }
  }
  Operands rest = {{.kind = Operand::Kind::CallClobbers}};
  if (area) pass(placement.area_pointer, lowering_.use(area), rest);
  const Callee callee = pass_arguments(instruction, placement, pieces, rest);
  for (const Piece& piece : placement.results) {
    if (!area) rest.push_back(Operand::physical(piece.physical).defined().implicit());
  }
  emit_call(callee, rest);
  end_call(placement.stack_size);

  // Every physical register is read before any rule's instructions can change one.
  boost::container::small_vector<RegisterId, 2> received;
  for (const Piece& piece : placement.results) {
    if (!area) received.push_back(receive(piece.physical, piece.type));
  }
  for (std::size_t i = 0; i < placement.results.size(); ++i) {
    const Piece& piece = placement.results[i];
    const ValueId value = ir::Function::result(instruction, piece.index);
    if (!area) {
      define_from(value, piece, received[i]);
      continue;
    }
    const ValueId held = load(piece.type, area, piece.offset);
    lowering_.define(value, lowering_.use(held));
    if (piece.type == Type::I128) lowering_.define(value, lowering_.use(held, 1), 1);
  }
}

bool Abi::allows_tail_call(ValueId instruction) const {
  const ir::Signature& own = lowering_.function().signature;
  const ir::Signature& called = *lowering_.nodes().call(instruction).signature;
  if (!convention_.has_tail_calls || result_pointer_ || called.is_variadic) return false;
  if (!own.results.empty() && own.results != called.results) return false;
  const Placement placement = place(convention_, called);
  const auto needs_frame = [](const Piece& piece) {
    return piece.kind == Kind::Reference || piece.kind == Kind::Struct;
  };
  const auto is_preserved = [&](const Piece& piece) {
    return piece.physical == convention_.preserved_argument.at(piece.type);
  };
  return placement.stack_size == 0 && placement.area_size == 0 &&
         std::ranges::none_of(placement.parameters, is_preserved) &&
         std::ranges::none_of(placement.parameters, needs_frame) &&
         std::ranges::none_of(own_.parameters, needs_frame);
}

void Abi::tail_call(ValueId instruction) {
  const Placement placement = place(convention_, *lowering_.nodes().call(instruction).signature);
  Operands rest = {{.kind = Operand::Kind::CallClobbers}};
  Callee callee =
      pass_arguments(instruction, placement, prepare_arguments(instruction, placement), rest);
  callee.is_tail = true;
  emit_call(callee, rest);
}

// All that needs a register of its own comes first, so that the physical ones live briefly.
ir::Values Abi::prepare_arguments(ValueId instruction, const Placement& placement) {
  const Nodes& nodes = lowering_.nodes();
  const Nodes::Call call = nodes.call(instruction);
  const std::size_t first = call.symbol != nullptr ? 0 : 1;
  ir::Values pieces;
  for (const Piece& piece : placement.parameters) {
    pieces.push_back(piece_of(nodes.operands(instruction)[first + piece.index], piece,
                              call.signature->parameters[piece.index]));
  }
  return pieces;
}

Abi::Callee Abi::pass_arguments(ValueId instruction, const Placement& placement,
                                const ir::Values& pieces, Operands& rest) {
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (const Piece& piece = placement.parameters[i]; !piece.physical.empty())
      pass(piece.physical, lowering_.use(pieces[i]), rest);
  }
  const Nodes::Call call = lowering_.nodes().call(instruction);
  Callee callee = {.symbol = call.symbol,
                   .is_variadic = call.signature->is_variadic,
                   .float_registers = placement.float_registers};
  if (call.symbol == nullptr)
    callee.pointer = lowering_.use(lowering_.nodes().operands(instruction)[0]);
  return callee;
}

void Abi::begin_call(std::int64_t size) {
  lowering_.emit("ADJCALLSTACKDOWN", {Operand::immediate(size), Operand::immediate(0)});
}

void Abi::end_call(std::int64_t size) {
  lowering_.emit("ADJCALLSTACKUP", {Operand::immediate(size), Operand::immediate(0)});
}

void Abi::pass(std::string_view physical, RegisterId value, Operands& implicit) {
  lowering_.emit("COPY", {Operand::physical(physical).defined(), Operand::of(value)});
  implicit.push_back(Operand::physical(physical).implicit());
}

RegisterId Abi::receive(std::string_view physical, Type type) {
  const RegisterId copy = lowering_.add_register(type);
  lowering_.emit("COPY", {Operand::of(copy).defined(), Operand::physical(physical)});
  return copy;
}

// Reads no byte past the struct's end, which may be the end of a page.
void Abi::copy_struct(ValueId from, ValueId stack, std::int64_t offset, std::uint32_t size) {
  if (size > most_bytes_to_unroll &&
      copy_bytes(lowering_.use(lowering_.perform(displaced(stack, offset))), lowering_.use(from),
                 size))
    return;
  if (size > most_bytes_without_loop)
    throw Unsupported("a struct that is passed by value exceeds the limit of 64 KiB");
  std::int64_t done = 0;
  for (const Type type : {Type::I64, Type::I32, Type::I16, Type::I8}) {
    for (; done + size_of(type) <= size; done += size_of(type))
      store(load(type, from, done), stack, offset + done);
  }
}

// Addresses.

void Abi::address(ValueId instruction) {
  const ir::Function& function = lowering_.function();
  const ir::Node node = lowering_.nodes()[instruction];
  RegisterId result;
  if (node.opcode == Opcode::stack_addr) {
    result =
        slot_address(ir::SlotId(node.immediates[0]), static_cast<std::int32_t>(node.immediates[1]));
  } else if (node.opcode == Opcode::func_addr) {
    result = symbol_address(function.callees[ir::CalleeId(node.immediates[0])].symbol, true);
  } else {
    const ir::Global& global = function.globals[ir::GlobalId(node.immediates[0])];
    result = global.is_thread_local ? thread_address(global.symbol)
                                    : symbol_address(global.symbol, false);
  }
  lowering_.define(instruction, result);
}

RegisterId Abi::slot_address(ir::SlotId slot, std::int64_t offset) {
  const FrameId object = Lowering::frame_object(slot);
  const std::uint32_t slack = lowering_.slack_of(slot);
  // The frame's layout adds to the offset, so only one within the slot is sure to fit.
  if (slack == 0 && static_cast<std::uint64_t>(offset) <= lowering_.size_of(object))
    return frame_address(object, offset);
  ValueId start = lowering_.hold(frame_address(object, slack), Type::I64);
  if (slack != 0) {
    const std::uint64_t alignment = lowering_.function().slots[slot].alignment;
    const ValueId mask = lowering_.add(Opcode::iconst, Type::I64, {}, {-alignment});
    start = lowering_.perform(lowering_.add(Opcode::band, Type::I64, {start, mask}));
  }
  return lowering_.use(offset == 0 ? start : lowering_.perform(displaced(start, offset)));
}

ValueId Abi::address_of(FrameId object) {
  return lowering_.add(Opcode::stack_addr, Type::I64, {}, {object.index(), 0});
}

ValueId Abi::displaced(ValueId base, std::int64_t offset) {
  const ValueId amount =
      lowering_.add(Opcode::iconst, Type::I64, {}, {static_cast<std::uint64_t>(offset)});
  return lowering_.add(Opcode::iadd, Type::I64, {base, amount});
}

// Memory.

ir::Immediate Abi::memory_flags() const {
  return ir::memory_flag::notrap | (convention_.is_big_endian ? ir::memory_flag::big : 0);
}

ValueId Abi::load(Type type, ValueId base, std::int64_t offset) {
  return lowering_.perform(
      lowering_.add(Opcode::load, type, {base}, {memory_flags(), displacement(offset)}));
}

void Abi::store(ValueId value, ValueId base, std::int64_t offset) {
  lowering_.perform(lowering_.add(Opcode::store, Type::None, {value, base},
                                  {memory_flags(), displacement(offset)}));
}

// For instruction sets.

RegisterId Abi::emit_address(std::string_view opcode, const Operands& operands, Access access) {
  const RegisterId result = lowering_.add_register(Type::I64);
  MachineInstruction& made = lowering_.emit(opcode, {Operand::of(result).defined()});
  made.operands.insert(made.operands.end(), operands.begin(), operands.end());
  made.access = access;
  made.access_size = size_of(Type::I64);
  return result;
}

void Abi::emit(std::string_view opcode, Operands first, const Operands& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  lowering_.emit(opcode, std::move(first));
}

Operand Abi::symbol(const ir::Symbol& symbol, std::string_view flag, bool is_thread_local) {
  return Operand::of(lowering_.symbol(symbol.name, is_thread_local), flag);
}

}  // namespace skerry::isa
