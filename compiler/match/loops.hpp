// Finds rewrites that never come to rest.
#pragma once

#include "compiler/match/tree.hpp"

namespace skerry::match {

// Builds inputs for each rule of a rewrite, and rewrites them again and again. Warns of each chain
// that returns to a term or does not end. A warning shows a real chain, but silence proves nothing.
void warn_of_loops(const dsl::Program& program, const semantics::Model& model, const Forest& forest,
                   Diagnostics& diagnostics);

}  // namespace skerry::match
