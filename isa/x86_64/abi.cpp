// Nothing here is proved. tests/x86_64/calls.py checks it against GCC.
#include "isa/x86_64/abi.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "isa/lower/target.hpp"

namespace skerry::isa::x86_64 {
namespace {

using ir::Type;

// A register's name at 32 and at 64 bits.
using Names = std::array<std::string_view, 2>;

constexpr std::array<Names, 6> integer_arguments = {
    {{"edi", "rdi"}, {"esi", "rsi"}, {"edx", "rdx"}, {"ecx", "rcx"}, {"r8d", "r8"}, {"r9d", "r9"}}};
constexpr std::array<Names, 2> integer_results = {{{"eax", "rax"}, {"edx", "rdx"}}};
constexpr std::array<std::string_view, 8> float_registers = {"xmm0", "xmm1", "xmm2", "xmm3",
                                                             "xmm4", "xmm5", "xmm6", "xmm7"};
constexpr std::size_t float_results = 2;

// A larger struct is copied by `rep movsb`.
constexpr std::uint32_t max_unrolled_copy = 128;
constexpr std::int64_t max_stack_arguments = std::int64_t{1} << 29;

// A register, or else an offset into the stack arguments or the area for results.
struct Place {
  std::string_view physical;
  std::int64_t offset = 0;
};

struct Convention {
  std::vector<Place> parameters;
  std::vector<Place> results;
  std::int64_t stack_size = 0;
  // If not 0, all the results are in memory, as the fields of a C struct of this size would be.
  std::int64_t result_size = 0;
  std::size_t float_count = 0;
};

std::int64_t size_of(Type type) { return width_of(type) / 8; }
std::int64_t aligned(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}
std::string_view name_at(const Names& names, Type type) { return names[type == Type::I64 ? 1 : 0]; }

void place_results(const ir::Signature& signature, Convention& convention) {
  const std::size_t floats =
      std::ranges::count_if(signature.results, ir::is_float, &ir::AbiParameter::type);
  const bool is_in_memory =
      floats > float_results || signature.results.size() - floats > integer_results.size();
  std::size_t next_integer = 0;
  std::size_t next_float = 0;
  for (const ir::AbiParameter& result : signature.results) {
    Place& place = convention.results.emplace_back();
    if (is_in_memory) {
      place.offset = aligned(convention.result_size, size_of(result.type));
      convention.result_size = place.offset + size_of(result.type);
    } else {
      place.physical = ir::is_float(result.type)
                           ? float_registers[next_float++]
                           : name_at(integer_results[next_integer++], result.type);
    }
  }
  convention.result_size = aligned(convention.result_size, 8);
}

Convention convention_for(const ir::Signature& signature) {
  for (const auto* list : {&signature.parameters, &signature.results}) {
    if (std::ranges::count(*list, Type::I128, &ir::AbiParameter::type) > 0)
      throw Unsupported("no register holds a value of i128");
  }
  Convention convention;
  place_results(signature, convention);
  std::size_t next_integer = convention.result_size != 0 ? 1 : 0;
  for (const ir::AbiParameter& parameter : signature.parameters) {
    Place& place = convention.parameters.emplace_back();
    const bool is_integer = !ir::is_float(parameter.type) && parameter.struct_size == 0;
    if (is_integer && next_integer < integer_arguments.size()) {
      place.physical = name_at(integer_arguments[next_integer++], parameter.type);
    } else if (ir::is_float(parameter.type) && convention.float_count < float_registers.size()) {
      place.physical = float_registers[convention.float_count++];
    } else {
      place.offset = convention.stack_size;
      convention.stack_size += aligned(std::max(parameter.struct_size, 1U), 8);
    }
  }
  if (convention.stack_size > max_stack_arguments)
    throw Unsupported("the stack arguments exceed the limit of 512 MiB");
  return convention;
}

// The type of the whole register that holds a value.
Type widened(Type type) { return width_of(type) < 32 ? Type::I32 : type; }

struct Moves {
  std::string_view load;
  std::string_view store;
};

Moves moves_of(Type type) {
  switch (type) {
    case Type::I8: return {"MOVZX32rm8", "MOV8mr"};
    case Type::I16: return {"MOVZX32rm16", "MOV16mr"};
    case Type::I32: return {"MOV32rm", "MOV32mr"};
    case Type::F32: return {"MOVSSrm_alt", "MOVSSmr"};
    case Type::F64: return {"MOVSDrm_alt", "MOVSDmr"};
    default: return {"MOV64rm", "MOV64mr"};
  }
}

Operand number(std::int64_t value) { return Operand::immediate(value); }

}  // namespace

// Calls.

void SystemV::enter() {
  const ir::Signature& signature = function_.signature;
  const Convention convention = convention_for(signature);
  if (convention.result_size != 0) result_pointer_ = lowering_.live_in("rdi", Type::I64);
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const ir::AbiParameter& parameter = signature.parameters[i];
    const Place& place = convention.parameters[i];
    RegisterId holder;
    if (!place.physical.empty()) {
      holder = lowering_.live_in(place.physical, parameter.type);
    } else {
      const FrameId object = lowering_.add_frame_object(
          {std::max(parameter.struct_size, 8U), 8, /*is_argument=*/true, place.offset});
      const Address start = {Operand::of(object), number(0)};
      holder = parameter.struct_size != 0 ? lea(start) : load(parameter.type, start, Access::Plain);
    }
    lowering_.define(function_.blocks[ir::Function::entry].parameters[i], holder);
    if (parameter.is_struct_return && signature.results.empty()) result_pointer_ = holder;
  }
}

