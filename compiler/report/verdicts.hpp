// The proof gate's verdicts, for people and for programs.
#pragma once

#include <string>

#include "compiler/verify/audit.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::report {

// From the current folder, if the file is within that. Code hosts want a path from the root of the
// repository, which is where CI runs.
std::string project_path(const Sources& sources, FileId file);

inline constexpr std::string_view provides_caveat =
    "assumed: whatever a right side's terms provide can be satisfied (--trust-provides)";

std::string_view name_of(Severity severity);

// A line for each way in which tags have left something out.
std::vector<std::string> skips(const verify::Report& report);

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

}  // namespace skerry::report
