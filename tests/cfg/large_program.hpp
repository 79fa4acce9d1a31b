// Functions of any size, in the shapes that make careless algorithms quadratic or deeply recursive.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"

namespace skerry::testing {

inline constexpr std::array<std::string_view, 9> large_shapes = {
    "diamonds", "ladder", "threads", "table", "loops", "exits", "nest", "calls", "irreducible"};

// The first function, from two i32 to an i32, has about so many blocks. It may call the second. A
// nest is a third as deep as it has blocks.
std::vector<ir::Function> large_program(std::string_view shape, std::size_t blocks);

}  // namespace skerry::testing
