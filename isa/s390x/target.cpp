// z/Architecture: its generated rules and its calling convention, as one target.
#include "isa/lower/target.hpp"

#include "generated/s390x.hpp"
#include "isa/lower/selector.hpp"
#include "isa/s390x/abi.hpp"

namespace skerry::isa::s390x {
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
      case ir::Type::I32: return RegClass::R32;
      case ir::Type::I64: return RegClass::R64;
      case ir::Type::F32: return RegClass::E;
      case ir::Type::F64: return RegClass::D;
      default: return RegClass::None;
    }
  }

  static std::string_view class_name(RegClass register_class) {
    switch (register_class) {
      case RegClass::R32: return "gr32bit";
      case RegClass::R64: return "gr64bit";
      case RegClass::E: return "fp32bit";
      case RegClass::D: return "fp64bit";
      default: return {};
    }
  }
};

}  // namespace

extern const Target target = {
    .name = "s390x",
    .triple = "s390x-unknown-linux-gnu",
    .cpu = "z196",
    .lower = lower_with<Rules, Elf>,
    .cross = {"s390x-linux-gnu-gcc", "qemu-s390x", "/usr/s390x-linux-gnu"},
    .registers = 15,
    .float_registers = 16,
    .is_big_endian = true,
    .fixed_stack_alignment = 8};

}  // namespace skerry::isa::s390x
