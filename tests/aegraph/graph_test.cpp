// Hash-consing, union nodes, extraction, and the limits on rewriting.
#include <gtest/gtest.h>

#include "runtime/aegraph/rewriter.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;
using Yield = skerry_1::Yield<Rewrite>;

Node pure(Opcode opcode, NodeId x, NodeId y) {
  return {.opcode = opcode, .type = Type::I32, .operand_count = 2, .operands = {x, y, NodeId()}};
}

NodeId make_constant(Rewriter& rewriter, Immediate bits) {
  return rewriter.make(iconst, Type::I32, {}, std::array{bits});
}

NodeId make(Rewriter& rewriter, Opcode opcode, NodeId x, NodeId y) {
  return rewriter.make(opcode, Type::I32, std::array{x, y}, {});
}

class Aegraph : public ::testing::Test {
 protected:
  NodeId leaf(std::uint32_t scope) {
    return graph.add_leaf({.kind = Node::Kind::Parameter, .type = Type::I32, .scope = scope});
  }
  NodeId constant(Immediate bits) {
    return graph.intern({.opcode = iconst, .type = Type::I32, .immediates = {bits, 0}});
  }
  NodeId rewrite(const Node& node, Rules rules = shipped_rules, const Limits& limits = {}) {
    return Rewriter(graph, rules, limits, statistics).add_pure(node);
  }
  std::vector<Opcode> members(NodeId value) const {
    std::vector<Opcode> opcodes;
    for (const NodeId member : graph.members(value)) opcodes.push_back(graph[member].opcode);
    return opcodes;
  }
  const Node& best(NodeId value) const { return graph[graph[value].best]; }

  Graph graph{0};
  Statistics statistics;
  NodeId x = leaf(0);
  NodeId y = leaf(0);
};

TEST_F(Aegraph, EqualNodesAreOne) {
  EXPECT_EQ(graph.intern(pure(iadd, x, y)), graph.intern(pure(iadd, y, x)));
  EXPECT_NE(graph.intern(pure(isub, x, y)), graph.intern(pure(isub, y, x)));
  std::vector<NodeId> constants;
  for (Immediate i = 0; i < 1000; ++i) constants.push_back(constant(i));
  for (Immediate i = 0; i < 1000; ++i) {
    EXPECT_EQ(constant(i), constants[i]);
    EXPECT_EQ(graph[constants[i]].immediates[0], i);
  }
}

TEST_F(Aegraph, AClassKeepsBothFormsAndPrefersTheCheaper) {
  const NodeId value = rewrite(pure(imul, x, constant(8)));
  EXPECT_EQ(graph[value].kind, Node::Kind::Union);
  EXPECT_EQ(members(value), (std::vector{ishl, imul}));
  EXPECT_EQ(best(value).opcode, ishl);
  EXPECT_EQ(rewrite(pure(imul, constant(8), x)), value);
}

TEST_F(Aegraph, ADearerResultJoinsButIsNotExtracted) {
  const NodeId cheap = graph.intern(pure(iadd, x, x));
  const NodeId value = graph.join(cheap, graph.intern(pure(imul, x, constant(2))));
  EXPECT_EQ(members(value), (std::vector{imul, iadd}));
  EXPECT_EQ(graph[value].best, cheap);
}

TEST_F(Aegraph, APatternMatchesAMemberThatIsNotTheBest) {
  const NodeId value = rewrite(pure(imul, rewrite(pure(imul, x, constant(8))), constant(3)));
  EXPECT_EQ(graph[value].best, graph.intern(pure(imul, x, constant(24))));
}

TEST_F(Aegraph, ClassesWithOneBestFormAreOneOperand) {
  const NodeId product = rewrite(pure(imul, x, constant(8)));
  const NodeId shift = rewrite(pure(ishl, x, constant(3)));
  EXPECT_NE(product, shift);
  EXPECT_EQ(rewrite(pure(bor, product, y)), rewrite(pure(bor, shift, y)));
  EXPECT_EQ(rewrite(pure(isub, product, shift)), constant(0));
}

TEST_F(Aegraph, ASubsumingResultReplacesTheClass) {
  EXPECT_EQ(rewrite(pure(iadd, x, constant(0))), x);
  EXPECT_EQ(members(rewrite(pure(isub, x, constant(5)))), std::vector{iadd});
}

TEST_F(Aegraph, AResultOfAShallowerScopeReplacesTheClass) {
  const Rules cancel = [](Rewriter& rewriter, NodeId node, Yield yield) {
    return rewriter.opcode(node) != isub ||
           yield({rewriter.operand(rewriter.operand(node, 0), 0), false});
  };
  const NodeId product = graph.intern(pure(imul, x, y));
  const auto there_and_back = [&](NodeId by) {
    return rewrite(pure(isub, graph.intern(pure(iadd, product, by)), by), cancel);
  };
  EXPECT_EQ(members(there_and_back(leaf(0))), (std::vector{imul, isub}));
  EXPECT_EQ(there_and_back(leaf(1)), product);
}

TEST_F(Aegraph, NodesReferOnlyToOlderNodes) {
  NodeId value = x;
  for (Immediate i = 1; i < 50; ++i)
    value = rewrite(pure(isub, rewrite(pure(imul, value, constant(i))), i % 2 == 0 ? y : value));
  EXPECT_GT(statistics.rewrites, 10);
  for (std::size_t i = 0; i < graph.size(); ++i) {
    for (const NodeId operand : graph[NodeId(i)].inputs()) EXPECT_LT(operand.index(), i);
  }
}

TEST_F(Aegraph, CostsSaturate) {
  NodeId value = x;
  for (int i = 0; i < 100; ++i) value = graph.intern(pure(imul, value, value));
  EXPECT_EQ(graph[value].cost, std::numeric_limits<Cost>::max());
}

TEST_F(Aegraph, RulesThatUndoEachOtherEnd) {
  const Rules swap = [](Rewriter& rewriter, NodeId node, Yield yield) {
    return yield(
        {make(rewriter, isub, rewriter.operand(node, 1), rewriter.operand(node, 0)), false});
  };
  EXPECT_EQ(members(rewrite(pure(isub, x, y), swap)).size(), 2);
  EXPECT_EQ(statistics.at_depth_limit, 0);
}

// Each node has endless results, all of them new.
bool explode(Rewriter& rewriter, NodeId node, Yield yield) {
  const Immediate name = rewriter.immediate(rewriter.operand(node, 1), 0);
  for (Immediate i = 1;; ++i) {
    const NodeId next = make_constant(rewriter, name * 16 + i);
    if (!yield({make(rewriter, iadd, rewriter.operand(node, 0), next), false})) return false;
  }
}

TEST_F(Aegraph, RulesThatExplodeStopAtEachLimit) {
  const Limits limits;
  EXPECT_EQ(members(rewrite(pure(iadd, x, constant(1)), explode)).size(), limits.members);
  EXPECT_GT(statistics.at_result_limit, 0);
  EXPECT_GT(statistics.at_member_limit, 0);
  EXPECT_GT(statistics.at_depth_limit, 0);
  EXPECT_GT(statistics.at_node_limit, 0);
  EXPECT_LE(statistics.rewrites, limits.nodes * limits.results);
}

}  // namespace
}  // namespace skerry::aegraph
