// The driver for plain trees, on a tree of std::variant. examples/query has one of std::unique_ptr.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <skerry/tree.hpp>

#include "tree.rules.hpp"

namespace {

using arithmetic::Opcode;

struct Leaf {
  Opcode opcode;
  std::uint32_t number;
};
struct Inner;
using Tree = std::variant<Leaf, Inner>;
struct Inner {
  Opcode opcode;
  std::uint32_t number;
  std::vector<Tree> operands;
  int line = 0;  // The rules know nothing of it.
};

struct Adaptor {
  using Tree = ::Tree;
  using Opcode = arithmetic::Opcode;
  using Type = arithmetic::Type;
  using Immediate = arithmetic::Immediate;

  static Opcode opcode(const Tree& tree) {
    return std::visit([](const auto& node) { return node.opcode; }, tree);
  }
  static Type type(const Tree& /*tree*/) { return Type::I32; }
  static std::size_t arity(const Tree& tree) {
    return tree.index() == 0 ? 0 : std::get<Inner>(tree).operands.size();
  }
  static Tree& operand(Tree& tree, std::size_t i) { return std::get<Inner>(tree).operands.at(i); }
  static Immediate immediate(const Tree& tree, std::size_t /*i*/) {
    return std::visit([](const auto& node) { return node.number; }, tree);
  }
  static Tree make(Opcode opcode, Type /*type*/, std::span<Tree> operands,
                   std::span<const Immediate> immediates) {
    const auto number = static_cast<std::uint32_t>(immediates.empty() ? 0 : immediates[0]);
    if (operands.empty()) return Leaf{opcode, number};
    return Inner{
        opcode, number, {std::move_iterator(operands.begin()), std::move_iterator(operands.end())}};
  }
};

using Rewriter = skerry::tree::Rewriter<Adaptor>;
using skerry::tree::Report;

template <class... Operands>
Tree node(Opcode opcode, Operands... operands) {
  Inner made = {opcode, 0, {}};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

Tree lit(std::uint32_t k) { return Leaf{Opcode::lit, k}; }
Tree variable(std::uint32_t index) { return Leaf{Opcode::variable, index}; }
Tree call(std::uint32_t index) { return Leaf{Opcode::call, index}; }
Tree neg(Tree x) { return node(Opcode::neg, std::move(x)); }
Tree add(Tree x, Tree y) { return node(Opcode::add, std::move(x), std::move(y)); }
Tree sub(Tree x, Tree y) { return node(Opcode::sub, std::move(x), std::move(y)); }
Tree mul(Tree x, Tree y) { return node(Opcode::mul, std::move(x), std::move(y)); }

std::string show(const Tree& tree) {
  const Opcode opcode = Adaptor::opcode(tree);
  if (const Leaf* leaf = std::get_if<Leaf>(&tree))
    return fmt::format("{}{}", opcode == Opcode::lit ? "" : info(opcode).name.substr(0, 1),
                       leaf->number);
  std::string text = fmt::format("({}", info(opcode).name);
  for (const Tree& operand : std::get<Inner>(tree).operands) text.append(" ").append(show(operand));
  return text + ")";
}

Report simplify(Tree& tree, std::size_t fuel = 1000) {
  Rewriter rewriter;
  return rewriter.rewrite(
      tree, fuel, [&](auto value, auto yield) { arithmetic::simplify(rewriter, value, yield); });
}

std::string simplified(Tree tree) {
  simplify(tree);
  return show(tree);
}

TEST(Tree, RewritesOperandsFirstAndResultsAgain) {
  EXPECT_EQ(simplified(add(variable(1), sub(neg(neg(variable(2))), variable(2)))), "v1");
  EXPECT_EQ(simplified(mul(lit(21), lit(2))), "42");
  EXPECT_EQ(simplified(sub(add(variable(1), lit(1)), add(variable(1), lit(2)))),
            "(sub (add v1 1) (add v1 2))");
}

TEST(Tree, MovesWhatStaysAndCopiesWhatIsNeededTwice) {
  Tree sum = add(variable(1), variable(2));
  std::get<Inner>(sum).line = 7;
  Tree tree = mul(std::move(sum), lit(3));
  EXPECT_EQ(simplify(tree).rewrites, 2);
  EXPECT_EQ(show(tree), "(add v1 (add (add (add v1 v2) (add v1 v2)) v2))");
  Tree& twice = Adaptor::operand(Adaptor::operand(tree, 1), 0);
  EXPECT_EQ(std::get<Inner>(Adaptor::operand(twice, 0)).line, 7);
  EXPECT_EQ(std::get<Inner>(Adaptor::operand(twice, 1)).line, 0);
}

TEST(Tree, NeverDropsRepeatsReordersOrMergesEffects) {
  for (const Tree& before : {mul(call(1), lit(0)), mul(call(1), lit(2)), neg(sub(call(1), call(2))),
                             mul(node(Opcode::quotient, lit(1), variable(1)), lit(0))}) {
    Tree tree = before;
    EXPECT_EQ(simplify(tree).refused, 1);
    EXPECT_EQ(show(tree), show(before));
  }
  EXPECT_EQ(simplified(sub(call(1), call(1))), "(sub c1 c1)");
  EXPECT_EQ(simplified(neg(sub(call(1), variable(1)))), "(sub v1 c1)");
  EXPECT_EQ(simplified(sub(call(1), neg(call(2)))), "(add c1 c2)");
  EXPECT_EQ(simplified(node(Opcode::quotient, call(1), lit(1))), "c1");
  EXPECT_EQ(simplified(node(Opcode::call, lit(1), neg(neg(lit(2))), lit(3))), "(call 1 2 3)");
}

TEST(Tree, FuelEndsRulesThatDoNot) {
  Rewriter rewriter;
  Tree tree = sub(variable(1), variable(2));
  const Report report =
      rewriter.rewrite(tree, 9, [&](auto x) { return arithmetic::swap(rewriter, x); });
  EXPECT_TRUE(report.is_out_of_fuel);
  EXPECT_EQ(report.rewrites, 2);
  EXPECT_EQ(show(tree), "(sub (neg (neg v1)) (neg (neg v2)))");

  tree = mul(variable(1), variable(2));
  EXPECT_TRUE(rewriter.rewrite(tree, 6, [&](auto x) { return arithmetic::wrap(rewriter, x); })
                  .is_out_of_fuel);
  EXPECT_EQ(show(tree), "(add (add (mul v1 v2) 0) 0)");
}

TEST(Tree, FuelIsSpentOnlyOnChanges) {
  Rewriter rewriter;
  Tree tree = sub(variable(1), variable(2));
  EXPECT_FALSE(rewriter.rewrite(tree, 0, [&](auto x) { return arithmetic::rebuild(rewriter, x); })
                   .is_out_of_fuel);
  tree = neg(neg(variable(1)));
  EXPECT_TRUE(simplify(tree, 0).is_out_of_fuel);
  EXPECT_FALSE(simplify(tree, 1).is_out_of_fuel);
  EXPECT_EQ(show(tree), "v1");
}

TEST(Tree, FuelBoundsExponentialGrowth) {
  Tree tree = variable(1);
  for (int i = 0; i < 100; ++i) tree = mul(std::move(tree), lit(2));
  EXPECT_TRUE(simplify(tree).is_out_of_fuel);
  EXPECT_LT(std::ranges::count(show(tree), ' '), 1200);
}

TEST(Tree, ComparesCopiesAndDestroysDeepTrees) {
  constexpr std::size_t depth = 200'000;
  Tree tree = variable(1);
  for (std::size_t i = 0; i < depth; ++i) tree = sub(add(std::move(tree), lit(0)), variable(2));
  tree = mul(std::move(tree), lit(2));
  EXPECT_EQ(simplify(tree, 4 * depth).rewrites, depth + 1);
  ASSERT_EQ(Adaptor::opcode(tree), Opcode::add);

  Tree kept = std::move(Adaptor::operand(tree, 0));
  Adaptor::operand(tree, 0) = std::move(Adaptor::operand(tree, 1));
  Adaptor::operand(tree, 1) = std::move(kept);
  std::get<Inner>(tree).opcode = Opcode::sub;
  EXPECT_EQ(simplify(tree).rewrites, 1);
  EXPECT_EQ(show(tree), "0");

  for (std::size_t i = 0; i < depth; ++i) tree = neg(std::move(tree));
  Rewriter().destroy(std::move(tree));
}

Tree random_tree(std::mt19937& random, unsigned depth) {
  constexpr std::array<std::uint32_t, 5> numbers = {0, 1, 2, 3, 7};
  constexpr std::array opcodes = {Opcode::add, Opcode::add, Opcode::sub,
                                  Opcode::sub, Opcode::mul, Opcode::mul,
                                  Opcode::neg, Opcode::neg, Opcode::quotient};
  if (depth == 0 || random() % 4 == 0) {
    if (random() % 8 == 0) return call(random() % 3);
    return random() % 2 == 0 ? lit(numbers[random() % numbers.size()]) : variable(random() % 2);
  }
  const Opcode opcode = opcodes[random() % opcodes.size()];
  Tree first = random_tree(random, depth - 1);
  if (opcode == Opcode::neg) return neg(std::move(first));
  return node(opcode, std::move(first), random_tree(random, depth - 1));
}

// Adds the effects to `trace`, in order. A call's value depends on all that came before it.
std::uint32_t evaluate(const Tree& tree, std::string& trace) {
  if (const Leaf* leaf = std::get_if<Leaf>(&tree)) {
    if (leaf->opcode == Opcode::lit) return leaf->number;
    if (leaf->opcode == Opcode::variable) return 0x9e3779b9 * (leaf->number + 1);
    return std::hash<std::string>()(trace += show(tree));
  }
  const auto& inner = std::get<Inner>(tree);
  const std::uint32_t x = evaluate(inner.operands[0], trace);
  if (inner.opcode == Opcode::neg) return -x;
  const std::uint32_t y = evaluate(inner.operands[1], trace);
  if (inner.opcode == Opcode::add) return x + y;
  if (inner.opcode == Opcode::sub) return x - y;
  if (inner.opcode == Opcode::mul) return x * y;
  if (y == 0) trace += "trap";
  return y == 0 ? 0 : x / y;
}

TEST(Tree, RandomTreesKeepTheirValuesAndEffects) {
  std::mt19937 random(1);
  Report total;
  for (int round = 0; round < 20'000; ++round) {
    const Tree before = random_tree(random, 6);
    Tree after = before;
    const Report report = simplify(after, round % 2 == 0 ? 100'000 : random() % 20);
    std::string expected;
    std::string found;
    ASSERT_EQ(evaluate(after, found), evaluate(before, expected)) << show(before);
    ASSERT_EQ(found, expected) << show(before);
    if (!report.is_out_of_fuel) {
      ASSERT_EQ(simplify(after).rewrites, 0) << show(before);
    }
    total.rewrites += report.rewrites;
    total.refused += report.refused;
  }
  EXPECT_GT(total.rewrites, 10'000);
  EXPECT_GT(total.refused, 1000);
}

}  // namespace
