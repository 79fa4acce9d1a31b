// The System V calling convention, and the addresses that the frame and the linker decide.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/lower/lowering.hpp"

namespace skerry::isa::x86_64 {

class SystemV final : public Abi {
 public:
  explicit SystemV(Lowering& lowering) : lowering_(lowering), function_(lowering.function()) {}

  void enter() override;
  void leave(ir::ValueId instruction) override;
  void call(ir::ValueId instruction) override;
  void address(ir::ValueId instruction) override;
  void jump(MachineBlockId target) override { lowering_.emit("JMP_1", {Operand::of(target)}); }
  void trap() override { lowering_.emit("TRAP"); }

 private:
  struct Address {
    Operand base;
    Operand displacement;
    std::string_view segment{};
  };

  // Emits `before`, the five operands of the address, and `after`.
  MachineInstruction& emit(std::string_view opcode, Operands before, const Address& address,
                           const Operands& after = {});
  RegisterId lea(const Address& address);
  RegisterId load(ir::Type type, const Address& address, Access access);
  void store(ir::Type type, const Address& address, RegisterId value);
  void copy_struct(RegisterId from, std::int64_t stack_offset, std::uint32_t size);

  // Copies to a physical register, and lists that as an implicit operand.
  void pass(std::string_view physical, RegisterId value, Operands& implicit);
  RegisterId receive(std::string_view physical, ir::Type type);
  Operand callee_of(ir::ValueId instruction);
  // The value, with the extension that the parameter promises.
  RegisterId extended(ir::ValueId value, const ir::AbiParameter& parameter);
  // The value in a register of just its width.
  RegisterId exact(RegisterId whole, ir::Type type);

  RegisterId slot_address(ir::SlotId slot, std::int64_t offset);
  RegisterId address_of(const ir::Symbol& symbol);
  RegisterId thread_address_of(const ir::Symbol& symbol);

  Lowering& lowering_;
  const ir::Function& function_;
  RegisterId result_pointer_;  // The `sret` parameter, or the hidden one.
};

}  // namespace skerry::isa::x86_64
