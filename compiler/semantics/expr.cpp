#include "compiler/semantics/expr.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/exact.hpp"

namespace skerry::semantics {
namespace {

bool is_commutative(Op op) {
  return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Equal || op == Op::Add ||
         op == Op::Mul || op == Op::FAdd || op == Op::FMul;
}

ExprId simplify_product(const ExprGraph& graph, const Expr& expr) {
  const auto [a, b, c] = expr.slots;
  if (graph.is(b, 0)) return b;
  if (expr.op == Op::Mul) return graph.is(b, 1) ? a : ExprId();
  return a == b || (graph.is_constant(b) && graph.is(b, bits::ones<Wide>(expr.width))) ? a
                                                                                       : ExprId();
}

// Nothing is lost from a width to itself, or from bits to an integer and back.
ExprId simplify_conversion(const ExprGraph& graph, const Expr& expr) {
  const Expr& inner = graph[expr.slots[0]];
  if (expr.width == inner.width) return expr.slots[0];
  const bool is_round_trip = expr.op == Op::Convert && inner.op == Op::Convert &&
                             !is_exact(expr.width) && graph.width(inner.slots[0]) == expr.width;
  return is_round_trip ? inner.slots[0] : ExprId();
}

}  // namespace

std::size_t hash_value(const Expr& expr) {
  std::size_t hash =
      static_cast<std::size_t>(expr.op) << 48 | std::size_t{expr.width} << 32 | expr.parameter;
  for (const ExprId operand : expr.slots) hash = hash * 0x9e3779b97f4a7c15 + operand.index();
  return hash;
}

ExprId ExprGraph::intern(const Expr& expr) {
  const auto [entry, added] = known_.emplace(expr, exprs_.size());
  if (added) exprs_.add(expr);
  return entry->second;
}

ExprId ExprGraph::constant(const Wide& value, unsigned width) {
  assert(width > 0 && width <= real_width);
  const Wide cut = width <= 64 ? Wide(value.limb[0] & bits::ones<bits::U64>(width))
                               : value & bits::ones<Wide>(std::min(width, max_width));
  const auto [entry, added] = known_constants_.emplace(cut.limb, constants_.size());
  if (added) constants_.push_back(cut);
  return intern({Op::Constant, static_cast<std::uint16_t>(width), entry->second, {}});
}

ExprId ExprGraph::variable(unsigned number, unsigned width) {
  return intern({Op::Variable, static_cast<std::uint16_t>(width), number, {}});
}

ExprId ExprGraph::make(Op op, ExprId a, ExprId b, ExprId c) {
  unsigned result = width(op == Op::If ? b : a);
  if (op == Op::Equal || op == Op::Ult || op == Op::Slt || op == Op::FLess) result = 1;
  if (op == Op::Concat) result += width(b);
  assert(!b || op == Op::Concat || width(b) == width(op == Op::If ? c : a));
  return make({op, static_cast<std::uint16_t>(result), 0, {a, b, c}});
}

ExprId ExprGraph::convert(Op op, ExprId a, unsigned width) {
  return make({op, static_cast<std::uint16_t>(width), 0, {a, {}, {}}});
}

ExprId ExprGraph::extract(ExprId a, unsigned low, unsigned width) {
  assert(low + width <= this->width(a));
  return make({Op::Extract, static_cast<std::uint16_t>(width), low, {a, {}, {}}});
}

ExprId ExprGraph::make(Expr expr) {
  if (expr.op == Op::Variable) return intern(expr);
  auto& [a, b, c] = expr.slots;
  if (is_commutative(expr.op) && std::pair(is_constant(a), a) > std::pair(is_constant(b), b)) {
    std::swap(a, b);
  }
  if (std::ranges::all_of(expr.operands(), [&](ExprId id) { return is_constant(id); })) {
    return fold(expr);
  }
  const ExprId simpler = simplify(expr);
  return simpler ? simpler : intern(expr);
}

ExprId ExprGraph::fold(const Expr& expr) {
  std::array<const Wide*, 3> values = {};
  for (std::size_t i = 0; i < expr.operands().size(); ++i) values[i] = &value(expr.slots[i]);
  try {
    return constant(apply(*this, expr, values), expr.width);
  } catch (const exact::TooLarge&) {
    return intern(expr);
  }
}

ExprId ExprGraph::simplify(const Expr& expr) {
  const auto [a, b, c] = expr.slots;
  switch (expr.op) {
    case Op::Not: return exprs_[a].op == Op::Not ? exprs_[a].slots[0] : ExprId();
    case Op::And:
    case Op::Mul: return simplify_product(*this, expr);
    case Op::Or:
      if (is_constant(b) && is(b, bits::ones<Wide>(expr.width))) return b;
      return a == b || is(b, 0) ? a : ExprId();
    case Op::Xor:
    case Op::Add:
    case Op::Sub:
    case Op::Shl:
    case Op::Lshr:
    case Op::Ashr: return is(b, 0) ? a : ExprId();
    case Op::If:
      if (is_constant(a)) return is(a, 1) ? b : c;
      return b == c ? b : ExprId();
    case Op::Equal:
      if (width(a) == 1 && is_constant(b)) return is(b, 1) ? a : negate(a);
      return a == b ? truth(true) : ExprId();
    case Op::Convert:
    case Op::ZeroExt:
    case Op::SignExt: return simplify_conversion(*this, expr);
    case Op::Extract: return simplify_extract(expr);
    default: return {};
  }
}

// Takes a value back out of the register that holds it.
ExprId ExprGraph::simplify_extract(const Expr& expr) {
  const Expr inner = exprs_[expr.slots[0]];
  const unsigned low = expr.parameter;
  if (expr.width == inner.width) return expr.slots[0];
  if (inner.op == Op::Extract) return extract(inner.slots[0], inner.parameter + low, expr.width);
  if (inner.op != Op::Concat && inner.op != Op::ZeroExt && inner.op != Op::SignExt) return {};
  const ExprId bottom = inner.operands().back();
  if (low + expr.width <= width(bottom)) return extract(bottom, low, expr.width);
  if (inner.op == Op::Concat && low >= width(bottom)) {
    return extract(inner.slots[0], low - width(bottom), expr.width);
  }
  return {};
}

std::vector<ExprId> ExprGraph::cone(std::span<const ExprId> roots) const {
  boost::unordered_flat_set<ExprId> seen(roots.begin(), roots.end());
  std::vector<ExprId> found(seen.begin(), seen.end());
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const ExprId operand : exprs_[found[i]].operands()) {
      if (seen.insert(operand).second) found.push_back(operand);
    }
  }
  std::ranges::sort(found);
  return found;
}

ExprId Copier::operator()(ExprId id) {
  if (!id) return id;
  if (from_.is_constant(id))
    return &from_ == &to_ ? id : to_.constant(from_.value(id), from_.width(id));
  if (const auto found = copies_.find(id); found != copies_.end()) return found->second;
  ExprId copy = replace_(id);
  if (!copy) {
    Expr expr = from_[id];
    for (ExprId& operand : expr.slots) operand = (*this)(operand);
    copy = &from_ == &to_ && expr == from_[id] ? id : to_.make(expr);
  }
  copies_.emplace(id, copy);
  return copy;
}

ExprId substitute(ExprGraph& graph, ExprId root, const std::map<ExprId, ExprId>& replacements) {
  return Copier(graph, graph, [&](ExprId id) {
    const auto found = replacements.find(id);
    return found == replacements.end() ? ExprId() : found->second;
  })(root);
}

}  // namespace skerry::semantics
