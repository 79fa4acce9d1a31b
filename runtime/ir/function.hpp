// The SSA IR, which has CLIF's operators and semantics.
//
// Instructions and values share one id space: an instruction is its first result. Its further
// results, and the parameters of blocks, are nodes of their own.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generated/clif.hpp"
#include "support/id.hpp"
#include "support/source.hpp"

namespace skerry::ir {

using clif::FloatCC;
using clif::Immediate;
using clif::IntCC;
using clif::Opcode;
using clif::Type;

using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;
using SlotId = Id<struct SlotTag>;
using SignatureId = Id<struct SignatureTag>;
using CalleeId = Id<struct CalleeTag>;
using GlobalId = Id<struct GlobalTag>;

using Values = boost::container::small_vector<ValueId, 4>;

// The bits of a `MemFlags` immediate. rules/clif/memory.rules gives the first three their meaning.
namespace memory_flag {
inline constexpr Immediate notrap = 1;
inline constexpr Immediate big = 2;
inline constexpr Immediate little = 4;
inline constexpr Immediate aligned = 8;
inline constexpr Immediate readonly = 16;
inline constexpr Immediate can_move = 32;
// The access is never dropped, merged, repeated or moved past another such access.
inline constexpr Immediate is_volatile = 64;
// Above those eight bits, two numbers say what kind of memory it is, or else are 0. Two accesses
// promise not to overlap if both have a tag and these differ, and likewise for their fields.
inline constexpr unsigned tag_shift = 8;
inline constexpr unsigned field_shift = 16;
inline constexpr Immediate tag = Immediate{0xff} << tag_shift;
inline constexpr Immediate field = Immediate{0xffff} << field_shift;
}  // namespace memory_flag

struct Node {
  enum class Kind : std::uint8_t {
    Instruction,
    Parameter,  // Of a block.
    Result,     // A later result of the instruction that is its one operand.
  };

  Kind kind = Kind::Instruction;
  Opcode opcode{};
  Type type = Type::None;  // None for an instruction without results.
  std::uint16_t result_count = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t first_operand = 0;  // In the function's pool.
  // In the order of the operator's parameters, zero-extended. Those that it lacks are 0.
  std::array<Immediate, 2> immediates{};

  bool is(Opcode wanted) const { return kind == Kind::Instruction && opcode == wanted; }
};

struct Edge {
  BlockId target;
  Values arguments{};
};

struct Block {
  Values parameters;
  std::vector<ValueId> instructions;  // The last is the terminator.
  std::vector<Edge> successors;       // The terminator's labels are positions here.
  bool is_cold = false;
};

struct AbiParameter {
  enum class Extension : std::uint8_t { None, Zero, Sign };

  Type type = Type::None;
  Extension extension = Extension::None;
  // If not 0, this is a pointer to a struct of so many bytes that is passed by value: `sarg(N)`.
  std::uint32_t struct_size = 0;
  bool is_struct_return = false;  // `sret`: where the callee puts a large result.
  bool is_joined = false;         // `joined`: part of the same array as the parameter before it.
  bool is_unnamed = false;        // `unnamed`: an argument that the callee's `...` stands for.

  friend bool operator==(const AbiParameter&, const AbiParameter&) = default;
};

// Every signature uses the platform's C calling convention.
struct Signature {
  std::vector<AbiParameter> parameters;
  std::vector<AbiParameter> results;
  bool is_variadic = false;  // At a call: `parameters` are the arguments of that call.

  friend bool operator==(const Signature&, const Signature&) = default;
};

struct StackSlot {
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
};

struct Symbol {
  std::string name;
  bool is_colocated = false;  // Defined in the same program or library, so within direct reach.
};

struct Callee {
  Symbol symbol;
  SignatureId signature;
};

struct Global {
  Symbol symbol;
  bool is_thread_local = false;
  bool is_alias = false;  // It may be another name for what a second global names.
};

class Function {
 public:
  std::string name;
  Location location;  // In a CLIF file, if it came from one.
  Signature signature;
  Store<BlockId, Block> blocks;  // The first is the entry, whose parameters are the function's.
  Store<SlotId, StackSlot> slots;
  Store<SignatureId, Signature> signatures;
  Store<CalleeId, Callee> callees;
  Store<GlobalId, Global> globals;

  static constexpr BlockId entry{0};

  const Node& operator[](ValueId id) const { return nodes_[id]; }
  std::size_t value_count() const { return nodes_.size(); }
  Type type(ValueId id) const { return nodes_[id].type; }

  // Valid until the next node is made.
  std::span<const ValueId> operands(ValueId id) const {
    return {operands_.data() + nodes_[id].first_operand, nodes_[id].operand_count};
  }
  std::span<ValueId> operands(ValueId id) {
    return {operands_.data() + nodes_[id].first_operand, nodes_[id].operand_count};
  }
  void set_immediate(ValueId id, std::size_t index, Immediate value) {
    nodes_[id].immediates[index] = value;
  }
  // An instruction's results have consecutive ids.
  static ValueId result(ValueId instruction, std::size_t index) {
    return ValueId(instruction.index() + index);
  }

  BlockId add_block() { return blocks.add({}); }
  ValueId add_parameter(BlockId block, Type type);

  // Makes an instruction that is in no block yet. `operands` must not be a view of this function's.
  ValueId make(Opcode opcode, std::span<const Type> results, std::span<const ValueId> operands,
               std::span<const Immediate> immediates);
  // The same, with the results that the operator has at `type`, or that a call's signature gives.
  // `type` is that of the first result, or None. Empty if the operator has no such signature.
  ValueId make(Opcode opcode, Type type, std::span<const ValueId> operands,
               std::span<const Immediate> immediates = {});

  // Makes an instruction at the end of a block.
  ValueId append(BlockId block, Opcode opcode, Type type, std::initializer_list<ValueId> operands,
                 std::initializer_list<Immediate> immediates = {});

  // The position in `info(opcode).signatures` that an instruction's types select.
  std::optional<std::size_t> find_signature(Opcode opcode, Type type,
                                            std::span<const ValueId> operands) const;
  // The signature of the function that a `call` or `call_indirect` calls.
  const Signature& call_signature(Opcode opcode, Immediate reference) const;

  // A function with this one's name, signature and declarations, and no blocks.
  Function without_body() const;
  // Exchanges blocks and values with another function, and keeps the rest.
  void swap_body(Function& other) {
    std::swap(blocks, other.blocks);
    std::swap(nodes_, other.nodes_);
    std::swap(operands_, other.operands_);
  }
  void reserve(std::size_t values, std::size_t operands) {
    nodes_.reserve(values);
    operands_.reserve(operands);
  }
  // The instructions that are in blocks.
  std::size_t instruction_count() const;

 private:
  Store<ValueId, Node> nodes_;
  std::vector<ValueId> operands_;
};

constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }
constexpr bool is_call(Opcode opcode) {
  return opcode == Opcode::call || opcode == Opcode::call_indirect;
}
constexpr bool is_terminator(Opcode opcode) {
  return info(opcode).jumps || opcode == Opcode::return_ || opcode == Opcode::trap;
}

}  // namespace skerry::ir
