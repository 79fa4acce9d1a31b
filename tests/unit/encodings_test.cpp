// An encoding may lose facts, but never a solution. Each is given random formulas that are true at
// a known point, where it must not say that there is none.
#include "compiler/verify/encodings.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "compiler/semantics/exact.hpp"
#include "compiler/verify/ladder.hpp"
#include "compiler/verify/sampler.hpp"

namespace skerry::verify {
namespace {

using semantics::Op;
using semantics::Wide;

constexpr unsigned budget = 300'000;

// A random term over two variables, and a point at which to look at it.
class Example {
 public:
  Example(unsigned seed, unsigned width) : random_(seed), width_(width) {
    x = graph.variable(0, width);
    y = graph.variable(1, width);
    for (unsigned i = 0; i < seed % 50; ++i) sampler_.value(width);
    for (const ExprId variable : {x, y}) point[variable] = sampler_.value(width);
    term = any(3);
  }

  // That the variables are at the point, and that the term is `offset` from its value there.
  ExprId claim(unsigned offset) {
    const auto pin = [&](ExprId id, const Wide& value) {
      return graph.equal(id, graph.constant(value, width_));
    };
    const ExprId is_there = graph.both(pin(x, point[x]), pin(y, point[y]));
    return graph.both(is_there, pin(term, evaluate(graph, term, point) + offset));
  }

  ExprId any(unsigned depth) {
    if (depth == 0 || random_() % 8 == 0) {
      if (random_() % 3 == 0) return graph.constant(sampler_.value(width_), width_);
      return random_() % 2 == 0 ? x : y;
    }
    const ExprId a = any(depth - 1);
    const ExprId b = any(depth - 1);
    const Op extension = random_() % 2 == 0 ? Op::ZeroExt : Op::SignExt;
    const unsigned cut = 1 + random_() % (width_ - 1);
    switch (random_() % 10) {
      case 0: return graph.make(pick({Op::Not, Op::Clz, Op::Ctz, Op::Popcnt, Op::Reverse}), a);
      case 1:
        return graph.make(Op::If, graph.make(pick({Op::Equal, Op::Ult, Op::Slt}), a, b), a, x);
      case 2: return graph.convert(extension, graph.extract(a, 0, cut), width_);
      case 3: return graph.extract(graph.make(Op::Concat, a, b), cut, width_);
      case 4: {
        const ExprId wide = graph.convert(extension, a, 2 * width_);
        const ExprId product = graph.make(Op::Mul, wide, graph.convert(extension, b, 2 * width_));
        return graph.extract(product, width_, width_);
      }
      case 5: return graph.make(pick({Op::And, Op::Or, Op::Xor}), a, b);
      case 6: return graph.make(pick({Op::Shl, Op::Lshr, Op::Ashr}), a, b);
      case 7: return graph.make(pick({Op::Udiv, Op::Urem, Op::Sdiv, Op::Srem}), a, b);
      default: return graph.make(pick({Op::Add, Op::Sub, Op::Mul}), a, b);
    }
  }

  ExprGraph graph;
  Assignment point;
  ExprId x;
  ExprId y;
  ExprId term;

 private:
  Op pick(std::initializer_list<Op> ops) { return ops.begin()[random_() % ops.size()]; }

