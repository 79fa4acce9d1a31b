// A decision tree as a Graphviz drawing.
#pragma once

#include <string>

#include "compiler/match/tree.hpp"

namespace skerry::emit {

std::string dot(const dsl::Program& program, const match::DecisionTree& tree);

}  // namespace skerry::emit
