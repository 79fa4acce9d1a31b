// What CLIF text cannot reach. tests/cc/clif.py has the rest.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <random>

#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/parser.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/spelling.hpp"
#include "runtime/ir/verifier.hpp"

namespace skerry::ir {
namespace {

constexpr std::string_view countdown = R"(function %countdown(i32) -> i32 {
block0(v0: i32):
    v1 = iconst.i32 1
    jump block1(v0)

block1(v2: i32):
    v3 = isub v2, v1
    brif v3, block1(v3), block2

block2:
    return v3
}
)";

Block& block(Function& function, std::size_t index) { return function.blocks[BlockId(index)]; }

TEST(Verifier, FindsPlantedFaults) {
  const auto constant = [](Function& f, Immediate bits, Immediate unused) {
    const ValueId id = f.make(Opcode::iconst, Type::I8, {}, std::array{bits, unused});
    block(f, 2).instructions.insert(block(f, 2).instructions.begin(), id);
  };
  const auto set_operand = [](Function& f, ValueId value) {
    f.operands(block(f, 1).instructions[0])[1] = value;
  };
  const std::vector<std::pair<std::string, std::function<void(Function&)>>> faults = {
      {"no block", [](Function& f) { f = f.without_body(); }},
      {"is empty", [](Function& f) { f.add_block(); }},
      {"listed twice", [](Function& f) { block(f, 2).instructions = block(f, 0).instructions; }},
      {"wrong kind", [](Function& f) { block(f, 2).instructions[0] = block(f, 1).parameters[0]; }},
      {"wrong kind", [](Function& f) { block(f, 2).parameters = {ValueId()}; }},
      {"names no successor", [](Function& f) { block(f, 1).successors.pop_back(); }},
      {"successors is 1, not 0", [](Function& f) { block(f, 2).successors = {{BlockId(1)}}; }},
      {"does not exist", [](Function& f) { block(f, 1).successors[1].target = BlockId(3); }},
      {"out of range", [&](Function& f) { constant(f, 256, 0); }},
      {"unused immediate", [&](Function& f) { constant(f, 255, 1); }},
      {"not a value of any block", [&](Function& f) { set_operand(f, ValueId()); }},
      {"not a value of any block",
       [&](Function& f) { set_operand(f, f.make(Opcode::iconst, Type::I32, {})); }},
      {"not a value of any block",
       [&](Function& f) { set_operand(f, block(f, 0).instructions[1]); }},
      {"before it is defined", [&](Function& f) { set_operand(f, block(f, 1).instructions[0]); }},
      {"isub cannot take (i32, i8)",
       [&](Function& f) { set_operand(f, f.add_parameter(BlockId(1), Type::I8)); }},
      {"signature is not declared", [](Function& f) { f.callees.add({{"g"}, SignatureId(0)}); }},
      {"power of two", [](Function& f) { f.slots.add({8, 3}); }},
  };
  for (const auto& [message, plant] : faults) {
    Function function = parse_function(countdown);
    plant(function);
    const std::vector<Remark> found = verify(function);
    ASSERT_FALSE(found.empty()) << message;
    EXPECT_NE(print(function, found).find(message), std::string::npos) << print(function, found);
    EXPECT_THROW(expect_valid(function, "the test"), std::logic_error);
  }
}

// A block dominates another just when the other cannot be reached without it.
bool is_reachable_without(const Function& function, BlockId goal, BlockId removed) {
  Store<BlockId, bool> seen(function.blocks.size());
  for (std::vector<BlockId> stack = {Function::entry}; !stack.empty();) {
    const BlockId next = stack.back();
    stack.pop_back();
    if (next == removed || seen[next]) continue;
    seen[next] = true;
    for (const Edge& edge : function.blocks[next].successors) stack.push_back(edge.target);
  }
  return seen[goal];
}

TEST(Verifier, KnowsDominanceOnRandomGraphs) {
  constexpr std::size_t size = 12;
  std::mt19937 random(1);
  std::array<int, 2> verdicts = {};
  for (int trial = 0; trial < 5000; ++trial) {
    Function function;
    for (std::size_t i = 0; i < size; ++i) function.add_block();
    std::vector<ValueId> values;
    for (const BlockId id : function.blocks.ids()) {
      values.push_back(function.append(id, Opcode::iconst, Type::I8, {}));
      function.append(id, Opcode::brif, Type::None, {values.back()}, {0, 1});
      for (int i = 0; i < 2; ++i)
        function.blocks[id].successors.push_back({BlockId(1 + random() % (size - 1))});
    }
    const BlockId definer(random() % size);
    const BlockId user(random() % size);
    function.operands(function.blocks[user].instructions[1])[0] = values[definer.index()];
    const bool is_valid = !is_reachable_without(function, user, definer);
    ASSERT_EQ(verify(function).empty(), is_valid) << print(function);
    ++verdicts[is_valid ? 1 : 0];
  }
  EXPECT_GT(std::min(verdicts[0], verdicts[1]), 1000);
}

