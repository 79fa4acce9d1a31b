// Which way a branch goes, where constants decide it. Operators do what their rules say they mean.
#pragma once

#include <optional>

#include "runtime/cfg/graph.hpp"
#include "support/integer.hpp"

namespace skerry::cfg {

// The result of an instruction on constants, if it is pure and has one result, which is no float.
std::optional<U128> fold(const ir::Function& function, ValueId instruction,
                         std::span<const U128> operands);
// The position of the edge that a branch takes.
std::uint32_t taken_label(const ir::Function& function, ValueId branch, U128 selector);

class Constants {
 public:
  explicit Constants(const Graph& graph) : graph_(graph) {}

  // From now on, the parameters of the edge's target have what is known of its arguments.
  void follow(EdgeRef edge);

  std::optional<U128> value_of(ValueId value) const { return evaluate(value, max_depth); }
  std::optional<EdgeRef> taken_edge(BlockId block) const;

 private:
  static constexpr unsigned max_depth = 8;

  std::optional<U128> evaluate(ValueId value, unsigned depth) const;

  const Graph& graph_;
  boost::container::small_vector<std::pair<ValueId, U128>, 4> known_;
};

}  // namespace skerry::cfg