  std::mt19937 random_;
  Sampler sampler_;
  unsigned width_;
};

using Encode = std::function<ExprId(ExprGraph&, ExprId)>;

// Of the claims that are `offset` from the truth, how many the encoding shows to have no solution.
unsigned count_denied(const Encode& encode, unsigned offset, unsigned examples) {
  unsigned denied = 0;
  for (unsigned seed = 0; seed < examples; ++seed) {
    Example example(seed, std::array{4U, 7U, 8U, 16U}[seed % 4]);
    const ExprId encoded = encode(example.graph, example.claim(offset));
    if (encoded && Solver(example.graph).solve(encoded, budget).answer == Answer::Unsatisfiable)
      ++denied;
  }
  return denied;
}

// An encoding that denied nothing would pass the first check, so it must deny some false claims.
void check(const Encode& encode) {
  EXPECT_EQ(count_denied(encode, 0, 200), 0U);
  EXPECT_GT(count_denied(encode, 1, 30), 2U);
}

ExprId as_integers(ExprGraph& graph, ExprId formula) {
  const std::optional<IntegerEncoding> encoding = encode_as_integers(graph, formula);
  return encoding ? encoding->formula : ExprId();
}

TEST(Encodings, AbstractionKeepsSolutions) { check(abstract_hard_operations); }
TEST(Encodings, BitSelectionKeepsSolutions) {
  check([](ExprGraph& graph, ExprId formula) {
    // It rewrites the vectors that must differ, so the term is said to differ from all else.
    const auto [pins, claim, none] = graph[formula].slots;
    if (graph[formula].op != Op::And || graph[claim].op != Op::Equal) return ExprId();
    const auto [term, value, unused] = graph[claim].slots;
    const ExprId before = graph.make(Op::Sub, value, graph.constant(1, graph.width(value)));
    return select_bits(graph, graph.both(pins, graph.negate(graph.equal(term, before))));
  });
}
TEST(Encodings, IntegersKeepSolutions) { check(as_integers); }
TEST(Encodings, LinearIntegersKeepSolutions) {
  check([](ExprGraph& graph, ExprId formula) {
    return abstract_hard_operations(graph, as_integers(graph, formula));
  });
}
TEST(Encodings, RealsKeepSolutions) {
  check([](ExprGraph& graph, ExprId formula) {
    return relax_to_reals(graph, as_integers(graph, formula));
  });
}

TEST(Encodings, NarrowedIntegersReachBeyondEveryConstant) {
  ExprGraph graph;
  const ExprId n = graph.variable(0, semantics::integer_width);
  const auto number = [&](int value) {
    return graph.constant(bits::negate_if(value < 0, Wide(std::abs(value)), semantics::max_width),
                          semantics::integer_width);
  };
  const auto answer = [&](ExprId range, unsigned low_bits) {
    const ExprId low = graph.equal(graph.convert(Op::Convert, n, 4), graph.constant(low_bits, 4));
    return Solver(graph)
        .solve(narrow_integers(graph, graph.both(range, low))->formula, budget)
        .answer;
  };
  for (const int bound : {0, 7, 15, 16, 255, 256}) {
    for (unsigned low_bits = 0; low_bits < 16; low_bits += 5) {
      EXPECT_EQ(answer(graph.make(Op::Slt, number(bound), n), low_bits), Answer::Satisfiable);
      EXPECT_EQ(answer(graph.make(Op::Slt, n, number(-bound)), low_bits), Answer::Satisfiable);
    }
  }
  EXPECT_EQ(answer(graph.equal(n, number(17)), 2), Answer::Unsatisfiable);
  EXPECT_FALSE(narrow_integers(graph, graph.equal(graph.make(Op::Add, n, n), number(2))));
}

TEST(Encodings, APlantedFaultIsFound) {
  const Encode unsigned_shifts = [](ExprGraph& graph, ExprId formula) {
    return semantics::Copier(graph, graph, [&](ExprId id) {
      const auto [a, b, c] = graph[id].slots;
      return graph[id].op == Op::Ashr ? graph.make(Op::Lshr, a, b) : ExprId();
    })(formula);
  };
  EXPECT_GT(count_denied(unsigned_shifts, 0, 200), 0U);
}

TEST(Encodings, TheNormalFormHasTheSameValue) {
  for (unsigned seed = 0; seed < 5000; ++seed) {
    Example example(seed, std::array{4U, 8U, 13U, 64U, 128U}[seed % 5]);
    const ExprId normal = normalise_polynomials(example.graph, example.term);
    ASSERT_TRUE(evaluate(example.graph, normal, example.point) ==
                evaluate(example.graph, example.term, example.point))
        << "seed " << seed;
  }
}

TEST(Ladder, AgreesWithEveryInput) {
  unsigned solvable = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Example example(seed, 3);
    ExprGraph& graph = example.graph;
    const ExprId is_less = graph.make(Op::Ult, example.any(2), example.any(1));
    const ExprId formula = graph.both(is_less, graph.equal(example.term, example.any(2)));
    bool has_solution = false;
    for (unsigned i = 0; i < 64; ++i) {
      has_solution =
          has_solution || satisfies(graph, formula, {{example.x, i / 8}, {example.y, i % 8}});
    }
    Solver solver(graph);
    EXPECT_EQ(Ladder(graph, solver).solve(formula, 100 * budget).answer,
              has_solution ? Answer::Satisfiable : Answer::Unsatisfiable)
        << "seed " << seed;
    solvable += has_solution ? 1 : 0;
  }
  EXPECT_GT(solvable, 20U);
  EXPECT_LT(solvable, 180U);
}

}  // namespace
}  // namespace skerry::verify
