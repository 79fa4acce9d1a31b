// Shifts by a variable amount, one bit at a time.
//
// A SAT solver compares two barrel shifters by trying their amounts, which takes minutes for two
// shifts of 128 bits. But two vectors differ only if they differ at some index i, and bit i of
// x << k is "i >= k, and bit i - k of x". Followed down to the leaves, that leaves only sums of
// small indices, and the fact that one index into one leaf gives one bit.
#include <algorithm>

#include "compiler/verify/encodings.hpp"

namespace skerry::verify {
namespace {

using semantics::Expr;
using semantics::Op;
using semantics::Wide;

// Holds the sum of any two indices or amounts.
constexpr unsigned index_width = std::bit_width(semantics::max_width) + 1;
constexpr std::size_t max_reads = 200;

class Selector {
 public:
  explicit Selector(ExprGraph& graph) : graph_(graph), facts_(graph.truth(true)) {}

  ExprId operator()(ExprId formula) {
    const ExprId selected = rewrite(formula, true);
    return has_shift_ && reads_.size() <= max_reads ? graph_.both(selected, facts_) : ExprId();
  }

 private:
  // `wanted` is the value that would help to satisfy the whole formula.
  ExprId rewrite(ExprId id, bool wanted) {
    if (const auto found = rewritten_.find({id, wanted}); found != rewritten_.end())
      return found->second;
    const Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    ExprId out = id;
    if (expr.op == Op::Not) out = graph_.negate(rewrite(a, !wanted));
    if (expr.op == Op::And || expr.op == Op::Or) {
      const ExprId first = rewrite(a, wanted);
      out = graph_.make(expr.op, first, rewrite(b, wanted));
    }
    if (expr.op == Op::If) {
      const ExprId first = rewrite(b, wanted);
      out = graph_.make(Op::If, a, first, rewrite(c, wanted));
    }
    if (expr.op == Op::Equal && !wanted && graph_.width(a) >= 8 &&
        !semantics::is_exact(graph_.width(a))) {
      const bool had_shift = std::exchange(has_shift_, false);
      const ExprId index = graph_.fresh(index_width);
      const ExprId first = bit(a, index);
      const ExprId same = graph_.equal(first, bit(b, index));
      if (has_shift_) out = graph_.implies(is_below(index, graph_.width(a)), same);
      has_shift_ = has_shift_ || had_shift;
    }
    return rewritten_[{id, wanted}] = out;
  }

  ExprId number(unsigned value) { return graph_.constant(value, index_width); }
  ExprId is_below(ExprId index, unsigned limit) {
    return graph_.make(Op::Ult, index, number(limit));
  }

  ExprId resize(ExprId id, unsigned width) {
    return graph_.width(id) >= width ? graph_.extract(id, 0, width)
                                     : graph_.convert(Op::ZeroExt, id, width);
  }

  // An amount past the width acts as the width does.
  ExprId amount(ExprId id) {
    const unsigned n = graph_.width(id);
    has_shift_ = has_shift_ || !graph_.is_constant(id);
    const ExprId is_small = graph_.make(Op::Ult, id, graph_.constant(n, n));
    return graph_.make(Op::If, is_small, resize(id, index_width), number(n));
  }

  ExprId bit(ExprId id, ExprId index) {
    if (graph_.width(id) == 1) return id;
    if (reads_.size() > max_reads) return graph_.truth(false);  // The encoding is given up.
    const auto found = bits_.find({id, index});
    return found != bits_.end() ? found->second : bits_[{id, index}] = trace(id, index);
  }

  // Right for an index below the width. What it gives for another is never used.
  ExprId trace(ExprId id, ExprId index) {
    const Expr expr = graph_[id];
    const auto [a, b, c] = expr.slots;
    const unsigned n = expr.width;
    const auto extended = [&](ExprId at, bool is_signed) {
      const unsigned from = graph_.width(a);
      const ExprId inside = bit(a, at);
      const ExprId beyond = is_signed ? bit(a, number(from - 1)) : graph_.truth(false);
      return graph_.make(Op::If, is_below(at, from), inside, beyond);
    };
    switch (expr.op) {
      case Op::Not: return graph_.negate(bit(a, index));
      case Op::And:
      case Op::Or:
      case Op::Xor: {
        const ExprId first = bit(a, index);
        return graph_.make(expr.op, first, bit(b, index));
      }
      case Op::If: {
        const ExprId first = bit(b, index);
        return graph_.make(Op::If, a, first, bit(c, index));
      }
      case Op::Shl: {
        const ExprId by = amount(b);
        const ExprId inside = bit(a, graph_.make(Op::Sub, index, by));
        return graph_.both(inside, graph_.negate(graph_.make(Op::Ult, index, by)));
      }
      case Op::Lshr:
      case Op::Ashr: return extended(graph_.make(Op::Add, index, amount(b)), expr.op == Op::Ashr);
      case Op::ZeroExt:
      case Op::SignExt: return extended(index, expr.op == Op::SignExt);
      case Op::Extract: return bit(a, graph_.make(Op::Add, index, number(expr.parameter)));
      case Op::Reverse: return bit(a, graph_.make(Op::Sub, number(n - 1), index));
      case Op::Concat: {
        const unsigned split = graph_.width(b);
        const ExprId low = bit(b, index);
        const ExprId high = bit(a, graph_.make(Op::Sub, index, number(split)));
        return graph_.make(Op::If, is_below(index, split), low, high);
      }
      default: return read(id, index);
    }
  }

  ExprId read(ExprId leaf, ExprId index) {
    const unsigned n = graph_.width(leaf);
    if (graph_.is(leaf, 0) || graph_.is(leaf, bits::ones<Wide>(n)))
      return graph_.extract(leaf, 0, 1);
    const ExprId place = resize(index, std::bit_width(n - 1));
    const ExprId value = graph_.extract(graph_.make(Op::Lshr, leaf, resize(place, n)), 0, 1);
    for (const Read& other : reads_) {
      if (other.leaf != leaf) continue;
      const ExprId same = graph_.equal(place, other.place);
      facts_ = graph_.both(facts_, graph_.implies(same, graph_.equal(value, other.value)));
    }
    reads_.push_back({leaf, place, value});
    return value;
  }

  struct Read {
    ExprId leaf;
    ExprId place;
    ExprId value;
  };

  ExprGraph& graph_;
  ExprId facts_;
  bool has_shift_ = false;
  std::vector<Read> reads_;
  std::map<std::pair<ExprId, bool>, ExprId> rewritten_;
  std::map<std::pair<ExprId, ExprId>, ExprId> bits_;
};

}  // namespace

ExprId select_bits(ExprGraph& graph, ExprId formula) { return Selector(graph)(formula); }

}  // namespace skerry::verify
