// AArch64: its generated rules and its calling convention, as one target.
#include "isa/lower/target.hpp"

#include "generated/aarch64.hpp"
#include "isa/aarch64/abi.hpp"
#include "isa/lower/selector.hpp"

namespace skerry::isa::aarch64 {
namespace {

struct Rules {
  using RegClass = rules::RegClass;
  using Inst = rules::Inst;

  static auto lower(auto& context, ir::ValueId instruction) {
    return rules::lower(context, instruction);
  }

  static RegClass class_of(ir::Type type) {
    if (ir::is_float(type)) return type == ir::Type::F64 ? RegClass::D : RegClass::S;
    return type == ir::Type::I64 ? RegClass::X : RegClass::W;
  }

  static std::string_view class_name(RegClass register_class) {
    switch (register_class) {
      case RegClass::W: return "gpr32";
      case RegClass::X: return "gpr64";
      case RegClass::S: return "fpr32";
      case RegClass::D: return "fpr64";
      default: return {};
    }
  }
};

}  // namespace

extern const Target target = {
    .name = "aarch64",
    .triple = "aarch64-unknown-linux-gnu",
    .cpu = "generic",
    .base_features = "+v8a,+fp-armv8,+neon",
    .lower = lower_with<Rules, Aapcs>,
    .cross = {"aarch64-linux-gnu-gcc", "qemu-aarch64", "/usr/aarch64-linux-gnu"},
    .registers = 29,
    .float_registers = 32};

}  // namespace skerry::isa::aarch64
