// Small functions through the ægraph, and what is left of them.
#pragma once

#include <fmt/format.h>

#include <string_view>
#include <vector>

#include "runtime/aegraph/optimize.hpp"
#include "runtime/ir/parser.hpp"
#include "runtime/ir/verifier.hpp"

namespace skerry::aegraph {

using Depths = std::vector<unsigned>;

// The blocks of a function whose entry is `block0(v0: i32, v1: i32, v2: i64)`.
inline ir::Function parsed(std::string_view body) {
  return ir::parse_function(fmt::format(R"(function %f(i32, i32, i64) -> i32 {{
    ss0 = explicit_slot 16
    ss1 = explicit_slot 16
    gv0 = symbol %a
    gv1 = symbol %b
    gv2 = symbol %a
    gv3 = symbol alias %c
    fn0 = %g(i64)
block0(v0: i32, v1: i32, v2: i64):
{}
}})",
                                        body));
}

inline ir::Function optimized(std::string_view body, const Options& options = {}) {
  ir::Function function = optimize(parsed(body), options);
  ir::expect_valid(function, "the ægraph");
  return function;
}

// For each instruction with this operator, the number of loops round it.
inline Depths depths(const ir::Function& function, Opcode opcode) {
  const cfg::Analysis flow = cfg::analyze(function);
  Depths found;
  for (const BlockId block : function.blocks.ids()) {
    unsigned depth = 0;
    for (auto loop = flow.loops.innermost(block); (loop = flow.loops.parent(loop));) ++depth;
    for (const ValueId instruction : function.blocks[block].instructions) {
      if (function[instruction].is(opcode)) found.push_back(depth);
    }
  }
  return found;
}

inline std::size_t count(const ir::Function& function, Opcode opcode) {
  return depths(function, opcode).size();
}

}  // namespace skerry::aegraph
