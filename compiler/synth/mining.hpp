// The rules that real programs lack: each small part of their terms is superoptimized.
#pragma once

#include "compiler/synth/rulebook.hpp"
#include "compiler/synth/search.hpp"

namespace skerry::synth {

struct Harvest {
  unsigned size = 3;       // Of a part.
  unsigned arguments = 3;  // Of a part.
  unsigned limit = 0;      // The parts searched at each size, the most frequent first.
  std::function<bool(const Term&)> allows;  // Asked of one node at a time.
  std::function<bool(OperatorId)>
      may_introduce;  // Whether an answer may use it if the part does not.
};

struct Yield {
  std::size_t parts = 0;  // Distinct ones.
  std::size_t searched = 0;
  std::size_t improved = 0;
  // How many nodes of the corpus each new rule fires at.
  std::map<std::string, std::size_t> firings;
};

// Adds the rules that it finds to the book.
Yield mine(Workshop& workshop, std::span<const Term> corpus, const Harvest& harvest,
           const Effort& effort, Rulebook& book);

}  // namespace skerry::synth
