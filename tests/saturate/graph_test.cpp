// The e-graph library by itself, against slow and plain versions of what it does.
#include <gtest/gtest.h>

#include <random>

#include "embedded.rules.hpp"
#include "skerry/saturate.hpp"

namespace skerry::saturate {
namespace {

using rules::Opcode, rules::Type;
using Host = Context<Opcode, Type, rules::Immediate>;

const auto simplify = [](auto& context, auto value, auto yield) {
  rules::simplify(context, value, yield);
};

// Random terms, in which opcode i has i operands, and random equations between them.
struct RandomTheory {
  RandomTheory(unsigned seed, bool explains, std::size_t size) : graph(terms, explains) {
    std::mt19937 random(seed);
    for (const char* name : {"a", "b", "c"}) all.push_back(terms.leaf(name, 1));
    while (all.size() < size) {
      std::vector<TermId> operands(1 + random() % 3);
      for (TermId& operand : operands) operand = all[random() % all.size()];
      all.push_back(terms.make(terms.symbol(operands.size(), 1, operands.size()), operands));
    }
    for (const TermId term : all) {
      ids.push_back(graph.add(term));
      if (random() % 8 == 0) graph.rebuild();
      if (random() % 6 != 0) continue;
      const std::size_t other = random() % ids.size();
      equations.emplace(term, all[other]);
      graph.merge(ids.back(), ids[other]);
    }
    graph.rebuild();
  }

  // A label for each term's class.
  std::map<TermId, TermId> closure() const {
    std::map<TermId, TermId> labels;
    for (const TermId term : all) labels[term] = term;
    const auto is_same = [&](TermId a, TermId b) { return labels[a] == labels[b]; };
    for (bool has_merged = true; std::exchange(has_merged, false);) {
      for (const TermId a : all) {
        for (const TermId b : all) {
          const bool are_congruent =
              terms.head(a) == terms.head(b) &&
              std::ranges::equal(terms.operands(a), terms.operands(b), is_same);
          if (is_same(a, b) || !(are_congruent || equations.contains({a, b}))) continue;
          const TermId old = labels[b];
          for (auto& entry : labels) entry.second = entry.second == old ? labels[a] : entry.second;
          has_merged = true;
        }
      }
    }
    return labels;
  }

  Terms terms;
  EGraph graph;
  std::vector<TermId> all;
  std::vector<ClassId> ids;
  std::set<std::pair<TermId, TermId>> equations;
};

TEST(Graph, IsTheCongruenceClosure) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const RandomTheory theory(seed, seed % 2 == 0, 60);
    std::map<TermId, TermId> labels = theory.closure();
    std::set<std::pair<SymbolId, std::vector<TermId>>> nodes;
    for (std::size_t i = 0; i < theory.all.size(); ++i) {
      std::vector<TermId> operands;
      for (const TermId operand : theory.terms.operands(theory.all[i]))
        operands.push_back(labels[operand]);
      nodes.emplace(theory.terms.head(theory.all[i]), operands);
      for (std::size_t j = 0; j < i; ++j) {
        ASSERT_EQ(theory.graph.find(theory.ids[i]) == theory.graph.find(theory.ids[j]),
                  labels[theory.all[i]] == labels[theory.all[j]]);
      }
    }
    ASSERT_EQ(theory.graph.node_count(), nodes.size());
  }
}

TEST(Graph, ExplainsEveryEqualityByItsEquations) {
  std::size_t steps = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    RandomTheory theory(seed, true, 40);
    const Rewrites is_equation = [&](RuleId /*rule*/, TermId from, TermId to) {
      return theory.equations.contains({from, to});
    };
    for (std::size_t i = 1; i < theory.ids.size(); ++i) {
      const std::optional<Explanation> found = explain(theory.graph, theory.ids[0], theory.ids[i]);
      ASSERT_EQ(found.has_value(), theory.graph.find(theory.ids[i]) == theory.ids[0]);
      if (!found) continue;
      ASSERT_EQ(found->steps.empty() ? found->start : found->steps.back().term, theory.all[i]);
      ASSERT_EQ(first_wrong_step(theory.terms, *found, is_equation), std::nullopt);
      steps += found->steps.size();
    }
  }
  EXPECT_GT(steps, 200U);
}

TEST(Graph, TakesDeepTerms) {
  Terms terms;
  EGraph graph(terms);
  const std::array leaves = {terms.leaf("a", 1), terms.leaf("b", 1)};
  std::array tops = leaves;
  for (int depth = 0; depth < 100'000; ++depth) {
    for (TermId& top : tops) top = terms.make(terms.symbol(0, 1, 1), std::array{top});
  }
  const std::array roots = {graph.add(tops[0]), graph.add(tops[1])};
  graph.merge(graph.add(leaves[0]), graph.add(leaves[1]));
  graph.rebuild();
  EXPECT_EQ(graph.find(roots[0]), graph.find(roots[1]));
  EXPECT_EQ(Extractor(graph).cheapest(roots[1]).value_or(Found()).term, tops[0]);
}

