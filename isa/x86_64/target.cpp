// x86-64: its generated rules and its calling convention, as one target.
#include "isa/lower/target.hpp"

#include "generated/x86_64.hpp"
#include "isa/lower/selector.hpp"
#include "isa/x86_64/abi.hpp"

namespace skerry::isa::x86_64 {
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
      case ir::Type::F32: return RegClass::X32;
      case ir::Type::F64: return RegClass::X64;
      default: return RegClass::None;
    }
  }

  static std::string_view class_name(RegClass register_class) {
    switch (register_class) {
      case RegClass::R8: return "gr8";
      case RegClass::R16: return "gr16";
      case RegClass::R32: return "gr32";
      case RegClass::R64: return "gr64";
      case RegClass::X32: return "fr32";
      case RegClass::X64: return "fr64";
      default: return {};
    }
  }
};

constexpr std::array<Feature, 4> features = {{{"popcnt", true}, {"lzcnt"}, {"bmi"}, {"bmi2"}}};

}  // namespace

extern const Target target = {
    .name = "x86_64",
    .triple = "x86_64-unknown-linux-gnu",
    .cpu = "x86-64-v2",
    .features = features,
    .lower = lower_with<Rules, SystemV>,
    .cross = {"x86_64-linux-gnu-gcc", "qemu-x86_64", "/usr/x86_64-linux-gnu"}};

}  // namespace skerry::isa::x86_64
