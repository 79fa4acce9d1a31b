// What must be proved besides rules: that operators commute, and lemmas.
#pragma once

#include <vector>

#include "compiler/semantics/obligation.hpp"

namespace skerry::semantics {

struct Law {
  dsl::Name name;  // An operator's name at its `commutative` clause, or a lemma's.
  bool is_lemma = false;
  Expansion expansion{};
};

// Reports each lemma that is ill typed.
std::vector<Law> state_laws(const dsl::Program& program, const Meanings& meanings,
                            Diagnostics& diagnostics);

}  // namespace skerry::semantics
