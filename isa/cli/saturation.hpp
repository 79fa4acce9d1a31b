// `--saturate`: equality saturation on the pure code of each block.
#pragma once

#include <span>
#include <string>

#include "runtime/aegraph/machine.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::saturate {
struct Matcher;
}

namespace skerry::cc {

// A block's e-graph may gain `nodes` nodes, and the block changes only if it becomes cheaper.
// Returns a line for --stats.
std::string saturate_blocks(std::span<ir::Function> functions, const aegraph::Costs& costs,
                            std::size_t nodes);

// Whether an instruction has one result and no effect.
constexpr bool is_pure(ir::Opcode opcode) {
  return !info(opcode).is_skeleton && info(opcode).signatures[0].results.size() == 1;
}

// The equalities of rules/opt, with association.
saturate::Matcher saturation_rules();

}  // namespace skerry::cc
