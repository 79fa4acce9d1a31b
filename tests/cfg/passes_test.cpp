// What each pass does and declines to do, and the passes on very large functions.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include "runtime/aegraph/pipeline.hpp"
#include "runtime/cfg/check.hpp"
#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/parser.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/verifier.hpp"
#include "tests/cfg/large_program.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;

ir::Function parse(std::string_view body, std::string_view name = "f") {
  return ir::parse_function(fmt::format(
      "function %{}(i32, i32) -> i32 {{\nfn0 = %g(i32, i32) -> i32\nfn1 = %h(i32, i32) -> i32\n"
      "block0(v0: i32, v1: i32):\n{}\n}}",
      name, body));
}

// The first function of a program after the passes, which must not change what it computes.
struct Result {
  Result(const std::vector<ir::Function>& before, const Pipeline& pipeline) {
    std::vector<ir::Function> after = before;
    tally = run_pipeline(after, pipeline);
    function = after[0];
    ir::expect_valid(function, "the pipeline");
    for (const std::array<U128, 2> arguments :
         {std::array<U128, 2>{0, 1}, {1, 6}, {2, 4}, {7, 12}}) {
      const ir::Execution expected = ir::interpret(before[0], arguments, before);
      EXPECT_EQ(expected.kind, ir::Execution::Kind::Returned) << expected.reason;
      EXPECT_TRUE(ir::interpret(function, arguments, after).results == expected.results);
    }
  }

  std::size_t count(Opcode opcode) const {
    std::size_t found = 0;
    for (const ir::Block& block : function.blocks)
      found += std::ranges::count_if(block.instructions,
                                     [&](ValueId id) { return function[id].is(opcode); });
    return found;
  }
  std::size_t loops() const { return cfg::analyze(function).loops.headers.size() - 1; }

  ir::Function function;
  Tally tally;
};

Result run(std::string_view passes, std::string_view body, const cfg::Growth& growth = {}) {
  return {{parse(body)}, {.passes = parse_passes(passes), .growth = growth, .checks = true}};
}

constexpr cfg::Growth no_growth = {0, 0};

void expect_refusal(std::string_view pass, std::string_view body) {
  const Result result = run(pass, body, no_growth);
  EXPECT_EQ(result.tally.edits, 0);
  EXPECT_GT(result.tally.refusals, 0);
}

TEST(Fold, FollowsOneDecisionToTheNext) {
  const Result result = run("fold,straighten", R"(v2 = iconst.i32 1
    brif v2, block1(v2), block1(v0)
block1(v3: i32):
    br_table v3, block2, [block2, block3]
block2:
    return v0
block3:
    return v1)");
  EXPECT_EQ(result.function.blocks.size(), 1);
}

TEST(Fold, KnowsAConditionThatADominatorTested) {
  const Result result = run("fold", R"(brif v0, block1, block4
block1:
    brif v1, block2, block3
block2:
    jump block3
block3:
    brif v0, block5, block4
block4:
    return v0
block5:
    return v1)");
  EXPECT_EQ(result.count(brif), 2);
}

TEST(Propagate, FindsAVariableThatOnlyItsOwnDeadBranchChanges) {
  constexpr std::string_view body = R"(v2 = iconst.i32 1
    jump block1(v2, v1)
block1(v3: i32, v4: i32):
    v5 = icmp_imm eq v3, 1
    brif v5, block3(v3), block2
block2:
    v6 = imul v3, v0
    jump block3(v6)
block3(v7: i32):
    v8 = iadd_imm v4, -1
    brif v8, block1(v7, v8), block4
block4:
    return v7)";
  EXPECT_EQ(run("aegraph,fold,aegraph", body).count(imul), 1);
  const Result result = run("propagate,aegraph", body);
  EXPECT_EQ(result.count(imul) + result.count(icmp), 0);
}

