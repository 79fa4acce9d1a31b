// Runs functions. Each operator does what its `op` in rules/clif means.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/ir/function.hpp"
#include "support/integer.hpp"

namespace skerry::ir {

struct Execution {
  enum class Kind : std::uint8_t {
    Returned,
    Trapped,
    Stopped,  // It passed a limit, or needed something outside the program.
  };

  Kind kind = Kind::Returned;
  std::vector<U128> results{};  // Zero-extended; a float is its bits.
  std::string reason{};         // If it did not return.
};

struct Limits {
  std::uint64_t steps = 200'000'000;
  std::uint64_t stack_bytes = std::uint64_t{256} << 20;
};

// Calls `function`, which the verifier accepts. A callee is the function itself, one in `program`,
// or one of the C library's that CLIF has a libcall for.
//
// The only memory is the stack slots of the calls under way, which start as zeros. An access that
// is not within one slot traps. A NaN that arithmetic gives is the positive canonical one.
Execution interpret(const Function& function, std::span<const U128> arguments,
                    std::span<const Function> program = {}, const Limits& limits = {});

}  // namespace skerry::ir
