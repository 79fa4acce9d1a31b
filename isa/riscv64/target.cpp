// RISC-V: its generated rules and its calling convention, as one target.
#include "isa/lower/target.hpp"

#include "generated/riscv64.hpp"
#include "isa/lower/selector.hpp"
#include "isa/riscv64/abi.hpp"

namespace skerry::isa::riscv64 {
namespace {

struct Rules {
  using RegClass = rules::RegClass;
  using Inst = rules::Inst;

  static auto lower(auto& context, ir::ValueId instruction) {
    return rules::lower(context, instruction);
  }

  static RegClass class_of(ir::Type type) {
    switch (type) {
      case ir::Type::I8:
      case ir::Type::I16:
      case ir::Type::I32:
      case ir::Type::I64: return RegClass::X;
      case ir::Type::F32: return RegClass::S;
      case ir::Type::F64: return RegClass::D;
      default: return RegClass::None;
    }
  }

  static std::string_view class_name(RegClass register_class) {
    switch (register_class) {
      case RegClass::X: return "gpr";
      case RegClass::S: return "fpr32";
      case RegClass::D: return "fpr64";
      default: return {};
    }
  }
};

constexpr std::array<Feature, 2> features = {{{"zba"}, {"zbb"}}};

}  // namespace

extern const Target target = {
    .name = "riscv64",
    .triple = "riscv64-unknown-linux-gnu",
    .cpu = "generic-rv64",
    .base_features = "+m,+a,+f,+d,+c,+relax",
    .abi = "lp64d",
    .features = features,
    .lower = lower_with<Rules, Lp64d>,
    .cross = {"riscv64-linux-gnu-gcc", "qemu-riscv64", "/usr/riscv64-linux-gnu"},
    .registers = 28,
    .float_registers = 32};

}  // namespace skerry::isa::riscv64
