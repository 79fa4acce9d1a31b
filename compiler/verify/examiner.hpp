// The verdict on the obligations of one rule or one law.
#pragma once

#include <set>

#include "compiler/verify/cache.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::verify {

struct Finding {
  Outcome outcome;
  const semantics::Obligation* failed = nullptr;
  std::set<dsl::RuleId> possible;  // The rules on some path whose assumption can hold.
  std::set<dsl::RuleId> assumed;   // Those of them on a path that is assumed.
  std::string cache_failure;
};

// " at ty = $I8", or nothing.
std::string at(const semantics::Obligation& obligation);

// Adds to each query that no rule of a higher priority fires. Returns whether that says anything.
bool rely_on_priorities(const dsl::Program& program, const semantics::Model& model,
                        semantics::Expansion& expansion);

Finding examine(const dsl::Program& program, const semantics::Model& model,
                semantics::Expansion& expansion, const Cache& cache, unsigned budget);

}  // namespace skerry::verify