// A sketch, and the same as a test of plain terms.
struct Model {
  Sketch sketch;
  std::function<bool(TermId)> fits = [](TermId) { return true; };
};

bool has_part(const Terms& terms, TermId term, const Model& part) {
  return part.fits(term) || std::ranges::any_of(terms.operands(term), [&](TermId operand) {
           return has_part(terms, operand, part);
         });
}

Model random_sketch(const Terms& terms, std::mt19937& random, unsigned depth) {
  const unsigned kind = depth == 0 ? 0 : random() % 6;
  if (kind == 0) return {};
  const Model a = random_sketch(terms, random, depth - 1);
  const Model b = random_sketch(terms, random, depth - 1);
  if (kind < 3)
    return {Sketch::contains(a.sketch), [&terms, a](TermId t) { return has_part(terms, t, a); }};
  if (kind == 3)
    return {Sketch::either({a.sketch, b.sketch}), [=](TermId t) { return a.fits(t) || b.fits(t); }};
  const std::size_t arity = kind - 3;
  std::vector<Sketch> parts = {a.sketch, b.sketch};
  parts.resize(arity);
  return {Sketch::node([=](const Symbol& symbol) { return symbol.opcode == arity; }, parts),
          [&terms, arity, a, b](TermId t) {
            const auto operands = terms.operands(t);
            return operands.size() == arity && a.fits(operands[0]) &&
                   (arity == 1 || b.fits(operands[1]));
          }};
}

// Every term of the class that has at most `size` nodes.
std::vector<TermId> terms_of(EGraph& graph, ClassId id, double size) {
  std::vector<TermId> found;
  for (const Node& node : graph.nodes(id)) {
    std::vector<TermId> operands;
    const std::function<void(double)> fill = [&](double room) {
      if (room < double(node.arity - operands.size())) return;
      if (operands.size() == node.arity)
        return found.push_back(graph.terms().make(node.symbol, operands));
      for (const TermId operand : terms_of(graph, node.operands()[operands.size()], room)) {
        operands.push_back(operand);
        fill(room - graph.terms().size(operand));
        operands.pop_back();
      }
    };
    fill(size - 1);
  }
  return found;
}

TEST(Sketches, GiveTheSmallestTermThatFits) {
  constexpr double most = 7;
  std::size_t larger_than_the_smallest = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    RandomTheory theory(seed, false, 20);
    std::mt19937 random(seed);
    const Model model = random_sketch(theory.terms, random, 3);
    Extractor extractor(theory.graph);
    for (const ClassId id : theory.graph.classes()) {
      double least = most + 1;
      for (const TermId term : terms_of(theory.graph, id, most))
        least = model.fits(term) ? std::min(least, theory.terms.size(term)) : least;
      const std::optional<Found> found = extractor.cheapest(id, model.sketch);
      ASSERT_EQ(found ? std::min(found->cost, most + 1) : most + 1, least);
      if (!found) continue;
      ASSERT_TRUE(model.fits(found->term));
      ASSERT_EQ(theory.terms.size(found->term), found->cost);
      ASSERT_EQ(theory.graph.add(found->term), id);
      larger_than_the_smallest += found->cost > extractor.cost(id) ? 1 : 0;
    }
  }
  EXPECT_GT(larger_than_the_smallest, 50U);
}

class Generated : public testing::Test {
 protected:
  TermId number(const std::string& name) { return Host::leaf(terms, name, Type::N); }
  TermId apply(Opcode opcode, TermId a, TermId b) {
    return Host::term(terms, opcode, static_cast<Type>(terms[terms.head(a)].type), {a, b});
  }
  TermId lit(unsigned k) { return Host::term(terms, Opcode::lit, Type::I8, {}, {k}); }

  TermId sum(int count) {
    const TermId last = number("x" + std::to_string(count));
    return count == 1 ? last : apply(Opcode::add, sum(count - 1), last);
  }
  TermId product(int count) {
    const std::string name = std::to_string(count);
    const TermId last = apply(Opcode::add, number("a" + name), number("b" + name));
    return count == 1 ? last : apply(Opcode::mul, product(count - 1), last);
  }

  Report saturate(TermId term) {
    EGraph graph(terms);
    graph.add(term);
    return run(graph, matcher, options);
  }

  Terms terms;
  Matcher matcher = generated_matcher<Host>(simplify);
  Options options;
};

