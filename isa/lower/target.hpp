// An instruction set, as the rest of the compiler sees it.
#pragma once

#include <stdexcept>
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

struct Target {
  std::string_view name;  // Of its folder.
  std::string_view triple;
  std::string_view cpu;  // LLVM's name for the oldest processor that runs the code.
  MachineFunction (*lower)(const ir::Function&);
  CrossTools cross;
};

// Selects the instructions of a function that the IR's verifier accepts. Throws `Unsupported`.
inline MachineFunction lower(const Target& target, const ir::Function& function) {
  return target.lower(function);
}

}  // namespace skerry::isa