void SystemV::leave(ir::ValueId instruction) {
  const ir::Signature& signature = function_.signature;
  const Convention convention = convention_for(signature);
  std::vector<RegisterId> values;
  values.reserve(signature.results.size());
  for (std::size_t i = 0; i < signature.results.size(); ++i)
    values.push_back(extended(function_.operands(instruction)[i], signature.results[i]));
  Operands operands = {number(0)};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Place& place = convention.results[i];
    if (place.physical.empty()) {
      store(signature.results[i].type, {Operand::of(result_pointer_), number(place.offset)},
            values[i]);
    } else {
      pass(place.physical, values[i], operands);
    }
  }
  if (result_pointer_) pass("rax", result_pointer_, operands);
  lowering_.emit("RET", std::move(operands));
}

void SystemV::call(ir::ValueId instruction) {
  const ir::Node& node = function_[instruction];
  const ir::Signature& signature = function_.call_signature(node.opcode, node.immediates[0]);
  const Convention convention = convention_for(signature);
  const bool is_direct = node.opcode == ir::Opcode::call;
  const auto arguments = function_.operands(instruction).subspan(is_direct ? 0 : 1);

  // All that needs a register of its own comes first, so that the physical ones live briefly.
  std::vector<RegisterId> values;
  values.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    values.push_back(extended(arguments[i], signature.parameters[i]));
  Operand area;
  RegisterId area_pointer;
  if (convention.result_size != 0) {
    area = Operand::of(
        lowering_.add_frame_object({static_cast<std::uint64_t>(convention.result_size), 8}));
    area_pointer = lea({area, number(0)});
  }
  lowering_.emit("ADJCALLSTACKDOWN64", {number(convention.stack_size), number(0), number(0)});
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ir::AbiParameter& parameter = signature.parameters[i];
    const Place& place = convention.parameters[i];
    if (parameter.struct_size != 0) {
      copy_struct(values[i], place.offset, parameter.struct_size);
    } else if (place.physical.empty()) {
      store(widened(parameter.type), {Operand::physical("rsp"), number(place.offset)}, values[i]);
    }
  }

  Operands operands = {callee_of(instruction), {.kind = Operand::Kind::CallClobbers}};
  if (area_pointer) pass("rdi", area_pointer, operands);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const Place& place = convention.parameters[i]; !place.physical.empty())
      pass(place.physical, values[i], operands);
  }
  if (signature.is_variadic) {
    const auto count = static_cast<std::int64_t>(convention.float_count);
    lowering_.emit("MOV32ri", {Operand::physical("eax").defined(), number(count)});
    operands.push_back(Operand::physical("al").implicit());
  }
  for (const Place& place : convention.results) {
    if (!place.physical.empty())
      operands.push_back(Operand::physical(place.physical).defined().implicit());
  }
  lowering_.emit(is_direct ? "CALL64pcrel32" : "CALL64r", std::move(operands));
  lowering_.emit("ADJCALLSTACKUP64", {number(convention.stack_size), number(0)});

  for (std::size_t i = 0; i < signature.results.size(); ++i) {
    const Type type = signature.results[i].type;
    const Place& place = convention.results[i];
    lowering_.define(ir::Function::result(instruction, i),
                     place.physical.empty()
                         ? load(type, {area, number(place.offset)}, Access::Plain)
                         : receive(place.physical, type));
  }
}

Operand SystemV::callee_of(ir::ValueId instruction) {
  const ir::Node& node = function_[instruction];
  if (node.opcode == ir::Opcode::call_indirect)
    return Operand::of(lowering_.use(function_.operands(instruction)[0]));
  const ir::Symbol& symbol = function_.callees[ir::CalleeId(node.immediates[0])].symbol;
  return Operand::of(lowering_.symbol(symbol.name), symbol.is_colocated ? "" : "x86-plt");
}

void SystemV::pass(std::string_view physical, RegisterId value, Operands& implicit) {
  lowering_.emit("COPY", {Operand::physical(physical).defined(), Operand::of(value)});
  implicit.push_back(Operand::physical(physical).implicit());
}

RegisterId SystemV::receive(std::string_view physical, Type type) {
  const RegisterId copy = lowering_.add_register(type);
  lowering_.emit("COPY", {Operand::of(copy).defined(), Operand::physical(physical)});
  return copy;
}

