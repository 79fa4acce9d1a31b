// The back end's entry points: find a target, `lower` each function, and emit them all.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "isa/lower/machine.hpp"
#include "isa/lower/target.hpp"

namespace llvm {
class Module;
}

namespace skerry::isa {

std::span<const Target* const> targets();
// Null if there is none of that name.
const Target* find_target(std::string_view name);

struct EmitOptions {
  bool optimise = true;   // Whether LLVM runs its optimising passes on machine code.
  bool assembly = false;  // Assembly text, and not an object.
  bool verify = false;    // Runs LLVM's machine verifier on what it is handed.
};

// The functions cannot make one object: a name has two meanings, or inline assembly is wrong.
class Uncompilable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The bytes of a position-independent ELF object that defines `functions`.
//
// Each takes the place of the body of the function of its name in `source`, if there is one, and
// LLVM compiles the rest of that module, which is of no use afterwards. A symbol that the module
// lacks is declared. `source` may be null. Throws `Uncompilable` or `Failure`.
std::string emit_object(const Target& target, llvm::Module* source,
                        std::span<const MachineFunction> functions,
                        const EmitOptions& options = {});

}  // namespace skerry::isa
