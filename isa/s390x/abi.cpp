#include "isa/s390x/abi.hpp"

#include <array>

namespace skerry::isa::s390x {
namespace {

using Register = Convention::Register;

constexpr std::array<Register, 5> integers = {
    {{"r2l", "r2d"}, {"r3l", "r3d"}, {"r4l", "r4d"}, {"r5l", "r5d"}, {"r6l", "r6d"}}};
constexpr std::array<Register, 4> floats = {
    {{"f0s", "f0d"}, {"f2s", "f2d"}, {"f4s", "f4d"}, {"f6s", "f6d"}}};

// A caller leaves this much of its frame for the callee to save registers in.
constexpr std::int64_t save_area_size = 160;

// C has one result, in r2 or f0. A second register of each kind is LLVM's convention.
constexpr Convention elf = {.integer_arguments = integers,
                            .float_arguments = floats,
                            .integer_results = std::span(integers).first(2),
                            .float_results = std::span(floats).first(2),
                            .stack_pointer = "r15d",
                            .outgoing_start = save_area_size,
                            .is_big_endian = true,
                            .extends_to = ir::Type::I64,
                            .wide = Convention::Wide::Reference,
                            .has_tail_calls = true,
                            .preserved_argument = integers.back()};

constexpr std::int64_t greatest_short_displacement = 4095;

// LLVM has no names for these relocations.
constexpr std::string_view got_entry = "1";
constexpr std::string_view thread_offset_entry = "2";

Operand number(std::int64_t value) { return Operand::immediate(value); }

}  // namespace

Elf::Elf(Lowering& lowering) : Abi(lowering, elf) {}

// The linker sends a call through the PLT if it must.
void Elf::emit_call(const Callee& callee, const Operands& rest) {
  if (callee.symbol != nullptr)
    return emit(callee.is_tail ? "CallJG" : "CallBRASL", {symbol(*callee.symbol)}, rest);
  if (!callee.is_tail) return emit("CallBASR", {Operand::of(callee.pointer)}, rest);
  // The epilogue restores every other register that can hold an address and holds no argument.
  const Operand scratch = Operand::physical("r1d");
  lowering_.emit("COPY", {scratch.defined(), Operand::of(callee.pointer)});
  emit("CallBR", {scratch}, rest);
}

void Elf::emit_return(const Operands& rest) { emit("Return", {}, rest); }

RegisterId Elf::frame_address(FrameId object, std::int64_t offset) {
  if (offset <= greatest_short_displacement)
    return emit_address("LA", {Operand::of(object), number(offset), Operand::physical("")});
  return emit_address("AGFI", {Operand::of(frame_address(object, 0)), number(offset)});
}

RegisterId Elf::symbol_address(const ir::Symbol& name, bool /*is_function*/) {
  if (name.is_colocated) return emit_address("LARL", {symbol(name)});
  return emit_address("LGRL", {symbol(name, got_entry)}, Access::Invariant);
}

// The initial-exec model: the GOT holds the variable's distance from the thread pointer, whose
// halves are in two access registers.
RegisterId Elf::thread_address(const ir::Symbol& name) {
  const auto with_low_word = [&](RegisterId whole, std::string_view access_register) {
    const RegisterId word = lowering_.add_register(ir::Type::I32);
    lowering_.emit("COPY", {Operand::of(word).defined(), Operand::physical(access_register)});
    const Operand low = {.kind = Operand::Kind::SubregisterIndex, .name = "subreg_l32"};
    return Operand::of(emit_address("INSERT_SUBREG", {Operand::of(whole), Operand::of(word), low}));
  };
  const Operand high = with_low_word(emit_address("IMPLICIT_DEF", {}), "a0");
  const Operand pointer =
      with_low_word(emit_address("SLLG", {high, Operand::physical(""), number(32)}), "a1");
  const RegisterId distance =
      emit_address("LGRL", {symbol(name, thread_offset_entry, true)}, Access::Invariant);
  return emit_address("LA", {pointer, number(0), Operand::of(distance)});
}

}  // namespace skerry::isa::s390x
