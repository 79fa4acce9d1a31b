// The graph comes first. Its blocks are then filled from the top of the dominator tree down, each
// with operations on the values of its dominators.
#include "tests/cfg/random_program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/cfg/analysis.hpp"
#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/spelling.hpp"
#include "runtime/ir/verifier.hpp"

namespace skerry::testing {
namespace {

using ir::BlockId;
using ir::Field;
using ir::Immediate;
using ir::Opcode;
using ir::Type;
using ir::ValueId;
using enum Opcode;

// Most rules are about these.
constexpr std::array common_operators = {iadd,           isub,    imul,    band,    bor,  bxor,
                                         ishl,           ushr,    sshr,    icmp,    ineg, bnot,
                                         Opcode::select, uextend, sextend, ireduce, udiv, srem};

// Those that need nothing but operands and conditions.
std::vector<Opcode> plain_operators() {
  std::vector<Opcode> found;
  for (std::size_t i = 0; i < clif::operators(Opcode{}).size(); ++i) {
    const auto opcode = static_cast<Opcode>(i);
    const bool is_plain = std::ranges::all_of(ir::fields(opcode), [](Field field) {
      return field == Field::Operand || field == Field::IntCondition ||
             field == Field::FloatCondition;
    });
    if (is_plain && !info(opcode).signatures[0].results.empty()) found.push_back(opcode);
  }
  return found;
}

class Generator {
 public:
  Generator(Random& random, const Shape& shape, std::span<const ir::Function> callees)
      : random_(random), shape_(shape), values_(shape.blocks) {
    function_.signature = {{{Type::I32}, {Type::I32}}, {{Type::I64}}};
    function_.slots.add({8, 8});
    const ir::SignatureId signature = function_.signatures.add(function_.signature);
    for (const ir::Function& callee : callees) function_.callees.add({{callee.name}, signature});
  }

  ir::Function run() && {
    add_forward_edges();
    add_backward_edges();
    const cfg::Analysis flow = cfg::analyze(function_);
    for (const BlockId block : function_.blocks.ids()) {
      const std::size_t count = block == ir::Function::entry ? 2 : random_.below(3);
      for (std::size_t i = 0; i < count; ++i) function_.add_parameter(block, Type::I32);
    }
    for (const BlockId block : flow.dominators.subtree(ir::Function::entry)) {
      if (const BlockId above = flow.dominators.owner(block)) values_[block] = values_[above];
      fill(block);
    }
    for (const BlockId block : function_.blocks.ids()) {
      if (function_.blocks[block].instructions.empty()) fill(block);
    }
    return std::move(function_);
  }

 private:
  void add_forward_edges() {
    for (std::size_t i = 0; i < shape_.blocks; ++i) function_.add_block();
    for (std::size_t i = 0; i + 1 < shape_.blocks; ++i) {
      const std::size_t ways = random_.pick(std::array{1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 4});
      if (i > 2 && random_.one_in(16)) continue;
      for (std::size_t way = 0; way < ways; ++way) {
        const std::size_t rest = shape_.blocks - i - 1;
        const std::size_t reach = way == 0 && !random_.one_in(6) ? 1 : random_.one_in(5) ? rest : 4;
        function_.blocks[BlockId(i)].successors.push_back(
            {BlockId(i + 1 + random_.below(std::min(reach, rest)))});
      }
    }
  }

  // An edge to a dominator changes no dominator.
  void add_backward_edges() {
    const cfg::Analysis flow = cfg::analyze(function_);
    for (std::size_t i = 1; i < shape_.blocks; ++i) {
      std::vector<ir::Edge>& edges = function_.blocks[BlockId(i)].successors;
      if (!random_.one_in(edges.empty() ? 12 : 3)) continue;
      BlockId target(i);
      for (BlockId above = flow.dominators.owner(target);
           above && above != ir::Function::entry && !random_.one_in(3);
           above = flow.dominators.owner(above)) {
        target = above;
      }
      if (shape_.may_be_irreducible && random_.one_in(3)) target = BlockId(1 + random_.below(i));
      if (!edges.empty() && random_.one_in(12)) edges.pop_back();
      edges.insert(edges.begin() + random_.below(edges.size() + 1), {target});
    }
  }

  ValueId add(Opcode opcode, Type type, std::initializer_list<ValueId> operands,
              std::initializer_list<Immediate> immediates = {}) {
    return function_.append(block_, opcode, type, operands, immediates);
  }

