// Whole functions through the ægraph.
#include "runtime/aegraph/optimize.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/aegraph/insight.hpp"
#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/aegraph/functions.hpp"
#include "tests/cfg/random_program.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;
using Yield = skerry_1::Yield<Rewrite>;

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

TEST(ValueNumbering, MergesLoadsOfConstantMemoryAcrossACall) {
  const auto loads = [](std::string_view flags) {
    return count(optimized(fmt::format(R"(
    v3 = load.i32 {0} v2
    call fn0(v2)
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

std::size_t parameter_count(const ir::Function& function) {
  std::size_t found = 0;
  for (const ir::Block& block : function.blocks) found += block.parameters.size();
  return found - function.signature.parameters.size();
}

TEST(Parameters, OneThatOnlyGoesRoundNestedLoopsIsRedundant) {
  const ir::Function function = optimized(R"(
    jump block1(v0)
block1(v3: i32):
    brif v1, block2(v3), block3(v3)
block2(v4: i32):
    call fn0(v2)
    brif v0, block2(v4), block3(v4)
block3(v5: i32):
    store v5, v2
    brif v5, block1(v5), block4
block4:
    return v5)");
  EXPECT_EQ(parameter_count(function), 0);
}

TEST(Parameters, CountersInStepAreOneAndDeadOnesGo) {
  const auto left = [](std::string_view start, int step) {
    return parameter_count(optimized(fmt::format(R"(
    jump block1(v0, {}, v1)
block1(v3: i32, v4: i32, v5: i32):
    store v3, v2
    v6 = iadd_imm v3, 1
    v7 = iadd_imm v4, {}
    v8 = imul v5, v3
    brif v7, block1(v6, v7, v8), block2
block2:
    return v0)",
                                                 start, step)));
  };
  EXPECT_EQ(left("v0", 1), 1);
  EXPECT_EQ(left("v0", 2), 2);
  EXPECT_EQ(left("v1", 1), 2);
}

NodeId make(Rewriter& rewriter, Opcode opcode, Type type, std::initializer_list<NodeId> operands,
            std::initializer_list<Immediate> immediates = {}) {
  return rewriter.make(opcode, type, operands, immediates);
}

// a*b + a*c = a*(b + c)
bool factor(Rewriter& rewriter, NodeId node, Yield yield) {
  if (rewriter.opcode(node) != iadd) return true;
  const NodeId x = rewriter.operand(node, 0);
  const NodeId y = rewriter.operand(node, 1);
  if (rewriter.opcode(x) != imul || rewriter.opcode(y) != imul) return true;
  const NodeId sum =
      make(rewriter, iadd, Type::I32, {rewriter.operand(x, 1), rewriter.operand(y, 1)});
  return yield({make(rewriter, imul, Type::I32, {rewriter.operand(x, 0), sum}), false});
}

TEST(Extraction, PaysNothingForWhatIsNeededAnyway) {
  const auto products = [](std::string_view uses) {
    return count(optimized(fmt::format(R"(
    v3 = ireduce.i32 v2
    v4 = imul v0, v1
    v5 = imul v0, v3
    v6 = iadd v4, v5
    {}
    return v6)",
                                       uses),
                           {.rules = factor}),
                 imul);
  };
  EXPECT_EQ(products(""), 1);
  EXPECT_EQ(products("store v4, v2\nstore v5, v2+4"), 2);
}

// As trees, both forms of each sum cost more than any number holds.
TEST(Extraction, ChoosesWellOnTopOfADeepGraph) {
  const Rules dearer = [](Rewriter& rewriter, NodeId node, Yield yield) {
    if (rewriter.opcode(node) != isub) return true;
    const NodeId negated = make(rewriter, ineg, Type::I32, {rewriter.operand(node, 1)});
    return yield({make(rewriter, iadd, Type::I32, {rewriter.operand(node, 0), negated}), false});
  };
  std::string body = "v10 = imul v0, v0\n";
  for (int i = 10; i < 110; ++i) body += fmt::format("v{0} = imul v{1}, v{1}\n", i + 1, i);
  EXPECT_EQ(count(optimized(body + "v3 = isub v110, v1\nreturn v3", {.rules = dearer}), isub), 1);
}

TEST(Extraction, FollowsTheMachinesCosts) {
  const std::string_view body = "v3 = iconst.i32 8\nv4 = imul v0, v3\nreturn v4";
  const Rules to_shift = [](Rewriter& rewriter, NodeId node, Yield yield) {
    if (rewriter.opcode(node) != imul) return true;
    const NodeId three = make(rewriter, iconst, Type::I32, {}, {3});
    return yield({make(rewriter, ishl, Type::I32, {rewriter.operand(node, 0), three}), false});
  };
  Options options = {.rules = to_shift};
  EXPECT_EQ(count(optimized(body, options), ishl), 1);
  options.machine.costs.set(ishl, Type::I32, 20);
  EXPECT_EQ(count(optimized(body, options), ishl), 0);
}

TEST(CodeMotion, HoistsSimpleNodesOnlyIntoFreeRegisters) {
  const auto hoisted = [](unsigned registers) {
    std::string body = "jump block1\nblock1:\nv3 = imul v0, v1\nstore volatile v3, v2\n";
    for (int i = 10; i < 40; ++i)
      body += fmt::format("v{0} = bxor_imm v0, {0}\nstore volatile v{0}, v2\n", i);
    const ir::Function function = optimized(body + "brif v1, block1, block2\nblock2:\nreturn v0",
                                            {.machine = {.registers = registers}});
    EXPECT_EQ(depths(function, imul), Depths{0});
    return std::ranges::count(depths(function, bxor), 0);
  };
  EXPECT_EQ(hoisted(64), 30);
  EXPECT_EQ(hoisted(15), 8);
  EXPECT_EQ(hoisted(4), 0);
}

TEST(Elaboration, KeepsArithmeticBetweenTheLoadsThatFeedIt) {
  const ir::Function function = optimized(R"(
    v3 = load.i32 v2
    v4 = imul v0, v3
    v5 = load.i32 v2+4
    v6 = imul v4, v5
    brif v1, block1, block2
block1:
    return v6
block2:
    return v0)");
  std::vector<Opcode> order;
  for (const ValueId id : function.blocks[ir::Function::entry].instructions)
    order.push_back(function[id].opcode);
  EXPECT_EQ(order, (std::vector{load, imul, load, imul, brif}));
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
    v4 = uload8.i32 v2+4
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

// Small laws of the skeleton, each about a `bnot`, an `ineg` or a constant.
bool skeleton_rules(Rewriter& rewriter, NodeId node, Yield yield) {
  const Opcode opcode = rewriter.opcode(node);
  if (opcode != brif && opcode != br_table && opcode != trapz && opcode != isplit) return true;
  const NodeId x = rewriter.operand(node, 0);
  const Immediate first = rewriter.immediate(node, 0);
  const Immediate second = rewriter.immediate(node, 1);
  const Immediate k = rewriter.immediate(x, 0);
  const auto give = [&](NodeId value) { return yield({value, true}); };
  if (rewriter.opcode(x) == iconcat && opcode == isplit)
    return give(rewriter.results(std::array{rewriter.operand(x, 0), rewriter.operand(x, 1)}));
  if (rewriter.opcode(x) == ineg && (opcode == brif || opcode == trapz))
    return give(make(rewriter, opcode, Type::None, {rewriter.operand(x, 0)}, {first, second}));
  if (rewriter.opcode(x) != iconst || opcode == isplit) return true;
  if (opcode == trapz) return give(make(rewriter, k == 0 ? trap : nop, Type::None, {}, {k == 0}));
  const Immediate label = opcode == brif ? (k != 0 ? first : second) : k < first ? k + 1 : 0;
  return give(make(rewriter, jump, Type::None, {}, {label}));
}

TEST(Skeleton, RulesRewriteTrapsBranchesAndSeveralResults) {
  const ir::Function function = optimized(R"(
    v3 = ineg v0
    trapz v3, user1
    v4 = iconst.i32 1
    trapz v4, user1
    v5 = iconcat v0, v1
    v6, v7 = isplit v5
    brif v3, block1, block2
block1:
    return v7
block2:
    v8 = iconst.i32 0
    trapz v8, user1
    return v6)",
                                          {.rules = skeleton_rules});
  EXPECT_EQ(count(function, ineg) + count(function, isplit) + count(function, iconcat), 0);
  EXPECT_EQ(count(function, trapz), 2) << "a rule cannot end a block early";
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

TEST(RandomFunctions, ComputeWhatTheyDidUnderRulesOfTheSkeleton) {
  Statistics statistics;
  testing::Comparison comparison;
  EXPECT_EQ(
      first_difference(1500, {.rules = skeleton_rules, .statistics = &statistics}, comparison), "");
  EXPECT_GT(statistics.rewrites, 300);
}

// Each is right, and none ever ends: a sum has endless forms, a quotient is rewritten to itself,
// and a branch is turned round again and again.
bool endless_rules(Rewriter& rewriter, NodeId node, Yield yield) {
  const Opcode opcode = rewriter.opcode(node);
  const Type type = rewriter.type(node);
  const NodeId x = rewriter.operand(node, 0);
  const NodeId y = rewriter.operand(node, 1);
  if (opcode == udiv) return yield({make(rewriter, udiv, type, {x, y}), true});
  if (opcode == brif) {
    const NodeId zero = make(rewriter, iconst, rewriter.type(x), {}, {0});
    const NodeId is_zero =
        make(rewriter, icmp, Type::I8, {x, zero}, {static_cast<Immediate>(ir::IntCC::Equal)});
    return yield({make(rewriter, brif, Type::None, {is_zero},
                       {rewriter.immediate(node, 1), rewriter.immediate(node, 0)}),
                  true});
  }
  for (Immediate i = 1; opcode == iadd && type == Type::I32; ++i) {
    const NodeId k = make(rewriter, iconst, type, {}, {i});
    const NodeId more = make(rewriter, iadd, type, {x, k});
    if (!yield({make(rewriter, iadd, type, {more, make(rewriter, isub, type, {y, k})}), false}))
      return false;
  }
  return true;
}

TEST(RandomFunctions, ComputeWhatTheyDidUnderRulesThatNeverEnd) {
  Statistics statistics;
  testing::Comparison comparison;
  EXPECT_EQ(
      first_difference(300, {.statistics = &statistics, .extra_rules = endless_rules}, comparison),
      "");
  EXPECT_GT(statistics.at_result_limit, 0);
  EXPECT_GT(statistics.at_member_limit, 0);
  EXPECT_GT(statistics.at_depth_limit, 0);
  EXPECT_GT(statistics.at_node_limit, 0);
}

TEST(RandomFunctions, ComputeWhatTheyDidWhereverTheFuelEnds) {
  testing::Comparison comparison;
  for (std::size_t seed = 0; seed < 600; ++seed) {
    testing::Random random(seed);
    const ir::Function before =
        testing::random_function(random, "f", {.blocks = 5, .operations = 12});
    Insight whole;
    optimize(before, {.insight = &whole});
    Insight part;
    part.fuel = random.below(whole.rewrites + 1);
    const ir::Function after = optimize(before, {.insight = &part});
    ir::expect_valid(after, "the ægraph");
    ASSERT_EQ(part.rewrites, part.fuel);
    ASSERT_EQ(comparison.differences(random, before, after), "");
  }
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
