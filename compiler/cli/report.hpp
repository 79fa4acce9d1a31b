// The proof gate's verdicts, for people and for programs.
#pragma once

#include <string>

#include "compiler/verify/audit.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::cli {

// "12 rules: 11 proved, 1 refuted".
std::string count_states(const verify::Report& report);

// Each assumption, then the counts, then how much work was done and how much was cached.
std::string summary(const Sources& sources, const verify::Report& report);

std::string trusted_list(const Sources& sources, std::span<const verify::Trusted> trusted);

std::string json(const Sources& sources, const verify::Report& report,
                 const std::optional<std::vector<verify::Trusted>>& trusted,
                 const Diagnostics& diagnostics);
std::string sarif(const Sources& sources, const Diagnostics& diagnostics);
// Workflow commands, which GitHub shows beside the lines that they name.
std::string github_annotations(const Sources& sources, const Diagnostics& diagnostics);

}  // namespace skerry::cli
