// The vectorised evaluator: an expression, compiled to run on arrays of words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/semantics/expr.hpp"
#include "support/integer.hpp"

namespace skerry::synth {

using semantics::ExprGraph;
using semantics::ExprId;

inline constexpr unsigned max_lane_bits = 128;

// The bytes of the least lane that holds this many bits.
unsigned lane_bytes(unsigned bits);

// Calls `work` with a zero of the unsigned type that has this many bytes.
template <class Work>
decltype(auto) with_lane(unsigned bytes, const Work& work) {
  switch (bytes) {
    case 1: return work(std::uint8_t{});
    case 2: return work(std::uint16_t{});
    case 4: return work(std::uint32_t{});
    case 8: return work(std::uint64_t{});
    default: return work(U128{});
  }
}

// An array of words, whose size is chosen at run time.
class Lanes {
 public:
  explicit Lanes(unsigned bytes = 1, std::size_t count = 0) : bytes_(bytes), data_(bytes * count) {}

  std::size_t size() const { return data_.size() / bytes_; }
  void resize(std::size_t count) { data_.resize(count * bytes_); }
  std::span<const std::byte> bytes() const { return data_; }
  template <class Word = std::byte>
  Word* data() {
    return reinterpret_cast<Word*>(data_.data());
  }
  template <class Word = std::byte>
  const Word* data() const {
    return reinterpret_cast<const Word*>(data_.data());
  }

  U128 operator[](std::size_t i) const {
    return with_lane(bytes_, [&]<class Word>(Word) -> U128 { return data<Word>()[i]; });
  }
  void set(std::size_t i, U128 value) {
    with_lane(bytes_, [&]<class Word>(Word) { data<Word>()[i] = static_cast<Word>(value); });
  }
  // Sets the lanes from `first` on to the lanes of `from` at `places`.
  void gather(const Lanes& from, std::span<const std::uint32_t> places, std::size_t first = 0);

 private:
  unsigned bytes_;
  std::vector<std::byte> data_;
};

class Routine {
 public:
  // `root` may depend on no variables but `inputs`, and these and it must fit a lane.
  Routine(const ExprGraph& graph, std::span<const ExprId> inputs, ExprId root, unsigned bytes);

  // Sets the first `count` lanes of `out`. Any number of threads may run one routine.
  void run(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const;

  // Slots are the inputs, then the constants, then the steps' results.
  struct Step {
    semantics::Expr expr;
    unsigned from = 0;  // The width of the last operand.
    std::array<std::uint32_t, 3> slots{};
  };

 private:
  void tabulate();
  void look_up(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const;
  void run_steps(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const;
  void run_one_by_one(std::span<const Lanes* const> inputs, Lanes& out, std::size_t count) const;

  unsigned bytes_;
  unsigned working_bytes_ = 0;  // 0 if some step needs floats, or more than a lane.
  ExprGraph graph_;
  std::vector<ExprId> inputs_;
  ExprId root_;
  std::vector<U128> constants_;
  std::vector<Step> steps_;
  std::uint32_t result_ = 0;
  Lanes table_;  // Every result, if the inputs have few bits and the steps are slow.
};

}  // namespace skerry::synth
