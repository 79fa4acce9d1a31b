#include "isa/llvm/import/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace skerry::isa {

using ir::IntCC;
using ir::Opcode;
using ir::Type;
using ir::ValueId;

namespace {

constexpr ir::Immediate unreachable_code = 1;

// A switch gets a table if it has this many cases, and they fill this share of it.
constexpr std::size_t least_table_cases = 4;
constexpr std::uint64_t most_entries_per_case = 16;
// It tests one bit of a mask if it has this many, which all go one way.
constexpr std::size_t least_mask_cases = 3;

std::uint64_t distance(const Builder::Case& from, const Builder::Case& to) {
  return static_cast<std::uint64_t>(to.value) - static_cast<std::uint64_t>(from.value);
}

}  // namespace

Scalar Scalar::integer(unsigned bits) {
  for (const Type type : {Type::I8, Type::I16, Type::I32, Type::I64, Type::I128}) {
    if (bits <= clif::width_of(type)) return {type, bits};
  }
  throw Inexpressible{fmt::format("it uses the type i{}", bits)};
}

void Builder::move_to(ir::BlockId block) {
  block_ = block;
  if (!constants_.empty()) constants_ = {};
}

ValueId Builder::emit(Opcode opcode, Type type, std::initializer_list<ValueId> operands,
                      std::initializer_list<ir::Immediate> immediates) {
  const ValueId id = function_.make(opcode, type, operands, immediates);
  if (!id)
    throw Inexpressible{fmt::format("it needs {} at a type that has none", info(opcode).name)};
  function_.blocks[block_].instructions.push_back(id);
  return id;
}

ValueId Builder::with_constant(Opcode opcode, ValueId x, U128 bits) {
  const bool is_shift = opcode == Opcode::ishl || opcode == Opcode::ushr || opcode == Opcode::sshr;
  if (bits == 0 && (is_shift || opcode == Opcode::iadd || opcode == Opcode::isub)) return x;
  return emit(opcode, type(x), {x, constant(type(x), bits)});
}

ValueId Builder::constant(Type type, U128 bits) {
  if (type == Type::I128) {
    return emit(Opcode::iconcat, type,
                {constant(Type::I64, bits), constant(Type::I64, bits >> 64)});
  }
  const auto word = static_cast<std::uint64_t>(low_bits(bits, clif::width_of(type)));
  ValueId& made = constants_[{type, word}];
  const Opcode of_float = type == Type::F32 ? Opcode::f32const : Opcode::f64const;
  if (!made) made = emit(ir::is_float(type) ? of_float : Opcode::iconst, type, {}, {word});
  return made;
}

std::optional<std::uint64_t> Builder::known(ValueId value) const {
  if (!function_[value].is(Opcode::iconst)) return std::nullopt;
  return function_[value].immediates[0];
}

ValueId Builder::compare(IntCC condition, ValueId x, ValueId y) {
  return emit(Opcode::icmp, Type::I8, {x, y}, {static_cast<ir::Immediate>(condition)});
}

ValueId Builder::compare_constant(IntCC condition, ValueId x, U128 bits) {
  return compare(condition, x, constant(type(x), bits));
}

ValueId Builder::wrap(ValueId value, Scalar scalar) {
  if (scalar.padding() == 0) return value;
  return with_constant(Opcode::band, value, low_bits(~U128{0}, scalar.bits));
}

ValueId Builder::with_sign(ValueId value, Scalar scalar) {
  if (scalar.bits == 1) return apply(Opcode::ineg, value);
  return with_constant(Opcode::sshr, with_constant(Opcode::ishl, value, scalar.padding()),
                       scalar.padding());
}

ValueId Builder::resize(ValueId value, Type to, bool is_signed) {
  if (type(value) == to) return value;
  if (clif::width_of(type(value)) > clif::width_of(to)) return emit(Opcode::ireduce, to, {value});
  return emit(is_signed ? Opcode::sextend : Opcode::uextend, to, {value});
}

