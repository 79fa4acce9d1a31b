// AAPCS64, and the addresses that the frame and the linker decide.
#pragma once

#include "isa/lower/abi.hpp"

namespace skerry::isa::aarch64 {

class Aapcs final : public Abi {
 public:
  explicit Aapcs(Lowering& lowering);

 private:
  void emit_call(const Callee& callee, const Operands& rest) override;
  void emit_return(const Operands& rest) override;
  RegisterId frame_address(FrameId object, std::int64_t offset) override;
  RegisterId symbol_address(const ir::Symbol& name, bool is_function) override;
  RegisterId thread_address(const ir::Symbol& name) override;
};

}  // namespace skerry::isa::aarch64