TEST(Select, FlattensNestedDiamondsButNoEffect) {
  constexpr std::string_view body = R"(brif v0, block1, block4(v1)
block1:
    brif v1, block2, block3(v0)
block2:
    v2 = {} v0, v1
    jump block3(v2)
block3(v3: i32):
    jump block4(v3)
block4(v4: i32):
    return v4)";
  const Result result = run("select", fmt::format(body, "iadd"));
  EXPECT_EQ(result.count(brif), 0);
  EXPECT_EQ(result.count(Opcode::select), 2);
  EXPECT_EQ(run("select", fmt::format(body, "udiv")).count(brif), 2);
}

TEST(Rotate, MovesTheTestToTheBottomOnce) {
  constexpr std::string_view body = R"(jump block1(v0, v1)
block1(v2: i32, v3: i32):
    v4 = imul v2, v3
    brif v3, block2, block3
block2:
    v5 = iadd_imm v3, -1
    jump block1(v4, v5)
block3:
    return v2)";
  EXPECT_EQ(run("rotate", body).count(brif), 2);
  EXPECT_EQ(run("rotate,straighten,rotate", body).count(brif), 2);
  expect_refusal("rotate", body);
}

Result promote(std::string_view flags, std::string_view extra) {
  return {{ir::parse_function(fmt::format(R"(function %f(i32, i32) -> i32 {{
ss0 = explicit_slot 16
block0(v0: i32, v1: i32):
    v2 = stack_addr.i64 ss0
    v3 = sextend.i64 v0
    v4 = imul_imm v3, 0x0102030405060708
    store {0} v4, v2
    v5 = iadd_imm v2, 4
    {1}
    jump block1(v1)
block1(v6: i32):
    v7 = load.f32 big v5
    v8 = bitcast.i32 v7
    v9 = iadd v8, v6
    store {0} v9, v5
    v10 = iadd_imm v6, -1
    brif v10, block1(v10), block2
block2:
    v11 = load.i32 {0} v2+2
    return v11
}})",
                                          flags, extra))},
          {.passes = parse_passes("promote"), .checks = true}};
}

TEST(Promote, JoinsAndSplitsOverlappingAccessesInEitherByteOrder) {
  for (const char* flags : {"", "big"}) {
    const Result result = promote(flags, "");
    EXPECT_EQ(result.count(load) + result.count(store), 0);
  }
}

TEST(Promote, LeavesASlotThatEscapesOrIsVolatile) {
  EXPECT_EQ(promote("", "store v5, v2+8").count(load), 2);
  EXPECT_EQ(promote("volatile", "").count(load), 2);
}

TEST(Expand, ACopyWhoseSizeInliningReveals) {
  const ir::Function wrapper = ir::parse_function(R"(function %copy(i64, i64, i64) {
fn0 = %memmove(i64, i64, i64) -> i64
block0(v0: i64, v1: i64, v2: i64):
    v3 = call fn0(v0, v1, v2)
    return
})");
  std::vector<ir::Function> program = {ir::parse_function(R"(function %f(i64) -> i64 {
ss0 = explicit_slot 8
fn0 = %copy(i64, i64, i64)
block0(v0: i64):
    stack_store v0, ss0
    v1 = stack_addr.i64 ss0
    v2 = stack_addr.i64 ss0+1
    v3 = iconst.i64 7
    call fn0(v2, v1, v3)
    v4 = stack_load.i64 ss0
    return v4
})"),
                                       wrapper};
  run_pipeline(program, {.passes = parse_passes("inline,expand"), .checks = true});
  const std::array<U128, 1> word = {0x0807060504030201};
  EXPECT_TRUE(ir::interpret(program[0], word, program).results.at(0) == 0x0706050403020101);
}

TEST(Thread, SkipsATestThatAPredecessorDecides) {
  constexpr std::string_view both = R"(v2 = iconst.i32 0
    brif v0, block1, block2(v2)
block1:
    jump block2(v1)
block2(v3: i32):
    v4 = iadd v3, v0
    brif v3, block3, block4
block3:
    return v4
block4:
    return v1)";
  const Result result = run("thread,aegraph,tidy", both);
  const ir::Edge& untaken = result.function.blocks[ir::Function::entry].successors[1];
  EXPECT_TRUE(result.function.blocks[untaken.target].successors.empty());
  expect_refusal("thread", both);
}

