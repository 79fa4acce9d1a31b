// Selected instructions on virtual registers: what lowering makes, and what LLVM is handed.
//
// Opcodes, registers, classes and flags go by their names in LLVM. The names are views of static
// text.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"
#include "support/id.hpp"

namespace skerry::isa {

using RegisterId = Id<struct RegisterTag>;
using MachineBlockId = Id<struct MachineBlockTag>;
using FrameId = Id<struct FrameTag>;
using SymbolId = Id<struct SymbolTag>;
using TableId = Id<struct TableTag>;

struct Operand {
  enum class Kind : std::uint8_t {
    Virtual,           // Register `index`, or its part `name`.
    Physical,          // Register `name`, or no register if that is empty.
    Immediate,         // `value`.
    Block,             // Block `index`.
    Frame,             // Frame object `index`.
    Symbol,            // Symbol `index` plus `value`, with the relocation flags `name`.
    Table,             // Jump table `index`, likewise with flags.
    Constant,          // A constant pool's entry of `index` bytes that holds `value`; likewise.
    SubregisterIndex,  // `name`.
    CallClobbers,      // The registers that a C function may change.
  };

  Kind kind = Kind::Immediate;
  bool is_definition = false;
  bool is_implicit = false;
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string_view name{};

  static Operand of(RegisterId id) { return {.kind = Kind::Virtual, .index = id.index()}; }
  static Operand of(MachineBlockId id) { return {.kind = Kind::Block, .index = id.index()}; }
  static Operand of(FrameId id) { return {.kind = Kind::Frame, .index = id.index()}; }
  static Operand of(TableId id) { return {.kind = Kind::Table, .index = id.index()}; }
  static Operand of(SymbolId id, std::string_view flag) {
    return {.kind = Kind::Symbol, .index = id.index(), .name = flag};
  }
  static Operand physical(std::string_view name) { return {.kind = Kind::Physical, .name = name}; }
  static Operand immediate(std::int64_t value) { return {.value = value}; }

  Operand defined() const {
    Operand copy = *this;
    copy.is_definition = true;
    return copy;
  }
  Operand implicit() const {
    Operand copy = *this;
    copy.is_implicit = true;
    return copy;
  }
};

using Operands = boost::container::small_vector<Operand, 4>;

// What LLVM may assume of an instruction's access to memory.
enum class Access : std::uint8_t {
  Ordered,    // Nothing: it is neither dropped nor moved past another access.
  Plain,      // It is neither volatile nor atomic.
  Invariant,  // It reads memory that never changes and cannot fault.
};

struct MachineInstruction {
  std::string_view opcode;
  Operands operands;  // Definitions first, and implicit operands last.
  Access access = Access::Ordered;
  std::uint8_t access_size = 0;   // In bytes, or 0 if it is not known.
  bool is_unpredictable = false;  // A conditional move that must not become a branch.
};

struct MachineBlock {
  std::vector<MachineInstruction> instructions{};
  std::vector<MachineBlockId> successors{};
  bool is_cold = false;
  MachineBlockId unlikely{};  // A successor that its test suggests is the less usual one.
};

struct FrameObject {
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  bool is_argument = false;  // If so, it is the caller's, `offset` bytes into the stack arguments.
  std::int64_t offset = 0;
};

struct MachineSymbol {
  std::string name;
  bool is_thread_local = false;
};

struct MachineFunction {
  struct LiveIn {
    std::string_view physical;
    RegisterId copy;
  };

  std::string name;
  Store<MachineBlockId, MachineBlock> blocks;
  std::vector<MachineBlockId> layout;             // The entry is first.
  Store<RegisterId, std::string_view> registers;  // The class of each.
  std::vector<LiveIn> live_ins;
  Store<FrameId, FrameObject> frame;
  Store<SymbolId, MachineSymbol> symbols;
  Store<TableId, std::vector<MachineBlockId>> tables;
};

}  // namespace skerry::isa
