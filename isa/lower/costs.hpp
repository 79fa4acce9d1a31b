// What the mid-end is told of a target, so that it extracts the forms that the target does best.
#pragma once

#include "isa/lower/target.hpp"
#include "runtime/aegraph/machine.hpp"

namespace skerry::isa {

// The costs come from lowering each operator by itself, so they follow the rules and the features.
aegraph::Machine describe_machine(const Target& target);

}  // namespace skerry::isa
