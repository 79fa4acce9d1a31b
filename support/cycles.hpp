// Cycles in a directed graph.
#pragma once

#include <cstdint>
#include <vector>

namespace skerry {

struct Components {
  // For each vertex, its strongly connected component. A component's number is above those of the
  // components that it reaches.
  std::vector<std::uint32_t> of;
  std::vector<bool> is_on_cycle;
};

// `successors[v]` lists the vertices that `v` has an edge to.
Components find_cycles(const std::vector<std::vector<std::uint32_t>>& successors);

}  // namespace skerry
