// Appends instructions to a function, for values of LLVM's widths.
//
// An integer whose width our IR lacks, such as an i1 or an i24, lives in the next wider type with
// zeros above it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/ir/function.hpp"
#include "support/integer.hpp"

namespace skerry::isa {

// Thrown at what our IR cannot express.
struct Inexpressible {
  std::string reason;
};

struct Scalar {
  ir::Type type = ir::Type::None;
  unsigned bits = 0;

  // Throws `Inexpressible` beyond 128 bits.
  static Scalar integer(unsigned bits);
  static Scalar of(ir::Type type) { return {type, clif::width_of(type)}; }
  unsigned padding() const { return clif::width_of(type) - bits; }
};

class Builder {
 public:
  struct Case {
    std::int64_t value;
    ir::Edge edge;
  };

  Builder(ir::Function& function, bool is_big_endian)
      : function_(function), is_big_endian_(is_big_endian) {}

  ir::Function& function() { return function_; }
  ir::Type type(ir::ValueId value) const { return function_.type(value); }
  // The flag of the target's byte order.
  ir::Immediate byte_order() const { return is_big_endian_ ? ir::memory_flag::big : 0; }
  ir::BlockId block() const { return block_; }
  void move_to(ir::BlockId block);

  ir::ValueId emit(ir::Opcode opcode, ir::Type type, std::initializer_list<ir::ValueId> operands,
                   std::initializer_list<ir::Immediate> immediates = {});
  // The result has the type of the last operand.
  template <class... Rest>
  ir::ValueId apply(ir::Opcode opcode, Rest... operands) {
    return emit(opcode, type(std::array{operands...}.back()), {operands...});
  }
  // The second operand is a constant. With a 0 that changes nothing, there is no instruction.
  ir::ValueId with_constant(ir::Opcode opcode, ir::ValueId x, U128 bits);
  ir::ValueId constant(ir::Type type, U128 bits);
  std::optional<std::uint64_t> known(ir::ValueId value) const;
  ir::ValueId compare(ir::IntCC condition, ir::ValueId x, ir::ValueId y);
  ir::ValueId compare_constant(ir::IntCC condition, ir::ValueId x, U128 bits);

  // Clears the bits above the scalar's.
  ir::ValueId wrap(ir::ValueId value, Scalar scalar);
  // Fills them with the sign.
  ir::ValueId with_sign(ir::ValueId value, Scalar scalar);
  // Extends or truncates between two of our own integer types.
  ir::ValueId resize(ir::ValueId value, ir::Type to, bool is_signed = false);

  // Rounds toward zero, and saturates at the limits of the scalar's type.
  // A number out of range gives any integer, or else the nearest one.
  ir::ValueId float_to_integer(ir::ValueId value, Scalar to, bool is_signed);
  ir::ValueId saturate_to_integer(ir::ValueId value, Scalar to, bool is_signed);

  // These touch exactly the scalar's bytes, in the target's order.
  ir::ValueId load(Scalar scalar, ir::Immediate flags, ir::ValueId address, std::uint32_t offset);
  void store(Scalar scalar, ir::Immediate flags, ir::ValueId value, ir::ValueId address,
             std::uint32_t offset);

  ir::ValueId address_of(const ir::Global& global);
  // Each returns the instruction, whose results follow it.
  ir::ValueId call(const ir::Symbol& symbol, const ir::Signature& signature,
                   const ir::Values& arguments);
  ir::ValueId call_indirect(ir::ValueId callee, const ir::Signature& signature,
                            ir::Values arguments);
  ir::ValueId call_library(std::string name, ir::Type result, const ir::Values& arguments);

  // Each of these ends the block.
  void jump(ir::Edge edge);
  void branch(ir::ValueId condition, ir::Edge then, ir::Edge otherwise);
  // Compares as signed numbers. The cases are in ascending order.
  void multiway(ir::ValueId value, std::span<const Case> cases, const ir::Edge& otherwise);
  void return_values(const ir::Values& values);
  void unreachable();

 private:
  // How many bits of a number of `bytes` bytes lie below its piece of `size` bytes at `offset`.
  unsigned bits_below(unsigned bytes, unsigned offset, unsigned size) const {
    return 8 * (is_big_endian_ ? bytes - offset - size : offset);
  }
  ir::ValueId append(ir::Opcode opcode, const ir::Values& operands, ir::Immediate reference);
  ir::SignatureId intern(const ir::Signature& signature);
  void test_mask(ir::ValueId value, std::span<const Case> cases, const ir::Edge& otherwise);
  void table(ir::ValueId value, std::span<const Case> cases, const ir::Edge& otherwise);

  ir::Function& function_;
  bool is_big_endian_;
  ir::BlockId block_;
  // Those made in the current block.
  boost::unordered_flat_map<std::pair<ir::Type, std::uint64_t>, ir::ValueId> constants_;
  boost::unordered_flat_map<std::string, ir::GlobalId> globals_;
  boost::unordered_flat_map<std::pair<std::string, ir::SignatureId>, ir::CalleeId> callees_;
};

}  // namespace skerry::isa
