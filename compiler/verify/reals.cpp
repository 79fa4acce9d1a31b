// Integers as reals. Polynomials over the reals are decidable, and over the integers they are not.
#include "compiler/semantics/exact.hpp"
#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::integer_width;
using semantics::Op;
using semantics::real_width;

class Relaxation {
 public:
  explicit Relaxation(ExprGraph& graph)
      : graph_(graph), one_(graph.constant(1, real_width)), facts_(graph.truth(true)) {}

  ExprId operator()(ExprId formula) {
    const ExprId relaxed = relax(formula);
    return graph_.both(relaxed, facts_);
  }

 private:
  ExprId relax(ExprId id) {
    const auto found = relaxed_.find(id);
    return found != relaxed_.end() ? found->second : relaxed_[id] = translate(id);
  }

  ExprId at_most(ExprId a, ExprId b) { return graph_.negate(graph_.make(Op::Slt, b, a)); }
  ExprId is_well_below(ExprId a, ExprId b) { return at_most(graph_.make(Op::Add, a, one_), b); }
  void note(ExprId fact) { facts_ = graph_.both(facts_, fact); }

  // An integer q for which q * b is at most a, and less than `gap` short of it.
  ExprId rounded(ExprId a, ExprId b, bool is_whole) {
    const ExprId q = graph_.fresh(real_width);
    const ExprId multiple = graph_.make(Op::Mul, q, b);
    const ExprId next = graph_.make(Op::Add, multiple, b);
    note(at_most(multiple, a));
    note(is_whole ? is_well_below(a, next) : graph_.make(Op::Slt, a, next));
    return q;
  }

  ExprId translate(ExprId id) {
    Expr expr = graph_[id];
    const bool is_integer = expr.width == integer_width;
    if (expr.op == Op::Constant)
      return is_integer ? graph_.convert(Op::Convert, id, real_width) : id;
    if (expr.op == Op::Variable) return is_integer ? graph_.fresh(real_width) : id;
    const bool is_on_integers = graph_.width(expr.operands().back()) == integer_width;
    for (ExprId& operand : expr.slots) operand = operand ? relax(operand) : operand;
    const auto [a, b, c] = expr.slots;
    if (expr.op == Op::Convert) return is_integer ? rounded(a, one_, false) : a;
    // The integer encoding has left only positive constants as divisors.
    if (expr.op == Op::Divide && is_integer) return rounded(a, b, true);
    if (is_integer) expr.width = real_width;
    const ExprId out = graph_.make(expr);
    if (is_on_integers && (expr.op == Op::Slt || expr.op == Op::Equal)) {
      const ExprId below = is_well_below(a, b);
      const ExprId apart = graph_.either(below, is_well_below(b, a));
      note(graph_.either(apart, graph_.equal(a, b)));
    }
    return out;
  }

  ExprGraph& graph_;
  ExprId one_;
  ExprId facts_;
  std::map<ExprId, ExprId> relaxed_;
};

}  // namespace

ExprId relax_to_reals(ExprGraph& graph, ExprId formula) { return Relaxation(graph)(formula); }

}  // namespace skerry::verify
