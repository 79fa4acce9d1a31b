// A function's control flow, for Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "runtime/ir/function.hpp"

namespace skerry::cfg {

// Each block shows its code, each loop is a box, and a dashed line leads from a block's immediate
// dominator to it.
std::string to_dot(const ir::Function& function);

// For a string in quotes.
std::string escaped_for_dot(std::string_view text);

}  // namespace skerry::cfg
