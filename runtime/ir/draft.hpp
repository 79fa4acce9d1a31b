// A function as it was written. A value may be used above its definition, so names and types are
// resolved only when the whole body has been read.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"
#include "runtime/ir/scanner.hpp"

namespace skerry::ir {

struct Draft {
  using Names = boost::container::small_vector<Numbered, 3>;

  // Shorthand for two instructions, of which `opcode` is the second.
  enum class Sugar : std::uint8_t {
    None,
    ConstantLast,   // iadd_imm v0, 1
    ConstantFirst,  // irsub_imm v0, 1
    Complement,     // band_not v0, v1
    InSlot,         // stack_load ss0+8
  };

  struct Instruction {
    Location location;
    Opcode opcode{};
    Sugar sugar = Sugar::None;
    std::optional<Type> suffix;
    Names results;
    Names operands;
    std::array<Immediate, 2> immediates{};
    std::string_view constant;
    Location constant_location;
    SlotId slot;
  };

  struct Edge {
    Numbered target;
    Names arguments;
  };

  struct Block {
    Numbered name;
    std::vector<std::pair<Numbered, Type>> parameters;
    std::vector<Instruction> instructions;
    std::vector<Edge> successors;
    bool is_cold = false;
  };

  struct Alias {
    Numbered name;
    Numbered original;
  };

  Function function;  // Without blocks.
  std::vector<Block> blocks;
  std::vector<Alias> aliases;
};

// Reads from the name after the word `function` to the closing brace. If it throws, the draft has
// the name if that was read.
void read_function(Scanner& in, Draft& draft);

// Builds and verifies the function. Throws a `Mistake`.
Function resolve(const Draft& draft, bool is_big_endian);

}  // namespace skerry::ir
