// A platform's C calling convention as a table, and where that puts a signature's values.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/ir/function.hpp"

namespace skerry::isa {

struct Convention {
  // A register's name in LLVM when it holds at most 32 bits, and when it holds 64.
  struct Register {
    std::string_view narrow{};
    std::string_view wide{};

    std::string_view at(ir::Type type) const { return width_of(type) > 32 ? wide : narrow; }
  };

  // How an argument of i128 is passed. On the stack it is aligned to 16.
  enum class Wide : std::uint8_t {
    Pair,       // In the next two registers, or else wholly on the stack.
    EvenPair,   // The same, from an even register.
    Split,      // As two i64, though from an even register if it is variadic.
    Reference,  // As the address of a copy. A result of i128 is in memory.
  };

  std::span<const Register> integer_arguments;
  std::span<const Register> float_arguments;
  // If the results do not all fit these, all are in memory, as the fields of a C struct.
  std::span<const Register> integer_results;
  std::span<const Register> float_results;

  std::string_view stack_pointer;
  // Where the stack arguments start: from the stack pointer at a call, and as the offset of one of
  // LLVM's fixed frame objects. Each argument takes a multiple of 8 bytes.
  std::int64_t outgoing_start = 0;
  std::int64_t incoming_start = 0;
  // If so, a narrow value sits at the end of its 8 bytes.
  bool is_big_endian = false;

  // The register for `sret`, if that is not passed as an argument; and where it is returned, if so.
  std::string_view result_pointer{};
  std::string_view returned_pointer{};

  ir::Type extends_to = ir::Type::I32;  // How far `uext` and `sext` go.
  Wide wide = Wide::Pair;
  // The parts of an array (`joined` parameters) are all in registers, or else side by side on the
  // stack. Once that, or an i128, is on the stack, no later argument takes a register of its kind.
  bool keeps_arrays_together = false;
  // A float takes an integer register if it is variadic, or if no float register is left.
  bool floats_use_integer_registers = false;
  bool has_tail_calls = false;
  // An argument's register that a function must also preserve, so that no tail call can set it.
  Register preserved_argument{};
};

// An argument or a result, or one word of it, in its place.
struct Piece {
  enum class Kind : std::uint8_t {
    Whole,
    Bits,  // A float, as an integer.
    Low,   // A word of an i128.
    High,
    Reference,  // The address of a copy.
    Struct,     // The bytes that an `sarg` points to.
  };

  std::uint32_t index = 0;  // Of the parameter or the result.
  Kind kind = Kind::Whole;
  ir::Type type = ir::Type::None;  // Of what is passed, after any extension.
  // A register, or else an offset into the stack arguments or the area for results.
  std::string_view physical{};
  std::int64_t offset = 0;
};

struct Placement {
  boost::container::small_vector<Piece, 6> parameters;
  boost::container::small_vector<Piece, 2> results;
  std::int64_t stack_size = 0;
  // If not 0, the results are in an area of this size, whose address is in `area_pointer`.
  std::int64_t area_size = 0;
  std::string_view area_pointer{};
  unsigned float_registers = 0;
};

// Throws `Unsupported`.
Placement place(const Convention& convention, const ir::Signature& signature);

}  // namespace skerry::isa
