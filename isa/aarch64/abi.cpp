#include "isa/aarch64/abi.hpp"

#include <array>

namespace skerry::isa::aarch64 {
namespace {

// clang-format off
constexpr std::array<Convention::Register, 8> integers = {{
    {"w0", "x0"}, {"w1", "x1"}, {"w2", "x2"}, {"w3", "x3"},
    {"w4", "x4"}, {"w5", "x5"}, {"w6", "x6"}, {"w7", "x7"}}};
constexpr std::array<Convention::Register, 8> floats = {{
    {"s0", "d0"}, {"s1", "d1"}, {"s2", "d2"}, {"s3", "d3"},
    {"s4", "d4"}, {"s5", "d5"}, {"s6", "d6"}, {"s7", "d7"}}};
// clang-format on

// C returns up to 16 bytes of integers, or up to four floats, in registers.
constexpr Convention aapcs = {.integer_arguments = integers,
                              .float_arguments = floats,
                              .integer_results = std::span(integers).first(2),
                              .float_results = std::span(floats).first(4),
                              .stack_pointer = "sp",
                              .result_pointer = "x8",
                              .wide = Convention::Wide::EvenPair,
                              .keeps_arrays_together = true,
                              .has_tail_calls = true};

}  // namespace

Aapcs::Aapcs(Lowering& lowering) : Abi(lowering, aapcs) {}

void Aapcs::emit_call(const Callee& callee, const Operands& rest) {
  const bool is_direct = callee.symbol != nullptr;
  const Operand target = is_direct ? symbol(*callee.symbol) : Operand::of(callee.pointer);
  if (callee.is_tail)
    return emit(is_direct ? "TCRETURNdi" : "TCRETURNri", {target, Operand::immediate(0)}, rest);
  emit(is_direct ? "BL" : "BLR", {target}, rest);
}

void Aapcs::emit_return(const Operands& rest) { emit("RET_ReallyLR", {}, rest); }

// LLVM spells out an offset that is too large when it lays out the frame.
RegisterId Aapcs::frame_address(FrameId object, std::int64_t offset) {
  return emit_address("ADDXri",
                      {Operand::of(object), Operand::immediate(offset), Operand::immediate(0)});
}

RegisterId Aapcs::symbol_address(const ir::Symbol& name, bool /*is_function*/) {
  if (!name.is_colocated)
    return emit_address("LOADgot", {symbol(name, "aarch64-got")}, Access::Invariant);
  return emit_address("MOVaddr",
                      {symbol(name, "aarch64-page"), symbol(name, "aarch64-pageoff|aarch64-nc")});
}

// The initial-exec model: the GOT holds the variable's distance from the thread pointer.
RegisterId Aapcs::thread_address(const ir::Symbol& name) {
  const RegisterId distance =
      emit_address("LOADgot", {symbol(name, "aarch64-tls", true)}, Access::Invariant);
  const RegisterId thread = emit_address("MOVbaseTLS", {});
  return emit_address("ADDXrr", {Operand::of(thread), Operand::of(distance)});
}

}  // namespace skerry::isa::aarch64
