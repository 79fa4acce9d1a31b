// Whole functions through the ægraph.
#include "runtime/aegraph/optimize.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/parser.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/verifier.hpp"
#include "tests/cfg/random_program.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;
using Depths = std::vector<unsigned>;

// The blocks of a function whose entry is `block0(v0: i32, v1: i32, v2: i64)`.
ir::Function optimized(std::string_view body) {
  ir::Function function = optimize(ir::parse_function(fmt::format(
      "function %f(i32, i32, i64) -> i32 {{\nblock0(v0: i32, v1: i32, v2: i64):\n{}\n}}", body)));
  ir::expect_valid(function, "the ægraph");
  return function;
}

// For each instruction with this operator, the number of loops round it.
Depths depths(const ir::Function& function, Opcode opcode) {
  const cfg::Analysis flow = cfg::analyze(function);
  Depths found;
  for (const BlockId block : function.blocks.ids()) {
    unsigned depth = 0;
    for (auto loop = flow.loops.innermost(block); (loop = flow.loops.parent(loop));) ++depth;
    for (const ValueId instruction : function.blocks[block].instructions) {
      if (function[instruction].is(opcode)) found.push_back(depth);
    }
  }
  return found;
}

std::size_t count(const ir::Function& function, Opcode opcode) {
  return depths(function, opcode).size();
}

TEST(ValueNumbering, ReusesWhatADominatorComputed) {
  const ir::Function function = optimized(R"(
    v3 = imul v0, v1
    v4 = udiv v0, v1
    brif v3, block1, block2
block1:
    v5 = imul v1, v0
    v6 = udiv v0, v1
    v7 = bor v5, v6
    return v7
block2:
    return v4)");
  EXPECT_EQ(count(function, imul), 1);
  EXPECT_EQ(count(function, udiv), 1);
}

TEST(ValueNumbering, ReusesNothingFromASibling) {
  const ir::Function function = optimized(R"(
    brif v0, block1, block2
block1:
    v3 = imul v0, v1
    v4 = udiv v3, v1
    return v4
block2:
    v5 = imul v0, v1
    v6 = udiv v5, v1
    return v6)");
  EXPECT_EQ(count(function, imul), 2);
  EXPECT_EQ(count(function, udiv), 2);
}

TEST(ValueNumbering, MergesOnlyLoadsOfConstantMemory) {
  const auto loads = [](std::string_view flags) {
    return count(optimized(fmt::format(R"(
    v3 = load.i32 {0} v2
    store v0, v2+8
    v4 = load.i32 {0} v2
    v5 = imul v3, v4
    return v5)",
                                       flags)),
                 load);
  };
  EXPECT_EQ(loads("notrap"), 2);
  EXPECT_EQ(loads("notrap readonly can_move"), 1);
}

TEST(ValueNumbering, LooksThroughAParameterThatGetsOneValue) {
  const ir::Function function = optimized(R"(
    jump block1(v0)
block1(v3: i32):
    brif v1, block1(v3), block2(v3)
block2(v4: i32):
    v5 = isub v4, v0
    return v5)");
  EXPECT_EQ(count(function, isub), 0);
}

// In the first arm, v6 turns out to be v3. The second must not be given the form that needs v4.
TEST(Scoping, AClassNeedsNoValueThatItsUserCannotSee) {
  const ir::Function function = optimized(R"(
    v3 = imul v0, v1
    brif v0, block1, block2
block1:
    v4 = load.i32 v2
    v5 = iadd v3, v4
    v6 = isub v5, v4
    return v6
block2:
    v7 = ineg v3
    return v7)");
  EXPECT_EQ(count(function, isub), 0);
  EXPECT_EQ(count(function, load), 1);
}

TEST(CodeMotion, LiftsEachNodeOutOfTheLoopsInWhichItIsInvariant) {
  const ir::Function function = optimized(R"(
    brif v1, block1(v0), block4
block1(v3: i32):
    jump block2(v3)
block2(v4: i32):
    v5 = iconst.i32 12345
    v6 = imul v0, v5
    v7 = bxor v6, v3
    v8 = isub v4, v7
    v9 = udiv v0, v1
    store v9, v2
    brif v8, block2(v8), block3
block3:
    brif v4, block1(v4), block4
block4:
    return v0)");
  EXPECT_EQ(depths(function, imul), Depths{0});
  EXPECT_EQ(depths(function, bxor), Depths{1});
  EXPECT_EQ(depths(function, isub), Depths{2});
  EXPECT_EQ(depths(function, udiv), Depths{2}) << "it may trap";
}

TEST(CodeMotion, SinksWhatOnlyTheExitUses) {
  const ir::Function function = optimized(R"(
    jump block1
block1:
    v3 = load.i32 v2
    v4 = imul v3, v3
    brif v3, block1, block2
block2:
    return v4)");
  EXPECT_EQ(depths(function, imul), Depths{0});
  EXPECT_EQ(depths(function, load), Depths{1});
}

