// The superoptimizer: the cheapest term that meets a demand.
#pragma once

#include <limits>

#include "compiler/synth/space.hpp"

namespace skerry::synth {

// What is wanted, as a function of the graph's variables.
struct Goal {
  ExprGraph graph;
  TypeId type;
  Demand demand;
  std::vector<Term> variables;
  std::vector<ExprId> words;  // Of the variables.
  std::vector<Term> given;    // Terms that have been computed already, and so are free.
  std::vector<U128> numbers;  // Constants that are likely to be of use.
  unsigned bound = std::numeric_limits<unsigned>::max();  // An answer must cost less.
};

struct Effort {
  unsigned size = 4;
  unsigned budget = 0;  // The solver's, for each candidate.
  unsigned threads = 1;
  bool tries_all_shifts = true;
  Progress progress{};
  unsigned rich_size = 2;  // Up to here, many more constants are tried.
};

struct Answer {
  std::optional<Term> term;  // Proved.
  // No tree of up to this size is cheaper, over the alphabet's constants and the goal's numbers.
  unsigned complete_size = 0;
  // The candidates that were cheaper still, and that were neither proved nor told from the goal.
  std::size_t undecided = 0;
  std::uint64_t candidates = 0;
};

// 0, 1, the greatest shift and -1.
std::vector<U128> usual_constants(unsigned bits);
// The immediates of a term that are numbers, with their signs extended.
std::vector<U128> numbers_in(const Language& language, const Term& term);

// The goal's words must have a status just if the alphabet has.
Answer search(Workshop& workshop, const Alphabet& alphabet, Goal& goal, const Effort& effort);

// Looks for a refinement of `term` that is cheaper, or that uses only what the alphabet allows.
Answer superoptimize(Workshop& workshop, Alphabet alphabet, const Term& term, const Effort& effort);

}  // namespace skerry::synth