  ValueId constant(Type type, std::uint64_t bits) {
    if (type == Type::I128) return add(sextend, type, {constant(Type::I64, bits)});
    const Opcode opcode = type == Type::F32 ? f32const : type == Type::F64 ? f64const : iconst;
    return add(opcode, type, {}, {static_cast<Immediate>(low_bits(bits, clif::width_of(type)))});
  }

  // Recent values are likelier, so that expressions grow deep and share their parts.
  ValueId known(Type type) {
    const std::size_t odds = random_.one_in(3) ? 12 : 2;
    ValueId found;
    for (const ValueId value : values_[block_] | std::views::reverse) {
      if (function_.type(value) != type) continue;
      found = value;
      if (random_.one_in(odds)) break;
    }
    return found ? found : constant(type, random_.number());
  }

  ValueId operand(Type type) {
    return random_.one_in(4) ? constant(type, random_.number()) : known(type);
  }

  void add_operation() {
    static const std::vector<Opcode> all = plain_operators();
    const Opcode opcode = random_.one_in(4) ? random_.pick(all) : random_.pick(common_operators);
    const auto signatures = info(opcode).signatures;
    auto signature = random_.pick(signatures);
    const Type recent =
        values_[block_].empty() ? Type::I32 : function_.type(values_[block_].back());
    for (int i = 0; i < 8 && signature.operands[0] != recent; ++i)
      signature = random_.pick(signatures);

    std::vector<ValueId> operands;
    for (const Type type : signature.operands) operands.push_back(operand(type));
    // A trap hides all else, so most divisors are constants that are not 0.
    if (info(opcode).traps && !random_.one_in(20)) {
      if (operands.size() != 2) return;
      const std::uint64_t divisor = random_.number();
      operands[1] = constant(signature.type, divisor % 256 == 0 ? 4 : divisor);
    }
    std::vector<Immediate> immediates;
    for (const Field field : ir::fields(opcode)) {
      if (field != Field::Operand) immediates.push_back(random_.below(ir::keywords(field).size()));
    }
    const ValueId made = function_.make(opcode, signature.results, operands, immediates);
    function_.blocks[block_].instructions.push_back(made);
    for (std::size_t i = 0; i < signature.results.size(); ++i)
      values_[block_].push_back(ir::Function::result(made, i));
  }

  ValueId widened(ValueId value) {
    const Type type = function_.type(value);
    if (type == Type::F32) return widened(add(bitcast, Type::I32, {value}));
    if (type == Type::I64) return value;
    return add(type == Type::F64    ? bitcast
               : type == Type::I128 ? ireduce
                                    : uextend,
               Type::I64, {value});
  }

  ValueId address() { return add(stack_addr, Type::I64, {}, {0, 0}); }
  ValueId hash() { return add(load, Type::I64, {address()}, {0, 0}); }

  ValueId observe(ValueId value) {
    const ValueId sum = add(iadd, Type::I64, {hash(), widened(value)});
    const ValueId product = add(imul, Type::I64, {sum, constant(Type::I64, 0x9e3779b97f4a7c15)});
    const ValueId mixed = add(rotl, Type::I64, {product, constant(Type::I64, 23)});
    add(store, Type::None, {mixed, address()}, {0, 0});
    return mixed;
  }

  ValueId selector(std::size_t ways) {
    const ir::Values parameters = function_.blocks[block_].parameters;
    switch (random_.below(12)) {
      case 0: return constant(Type::I32, random_.below(ways));
      case 1: return known(Type::I32);
      case 2:
        if (values_[block_].empty() || function_.type(values_[block_][0]) != Type::I32) break;
        return values_[block_][0];
      case 3:
      case 4:
        if (parameters.empty()) break;
        return parameters[0];
      case 5:
      case 6:
        if (parameters.empty()) break;
        return add(uextend, Type::I32,
                   {add(icmp, Type::I8, {parameters[0], constant(Type::I32, random_.below(30))},
                        {random_.below(ir::keywords(Field::IntCondition).size())})});
      default: break;
    }
    const ValueId bits = add(ireduce, Type::I32, {observe(constant(Type::I8, 1))});
    return add(band, Type::I32, {bits, constant(Type::I32, ways == 2 ? 1 : 3)});
  }

