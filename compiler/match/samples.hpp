// Inputs that have the shape of a rule's pattern.
#pragma once

#include <random>
#include <string>

#include "compiler/match/data.hpp"
#include "compiler/match/tree.hpp"

namespace skerry::match {

// The rule's first argument, at some of its types and with small constants. Its guards may not
// hold. None if the pattern needs the host.
DatumId sample_input(const dsl::Program& program, const semantics::Model& model, dsl::RuleId id,
                     Data& data, std::mt19937& random);

// A `test` that the rule passes, or nothing if no sample makes it fire.
std::string suggest_test(const dsl::Program& program, const semantics::Model& model,
                         const Forest& forest, dsl::RuleId id);

}  // namespace skerry::match
