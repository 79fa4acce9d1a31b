// For each operator of one library, the cheapest sequence of another's that does the same.
#pragma once

#include "compiler/synth/rulebook.hpp"
#include "compiler/synth/search.hpp"

namespace skerry::synth {

// How the values of one IR sit in those of another, which may be the same IR.
struct Bridge {
  dsl::IrId target;
  std::map<TypeId, TypeId> holders;
  Host host;
};

// Takes the program's own `represent` forms and lowering term, and declares those that it lacks.
Bridge make_bridge(const Language& language, dsl::IrId source, dsl::IrId target);

struct Lowering {
  Term source;
  std::optional<Draft> draft{};
  unsigned length = 0;  // Its operators, without the constants that are free.
  unsigned cost = 0;
  unsigned complete_size = 0;
  std::size_t undecided = 0;
};

struct LoweringTask {
  std::vector<TypeId> types;  // Of the source.
  std::function<bool(OperatorId)> is_source;
  std::function<bool(OperatorId)> is_target;
  std::function<std::vector<U128>(unsigned)> constants;
};

// One for each operator, choice of types, and value of its enums and bools.
std::vector<Lowering> find_lowerings(Workshop& workshop, const Bridge& bridge,
                                     const LoweringTask& task, const Effort& effort);

}  // namespace skerry::synth
