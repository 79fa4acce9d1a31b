// From a rule about some constants to a rule about all those for which it holds.
#pragma once

#include "compiler/synth/text.hpp"

namespace skerry::synth {

// That a finding holds, with whatever the hook puts for the immediates of its terms. It is stated
// in the graph's variables below `max_claim_variables`.
using Claim =
    std::function<ExprId(const Finding&, ExprGraph&, const Denoter::Immediates&, Denoter::Choose)>;
inline constexpr unsigned max_claim_variables = 1000;

// The claim of a rewrite: the right side refines the left.
Claim refinement(const Language& language);

// Names as many of the left side's constants as it can, and finds formulas for those on the right
// and a guard under which the solver proves the claim. The others stay as they are.
Draft generalise_constants(const Language& language, const Finding& finding, const Claim& claim,
                           unsigned budget);

}  // namespace skerry::synth
