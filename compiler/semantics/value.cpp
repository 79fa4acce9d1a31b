#include "compiler/semantics/value.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::semantics {

bool Shape::is_complete() const {
  return kind == Kind::Record ? std::ranges::all_of(fields, &Shape::is_complete) : width != 0;
}

Shape Shape::closed() const {
  Shape out = *this;
  if (kind == Kind::Int) out.width = integer_width;
  for (Shape& field : out.fields) field = field.closed();
  return out;
}

Value Value::literal(std::function<ExprId(unsigned)> at_width) {
  return {.kind = Kind::Literal,
          .at_width = std::make_shared<std::function<ExprId(unsigned)>>(std::move(at_width))};
}

std::vector<ExprId> Value::leaves() const {
  std::vector<ExprId> out;
  if (expr) out.push_back(expr);
  for (const Value& field : fields) std::ranges::copy(field.leaves(), std::back_inserter(out));
  return out;
}

Value Value::map(const std::function<ExprId(ExprId)>& change) const {
  Value out = *this;
  if (expr) out.expr = change(expr);
  if (poison) out.poison = change(poison);
  for (Value& field : out.fields) field = field.map(change);
  return out;
}

Value make_value(const Shape& shape, const std::function<ExprId(const Shape&)>& leaf) {
  Value value = {.kind = shape.kind, .sort = shape.sort, .names = shape.names};
  if (shape.kind != Kind::Record) value.expr = leaf(shape);
  for (const Shape& field : shape.fields) value.fields.push_back(make_value(field, leaf));
  return value;
}

std::string describe(const dsl::Program& program, const ExprGraph& graph, const Value& value) {
  if (value.sort) return fmt::format("a value of {}", program.sorts[value.sort].name.text);
  switch (value.kind) {
    case Kind::Bool: return "a bool";
    case Kind::Bits: return fmt::format("a bit-vector of {} bits", graph.width(value.expr));
    case Kind::Int: return "an integer";
    case Kind::Real: return "a real";
    case Kind::Literal: return "a bit-vector of no known width";
    case Kind::Record: return "a struct";
    case Kind::Type: return "a type";
    case Kind::Macro: return "a macro";
    default: return "a value that has no model";
  }
}

std::string hexadecimal(const Wide& value, unsigned width) {
  std::string out = "0x";
  for (unsigned digit = (width + 3) / 4; digit-- > 0;) {
    out += "0123456789abcdef"[(value.limb[digit / 16] >> (digit % 16 * 4)) & 15];
  }
  return out;
}

}  // namespace skerry::semantics
