// Multipliers, dividers and float units as variables.
//
// Most rules that hold one have it on both sides, and need only that equal operands give equal
// results. A few true facts about each operation cover the rules that special-case 0, 1 and -1.
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::Op;
using semantics::Wide;

// Each new product is compared with every other, so only a few are made by expanding.
constexpr std::size_t max_expanded = 24;

class Abstraction {
 public:
  explicit Abstraction(ExprGraph& graph)
      : graph_(graph),
        copy_(graph, graph, [this](ExprId id) { return replace(id); }),
        facts_(graph.truth(true)) {}

  ExprId operator()(ExprId formula) {
    const ExprId copy = copy_(formula);
    return graph_.both(copy, facts_);
  }

 private:
  ExprId replace(ExprId id) {
    if (!is_hard(graph_, id)) return {};
    Expr expr = graph_[id];
    for (ExprId& operand : expr.slots) operand = copy_(operand);
    if (expr.op < Op::FAdd || expr.op > Op::FDiv) return variable(expr);
    // IEEE arithmetic is symmetric in its signs, and a NaN result is always the same one.
    auto& [a, b, c] = expr.slots;
    const ExprId sign = graph_.constant(Wide(1) << (expr.width - 1), expr.width);
    if (expr.op == Op::FSub) b = graph_.make(Op::Xor, b, sign);
    if (expr.op <= Op::FSub) return variable({Op::FAdd, expr.width, 0, expr.slots});
    const ExprId negative = graph_.both(graph_.make(Op::Xor, a, b), sign);
    a = graph_.both(a, graph_.negate(sign));
    b = graph_.both(b, graph_.negate(sign));
    const ExprId size = variable(expr);
    note(graph_.make(Op::Ult, size, sign));
    const ExprId nan = graph_.constant(bits::to_float(NAN, expr.width), expr.width);
    return graph_.make(Op::If, graph_.equal(size, nan), nan, graph_.either(size, negative));
  }

  ExprId variable(const Expr& expr) {
    for (const auto& [other, result] : made_) {
      if (other == expr) return result;
    }
    const ExprId result = graph_.fresh(expr.width);
    for (const auto& [other, other_result] : made_) {
      if (other.op != expr.op || other.width != expr.width ||
          graph_.width(other.slots[0]) != graph_.width(expr.slots[0])) {
        continue;
      }
      ExprId same = have_equal_operands(expr, other);
      if (expr.op == Op::Mul || expr.op == Op::FAdd || expr.op == Op::FMul || expr.op == Op::FFma) {
        Expr swapped = other;
        std::swap(swapped.slots[0], swapped.slots[1]);
        same = graph_.either(same, have_equal_operands(expr, swapped));
      }
      note(graph_.implies(same, graph_.equal(result, other_result)));
    }
    made_.emplace_back(expr, result);
    if (expr.op >= Op::Mul && expr.op <= Op::Srem) note_identities(expr, result);
    if (is_float(expr.op) && expr.op < Op::FToSigned) note_nan(expr, result);
    if (expr.op == Op::Mul && semantics::is_exact(expr.width)) note_expansion(expr, result);
    return result;
  }

  // (a + b) * c is a * c + b * c, which ties this product to those of the parts.
  void note_expansion(const Expr& expr, ExprId result) {
    for (const auto& [x, y] :
         {std::pair(expr.slots[0], expr.slots[1]), {expr.slots[1], expr.slots[0]}}) {
      const Expr outer = graph_[x];
      if (made_.size() > max_expanded || outer.op < Op::Add || outer.op > Op::Mul) continue;
      const ExprId first = product(outer.slots[0], y);
      // A product that is left has a constant for its second operand.
      const ExprId second = outer.op == Op::Mul ? outer.slots[1] : product(outer.slots[1], y);
      return note(graph_.equal(result, graph_.make(outer.op, first, second)));
    }
  }

  ExprId product(ExprId a, ExprId b) {
    const ExprId id = graph_.make(Op::Mul, a, b);
    return is_hard(graph_, id) ? variable(Expr(graph_[id])) : id;
  }

  ExprId have_equal_operands(const Expr& a, const Expr& b) {
    ExprId all = graph_.truth(true);
    for (std::size_t i = 0; i < a.operands().size(); ++i)
      all = graph_.both(all, graph_.equal(a.slots[i], b.slots[i]));
    return all;
  }

  // An operand of 0, 1 or -1 decides the result.
  void note_identities(const Expr& expr, ExprId result) {
    const unsigned n = expr.width;
    const ExprId zero = graph_.constant(0, n);
    const auto when = [&](ExprId operand, const Wide& value, ExprId then) {
      const ExprId holds = graph_.equal(operand, graph_.constant(value, n));
      note(graph_.implies(holds, graph_.equal(result, then)));
    };
    const auto [a, b, c] = expr.slots;
    const bool is_remainder = expr.op == Op::Urem || expr.op == Op::Srem;
    for (const auto& [x, y] : {std::pair(a, b), {b, a}}) {
      when(y, 1, is_remainder ? zero : x);
      if (expr.op != Op::Udiv && expr.op != Op::Urem && n != semantics::real_width)
        when(y, ~Wide(), is_remainder ? zero : graph_.make(Op::Sub, zero, x));
      if (expr.op != Op::Mul) break;
      when(y, 0, zero);
    }
  }

  void note_nan(const Expr& expr, ExprId result) {
    const auto is_nan = [&](ExprId id) {
      const unsigned n = graph_.width(id);
      const ExprId size = graph_.both(id, graph_.constant(bits::ones<Wide>(n - 1), n));
      return graph_.make(Op::Ult, graph_.constant(bits::to_float(HUGE_VAL, n), n), size);
    };
    if (expr.op > Op::FFromFloat) return note(graph_.negate(is_nan(result)));
    ExprId any = is_nan(result);
    for (const ExprId operand : expr.operands()) any = graph_.either(any, is_nan(operand));
    const ExprId canonical = graph_.constant(bits::to_float(NAN, expr.width), expr.width);
    note(graph_.implies(any, graph_.equal(result, canonical)));
  }

  void note(ExprId fact) { facts_ = graph_.both(facts_, fact); }

  ExprGraph& graph_;
  semantics::Copier copy_;
  ExprId facts_;
  std::vector<std::pair<Expr, ExprId>> made_;
};

}  // namespace

bool is_hard(const ExprGraph& graph, ExprId id) {
  const Expr& expr = graph[id];
  if (semantics::is_exact(expr.width))
    return (expr.op == Op::Mul || expr.op == Op::Divide) && !graph.is_constant(expr.slots[1]);
  return (expr.op >= Op::Mul && expr.op <= Op::Srem) || (is_float(expr.op) && expr.op != Op::FLess);
}

ExprId abstract_hard_operations(ExprGraph& graph, ExprId formula) {
  return Abstraction(graph)(formula);
}

}  // namespace skerry::verify
