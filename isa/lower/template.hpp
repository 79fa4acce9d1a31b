// The `text` of a machine operator: the LLVM instructions that it stands for, with holes.
//
// docs/backend.md gives the syntax. It is close to that of LLVM's MIR.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/lower/machine.hpp"

namespace skerry::isa {

class Template {
 public:
  struct Hole {
    enum class Kind : std::uint8_t {
      None,       // The operand is complete.
      Input,      // Operand `index` of the operator. An addressing mode is several operands.
      Result,     // Result `index`.
      Temporary,  // Temporary `index`.
      Immediate,  // Immediate `index`, as a number, or as the value of a pooled constant.
      Label,      // Immediate `index`, as a successor of the block being lowered.
      Slot,       // Immediate `index`, as a stack slot.
      Symbol,     // Immediate `index`, as a global.
      Library,    // The function `library`.
      Trap,       // A block that traps.
      JumpTable,  // The successors of the block being lowered, but for the first.
    };

    Kind kind = Kind::None;
    std::uint8_t index = 0;
    std::optional<std::uint8_t> addend{};  // An immediate to add to a symbol.
    std::string_view library{};
    Operand operand{};  // What is known of it without the arguments.
  };

  struct Line {
    std::string_view opcode;  // Empty if the line starts a new block, or is an addressing mode.
    std::vector<Hole> holes;
    bool is_invariant = false;
    bool is_unpredictable = false;
  };

  // A name that the text may put in braces, beside `r` and `r2`.
  struct Parameter {
    std::string_view name;
    Hole::Kind kind;
    std::uint8_t index;
  };

  // What an immediate of this sort stands for.
  static Hole::Kind hole_for(std::string_view sort) {
    if (sort == "Label") return Hole::Kind::Label;
    if (sort == "SlotAddress") return Hole::Kind::Slot;
    return sort == "SymbolAddress" ? Hole::Kind::Symbol : Hole::Kind::Immediate;
  }

  // An addressing mode's text is only operands. Throws `std::invalid_argument`.
  Template(std::string_view text, std::span<const Parameter> parameters, bool is_addressing_mode);
  // Its lines, and the instructions made from them, are views of its text.
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;

  std::span<const Line> lines() const { return lines_; }
  // The class of each.
  std::span<const std::string_view> temporaries() const { return temporaries_; }

 private:
  std::string text_;
  std::vector<Line> lines_;
  std::vector<std::string_view> temporaries_;
};

}  // namespace skerry::isa
