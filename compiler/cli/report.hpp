// The proof gate's verdicts, for people and for programs.
#pragma once

#include <string>

#include "compiler/verify/gate.hpp"

namespace skerry::cli {

// "12 rules: 11 proved, 1 refuted".
std::string count_states(const verify::Report& report);

// Each assumption, then the counts, then how much work was done and how much was cached.
std::string summary(const Sources& sources, const verify::Report& report);

std::string json(const Sources& sources, const verify::Report& report,
                 const Diagnostics& diagnostics);

}  // namespace skerry::cli
