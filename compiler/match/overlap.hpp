// Checks on the rules of one term together: overlap, shadowing and coverage.
#pragma once

#include <functional>

#include "compiler/match/rows.hpp"

namespace skerry::match {

// Asked about two rules whose patterns do not tell them apart. Returns whether their guards and
// specifications show that no input matches both.
using AreDisjoint = std::function<bool(dsl::RuleId, dsl::RuleId)>;

// Two rules that can match one input at one priority are an error.
void check_overlap(const dsl::Program& program, const Rows& rows, const AreDisjoint& are_disjoint,
                   Diagnostics& diagnostics);

// Finds the rules that can never fire: a higher rule takes all their inputs, or they have none.
void check_shadowing(const dsl::Program& program, const Rows& rows, Diagnostics& diagnostics);

// Warns if a total constructor certainly has an input for which it has no rule.
void check_coverage(const dsl::Program& program, const Rows& rows, Diagnostics& diagnostics);

}  // namespace skerry::match
