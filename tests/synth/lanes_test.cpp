// The vectorised evaluator against the scalar one.
#include "compiler/synth/lanes.hpp"

#include <gtest/gtest.h>

#include "compiler/verify/sampler.hpp"

namespace skerry::synth {
namespace {

using semantics::Op;

// Long enough to cross from one chunk into the next, at every size of lane.
constexpr std::size_t count = 2100;

std::vector<ExprId> expressions(ExprGraph& graph, ExprId x, ExprId y) {
  const unsigned width = graph.width(x);
  std::vector<ExprId> all = {x, graph.constant(5, width)};
  for (const Op op :
       {Op::And, Op::Or, Op::Xor, Op::Equal, Op::Ult, Op::Slt, Op::Add, Op::Sub, Op::Mul, Op::Udiv,
        Op::Urem, Op::Sdiv, Op::Srem, Op::Shl, Op::Lshr, Op::Ashr}) {
    all.push_back(graph.make(op, x, y));
  }
  for (const Op op : {Op::Not, Op::Popcnt, Op::Clz, Op::Ctz, Op::Reverse})
    all.push_back(graph.make(op, x));
  all.push_back(graph.make(Op::If, graph.make(Op::Slt, x, y), y, graph.negate(x)));
  // These need a wider lane on the way, or more than any lane.
  all.push_back(graph.extract(graph.make(Op::Concat, x, y), (width + 1) / 2, width));
  const ExprId product = graph.make(Op::Mul, graph.convert(Op::SignExt, x, 2 * width),
                                    graph.convert(Op::ZeroExt, y, 2 * width));
  all.push_back(graph.extract(product, width, width));
  if (width == 32 || width == 64) all.push_back(graph.make(Op::FAdd, x, y));
  return all;
}

TEST(Routine, AgreesWithTheEvaluator) {
  for (const unsigned width : {1, 4, 6, 8, 10, 16, 32, 34, 64, 66, 128}) {
    ExprGraph graph;
    const std::array inputs = {graph.variable(0, width), graph.variable(1, width)};
    const unsigned bytes = lane_bytes(width);
    std::array values = {Lanes(bytes, count), Lanes(bytes, count)};
    verify::Sampler sampler;
    for (Lanes& lanes : values) {
      for (std::size_t i = 0; i < count; ++i) lanes.set(i, static_cast<U128>(sampler.value(width)));
    }
    for (const ExprId root : expressions(graph, inputs[0], inputs[1])) {
      Lanes out(bytes, count);
      const std::array<const Lanes*, 2> given = {values.data(), &values[1]};
      Routine(graph, inputs, root, bytes).run(given, out, count);
      for (std::size_t i = 0; i < count; ++i) {
        const semantics::Assignment row = {{inputs[0], values[0][i]}, {inputs[1], values[1][i]}};
        ASSERT_TRUE(evaluate(graph, root, row) == out[i])
            << "operation " << static_cast<int>(graph[root].op) << ", width " << width << ", lane "
            << i;
      }
    }
  }
}

}  // namespace
}  // namespace skerry::synth