// The first test of v3 is of an earlier trip round a cycle that has two ways in.
TEST(Thread, DoesNotTrustATestOfAValueThatIsThenDefinedAgain) {
  run("thread", R"(brif v0, block1(v1), block2(v1)
block1(v2: i32):
    jump block2(v2)
block2(v3: i32):
    brif v3, block3, block4
block3:
    v4 = iconst.i32 1
    v5 = isub v3, v4
    jump block1(v5)
block4:
    return v3)");
}

std::string loop_with(std::string_view branch) {
  return fmt::format(R"(v2 = iconst.i32 1
    jump block1(v1, v1)
block1(v3: i32, v4: i32):
    {}
block2:
    v5 = imul v4, v3
    jump block4(v5)
block3:
    v6 = iadd v4, v3
    jump block4(v6)
block4(v7: i32):
    v8 = isub v3, v2
    brif v8, block1(v8, v7), block5
block5:
    return v7)",
                     branch);
}

TEST(Unswitch, MakesALoopForEachWayOfABranch) {
  const std::string body = loop_with("brif v0, block2, block3");
  const Result result = run("unswitch", body);
  EXPECT_EQ(result.loops(), 2);
  EXPECT_EQ(result.count(imul), 1);
  EXPECT_EQ(result.count(brif), 3);
  expect_refusal("unswitch", body);
}

TEST(Unswitch, MakesALoopForEachCaseOfATable) {
  const Result result =
      run("unswitch", loop_with("br_table v0, block2, [block3, block4(v3), block3]"));
  EXPECT_EQ(result.loops(), 3);
  EXPECT_EQ(result.count(br_table), 1);
}

TEST(Unswitch, LeavesABranchThatVaries) {
  EXPECT_EQ(run("unswitch", loop_with("brif v4, block2, block3")).tally.edits, 0);
}

TEST(Peel, TakesAFirstTimeTestOutOfTheLoop) {
  constexpr std::string_view first_time = R"(v2 = iconst.i32 1
    v3 = iconst.i32 0
    jump block1(v1, v2, v0)
block1(v4: i32, v5: i32, v6: i32):
    v7 = select v5, v4, v6
    v8 = iadd v7, v0
    v9 = isub v4, v2
    brif v9, block1(v9, v3, v8), block2
block2:
    return v8)";
  const Result result = run("peel,aegraph", first_time);
  EXPECT_EQ(result.loops(), 1);
  EXPECT_EQ(result.count(Opcode::select), 0);
  expect_refusal("peel", first_time);
}

std::string counted_loop(int trips) {
  return fmt::format(R"(v2 = iconst.i32 1
    v3 = iconst.i32 {}
    jump block1(v3, v0)
block1(v4: i32, v5: i32):
    v6 = rotl v5, v1
    v7 = isub v4, v2
    brif v7, block1(v7, v6), block2
block2:
    return v6)",
                     trips);
}

TEST(Unroll, RemovesALoopOfAFewTrips) {
  const Result result = run("unroll", counted_loop(5));
  EXPECT_EQ(result.count(brif), 0);
  EXPECT_EQ(result.count(rotl), 5);
  expect_refusal("unroll", counted_loop(5));
}

TEST(Unroll, DoublesALongerOneAndKeepsOneTest) {
  for (const int trips : {100, 101}) {
    const Result result = run("unroll", counted_loop(trips));
    EXPECT_EQ(result.loops(), 1);
    EXPECT_EQ(result.count(brif), 1);
    EXPECT_EQ(result.count(rotl), 2);
  }
}

std::vector<ir::Function> three_calls_deep() {
  return {parse("v2 = call fn0(v0, v1)\nreturn v2"), parse("v2 = call fn1(v1, v0)\nreturn v2", "g"),
          parse(counted_loop(1000), "h")};
}

