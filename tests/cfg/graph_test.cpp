// Particular edits, and faults planted for the checker.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "runtime/cfg/check.hpp"
#include "runtime/ir/parser.hpp"

namespace skerry::cfg {
namespace {

constexpr BlockId block(std::size_t index) { return BlockId(index); }

// Its entry is `block0(v0: i32)`.
ir::Function parse(std::string_view body) {
  return ir::parse_function(
      fmt::format("function %f(i32) -> i32 {{\nblock0(v0: i32):\n{}\n}}", body));
}

Graph checked(std::string_view body) {
  Graph graph(parse(body));
  expect_canonical(graph, "canonicalizing");
  graph.after_edit = expect_canonical;
  return graph;
}

// Loops at 1 and 2. Block 3 goes round the inner one, or else leaves both.
constexpr std::string_view nest = R"(jump block1
block1:
    jump block2
block2:
    v1 = iadd v0, v0
    brif v1, block3, block4
block3:
    brif v0, block2, block5(v1)
block4:
    jump block1
block5(v2: i32):
    return v2)";

TEST(Canonical, InputThatIsCanonicalStaysAsItIs) {
  const Graph graph = checked(nest);
  EXPECT_EQ(graph.function().blocks.size(), 6);
  const LoopId inner = graph.loop_of(block(2));
  EXPECT_EQ(graph.loops().parent(inner), graph.loop_of(block(1)));
  EXPECT_EQ(graph.blocks_of(inner), (std::vector{block(2), block(3)}));
  EXPECT_EQ(graph.exit_edges(inner), (std::vector<EdgeRef>{{block(2), 1}, {block(3), 1}}));
  EXPECT_EQ(graph.entry_edge(inner).source, block(1));
  EXPECT_EQ(graph.back_edge(inner).source, block(3));
}

TEST(Canonical, ALoopGainsAPreheaderALatchAndAnExit) {
  const Graph graph = checked(R"(brif v0, block1, block3
block1:
    v1 = iadd v0, v0
    brif v1, block1, block2
block2:
    br_table v0, block1, [block3, block4]
block3:
    return v0
block4:
    return v1)");
  EXPECT_EQ(graph.function().blocks.size(), 8);
  EXPECT_EQ(graph.function().blocks[block(4)].parameters.size(), 1);
}

TEST(Deletion, EjectsABlockThatNoLongerReachesTheLatch) {
  Graph graph = checked(R"(jump block1
block1:
    v1 = iadd v0, v0
    brif v1, block2, block3
block2:
    v2 = imul v1, v1
    brif v2, block3, block4
block3:
    jump block1
block4:
    return v2)");
  graph.delete_edge({block(2), 0});
  EXPECT_EQ(graph.loop_of(block(2)), LoopForest::root);
  EXPECT_EQ(graph.function().blocks[block(2)].parameters.size(), 1);
  EXPECT_EQ(graph.counts().rebuilds, 0);
}

TEST(Deletion, OfABackEdgeDissolvesTheLoop) {
  Graph graph = checked(nest);
  graph.delete_edge({block(3), 0});
  EXPECT_EQ(graph.loop_of(block(2)), graph.loop_of(block(1)));
  EXPECT_EQ(graph.loop_of(block(3)), LoopForest::root);
}

TEST(Deletion, OfTheWayToTheOuterLatchLeavesTheInnerLoop) {
  Graph graph = checked(nest);
  graph.delete_edge({block(2), 1});
  EXPECT_FALSE(graph.is_live(block(4)));
  EXPECT_EQ(graph.loops().parent(graph.loop_of(block(2))), LoopForest::root);
}

TEST(Deletion, MovesTheDominatorOfASibling) {
  Graph graph = checked(R"(brif v0, block1, block2
block1:
    brif v0, block2, block3
block2:
    jump block3
block3:
    return v0)");
  graph.delete_edge({block(0), 1});
  EXPECT_EQ(graph.dominator(block(3)), block(1));
}

TEST(Deletion, OfASecondWayInMakesALoop) {
  Graph graph = checked(R"(brif v0, block1, block2
block1:
    jump block2
block2:
    brif v0, block1, block3
block3:
    return v0)");
  EXPECT_FALSE(graph.is_reducible());
  EXPECT_EQ(graph.loop_of(block(1)), LoopForest::root);
  graph.delete_edge({block(0), 1});
  EXPECT_TRUE(graph.is_reducible());
  EXPECT_TRUE(graph.loops().is_header(block(1)));
}

TEST(Inlining, OfAFunctionThatNeverReturnsEndsTheLoop) {
  Graph graph(ir::parse_function(R"(function %f() {
    fn0 = %g()
block0:
    jump block1
block1:
    call fn0()
    jump block1
})"));
  graph.after_edit = expect_canonical;
  const Graph callee(ir::parse_function("function %g() {\nblock0:\ntrap user1\n}"));
  EXPECT_FALSE(
      graph.is_live(graph.inline_call(graph.function().blocks[block(1)].instructions[0], callee)));
  EXPECT_EQ(graph.loop_of(block(1)), LoopForest::root);
}

TEST(Ancestors, AreFoundAtEveryDistance) {
  constexpr std::size_t size = 200;
  Membership<BlockId> path;
  path.resize(size, size);
  for (std::size_t i = 1; i < size; ++i) path.move(block(i), block(i - 1));
  const Ancestors<BlockId> ancestors(path, block(0), size);
  for (std::size_t low = 1; low < size; ++low) {
    for (std::size_t high = 1; high <= low; ++high) {
      std::size_t tests = 0;
      const auto holds = [&](BlockId node) { return ++tests > 0 && node >= block(high); };
      ASSERT_EQ(ancestors.highest(block(low), holds), block(high));
      ASSERT_LT(tests, 50);
    }
  }
}

void expect_fault(const std::vector<std::string>& faults, std::string_view wanted) {
  const std::string text = fmt::format("{}", fmt::join(faults, "\n"));
  EXPECT_NE(text.find(wanted), std::string::npos) << wanted << " is not among: " << text;
}

TEST(Checker, FindsEachFaultOfAnAnalysis) {
  const ir::Function function = parse(nest);
  const auto plant = [&](std::string_view wanted, void (*spoil)(Analysis&)) {
    Analysis flow = analyze(function);
    EXPECT_TRUE(check_analysis(function, flow).empty());
    spoil(flow);
    expect_fault(check_analysis(function, flow), wanted);
  };
  plant("wrong predecessors", [](Analysis& flow) { flow.predecessors[block(2)].pop_back(); });
  plant("dominator of block5 is block3, not block2",
        [](Analysis& flow) { flow.dominators.move(block(5), block(2)); });
  plant("loop of block3 is block2, not block1",
        [](Analysis& flow) { flow.loops.bodies.move(block(3), flow.loops.innermost(block(1))); });
  plant("outer loop of block2 is block1, not none", [](Analysis& flow) {
    flow.loops.nesting.move(flow.loops.innermost(block(2)), LoopForest::root);
  });
  plant("dissolved loop has members",
        [](Analysis& flow) { flow.loops.headers[flow.loops.innermost(block(2))] = BlockId(); });
  plant("stale", [](Analysis& flow) { flow.loops.add(block(5), 6); });
  plant("unreachable", [](Analysis& flow) { flow.loops.bodies.move(block(5), LoopId()); });
}

TEST(Checker, FindsEachFaultOfForm) {
  EXPECT_TRUE(check_canonical(parse(nest)).empty());
  const auto plant = [](std::string_view wanted, std::string_view from, std::string_view to) {
    std::string text(nest);
    expect_fault(check_canonical(parse(text.replace(text.find(from), from.size(), to))), wanted);
  };
  plant("block1 has no dedicated preheader", "jump block1", "brif v0, block1, block1");
  plant("block2 has no single latch", "block3, block4", "block2, block3");
  plant("block1 has no single latch of its own", "block3, block4", "block3, block1");
  plant("block4 is unreachable", "block3, block4", "block3, block3");
  plant("block5 is not a dedicated exit", "block4:\n    jump block1",
        "block4:\nbrif v0, block1, block5(v0)");
  plant("block5 uses a value of block2 outside its loop", "return v2", "return v1");

  ir::Function broken = parse(nest);
  broken.blocks[block(3)].successors[1].arguments.clear();
  expect_fault(check_canonical(broken), "invalid");
}

TEST(Checker, BlamesTheEditAfterWhichTheTablesAreStale) {
  Graph graph = checked(nest);
  ir::Function other = graph.function();
  other.blocks[block(3)].successors[0].target = block(4);
  EXPECT_THROW(graph.replace_code(std::move(other)), std::logic_error);
}

}  // namespace
}  // namespace skerry::cfg
