#include "isa/riscv64/abi.hpp"

#include <array>

namespace skerry::isa::riscv64 {
namespace {

using Register = Convention::Register;

// a0 to a7, and fa0 to fa7.
constexpr std::array<Register, 8> integers = {{{"x10", "x10"},
                                               {"x11", "x11"},
                                               {"x12", "x12"},
                                               {"x13", "x13"},
                                               {"x14", "x14"},
                                               {"x15", "x15"},
                                               {"x16", "x16"},
                                               {"x17", "x17"}}};
constexpr std::array<Register, 8> floats = {{{"f10_f", "f10_d"},
                                             {"f11_f", "f11_d"},
                                             {"f12_f", "f12_d"},
                                             {"f13_f", "f13_d"},
                                             {"f14_f", "f14_d"},
                                             {"f15_f", "f15_d"},
                                             {"f16_f", "f16_d"},
                                             {"f17_f", "f17_d"}}};

constexpr Convention lp64d = {.integer_arguments = integers,
                              .float_arguments = floats,
                              .integer_results = std::span(integers).first(2),
                              .float_results = std::span(floats).first(2),
                              .stack_pointer = "x2",
                              .extends_to = ir::Type::I64,
                              .wide = Convention::Wide::Split,
                              .floats_use_integer_registers = true,
                              .has_tail_calls = true};

constexpr std::int64_t greatest_immediate = 2047;

}  // namespace

Lp64d::Lp64d(Lowering& lowering) : Abi(lowering, lp64d) {}

// The linker sends a call through the PLT if it must.
void Lp64d::emit_call(const Callee& callee, const Operands& rest) {
  if (callee.symbol != nullptr) {
    emit(callee.is_tail ? "PseudoTAIL" : "PseudoCALL", {symbol(*callee.symbol, "riscv-call")},
         rest);
  } else {
    emit(callee.is_tail ? "PseudoTAILIndirect" : "PseudoCALLIndirect",
         {Operand::of(callee.pointer)}, rest);
  }
}

void Lp64d::emit_return(const Operands& rest) { emit("PseudoRET", {}, rest); }

RegisterId Lp64d::frame_address(FrameId object, std::int64_t offset) {
  if (offset <= greatest_immediate)
    return emit_address("ADDI", {Operand::of(object), Operand::immediate(offset)});
  const RegisterId distance = emit_address("PseudoMovImm", {Operand::immediate(offset)});
  return emit_address("ADD", {Operand::of(frame_address(object, 0)), Operand::of(distance)});
}

RegisterId Lp64d::symbol_address(const ir::Symbol& name, bool /*is_function*/) {
  if (name.is_colocated) return emit_address("PseudoLLA", {symbol(name)});
  return emit_address("PseudoLGA", {symbol(name)}, Access::Invariant);
}

// The initial-exec model: the GOT holds the variable's distance from the thread pointer.
RegisterId Lp64d::thread_address(const ir::Symbol& name) {
  const RegisterId distance =
      emit_address("PseudoLA_TLS_IE", {symbol(name, {}, true)}, Access::Invariant);
  return emit_address("ADD", {Operand::of(distance), Operand::physical("x4")});
}

}  // namespace skerry::isa::riscv64