// To 32 bits, which is as far as C compilers go or expect.
RegisterId SystemV::extended(ir::ValueId value, const ir::AbiParameter& parameter) {
  using enum ir::AbiParameter::Extension;
  const RegisterId whole = lowering_.use(value);
  if (parameter.extension == None || width_of(parameter.type) >= 32) return whole;
  const bool is_byte = parameter.type == Type::I8;
  const std::string_view zeros = is_byte ? "MOVZX32rr8" : "MOVZX32rr16";
  const std::string_view signs = is_byte ? "MOVSX32rr8" : "MOVSX32rr16";
  const RegisterId part = exact(whole, parameter.type);
  const RegisterId result = lowering_.add_register(Type::I32);
  lowering_.emit(parameter.extension == Zero ? zeros : signs,
                 {Operand::of(result).defined(), Operand::of(part)});
  return result;
}

RegisterId SystemV::exact(RegisterId whole, Type type) {
  if (width_of(type) >= 32) return whole;
  Operand low = Operand::of(whole);
  low.name = type == Type::I8 ? "sub_8bit" : "sub_16bit";
  const RegisterId part = lowering_.add_register(type == Type::I8 ? "gr8" : "gr16");
  lowering_.emit("COPY", {Operand::of(part).defined(), low});
  return part;
}

// Reads no byte past the struct's end, which may be the end of a page.
void SystemV::copy_struct(RegisterId from, std::int64_t stack_offset, std::uint32_t size) {
  const Operand stack = Operand::physical("rsp");
  if (size > max_unrolled_copy) {
    Operands unused;
    pass("rdi", lea({stack, number(stack_offset)}), unused);
    pass("rsi", from, unused);
    lowering_.emit("MOV64ri32", {Operand::physical("rcx").defined(), number(size)});
    lowering_.emit("REP_MOVSB_64");
    return;
  }
  std::int64_t done = 0;
  for (const Type type : {Type::I64, Type::I32, Type::I16, Type::I8}) {
    for (; done + size_of(type) <= size; done += size_of(type)) {
      const RegisterId piece = load(type, {Operand::of(from), number(done)}, Access::Ordered);
      store(type, {stack, number(stack_offset + done)}, piece);
    }
  }
}

// Addresses.

void SystemV::address(ir::ValueId instruction) {
  const ir::Node& node = function_[instruction];
  RegisterId result;
  if (node.opcode == ir::Opcode::stack_addr) {
    result =
        slot_address(ir::SlotId(node.immediates[0]), static_cast<std::int32_t>(node.immediates[1]));
  } else if (node.opcode == ir::Opcode::func_addr) {
    result = address_of(function_.callees[ir::CalleeId(node.immediates[0])].symbol);
  } else {
    const ir::Global& global = function_.globals[ir::GlobalId(node.immediates[0])];
    result = global.is_thread_local ? thread_address_of(global.symbol) : address_of(global.symbol);
  }
  lowering_.define(instruction, result);
}

// The frame's layout adds to the displacement, so only an offset within the slot is sure to fit.
RegisterId SystemV::slot_address(ir::SlotId slot, std::int64_t offset) {
  const Operand start = Operand::of(Lowering::frame_object(slot));
  if (static_cast<std::uint64_t>(offset) <= function_.slots[slot].size)
    return lea({start, number(offset)});
  return lea({Operand::of(lea({start, number(0)})), number(offset)});
}

RegisterId SystemV::address_of(const ir::Symbol& symbol) {
  const SymbolId id = lowering_.symbol(symbol.name);
  const Operand here = Operand::physical("rip");
  if (symbol.is_colocated) return lea({here, Operand::of(id, "")});
  return load(Type::I64, {here, Operand::of(id, "x86-gotpcrel")}, Access::Invariant);
}

// The initial-exec model: the GOT holds the variable's distance from the thread pointer.
RegisterId SystemV::thread_address_of(const ir::Symbol& symbol) {
  const Operand entry = Operand::of(lowering_.symbol(symbol.name, true), "x86-gottpoff");
  const RegisterId distance = load(Type::I64, {Operand::physical("rip"), entry}, Access::Invariant);
  const RegisterId result = lowering_.add_register(Type::I64);
  emit("ADD64rm", {Operand::of(result).defined(), Operand::of(distance)},
       {Operand::physical(""), number(0), "fs"})
      .access = Access::Invariant;
  return result;
}

// Memory.

MachineInstruction& SystemV::emit(std::string_view opcode, Operands before, const Address& address,
                                  const Operands& after) {
  before.insert(before.end(), {address.base, number(1), Operand::physical(""), address.displacement,
                               Operand::physical(address.segment)});
  before.insert(before.end(), after.begin(), after.end());
  return lowering_.emit(opcode, std::move(before));
}

RegisterId SystemV::lea(const Address& address) {
  const RegisterId result = lowering_.add_register(Type::I64);
  emit("LEA64r", {Operand::of(result).defined()}, address);
  return result;
}

RegisterId SystemV::load(Type type, const Address& address, Access access) {
  const RegisterId result = lowering_.add_register(type);
  MachineInstruction& made = emit(moves_of(type).load, {Operand::of(result).defined()}, address);
  made.access = access;
  made.access_size = size_of(type);
  return result;
}

void SystemV::store(Type type, const Address& address, RegisterId value) {
  emit(moves_of(type).store, {}, address, {Operand::of(exact(value, type))});
}

}  // namespace skerry::isa::x86_64
