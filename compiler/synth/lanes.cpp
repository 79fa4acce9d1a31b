#include "compiler/synth/lanes.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/semantics/evaluator.hpp"

namespace skerry::synth {
namespace {

using semantics::Op;

constexpr std::size_t chunk_bytes = 2048;  // A routine's slots should stay in the first cache.
constexpr unsigned max_tabulated_bits = 12;

template <class Word>
void execute(const Routine::Step& step, std::byte* const* slots, std::byte* result,
             std::size_t count) {
  // The primitives need a word that is not promoted.
  using W = std::conditional_t<(sizeof(Word) < 4), std::uint32_t, Word>;
  const auto* __restrict x = reinterpret_cast<const Word*>(slots[step.slots[0]]);
  const auto* __restrict y = reinterpret_cast<const Word*>(slots[step.slots[1]]);
  const auto* __restrict z = reinterpret_cast<const Word*>(slots[step.slots[2]]);
  auto* __restrict out = reinterpret_cast<Word*>(result);
  const auto each = [=](auto operation) {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Word>(operation(x[i], y[i]));
  };
  const unsigned n = step.expr.width;
  const unsigned from = step.from;
  const unsigned low = step.expr.parameter;
  const auto sign = static_cast<Word>(W(1) << (from - 1));
  switch (step.expr.op) {
    case Op::Not: return each([=](W a, W) { return bits::bvnot(a, n); });
    case Op::And: return each([](W a, W b) { return a & b; });
    case Op::Or: return each([](W a, W b) { return a | b; });
    case Op::Xor: return each([](W a, W b) { return a ^ b; });
    case Op::Equal: return each([](Word a, Word b) { return a == b; });
    case Op::Ult: return each([](Word a, Word b) { return a < b; });
    case Op::Slt: return each([=](Word a, Word b) { return Word(a ^ sign) < Word(b ^ sign); });
    case Op::Add: return each([=](W a, W b) { return bits::bvadd(a, b, n); });
    case Op::Sub: return each([=](W a, W b) { return bits::bvsub(a, b, n); });
    case Op::Mul: return each([=](W a, W b) { return bits::bvmul(a, b, n); });
    case Op::Udiv: return each([=](W a, W b) { return bits::bvudiv(a, b, n); });
    case Op::Urem: return each([=](W a, W b) { return bits::bvurem(a, b, n); });
    case Op::Sdiv: return each([=](W a, W b) { return bits::bvsdiv(a, b, n); });
    case Op::Srem: return each([=](W a, W b) { return bits::bvsrem(a, b, n); });
    case Op::Shl: return each([=](W a, W b) { return bits::bvshl(a, b, n); });
    case Op::Lshr: return each([=](W a, W b) { return bits::bvlshr(a, b, n); });
    case Op::Ashr: return each([=](W a, W b) { return bits::bvashr(a, b, n); });
    case Op::Popcnt: return each([=](W a, W) { return bits::popcnt(a, n); });
    case Op::Clz: return each([=](W a, W) { return bits::clz(a, n); });
    case Op::Ctz: return each([=](W a, W) { return bits::ctz(a, n); });
    case Op::Reverse: return each([=](W a, W) { return bits::rev(a, n); });
    case Op::Extract: return each([=](W a, W) { return bits::extract(a, low, n); });
    case Op::Concat: return each([=](W a, W b) { return bits::concat(a, b, from); });
    case Op::SignExt: return each([=](W a, W) { return bits::bvsub<W>(a ^ sign, sign, n); });
    case Op::ZeroExt: return each([](W a, W) { return a; });
    default:
      assert(step.expr.op == Op::If);
      for (std::size_t i = 0; i < count; ++i)
        out[i] = static_cast<Word>(z[i] ^ ((y[i] ^ z[i]) & (W() - x[i])));
  }
}

void convert(const std::byte* from, unsigned from_bytes, std::byte* to, unsigned to_bytes,
             std::size_t count) {
  with_lane(from_bytes, [&]<class From>(From) {
    with_lane(to_bytes, [&]<class To>(To) {
      std::copy_n(reinterpret_cast<const From*>(from), count, reinterpret_cast<To*>(to));
    });
  });
}

// Whether the compiler cannot turn the step's loop into vector instructions.
bool is_slow(const Routine::Step& step) {
  return step.expr.op >= Op::Udiv && step.expr.op <= Op::Reverse;
}

}  // namespace

unsigned lane_bytes(unsigned bits) { return std::bit_ceil((std::max(bits, 1U) + 7) / 8); }

void Lanes::gather(const Lanes& from, std::span<const std::uint32_t> places, std::size_t first) {
  with_lane(bytes_, [&]<class Word>(Word) {
    const Word* __restrict source = from.data<Word>();
    Word* __restrict out = data<Word>() + first;
    for (const std::uint32_t place : places) *out++ = source[place];
  });
}

Routine::Routine(const ExprGraph& graph, std::span<const ExprId> inputs, ExprId root,
                 unsigned bytes)
    : bytes_(bytes), table_(bytes) {
  semantics::Copier copy(graph, graph_, [](ExprId) { return ExprId(); });
  std::map<ExprId, std::uint32_t> slots;
  unsigned input_bits = 0;
  for (const ExprId input : inputs) {
    inputs_.push_back(copy(input));
    slots[inputs_.back()] = inputs_.size() - 1;
    input_bits += graph.width(input);
  }
  root_ = copy(root);
  const std::vector<ExprId> cone = graph_.cone(root_);
  unsigned widest = 8 * bytes;
  for (const ExprId id : cone) {
    widest = std::max(widest, is_float(graph_[id].op) ? max_lane_bits + 1 : graph_.width(id));
    if (!graph_.is_constant(id)) continue;
    slots[id] = inputs_.size() + constants_.size();
    constants_.push_back(static_cast<U128>(graph_.value(id)));
  }
  for (const ExprId id : cone) {
    const std::span<const ExprId> operands = graph_[id].operands();
    if (operands.empty()) continue;
    slots[id] = inputs_.size() + constants_.size() + steps_.size();
    Step& step = steps_.emplace_back(Step{graph_[id], graph_.width(operands.back())});
    for (std::size_t i = 0; i < step.slots.size(); ++i)
      step.slots[i] = slots.at(operands[std::min(i, operands.size() - 1)]);
  }
  result_ = slots.at(root_);
  if (widest <= max_lane_bits) working_bytes_ = lane_bytes(widest);
  if (!inputs.empty() && inputs.size() <= 2 && input_bits <= max_tabulated_bits &&
      (working_bytes_ != bytes || std::ranges::any_of(steps_, is_slow))) {
    tabulate();
  }
}

void Routine::tabulate() {
  const unsigned low = graph_.width(inputs_[0]);
  const std::size_t count = std::size_t{1} << low
                                           << (inputs_.size() == 2 ? graph_.width(inputs_[1]) : 0);
  Lanes first(bytes_, count);
  Lanes second(bytes_, count);
  Lanes table(bytes_, count);
  for (std::size_t i = 0; i < count; ++i) {
    first.set(i, low_bits(i, low));
    second.set(i, i >> low);
  }
  const std::array<const Lanes*, 2> both = {&first, &second};
  run(std::span(both).first(inputs_.size()), table, count);
  table_ = std::move(table);
}

void Routine::run(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const {
  if (table_.size() != 0) return look_up(inputs, out, count);
  if (working_bytes_ == 0) return run_one_by_one(inputs, out, count);
  run_steps(inputs, out, count);
}

void Routine::look_up(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const {
  const std::size_t stride = inputs.size() == 2 ? std::size_t{1} << graph_.width(inputs_[0]) : 0;
  with_lane(bytes_, [&]<class Word>(Word) {
    const Word* __restrict table = table_.data<Word>();
    const Word* __restrict x = inputs.front()->data<Word>();
    const Word* __restrict y = inputs.back()->data<Word>();
    Word* __restrict results = out.data<Word>();
    for (std::size_t i = 0; i < count; ++i)
      results[i] = table[static_cast<std::size_t>(x[i] + y[i] * stride)];
  });
}

void Routine::run_steps(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const {
  thread_local std::vector<std::byte> scratch;
  thread_local std::vector<std::byte*> slots;
  const std::size_t first_step = inputs.size() + constants_.size();
  slots.resize(first_step + steps_.size());
  scratch.resize(std::max(scratch.size(), slots.size() * chunk_bytes));
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = &scratch[i * chunk_bytes];
  const std::size_t chunk = chunk_bytes / working_bytes_;
  with_lane(working_bytes_, [&]<class Word>(Word) {
    for (std::size_t i = 0; i < constants_.size(); ++i) {
      std::fill_n(reinterpret_cast<Word*>(slots[inputs.size() + i]), std::min(chunk, count),
                  static_cast<Word>(constants_[i]));
    }
    for (std::size_t done = 0; done < count; done += chunk) {
      const std::size_t length = std::min(chunk, count - done);
      for (std::size_t i = 0; i < inputs.size(); ++i)
        convert(inputs[i]->data() + done * bytes_, bytes_, slots[i], working_bytes_, length);
      for (std::size_t i = 0; i < steps_.size(); ++i)
        execute<Word>(steps_[i], slots.data(), slots[first_step + i], length);
      convert(slots[result_], working_bytes_, out.data() + done * bytes_, bytes_, length);
    }
  });
}

void Routine::run_one_by_one(std::span<const Lanes* const> inputs, Lanes& out,
                             std::size_t count) const {
  semantics::Evaluator evaluator(graph_, {&root_, 1});
  semantics::Assignment assignment;
  for (std::size_t lane = 0; lane < count; ++lane) {
    for (std::size_t i = 0; i < inputs.size(); ++i) assignment[inputs_[i]] = (*inputs[i])[lane];
    evaluator.run(assignment);
    out.set(lane, static_cast<U128>(evaluator[root_]));
  }
}

}  // namespace skerry::synth
