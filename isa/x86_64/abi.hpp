// The System V calling convention, and the addresses that the frame and the linker decide.
#pragma once

#include "isa/lower/abi.hpp"

namespace skerry::isa::x86_64 {

class SystemV final : public Abi {
 public:
  explicit SystemV(Lowering& lowering);

 private:
  void emit_call(const Callee& callee, const Operands& rest) override;
  void emit_return(const Operands& rest) override;
  void begin_call(std::int64_t size) override;
  void end_call(std::int64_t size) override;
  RegisterId frame_address(FrameId object, std::int64_t offset) override;
  RegisterId symbol_address(const ir::Symbol& name, bool is_function) override;
  RegisterId thread_address(const ir::Symbol& name) override;
  bool copy_bytes(RegisterId to, RegisterId from, std::uint32_t size) override;
};

}  // namespace skerry::isa::x86_64
