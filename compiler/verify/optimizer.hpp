// Z3 as the solver of exact extraction.
#pragma once

#include <chrono>

#include "runtime/saturate/extraction.hpp"

namespace skerry::verify {

// A solver for one call of `extract_exact`. The time counts from its first use.
saturate::ChoiceSolver choice_solver(std::chrono::duration<double> time);

}  // namespace skerry::verify