TEST(Inline, WorksFromTheBottomUp) {
  const Result result(three_calls_deep(), {.passes = {Pass::Inline}, .checks = true});
  EXPECT_EQ(result.count(call), 0);
  EXPECT_EQ(result.loops(), 1);
}

TEST(Inline, KeepsToItsBudgetAndToTheAuthorsWishes) {
  EXPECT_EQ(Result(three_calls_deep(), {.inlining_growth = no_growth}).count(call), 1);
  const auto never = [](const ir::Function& /*function*/) { return Inlining::Never; };
  EXPECT_EQ(Result(three_calls_deep(), {.inlining = never}).count(call), 1);
}

TEST(Inline, EndsOnRecursion) {
  const auto calls = [](int callee) {
    return fmt::format(R"(brif v0, block1, block2
block1:
    v2 = iconst.i32 1
    v3 = isub v0, v2
    v4 = call fn{}(v3, v1)
    return v4
block2:
    return v1)",
                       callee);
  };
  EXPECT_EQ(Result({parse(calls(1), "g"), parse(calls(0), "h")}, {.checks = true}).count(call), 1);
}

TEST(Inline, OfAChainThatDoublesStaysSmall) {
  std::vector<ir::Function> chain;
  for (int i = 0; i < 60; ++i) {
    chain.push_back(
        parse("v2 = call fn0(v0, v1)\nv3 = call fn0(v2, v0)\nreturn v3", fmt::format("f{}", i)));
    chain.back().callees[ir::CalleeId(0)].symbol.name = fmt::format("f{}", i + 1);
  }
  run_pipeline(chain,
               {.inlining = [](const ir::Function& /*function*/) { return Inlining::Wanted; }});
  for (const ir::Function& function : chain) EXPECT_LT(function.instruction_count(), 2500);
}

// A recursion 1,000 deep would overflow this stack, unless its frames were under 130 bytes.
void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::size_t{128} << 10), 0);
  const auto start = [](void* erased) -> void* {
    (*static_cast<std::function<void()>*>(erased))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

class Large : public ::testing::TestWithParam<std::string_view> {};

TEST_P(Large, ASmallOneIsCanonicalAfterEachEdit) {
  Result(testing::large_program(GetParam(), 120), {.checks = true});
}

TEST_P(Large, OneHundredThousandBlocksNeedNoDeepStack) {
  const std::vector<ir::Function> program = testing::large_program(GetParam(), 100'000);
  ASSERT_GT(program[0].blocks.size(), 99'990);
  std::size_t steps = 0;
  const auto count_steps = [&](const cfg::Graph& graph, Pass /*pass*/) {
    steps = std::max(steps, graph.counts().steps);
  };
  std::vector<ir::Function> after = program;
  on_small_stack([&] { run_pipeline(after, {.after_pass = count_steps}); });
  const std::array<U128, 2> arguments = {7, 12};
  const ir::Execution expected = ir::interpret(program[0], arguments, program);
  EXPECT_EQ(expected.kind, ir::Execution::Kind::Returned);
  EXPECT_TRUE(ir::interpret(after[0], arguments, after).results == expected.results);
  EXPECT_LT(steps, GetParam() == "irreducible" ? 80'000'000 : 10'000'000);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Large, ::testing::ValuesIn(testing::large_shapes),
                         [](const auto& shape) { return std::string(shape.param); });

TEST(Nest, OneThousandDeepIsCanonical) {
  const cfg::Graph graph(testing::large_program("nest", 3000)[0]);
  EXPECT_TRUE(cfg::check(graph).empty());
  std::uint32_t deepest = 0;
  for (const cfg::LoopId loop : graph.loops().headers.ids())
    deepest = std::max(deepest, graph.level(loop));
  EXPECT_EQ(deepest, 1000);
}

}  // namespace
}  // namespace skerry::aegraph
