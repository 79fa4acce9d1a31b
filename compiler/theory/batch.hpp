// Right sides that wait to be built together.
//
// Building a node is a lookup that misses the cache, and the next lookup of the same right side
// needs its answer. Across many right sides, all nodes of one height can be fetched at once.
#pragma once

#include "skerry/saturate/search.hpp"

namespace skerry::theory {

class Batch {
 public:
  using Value = saturate::Value;

  // The value stands for the node only in this batch. Its operands must be lower.
  Value make(unsigned height, saturate::SymbolId symbol, std::uint32_t arity, Value a, Value b) {
    if (height >= heights_.size()) heights_.resize(height + 1);
    std::vector<Task>& tasks = heights_[height];
    tasks.push_back({symbol, arity, {a, b}});
    ++size_;
    return {static_cast<saturate::ClassId>(tasks.size() - 1), waiting + height};
  }

  // Ends a right side. Returns false once the search is at a limit.
  bool unite(saturate::Search& search, Value root, Value made) {
    task(made).root = root.id;
    return size_ < capacity || flush(search);
  }

  bool flush(saturate::Search& search) {
    saturate::EGraph& graph = search.graph();
    for (std::vector<Task>& tasks : heights_) {
      for (Task& next : tasks) {
        for (std::size_t i = 0; i < next.arity; ++i) {
          const Value operand = next.operands[i];
          next.ids[i] = operand.place >= waiting ? task(operand).result : operand.id;
        }
        graph.prefetch(next.symbol, std::span(next.ids).first(next.arity));
      }
      for (Task& next : tasks) {
        next.result = graph.add(next.symbol, std::span(next.ids).first(next.arity));
        if (next.root != saturate::none<saturate::ClassId>) graph.merge(next.root, next.result);
      }
    }
    for (std::vector<Task>& tasks : heights_) tasks.clear();
    return search.goes_on(std::exchange(size_, 0));
  }

 private:
  static constexpr std::size_t capacity = 96;
  static constexpr std::uint32_t waiting = 0xffff'0000;  // Above every place in a pattern.

  struct Task {
    saturate::SymbolId symbol;
    std::uint32_t arity;
    std::array<Value, 2> operands;
    std::array<saturate::ClassId, 2> ids{};
    saturate::ClassId root = saturate::none<saturate::ClassId>;
    saturate::ClassId result{};
  };

  Task& task(Value made) { return heights_[made.place - waiting][saturate::index(made.id)]; }

  std::vector<std::vector<Task>> heights_;
  std::size_t size_ = 0;
};

}  // namespace skerry::theory
