// A function's control flow, for Graphviz.
#pragma once

#include <string>

#include "runtime/ir/function.hpp"

namespace skerry::cfg {

// Each block shows its code, each loop is a box, and a dashed line leads from a block's immediate
// dominator to it.
std::string to_dot(const ir::Function& function);

}  // namespace skerry::cfg
