// The facts that rules' guards read. Each is worked out when it is first asked for, and then kept.
//
// A node never changes, so neither does what is known of it. Most nodes are never asked about, and
// none is worked out twice, so the cost is at most linear.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/aegraph/graph.hpp"

namespace skerry::aegraph {

class Facts {
 public:
  // Nothing is taken to be known of a value this far below the one that a rule asked about.
  static constexpr unsigned max_depth = 8;

  // `Analysis` is generated from an `analysis` form.
  template <class Analysis, class Context>
  typename Analysis::Fact of(Context& context, NodeId value) {
    auto& table = table_of<Analysis>();
    if (value.index() < table.places.size() && table.places[value.index()] != 0)
      return table.facts[table.places[value.index()] - 1];
    if (depth_ == max_depth) return Analysis::unknown(context, value);
    ++depth_;
    const typename Analysis::Fact fact = Analysis::of(context, value);
    --depth_;
    if (value.index() >= table.places.size()) table.places.resize(2 * value.index() + 64);
    table.facts.push_back(fact);
    table.places[value.index()] = table.facts.size();
    return fact;
  }

 private:
  template <class Fact>
  struct Table {
    std::vector<std::uint32_t> places;  // By node: 0, or one more than its place in `facts`.
    std::vector<Fact> facts;
  };

  struct Entry {
    const void* analysis;
    std::shared_ptr<void> table;
  };

  template <class Analysis>
  Table<typename Analysis::Fact>& table_of() {
    using Kept = Table<typename Analysis::Fact>;
    static char identity = 0;
    auto found = std::ranges::find(tables_, &identity, &Entry::analysis);
    if (found == tables_.end())
      found = tables_.insert(found, {&identity, std::make_shared<Kept>()});
    return *static_cast<Kept*>(found->table.get());
  }

  std::vector<Entry> tables_;
  unsigned depth_ = 0;
};

}  // namespace skerry::aegraph
