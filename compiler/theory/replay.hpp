// Checks written proofs with the interpreter of plain terms, which shares no code with the e-graph
// or with the machine that runs rules on it.
#pragma once

#include "compiler/match/tree.hpp"
#include "compiler/theory/theory.hpp"

namespace skerry::theory {

// Throws a `Mistake` at the first step that is not one use of a rule among `rules`.
void replay(const Language& language, const match::Forest& forest,
            const std::set<dsl::RuleId>& rules, const WrittenProof& proof);

}  // namespace skerry::theory
