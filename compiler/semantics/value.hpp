// Values of the specification language while it is being elaborated.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/semantics/expr.hpp"
#include "dsl/program.hpp"

namespace skerry::semantics {

enum class Kind : std::uint8_t {
  Bool,
  Bits,
  // An unbounded integer. One that comes from literals and bit-vectors is held exactly, as a signed
  // bit-vector that grows as wide as it needs, so that C++ can compute it. Any other has
  // `integer_width`.
  Int,
  Real,
  Literal,  // A bit-vector that has yet to take its width from its context.
  Enum,     // Of an enum without fields: the variant's index.
  Record,   // A struct, or one known variant of an enum with fields.
  Type,
  Macro,
  Opaque,  // Nothing is known of it. As a shape: anything.
};

inline constexpr unsigned enum_width = 16;

// What a model says of a value.
struct Shape {
  Kind kind = Kind::Opaque;
  unsigned width = 0;  // 0 if the model leaves it open.
  dsl::SortId sort{};
  std::vector<std::string_view> names{};
  std::vector<Shape> fields{};

  // Whether it says enough to make a variable of.
  bool is_complete() const;
  // Whether it is a bit-vector of any width.
  bool is_open() const { return kind == Kind::Bits && width == 0; }
  // The same, with each integer unbounded.
  Shape closed() const;
};

struct Value {
  Kind kind = Kind::Opaque;
  ExprId expr{};
  dsl::SortId sort{};     // Of an enum or a record, if it has one.
  dsl::TermId variant{};  // Of a record that has a sort.
  dsl::TypeId type{};     // The type itself, or the type of an operand.
  ExprId poison{};        // Of an operand.
  std::vector<std::string_view> names{};
  std::vector<Value> fields{};
  // For a literal, or an integer that is a choice among literals.
  std::shared_ptr<std::function<ExprId(unsigned)>> at_width{};
  const dsl::Node* macro = nullptr;
  bool is_unknown = false;  // A literal that `with` has made, which may also be a bool.

  static Value boolean(ExprId expr) { return {.kind = Kind::Bool, .expr = expr}; }
  static Value bits(ExprId expr) { return {.kind = Kind::Bits, .expr = expr}; }
  static Value of_type(dsl::TypeId type) { return {.kind = Kind::Type, .type = type}; }

  static Value literal(std::function<ExprId(unsigned)> at_width);

  // Its expressions, in a fixed order.
  std::vector<ExprId> leaves() const;
  Value map(const std::function<ExprId(ExprId)>& change) const;
};

// A value of a complete shape. `leaf` makes each of its expressions from that leaf's shape.
Value make_value(const Shape& shape, const std::function<ExprId(const Shape&)>& leaf);

// "a bit-vector of 8 bits", for messages.
std::string describe(const dsl::Program& program, const ExprGraph& graph, const Value& value);

// In hexadecimal, with every digit of the width.
std::string hexadecimal(const Wide& value, unsigned width);

}  // namespace skerry::semantics
