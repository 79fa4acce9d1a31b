// A checker that works everything out again, by simple algorithms that share nothing with the
// analyses or the edits. It takes time quadratic in the depth of loops.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

// The faults of an analysis of any function.
std::vector<std::string> check_analysis(const ir::Function& function, const Analysis& analysis);

// The ways in which a function, which may have emptied blocks, is invalid or not canonical.
std::vector<std::string> check_canonical(const ir::Function& function);

// Both of those, and the graph's other tables.
std::vector<std::string> check(const Graph& graph);

// For `Graph::after_edit`. Throws `std::logic_error`, whose text blames the edit and shows the
// function.
void expect_canonical(const Graph& graph, std::string_view edit);

}  // namespace skerry::cfg
