// Calls, returns and the addresses that the frame and the linker decide. Rules cannot state these,
// so they are trusted; tests/isa/calls.py checks them against GCC.
//
// The loads, stores and extensions that a call needs are made as CLIF, and selected by the rules.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/lower/convention.hpp"
#include "isa/lower/lowering.hpp"

namespace skerry::isa {

// One instruction set's calling convention, for one function.
class Abi {
 public:
  Abi(Lowering& lowering, const Convention& convention)
      : lowering_(lowering), convention_(convention) {}
  virtual ~Abi() = default;

  // Defines the function's parameters.
  void enter();
  // Each lowers the instructions named.
  void leave(ir::ValueId instruction);    // return
  void call(ir::ValueId instruction);     // call, call_indirect
  void address(ir::ValueId instruction);  // stack_addr, func_addr and the globals
  // Whether a call can also be the return of its results, and the lowering of it as that.
  bool allows_tail_call(ir::ValueId instruction) const;
  void tail_call(ir::ValueId instruction);

 protected:
  struct Callee {
    const ir::Symbol* symbol = nullptr;  // Null if the call is indirect,
    RegisterId pointer{};                // through this.
    bool is_tail = false;                // Only if the convention `has_tail_calls`.
    bool is_variadic = false;
    unsigned float_registers = 0;  // How many hold arguments.
  };

  // What an instruction set supplies. `rest` is the operands after the instruction's explicit ones:
  // the clobbers, and the registers of the arguments and the results.
  virtual void emit_call(const Callee& callee, const Operands& rest) = 0;
  virtual void emit_return(const Operands& rest) = 0;
  // These two surround a call, unless it is a tail call. `size` is that of the stack arguments.
  virtual void begin_call(std::int64_t size);
  virtual void end_call(std::int64_t size);
  // The offset is within the object, which is under 1 GiB.
  virtual RegisterId frame_address(FrameId object, std::int64_t offset) = 0;
  virtual RegisterId symbol_address(const ir::Symbol& symbol, bool is_function) = 0;
  virtual RegisterId thread_address(const ir::Symbol& symbol) = 0;
  // Copies a large `sarg` to the stack, and returns true; or leaves that to loads and stores.
  virtual bool copy_bytes(RegisterId /*to*/, RegisterId /*from*/, std::uint32_t /*size*/) {
    return false;
  }

  // For those to call. Emits `result = opcode operands`, where the result is a new i64.
  RegisterId emit_address(std::string_view opcode, const Operands& operands,
                          Access access = Access::Ordered);
  // Emits `opcode first, rest`.
  void emit(std::string_view opcode, Operands first, const Operands& rest);
  Operand symbol(const ir::Symbol& symbol, std::string_view flag = {},
                 bool is_thread_local = false);

  // Copies to a physical register, and lists that as an implicit operand.
  void pass(std::string_view physical, RegisterId value, Operands& implicit);

  Lowering& lowering_;

 private:
  // Each turns whole values into a piece, or pieces into whole values.
  ir::ValueId piece_of(ir::ValueId value, const Piece& piece, const ir::AbiParameter& parameter);
  void define_from(ir::ValueId value, const Piece& piece, RegisterId holder);

  ir::Values prepare_arguments(ir::ValueId instruction, const Placement& placement);
  Callee pass_arguments(ir::ValueId instruction, const Placement& placement,
                        const ir::Values& pieces, Operands& rest);
  void copy_struct(ir::ValueId from, ir::ValueId stack, std::int64_t offset, std::uint32_t size);
  RegisterId receive(std::string_view physical, ir::Type type);
  ir::ValueId address_of(FrameId object);
  RegisterId slot_address(ir::SlotId slot, std::int64_t offset);
  ir::ValueId displaced(ir::ValueId base, std::int64_t offset);
  ir::ValueId load(ir::Type type, ir::ValueId base, std::int64_t offset);
  void store(ir::ValueId value, ir::ValueId base, std::int64_t offset);
  ir::Immediate memory_flags() const;

  const Convention& convention_;
  Placement own_;
  ir::ValueId result_pointer_;  // The `sret` parameter, or the hidden one.
};

}  // namespace skerry::isa
