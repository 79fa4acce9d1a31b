// Every behaviour of a library's small programs, and the rules that lead to the cheapest of each.
#pragma once

#include <filesystem>

#include "compiler/synth/space.hpp"

namespace skerry::synth {

inline constexpr unsigned max_arguments = 4;

struct Bounds {
  unsigned size = 2;
  unsigned arguments = 3;
  unsigned threads = 1;
  unsigned budget = 0;            // The solver's, for each pair of programs.
  std::filesystem::path journal;  // Where the verdicts are kept, so that a later run can resume.
  Progress progress;
};

struct Census {
  struct Level {
    std::size_t behaviours = 0;  // Up to this size.
    std::size_t candidates = 0;
    std::size_t skipped = 0;  // They hold a part that is known to shrink.
    std::size_t rules = 0;
    std::size_t retired = 0;  // Representatives that a smaller one refines.
  };
  std::vector<Level> levels;
  std::map<TypeId, std::size_t> by_type;
  bool is_exhaustive = false;  // Otherwise samples group the programs, and the solver confirms.
  std::size_t undecided = 0;   // Programs kept apart only since the solver could not tell.
  std::size_t unwritten = 0;   // Equalities that no pattern can express.
  std::size_t resumed = 0;     // Candidates whose verdict came from the journal.
};

// Calls `take` on each rule, by rising size. Throws `Failure` if the space is too large.
Census enumerate(Workshop& workshop, const Alphabet& alphabet, const Bounds& bounds,
                 const std::function<void(Finding)>& take);

}  // namespace skerry::synth
