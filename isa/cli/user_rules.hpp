// `--rules FILE`: a user's rewrites, proved now and run by the interpreter of decision trees.
#pragma once

#include <filesystem>
#include <span>

#include "runtime/aegraph/optimize.hpp"

namespace skerry::cc {

// Throws `Rejection` unless every rule passes the gate. The result throws it too, if a rule calls
// an extern or does not end.
decltype(aegraph::Options::extra_rules) load_rules(std::span<const std::filesystem::path> files);

}  // namespace skerry::cc
