#include "isa/x86_64/abi.hpp"

#include <array>

namespace skerry::isa::x86_64 {
namespace {

using Register = Convention::Register;

constexpr std::array<Register, 6> integer_arguments = {
    {{"edi", "rdi"}, {"esi", "rsi"}, {"edx", "rdx"}, {"ecx", "rcx"}, {"r8d", "r8"}, {"r9d", "r9"}}};
constexpr std::array<Register, 2> integer_results = {{{"eax", "rax"}, {"edx", "rdx"}}};
constexpr std::array<Register, 8> floats = {{{"xmm0", "xmm0"},
                                             {"xmm1", "xmm1"},
                                             {"xmm2", "xmm2"},
                                             {"xmm3", "xmm3"},
                                             {"xmm4", "xmm4"},
                                             {"xmm5", "xmm5"},
                                             {"xmm6", "xmm6"},
                                             {"xmm7", "xmm7"}}};

constexpr Convention system_v = {.integer_arguments = integer_arguments,
                                 .float_arguments = floats,
                                 .integer_results = integer_results,
                                 .float_results = std::span(floats).first(2),
                                 .stack_pointer = "rsp",
                                 .returned_pointer = "rax",
                                 .has_tail_calls = true};

Operand number(std::int64_t value) { return Operand::immediate(value); }

// The five operands of an address without an index.
Operands at(Operand base, Operand displacement, std::string_view segment = {}) {
  return {base, number(1), Operand::physical(""), displacement, Operand::physical(segment)};
}

}  // namespace

SystemV::SystemV(Lowering& lowering) : Abi(lowering, system_v) {}

void SystemV::emit_call(const Callee& callee, const Operands& rest) {
  const bool is_direct = callee.symbol != nullptr;
  const Operand target = is_direct
                             ? symbol(*callee.symbol, callee.symbol->is_colocated ? "" : "x86-plt")
                             : Operand::of(callee.pointer);
  if (callee.is_tail)
    return emit(is_direct ? "TCRETURNdi64" : "TCRETURNri64", {target, number(0)}, rest);
  Operands all = rest;
  if (callee.is_variadic) {
    lowering_.emit("MOV32ri", {Operand::physical("eax").defined(), number(callee.float_registers)});
    all.push_back(Operand::physical("al").implicit());
  }
  emit(is_direct ? "CALL64pcrel32" : "CALL64r", {target}, all);
}

void SystemV::emit_return(const Operands& rest) { emit("RET", {number(0)}, rest); }

void SystemV::begin_call(std::int64_t size) {
  lowering_.emit("ADJCALLSTACKDOWN64", {number(size), number(0), number(0)});
}

void SystemV::end_call(std::int64_t size) {
  lowering_.emit("ADJCALLSTACKUP64", {number(size), number(0)});
}

bool SystemV::copy_bytes(RegisterId to, RegisterId from, std::uint32_t size) {
  Operands unused;
  pass("rdi", to, unused);
  pass("rsi", from, unused);
  lowering_.emit("MOV64ri32", {Operand::physical("rcx").defined(), number(size)});
  lowering_.emit("REP_MOVSB_64");
  return true;
}

RegisterId SystemV::frame_address(FrameId object, std::int64_t offset) {
  return emit_address("LEA64r", at(Operand::of(object), number(offset)));
}

RegisterId SystemV::symbol_address(const ir::Symbol& name, bool /*is_function*/) {
  const Operand here = Operand::physical("rip");
  if (name.is_colocated) return emit_address("LEA64r", at(here, symbol(name)));
  return emit_address("MOV64rm", at(here, symbol(name, "x86-gotpcrel")), Access::Invariant);
}

// The initial-exec model: the GOT holds the variable's distance from the thread pointer.
RegisterId SystemV::thread_address(const ir::Symbol& name) {
  const Operands entry = at(Operand::physical("rip"), symbol(name, "x86-gottpoff", true));
  Operands sum = at(Operand::physical(""), number(0), "fs");
  sum.insert(sum.begin(), Operand::of(emit_address("MOV64rm", entry, Access::Invariant)));
  return emit_address("ADD64rm", sum, Access::Invariant);
}

}  // namespace skerry::isa::x86_64