TEST_F(Generated, SaturatesToTheKnownSizeOnAnySchedule) {
  for (const int schedule : {0, 1, 2}) {
    matcher.is_incremental = schedule != 1;
    if (schedule == 2) options.back_off = BackOff{10, 2};
    const Report report = saturate(sum(7));
    EXPECT_EQ(report.stop, Stop::Saturated);
    EXPECT_EQ(report.nodes, 2187U - 256 + 1 + 7);
    EXPECT_EQ(report.classes, 127U);
  }
}

TEST_F(Generated, RunsExactIterations) {
  options.limits.iterations = 7;
  const Report report = saturate(product(4));
  EXPECT_EQ(report.stop, Stop::Iterations);
  EXPECT_EQ(report.nodes, 16'610U);
  EXPECT_EQ(report.classes, 5'405U);
  options.back_off = BackOff{20, 2};
  EXPECT_LT(saturate(product(4)).nodes, 1000U);
}

TEST_F(Generated, UsesOnlyTheRulesOfASet) {
  options.rules.emplace(rules::sums.begin(), rules::sums.end());
  EXPECT_EQ(saturate(product(4)).nodes, 15U + 4);
}

TEST_F(Generated, LooksOnlyWhereSomethingHasChanged) {
  std::size_t looks = 0;
  std::size_t results = 0;
  matcher = generated_matcher<Host>([&](auto& context, auto value, auto yield) {
    ++looks;
    rules::simplify(context, value, [&](auto result) { return ++results, yield(result); });
  });
  matcher.is_local = true;
  EGraph graph(terms);
  graph.add(sum(5));
  for (int i = 0; i < 1000; ++i) graph.add(apply(Opcode::mul, number(std::to_string(i)), sum(1)));
  EXPECT_GT(run(graph, matcher).iterations, 5U);
  EXPECT_LT(looks, 3500U);
  EXPECT_LT(results, 3500U);
}

TEST_F(Generated, SaysWhichLimitStoppedIt) {
  options.limits.nodes = 5000;
  const Report report = saturate(sum(12));
  EXPECT_EQ(report.stop, Stop::Nodes);
  EXPECT_LE(report.nodes, 5002U);
  options.limits = {.bytes = 1 << 20};
  EXPECT_EQ(saturate(sum(12)).stop, Stop::Memory);
  options.limits = {.seconds = 0};
  EXPECT_EQ(saturate(sum(12)).stop, Stop::Time);
}

TEST_F(Generated, AFactThatArrivesLateStillFiresARule) {
  EGraph graph(terms);
  const auto& bounds = Host::keep<rules::bound_analysis>(graph);
  const TermId x = Host::leaf(terms, "x", Type::I8);
  const TermId y = Host::leaf(terms, "y", Type::I8);
  const TermId inner = apply(Opcode::band, apply(Opcode::band, x, y), y);
  const ClassId masked = graph.add(apply(Opcode::band, inner, lit(15)));
  const TermId three = Host::term(terms, Opcode::pick, Type::I8, {y, lit(3), lit(3)});
  graph.merge(graph.add(x), graph.add(three));
  graph.rebuild();
  EXPECT_EQ(bounds[graph.add(inner)].most, 255U);
  matcher.is_local = true;
  EXPECT_EQ(run(graph, matcher).stop, Stop::Saturated);
  EXPECT_EQ(bounds[graph.add(inner)].most, 3U);
  EXPECT_EQ(graph.find(masked), graph.add(inner));
}

TEST_F(Generated, LeavesRefinementsOut) {
  EXPECT_EQ(saturate(Host::term(terms, Opcode::anything, Type::I8, {})).nodes, 1U);
}

TEST_F(Generated, ExplainsAndTheCheckerRejectsEachPlantedFault) {
  const TermId other = apply(Opcode::add, apply(Opcode::mul, number("b1"), sum(3)),
                             apply(Opcode::mul, sum(3), number("a1")));
  const Proof proof = prove(terms, std::array{apply(Opcode::mul, product(1), sum(3)), other},
                            [&](EGraph&) { return matcher; });
  const Explanation right = proof.explanation.value_or(Explanation());
  ASSERT_GE(right.steps.size(), 4U);
  const Rewrites rewrites =
      generated_rewrites<TermContext<Opcode, Type, rules::Immediate>>(terms, simplify);
  EXPECT_EQ(right.steps.back().term, other);
  EXPECT_EQ(first_wrong_step(terms, right, rewrites), std::nullopt);
  for (std::size_t i = 0; i < right.steps.size(); ++i) {
    Explanation wrong = right;
    wrong.steps[i].term = apply(Opcode::add, right.steps[i].term, sum(1));
    EXPECT_EQ(first_wrong_step(terms, wrong, rewrites), i);
    wrong = right;
    wrong.steps[i].rule = RuleId((index(right.steps[i].rule) + 1) % rules::rule_table.size());
    EXPECT_EQ(first_wrong_step(terms, wrong, rewrites), i);
  }
}

}  // namespace
}  // namespace skerry::saturate
