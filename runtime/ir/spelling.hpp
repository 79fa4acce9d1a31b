// How CLIF writes types, numbers, names and immediates. The parser and the printer share it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/ir/function.hpp"
#include "support/integer.hpp"

namespace skerry::ir {

// Of a slot whose declaration gives none.
inline constexpr std::uint32_t default_slot_alignment = 8;

// A parameter of an operator, by the way that it is written.
enum class Field : std::uint8_t {
  Operand,
  Constant,  // As wide as the result.
  IntCondition,
  FloatCondition,
  Flags,
  Offset,
  Slot,
  Global,
  Callee,
  Signature,
  TrapCode,
  Label,
  Table,  // A default and a list of successors. The immediate is the list's length.
};

// In the order of the text, which is also the order of the operands and of the immediates.
std::span<const Field> fields(Opcode opcode);

// Whether a comma stands between the two.
bool is_separated(Field before, Field after);

// The names of an `IntCC`, of a `FloatCC`, or of the bits of memory flags, by their numbers.
std::span<const std::string_view> keywords(Field field);

// What a reference to a declaration starts with: "ss" for a slot.
std::string_view prefix(Field field);

// The number of declarations that such a reference may name.
std::size_t declared(const Function& function, Field field);

std::string_view type_name(Type type);
std::optional<Type> find_type(std::string_view name);
// "(i32, f64)".
std::string type_list(std::span<const Type> types);

std::string trap_name(Immediate code);
std::optional<Immediate> find_trap(std::string_view name);

// `%name`, `u1:2`, or `%"any bytes"` with escapes.
std::string symbol_text(std::string_view name);

// A value of the type, as text that `parse_literal` reads.
std::string literal_text(U128 bits, Type type);
// Throws a `Mistake` at `location`. An integer may be signed or unsigned.
U128 parse_literal(std::string_view text, Type type, Location location);

// A function of the C library that CLIF has a name for.
struct Libcall {
  std::string_view name;
  std::string_view symbol;
  Opcode opcode = Opcode::nop;  // The operator that does the same, if there is one.
  Type type = Type::None;
};

std::span<const Libcall> libcalls();

}  // namespace skerry::ir