  // A first parameter is often a counter.
  ValueId argument(BlockId target, std::size_t position) {
    const ValueId parameter = function_.blocks[target].parameters[position];
    if (position > 0 || random_.one_in(4)) return operand(Type::I32);
    if (std::ranges::count(values_[block_], parameter) == 0)
      return constant(Type::I32, random_.below(3));
    return add(iadd, Type::I32, {parameter, constant(Type::I32, 1)});
  }

  void end_block() {
    std::vector<ir::Edge>& edges = function_.blocks[block_].successors;
    for (ir::Edge& edge : edges) {
      for (std::size_t i = 0; i < function_.blocks[edge.target].parameters.size(); ++i)
        edge.arguments.push_back(argument(edge.target, i));
    }
    if (edges.empty() && random_.one_in(16)) {
      add(trap, Type::None, {}, {1});
    } else if (edges.empty()) {
      add(return_, Type::None, {observe(known(Type::I32))});
    } else if (edges.size() > 2 || random_.one_in(12)) {
      add(br_table, Type::None, {selector(edges.size())}, {edges.size() - 1});
    } else if (edges.size() == 2) {
      const Immediate then = random_.one_in(8) ? 1 : 0;
      add(brif, Type::None, {selector(2)}, {then, 1 - then});
    } else {
      add(jump, Type::None, {}, {0});
    }
  }

  void fill(BlockId block) {
    block_ = block;
    std::vector<ValueId>& values = values_[block];
    for (const ValueId parameter : function_.blocks[block].parameters) values.push_back(parameter);
    if (block == ir::Function::entry)
      add(store, Type::None, {widened(values[1]), address()}, {0, 0});
    for (std::size_t left = random_.below(shape_.operations + 1); left > 0; --left) {
      add_operation();
      if (!values.empty() && random_.one_in(3)) observe(values.back());
    }
    if (!values.empty() && random_.one_in(3)) observe(random_.pick(values));
    if (!function_.callees.empty() && random_.one_in(5)) {
      values.push_back(add(call, Type::None, {operand(Type::I32), operand(Type::I32)},
                           {random_.below(function_.callees.size())}));
      observe(values.back());
    }
    end_block();
  }

  Random& random_;
  Shape shape_;
  ir::Function function_;
  Store<BlockId, std::vector<ValueId>> values_;  // That each block may use.
  BlockId block_;
};

std::string describe(const ir::Execution& execution) {
  return execution.kind == ir::Execution::Kind::Returned
             ? ir::literal_text(execution.results[0], Type::I64)
             : execution.reason;
}

}  // namespace

std::uint64_t Random::number() {
  const std::uint64_t power = std::uint64_t{1} << below(one_in(2) ? 6 : 64);
  switch (below(7)) {
    case 0: return below(2);
    case 1: return below(66);
    case 2: return -below(3);
    case 3: return power;
    case 4: return power - 1;
    case 5: return -power;
    default: return engine_();
  }
}

ir::Function random_function(Random& random, const std::string& name, const Shape& shape,
                             std::span<const ir::Function> callees) {
  ir::Function function = Generator(random, shape, callees).run();
  function.name = name;
  ir::expect_valid(function, "the generator");
  return function;
}

std::string Comparison::differences(Random& random, const ir::Function& before,
                                    const ir::Function& after,
                                    std::span<const ir::Function> callees) {
  using Kind = ir::Execution::Kind;
  constexpr std::uint64_t steps = 1500;
  for (const std::uint64_t first : {std::uint64_t{random.below(2)}, random.number()}) {
    const std::array<U128, 2> arguments = {first, random.number()};
    const ir::Execution expected = ir::interpret(before, arguments, callees, {.steps = steps});
    if (expected.kind == Kind::Stopped) {
      ++endless;
      continue;
    }
    ++(expected.kind == Kind::Returned ? returned : trapped);
    const ir::Execution given = ir::interpret(after, arguments, callees, {.steps = 1000 * steps});
    if (given.kind != expected.kind || given.results != expected.results) {
      return fmt::format("at ({}, {}) this gives {}:\n{}\nbut this gives {}:\n{}", first,
                         static_cast<std::uint64_t>(arguments[1]), describe(expected),
                         ir::print(before), describe(given), ir::print(after));
    }
  }
  return "";
}

}  // namespace skerry::testing
