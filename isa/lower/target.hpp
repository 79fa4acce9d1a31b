// An instruction set, as the rest of the compiler sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "isa/lower/machine.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::isa {

// The function uses something that the target cannot lower, such as "no rule for iadd at i128".
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What links and runs a target's programs on a machine of another kind, by Debian's names.
struct CrossTools {
  std::string_view linker;    // A C compiler.
  std::string_view emulator;  // One of qemu-user's.
  std::string_view sysroot;   // Where the emulator finds the C library.
};

// An optional extension, which guards some rules.
struct Feature {
  std::string_view name;  // LLVM's.
  bool is_default = false;
};

class Lowering;

struct LowerOptions {
  bool tail_calls = false;  // Whether a call just before a return may become a jump.
  // Is offered each instruction before the rules, and says whether it has lowered it.
  std::function<bool(Lowering&, ir::ValueId)> intercept{};
};

struct Target {
  std::string_view name;  // Of its folder.
  std::string_view triple;
  std::string_view cpu;                 // LLVM's name for the oldest processor that runs the code.
  std::string_view base_features{};     // What LLVM must add to that, as "+m,+a".
  std::string_view abi{};               // LLVM's name, if the triple does not decide it.
  std::span<const Feature> features{};  // In the order of the rules' enum `Feature`.
  MachineFunction (*lower)(const Target&, const ir::Function&, const LowerOptions&);
  CrossTools cross;
  unsigned registers = 15;  // That the allocator may give to values.
  unsigned float_registers = 16;
  bool is_big_endian = false;
  std::uint32_t fixed_stack_alignment = 0;  // If LLVM cannot align a frame further than this.
  std::uint32_t switched = 0;  // A bit for each feature that is not as it is by default.

  bool has(std::size_t feature) const {
    return features[feature].is_default != (((switched >> feature) & 1) != 0);
  }
  // With the features of a list such as "bmi,+bmi2,-popcnt". Throws `std::invalid_argument`.
  Target with_features(std::string_view list) const;
  // The base features, and each optional one with its sign.
  std::string llvm_features() const;
};

// Selects the instructions of a function that the IR's verifier accepts. Throws `Unsupported`.
inline MachineFunction lower(const Target& target, const ir::Function& function,
                             const LowerOptions& options = {}) {
  return target.lower(target, function, options);
}

}  // namespace skerry::isa
