// One stage of a guided search: saturation from a program until it fits a sketch.
#pragma once

#include <map>

#include "runtime/rise/context.hpp"
#include "runtime/rise/reader.hpp"
#include "skerry/saturate/runner.hpp"

namespace skerry::rise {

struct SearchOptions {
  saturate::Limits limits;
  // A rewrite is dropped if it needs more nested arrays, or a larger whole program.
  unsigned max_rank = 6;
  std::uint32_t max_size = 300;
  // How many uses of each rule to test, by evaluating both sides.
  std::size_t samples = 0;
  std::function<void(const saturate::Report&)> progress;
};

// A rule has made something that is ill typed, or that differs from what it matched.
struct WrongRule {
  language::RuleInfo rule;
  std::string message;
};

struct RuleUses {
  std::size_t applied = 0;
  std::size_t tested = 0;
  std::size_t too_large = 0;  // To evaluate.
};

struct StageOutcome {
  saturate::Report report;
  TermId program;  // The smallest that fits, or none.
  std::map<std::string_view, RuleUses> uses;
  bool has_dropped = false;  // Some rewrite, for its rank or size.
};

// Throws `WrongRule`.
StageOutcome run_stage(Terms& terms, TermId program, const Stage& stage, const Rules& rules,
                       const SearchOptions& options);

}  // namespace skerry::rise
