#include "compiler/emit/formula.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::emit {

using semantics::Expr;
using semantics::ExprId;
using semantics::Op;

namespace {

// In these, `a`, `b` and `c` are the operands, `n` is the width of the result, `from` is that of
// the last operand, and `low` is the lowest bit of an extract.
std::string_view pattern_of(Op op, bool is_logic) {
  switch (op) {
    case Op::Not: return is_logic ? "!{a}" : "bits::bvnot({a}, {n})";
    case Op::And: return is_logic ? "({a} && {b})" : "({a} & {b})";
    case Op::Or: return is_logic ? "({a} || {b})" : "({a} | {b})";
    case Op::Xor: return is_logic ? "(bool({a}) != {b})" : "({a} ^ {b})";
    case Op::Equal: return is_logic ? "(bool({a}) == {b})" : "({a} == {b})";
    case Op::Ult: return "bits::bvult({a}, {b})";
    case Op::Slt: return "bits::bvslt({a}, {b}, {from})";
    case Op::Add: return "bits::bvadd({a}, {b}, {n})";
    case Op::Sub: return "bits::bvsub({a}, {b}, {n})";
    case Op::Mul: return "bits::bvmul({a}, {b}, {n})";
    case Op::Udiv: return "bits::bvudiv({a}, {b}, {n})";
    case Op::Urem: return "bits::bvurem({a}, {b}, {n})";
    case Op::Sdiv: return "bits::bvsdiv({a}, {b}, {n})";
    case Op::Srem: return "bits::bvsrem({a}, {b}, {n})";
    case Op::Shl: return "bits::bvshl({a}, {b}, {n})";
    case Op::Lshr: return "bits::bvlshr({a}, {b}, {n})";
    case Op::Ashr: return "bits::bvashr({a}, {b}, {n})";
    case Op::Popcnt: return "bits::popcnt({a}, {n})";
    case Op::Clz: return "bits::clz({a}, {n})";
    case Op::Ctz: return "bits::ctz({a}, {n})";
    case Op::Reverse: return "bits::rev({a}, {n})";
    case Op::Extract: return "bits::extract({a}, {low}, {n})";
    case Op::Concat: return "bits::concat({a}, {b}, {from})";
    case Op::SignExt: return "bits::sign_ext({a}, {from}, {n})";
    case Op::FAdd: return "bits::fp_add({a}, {b}, {n})";
    case Op::FSub: return "bits::fp_sub({a}, {b}, {n})";
    case Op::FMul: return "bits::fp_mul({a}, {b}, {n})";
    case Op::FDiv: return "bits::fp_div({a}, {b}, {n})";
    case Op::FFma: return "bits::fp_fma({a}, {b}, {c}, {n})";
    case Op::FSqrt: return "bits::fp_sqrt({a}, {n})";
    case Op::FCeil: return "bits::fp_ceil({a}, {n})";
    case Op::FFloor: return "bits::fp_floor({a}, {n})";
    case Op::FTrunc: return "bits::fp_trunc({a}, {n})";
    case Op::FNearest: return "bits::fp_nearest({a}, {n})";
    case Op::FLess: return "bits::fp_lt({a}, {b}, {from})";
    case Op::FFromFloat: return "bits::fp_from_float({a}, {from}, {n})";
    case Op::FFromSigned: return "bits::fp_from_signed({a}, {from}, {n})";
    case Op::FFromUnsigned: return "bits::fp_from_unsigned({a}, {from}, {n})";
    case Op::FToSigned: return "bits::fp_to_signed({a}, {from}, {n})";
    case Op::FToUnsigned: return "bits::fp_to_unsigned({a}, {from}, {n})";
    default: assert(op == Op::ZeroExt); return "{a}";
  }
}

}  // namespace

std::string_view word_type(unsigned width) {
  if (width == 1) return "bool";
  if (width <= 64) return "U64";
  return width <= 128 ? "U128" : "Wide";
}

std::string convert_word(std::string_view from, std::string_view to, std::string text) {
  return from == to ? std::move(text) : fmt::format("{}({})", to, text);
}

bool is_unbounded(const semantics::ExprGraph& graph, std::span<const ExprId> roots) {
  return std::ranges::any_of(graph.cone(roots),
                             [&](ExprId id) { return semantics::is_exact(graph.width(id)); });
}

FormulaWriter::FormulaWriter(const semantics::ExprGraph& graph, std::span<const ExprId> roots,
                             std::function<std::string(ExprId)> variable, Writer& out)
    : graph_(graph), variable_(std::move(variable)), out_(out) {
  for (const ExprId root : roots) ++uses_[root];
  for (const ExprId id : graph.cone(roots)) {
    for (const ExprId operand : graph[id].operands()) ++uses_[operand];
  }
}

std::string FormulaWriter::constant(ExprId id, std::string_view word) const {
  const bits::Wide& value = graph_.value(id);
  if (word == "bool") return value ? "true" : "false";
  if (value >> 128)
    return fmt::format("Wide(std::array<U64, Wide::size>{{{:#x}U}})", fmt::join(value.limb, "U, "));
  return fmt::format("{}{{{}}}", word, number_text(static_cast<U128>(value)));
}

std::string FormulaWriter::text_as(ExprId id, std::string_view word) {
  if (graph_.is_constant(id)) return constant(id, word);
  return convert_word(word_type(graph_.width(id)), word, text(id));
}

std::string FormulaWriter::text(ExprId id) {
  constexpr std::size_t longest = 72;
  const Expr& expr = graph_[id];
  if (expr.op == Op::Constant) return constant(id, word_type(expr.width));
  if (const auto found = named_.find(id); found != named_.end()) return found->second;
  std::string made = expr.op == Op::Variable ? variable_(id) : operation(expr);
  if (made.size() <= longest && (uses_[id] < 2 || made.find('(') == std::string::npos)) return made;
  std::string name = fmt::format("t{}", named_.size());
  out_.line("const {} {} = {};", word_type(expr.width), name, made);
  return named_[id] = name;
}

std::string FormulaWriter::operation(const Expr& expr) {
  const std::string_view wanted = word_type(expr.width);
  if (expr.op == Op::If) {
    const std::string test = text(expr.slots[0]);
    const std::string first = text(expr.slots[1]);
    return fmt::format("({} ? {} : {})", test, first, text(expr.slots[2]));
  }
  const unsigned from = graph_.width(expr.operands().back());
  const bool is_logic = expr.op <= Op::Equal && from == 1;
  // The types that the primitive takes and gives.
  std::string_view takes = is_logic ? "bool" : word_type(std::max<unsigned>({expr.width, from, 2}));
  std::string_view gives = takes;
  if (is_float(expr.op)) {
    takes = expr.op == Op::FFromSigned || expr.op == Op::FFromUnsigned ? "U128" : "U64";
    gives = expr.op >= Op::FToSigned ? "U128" : "U64";
  }
  if (expr.op == Op::Equal || expr.op == Op::Ult || expr.op == Op::Slt || expr.op == Op::FLess)
    gives = "bool";
  std::array<std::string, 3> operands;
  for (std::size_t i = 0; i < expr.operands().size(); ++i)
    operands[i] = text_as(expr.slots[i], takes);
  using fmt::arg;
  return convert_word(
      gives, wanted,
      fmt::format(fmt::runtime(pattern_of(expr.op, is_logic)), arg("a", operands[0]),
                  arg("b", operands[1]), arg("c", operands[2]), arg("n", expr.width),
                  arg("from", from), arg("low", expr.parameter)));
}

}  // namespace skerry::emit