ValueId Builder::float_to_integer(ValueId value, Scalar to, bool is_signed) {
  // A signed conversion serves if it has room for the sign.
  const unsigned bits = to.bits + (is_signed ? 0 : 1);
  if (bits > 64) return saturate_to_integer(value, to, is_signed);
  const Type wide = bits <= 32 ? Type::I32 : Type::I64;
  return wrap(resize(emit(Opcode::fcvt_to_sint_unchecked, wide, {value}), to.type), to);
}

ValueId Builder::saturate_to_integer(ValueId value, Scalar to, bool is_signed) {
  // CLIF's conversion stops at 2^127 - 1.
  if (!is_signed && to.bits == 128) throw Inexpressible{"it converts a float to an unsigned i128"};
  const Opcode opcode = is_signed ? Opcode::fcvt_to_sint_sat : Opcode::fcvt_to_uint_sat;
  return wrap(emit(opcode, to.type, {value}), to);
}

ValueId Builder::load(Scalar scalar, ir::Immediate flags, ValueId address, std::uint32_t offset) {
  flags |= byte_order();
  if (scalar.padding() < 8)
    return wrap(emit(Opcode::load, scalar.type, {address}, {flags, offset}), scalar);
  ValueId whole;
  for (unsigned done = 0, bytes = (scalar.bits + 7) / 8; done < bytes;) {
    const unsigned size = std::bit_floor(bytes - done);
    const ValueId piece = load(Scalar::integer(8 * size), flags, address, offset + done);
    const ValueId placed =
        with_constant(Opcode::ishl, resize(piece, scalar.type), bits_below(bytes, done, size));
    whole = whole ? apply(Opcode::bor, whole, placed) : placed;
    done += size;
  }
  return scalar.bits % 8 == 0 ? whole : wrap(whole, scalar);
}

void Builder::store(Scalar scalar, ir::Immediate flags, ValueId value, ValueId address,
                    std::uint32_t offset) {
  flags |= byte_order();
  if (scalar.padding() < 8) {
    emit(Opcode::store, Type::None, {value, address}, {flags, offset});
    return;
  }
  for (unsigned done = 0, bytes = (scalar.bits + 7) / 8; done < bytes;) {
    const Scalar piece = Scalar::integer(8 * std::bit_floor(bytes - done));
    const ValueId bits =
        with_constant(Opcode::ushr, value, bits_below(bytes, done, piece.bits / 8));
    store(piece, flags, resize(bits, piece.type), address, offset + done);
    done += piece.bits / 8;
  }
}

ValueId Builder::address_of(const ir::Global& global) {
  ir::GlobalId& id = globals_[global.symbol.name];
  if (!id) id = function_.globals.add(global);
  return emit(global.is_thread_local ? Opcode::tls_value : Opcode::symbol_value, Type::I64, {},
              {id.index()});
}

ir::SignatureId Builder::intern(const ir::Signature& signature) {
  const auto found = std::ranges::find(function_.signatures, signature);
  if (found == function_.signatures.end()) return function_.signatures.add(signature);
  return ir::SignatureId(found - function_.signatures.begin());
}

ValueId Builder::append(Opcode opcode, const ir::Values& operands, ir::Immediate reference) {
  const ValueId id =
      function_.make(opcode, Type::None, {operands.data(), operands.size()}, {&reference, 1});
  function_.blocks[block_].instructions.push_back(id);
  return id;
}

ValueId Builder::call(const ir::Symbol& symbol, const ir::Signature& signature,
                      const ir::Values& arguments) {
  const ir::SignatureId signature_id = intern(signature);
  ir::CalleeId& id = callees_[{symbol.name, signature_id}];
  if (!id) id = function_.callees.add({symbol, signature_id});
  return append(Opcode::call, arguments, id.index());
}

ValueId Builder::call_indirect(ValueId callee, const ir::Signature& signature,
                               ir::Values arguments) {
  arguments.insert(arguments.begin(), callee);
  return append(Opcode::call_indirect, arguments, intern(signature).index());
}

ValueId Builder::call_library(std::string name, Type result, const ir::Values& arguments) {
  ir::Signature signature = {{}, {{result}}};
  for (const ValueId argument : arguments) signature.parameters.push_back({type(argument)});
  return call({std::move(name)}, signature, arguments);
}

