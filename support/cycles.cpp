#include "support/cycles.hpp"

#include <algorithm>
#include <limits>

namespace skerry {

// Tarjan's algorithm, with an explicit stack: a chain of calls may be as long as the program.
Components find_cycles(const std::vector<std::vector<std::uint32_t>>& successors) {
  constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  struct Frame {
    std::uint32_t vertex;
    std::uint32_t number;
    std::size_t next = 0;
  };
  const std::size_t count = successors.size();
  Components components = {std::vector(count, none), std::vector(count, false)};
  std::vector<std::uint32_t> lowest(count, none);
  std::vector<std::uint32_t> open;
  std::vector<Frame> frames;
  std::uint32_t visited = 0;
  std::uint32_t closed = 0;
  const auto enter = [&](std::uint32_t vertex) {
    frames.push_back({vertex, lowest[vertex] = visited++});
    open.push_back(vertex);
  };
  for (std::uint32_t root = 0; root < count; ++root) {
    if (lowest[root] == none) enter(root);
    while (!frames.empty()) {
      Frame& frame = frames.back();
      const std::uint32_t vertex = frame.vertex;
      if (frame.next < successors[vertex].size()) {
        const std::uint32_t target = successors[vertex][frame.next];
        if (lowest[target] == none) {
          enter(target);
          continue;
        }
        if (components.of[target] == none) {
          lowest[vertex] = std::min(lowest[vertex], lowest[target]);
          components.is_on_cycle[vertex] = true;
        }
        ++frame.next;
        continue;
      }
      if (lowest[vertex] == frame.number) {
        for (; components.of[vertex] == none; open.pop_back()) components.of[open.back()] = closed;
        ++closed;
      }
      frames.pop_back();
    }
  }
  return components;
}

}  // namespace skerry
