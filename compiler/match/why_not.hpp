// Why a rule does not fire, in the terms of its source.
#pragma once

#include <string>

#include "compiler/match/interpreter.hpp"

namespace skerry::match {

struct Refusal {
  std::vector<DatumId> arguments;  // Of the call that came nearest to firing the rule.
  Location location;
  std::string reason;
};

// `rules` are of one term, such as the alternatives of one rule, and none fires on any of `calls`.
Refusal why_not(const dsl::Program& program, const semantics::Model& model, const Data& data,
                Interpreter& interpreter, std::span<const dsl::RuleId> rules,
                std::span<const std::vector<DatumId>> calls);

}  // namespace skerry::match