TEST(Elaboration, MakesAConstantAgainInEachBlock) {
  const ir::Function function = optimized(R"(
    v3 = iconst.i32 7
    store v3, v2
    store v3, v2+4
    brif v0, block1, block2
block1:
    return v3
block2:
    return v0)");
  EXPECT_EQ(count(function, iconst), 2);
}

TEST(Elaboration, DropsDeadCodeButNoEffect) {
  const ir::Function function = optimized(R"(
    v3 = load.i32 notrap v2
    v4 = uload8.i32 v2
    v5 = sdiv v0, v1
    jump block1(v3)
block1(v6: i32):
    v7 = imul v6, v0
    brif v1, block1(v7), block2
block2:
    return v0
block3:
    store v0, v2
    jump block2)");
  EXPECT_EQ(count(function, imul) + count(function, load) + count(function, store), 0);
  EXPECT_EQ(count(function, uload8), 1);
  EXPECT_EQ(count(function, sdiv), 1);
}

TEST(Elaboration, TakesALongChainWithoutRecursion) {
  constexpr std::size_t length = 200'000;
  ir::Function function;
  function.signature = {{{Type::I32}}, {{Type::I32}}};
  const BlockId entry = function.add_block();
  ValueId value = function.add_parameter(entry, Type::I32);
  for (std::size_t i = 0; i < length; ++i)
    value = function.append(entry, imul, Type::I32, {value, value});
  function.append(entry, return_, Type::None, {value});
  EXPECT_EQ(count(optimize(function), imul), length);
}

TEST(Skeleton, ADivisionByZeroStays) {
  EXPECT_EQ(count(optimized("v3 = iconst.i32 0\nv4 = udiv v3, v3\nreturn v0"), udiv), 1);
}

// The rules' results are rewritten in turn, so this tests more than each proof does.
TEST(Skeleton, DivisionByAPowerOfTwoIsRightForEveryByte) {
  for (const Opcode opcode : {udiv, urem, sdiv, srem}) {
    for (const int divisor : {1, 2, 4, 8, 16, 32, 64, -128, -64, -8, -2}) {
      if ((opcode == udiv || opcode == urem) && divisor < 0 && divisor != -128) continue;
      const ir::Function before =
          ir::parse_function(fmt::format("function %f(i8) -> i8 {{\nblock0(v0: i8):\nv1 = "
                                         "iconst.i8 {}\nv2 = {} v0, v1\nreturn v2\n}}",
                                         divisor, info(opcode).name));
      const ir::Function after = optimize(before);
      ASSERT_EQ(count(after, opcode), 0) << ir::print(before);
      for (U128 x = 0; x < 256; ++x) {
        ASSERT_TRUE(ir::interpret(after, {&x, 1}).results == ir::interpret(before, {&x, 1}).results)
            << ir::print(before) << ir::print(after);
      }
    }
  }
}

// The first difference that optimising makes to random functions.
std::string first_difference(std::size_t functions, const Options& options,
                             testing::Comparison& comparison) {
  for (std::size_t seed = 0; seed < functions; ++seed) {
    testing::Random random(seed);
    const ir::Function before = testing::random_function(
        random, "f",
        {.blocks = 1 + seed % 12, .operations = 24, .may_be_irreducible = seed % 5 == 0});
    const ir::Function after = optimize(before, options);
    ir::expect_valid(after, "the ægraph");
    if (const std::string text = comparison.differences(random, before, after); !text.empty())
      return fmt::format("seed {}: {}", seed, text);
  }
  return "";
}

TEST(RandomFunctions, ComputeWhatTheyDid) {
  Statistics statistics;
  testing::Comparison comparison;
  EXPECT_EQ(first_difference(6000, {.statistics = &statistics}, comparison), "");
  fmt::print("{} rewrites; {} runs returned, {} trapped, {} did not end\n", statistics.rewrites,
             comparison.returned, comparison.trapped, comparison.endless);
  EXPECT_GT(statistics.rewrites, 50'000);
  EXPECT_GT(comparison.returned, comparison.trapped + comparison.endless);
}

TEST(RandomFunctions, ComputeWhatTheyDidAtTightLimits) {
  testing::Comparison comparison;
  EXPECT_EQ(first_difference(1000, {.limits = {.results = 2, .members = 2, .depth = 2, .nodes = 2}},
                             comparison),
            "");
}

TEST(RandomFunctions, ExposeAWrongRule) {
  const Rules wrong = [](Rewriter& rewriter, NodeId node, skerry_1::Yield<Rewrite> yield) {
    if (rewriter.opcode(node) != sshr) return true;
    const std::array operands = {rewriter.operand(node, 0), rewriter.operand(node, 1)};
    return yield({rewriter.make(ushr, rewriter.type(node), operands, {}), true});
  };
  testing::Comparison comparison;
  EXPECT_NE(first_difference(200, {.rules = wrong}, comparison), "");
}

}  // namespace
}  // namespace skerry::aegraph
