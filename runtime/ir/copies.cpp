#include "runtime/ir/copies.hpp"

namespace skerry::ir {
namespace {

// Makes every piece before it stores any.
template <class MakePiece>
void store_pieces(Function& function, const Destination& to, MakePiece make_piece) {
  std::vector<std::pair<ValueId, Immediate>> pieces;
  Immediate offset = 0;
  for (const Type type : {Type::I64, Type::I32, Type::I16, Type::I8}) {
    for (const unsigned size = clif::width_of(type) / 8; offset + size <= to.size; offset += size)
      pieces.emplace_back(make_piece(type, offset), offset);
  }
  for (const auto& [piece, at] : pieces)
    function.append(to.block, Opcode::store, Type::None, {piece, to.address}, {to.flags, at});
}

}  // namespace

void append_copy(Function& function, const Destination& to, ValueId from) {
  store_pieces(function, to, [&](Type type, Immediate offset) {
    return function.append(to.block, Opcode::load, type, {from}, {to.flags, offset});
  });
}

void append_fill(Function& function, const Destination& to, ValueId value) {
  if (function.type(value) != Type::I8)
    value = function.append(to.block, Opcode::ireduce, Type::I8, {value});
  const ValueId pattern = function.append(
      to.block, Opcode::imul, Type::I64,
      {function.append(to.block, Opcode::uextend, Type::I64, {value}),
       function.append(to.block, Opcode::iconst, Type::I64, {}, {0x0101'0101'0101'0101})});
  store_pieces(function, to, [&](Type type, Immediate /*offset*/) {
    return type == Type::I64 ? pattern
                             : function.append(to.block, Opcode::ireduce, type, {pattern});
  });
}

}  // namespace skerry::ir