void Builder::jump(ir::Edge edge) {
  emit(Opcode::jump, Type::None, {}, {0});
  function_.blocks[block_].successors = {std::move(edge)};
}

void Builder::branch(ValueId condition, ir::Edge then, ir::Edge otherwise) {
  emit(Opcode::brif, Type::None, {condition}, {0, 1});
  function_.blocks[block_].successors = {std::move(then), std::move(otherwise)};
}

void Builder::multiway(ValueId value, std::span<const Case> cases, const ir::Edge& otherwise) {
  if (cases.empty()) return jump(otherwise);
  const auto is_near = [&](const Case& other) { return distance(cases[0], other) < 64; };
  const auto is_alike = [&](const Case& other) {
    return other.edge.target == cases[0].edge.target;
  };
  const std::size_t near = std::ranges::partition_point(cases, is_near) - cases.begin();
  if (near >= least_mask_cases && cases.size() - near < least_table_cases &&
      std::ranges::all_of(cases.first(near), is_alike)) {
    if (near == cases.size()) return test_mask(value, cases, otherwise);
    const ir::BlockId rest = function_.add_block();
    test_mask(value, cases.first(near), {rest});
    move_to(rest);
    return multiway(value, cases.subspan(near), otherwise);
  }
  if (cases.size() < least_table_cases) {
    const ir::Edge rest = cases.size() == 1 ? otherwise : ir::Edge{function_.add_block()};
    branch(compare_constant(IntCC::Equal, value, cases[0].value), cases[0].edge, rest);
    if (cases.size() == 1) return;
    move_to(rest.target);
    return multiway(value, cases.subspan(1), otherwise);
  }
  if (distance(cases.front(), cases.back()) < most_entries_per_case * cases.size())
    return table(value, cases, otherwise);
  const std::size_t middle = cases.size() / 2;
  const ir::BlockId below = function_.add_block();
  const ir::BlockId above = function_.add_block();
  branch(compare_constant(IntCC::SignedLessThan, value, cases[middle].value), {below}, {above});
  move_to(below);
  multiway(value, cases.first(middle), otherwise);
  move_to(above);
  multiway(value, cases.subspan(middle), otherwise);
}

void Builder::test_mask(ValueId value, std::span<const Case> cases, const ir::Edge& otherwise) {
  const std::uint64_t count = distance(cases.front(), cases.back()) + 1;
  const ValueId index = with_constant(Opcode::isub, value, cases.front().value);
  const ValueId is_inside = compare_constant(IntCC::UnsignedLessThan, index, count);
  if (count == cases.size()) return branch(is_inside, cases[0].edge, otherwise);
  const ir::BlockId inside = function_.add_block();
  branch(is_inside, {inside}, otherwise);
  move_to(inside);
  std::uint64_t mask = 0;
  for (const Case& entry : cases) mask |= std::uint64_t{1} << distance(cases.front(), entry);
  const ValueId shifted = emit(Opcode::ushr, Type::I64, {constant(Type::I64, mask), index});
  branch(with_constant(Opcode::band, shifted, 1), cases[0].edge, otherwise);
}

void Builder::table(ValueId value, std::span<const Case> cases, const ir::Edge& otherwise) {
  const std::uint64_t count = distance(cases.front(), cases.back()) + 1;
  const ValueId index = with_constant(Opcode::isub, value, cases.front().value);
  if (clif::width_of(type(index)) > 32) {
    const ir::BlockId inside = function_.add_block();
    branch(compare_constant(IntCC::UnsignedLessThan, index, count), {inside}, otherwise);
    move_to(inside);
  }
  emit(Opcode::br_table, Type::None, {resize(index, Type::I32)}, {count});
  std::vector<ir::Edge>& edges = function_.blocks[block_].successors;
  edges.assign(count + 1, otherwise);
  for (const Case& entry : cases) edges[distance(cases.front(), entry) + 1] = entry.edge;
}

void Builder::return_values(const ir::Values& values) { append(Opcode::return_, values, 0); }

void Builder::unreachable() {
  emit(Opcode::trap, Type::None, {}, {unreachable_code});
  function_.blocks[block_].is_cold = block_ != ir::Function::entry;
}

}  // namespace skerry::isa