TEST(Printer, GivesBackCanonicalText) { EXPECT_EQ(print(parse_function(countdown)), countdown); }

TEST(Printer, EveryOperatorParsesBackAtEveryType) {
  for (std::size_t code = 0; code < clif::operators(Opcode{}).size(); ++code) {
    const auto opcode = static_cast<Opcode>(code);
    if (is_terminator(opcode)) continue;
    for (const auto& signature : info(opcode).signatures) {
      Function function;
      function.name = "f";
      function.slots.add({8, 8});
      function.globals.add({{"g"}, opcode == Opcode::tls_value});
      function.callees.add({{"h"}, function.signatures.add({})});
      const BlockId entry = function.add_block();
      std::vector<ValueId> operands;
      for (const Type type : signature.operands) {
        function.signature.parameters.push_back({type});
        operands.push_back(function.add_parameter(entry, type));
      }
      const std::array<Immediate, 2> zeros{};
      block(function, 0).instructions = {function.make(opcode, signature.type, operands, zeros)};
      function.append(entry, Opcode::return_, Type::None, {});
      const Function again = parse_function(print(function));
      const Node& node = again[again.blocks[entry].instructions[0]];
      EXPECT_TRUE(node.is(opcode) && node.type == signature.type) << print(function);
    }
  }
}

TEST(Literals, ParseBackAndAgreeWithTheCLibrary) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 20000; ++trial) {
    // Runs of equal bits make zeros, subnormals, infinities and NaNs common.
    const std::uint64_t word = (random() >> random() % 64 << random() % 64) ^ -(random() % 2);
    for (const Type type : {Type::I8, Type::I32, Type::I64, Type::I128, Type::F32, Type::F64}) {
      const U128 bits = low_bits(U128{word} << 64 | word, clif::width_of(type));
      const std::string text = literal_text(bits, type);
      ASSERT_TRUE(parse_literal(text, type, {}) == bits) << text;
      if (!is_float(type) || text.find("NaN") != std::string::npos) continue;
      const U128 theirs = type == Type::F32
                              ? std::bit_cast<std::uint32_t>(std::strtof(text.c_str(), nullptr))
                              : std::bit_cast<std::uint64_t>(std::strtod(text.c_str(), nullptr));
      ASSERT_TRUE(theirs == bits) << text;
    }
  }
}

TEST(Literals, AreRefusedIfTheTypeCannotHoldThem) {
  for (const char* text : {"0x1.000001p0", "0x1p128", "0x1p-150", "sNaN:0x0", "NaN:0x400000", "0x",
                           "1e39", "inf", "--1", "0x1.2.3", "0x1p", ""}) {
    EXPECT_THROW(parse_literal(text, Type::F32, {}), Mistake) << text;
  }
  for (const char* text : {"256", "-129", "0x100", "1.0", "_", "-"})
    EXPECT_THROW(parse_literal(text, Type::I8, {}), Mistake) << text;
}

TEST(Interpreter, StopsAtItsLimits) {
  const Function loop = parse_function(countdown);
  const std::array<U128, 1> hundred = {100};
  EXPECT_EQ(interpret(loop, hundred, {}, {.steps = 203}).kind, Execution::Kind::Returned);
  EXPECT_EQ(interpret(loop, hundred, {}, {.steps = 202}).kind, Execution::Kind::Stopped);
  EXPECT_EQ(interpret(loop, {}).reason, "the number of arguments is wrong");
  const Function deep =
      parse_function("function %f() {\nfn0 = %f()\nblock0:\ncall fn0()\nreturn\n}");
  EXPECT_EQ(interpret(deep, {}, {}, {.stack_bytes = 9999}).reason,
            "it needs more than 9999 bytes of stack");
}

TEST(Parser, TakesAHundredThousandBlocksInAnyOrder) {
  constexpr int count = 100'000;
  std::string text = "function %f(i32) -> i32 {\nblock0(v0: i32):\njump block1\n";
  for (int i = count; i > 0; --i) {
    text += fmt::format("block{0}:\nv{0} = iadd_imm v{1}, 1\nbrif v{0}, block{2}, block999999\n", i,
                        i - 1, i + 1);
  }
  text += fmt::format("block{}:\nreturn v{}\nblock999999:\ntrap user1\n}}", count + 1, count);
  const std::array<U128, 1> five = {5};
  EXPECT_TRUE(interpret(parse_function(text), five).results == std::vector<U128>{count + 5});
}

}  // namespace
}  // namespace skerry::ir
