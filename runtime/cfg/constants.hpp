// Which way a branch goes, where constants decide it. Operators do what their rules say they mean.
#pragma once

#include <optional>

#include "runtime/cfg/graph.hpp"
#include "support/integer.hpp"

namespace skerry::cfg {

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
