// Edge and random inputs, which refute most wrong rules before any solver runs.
#pragma once

#include <map>
#include <random>
#include <span>

#include "compiler/semantics/evaluator.hpp"

namespace skerry::verify {

// The same seed gives the same samples on every machine.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed = 0) : random_(seed) {}

  semantics::Wide value(unsigned width);

  // Samples come in rounds. The first are the plainest, and make the most readable counterexamples.
  // A variable with an entry in `limits` stays below it.
  void assign(const semantics::ExprGraph& graph, std::span<const semantics::ExprId> variables,
              const std::map<semantics::ExprId, unsigned>& limits, unsigned round,
              semantics::Assignment& assignment);

  // Makes each variable that may be a float one of everyday size, with all its digits. Floats of
  // random bits are too far apart to show an error of rounding.
  void make_ordinary_floats(const semantics::ExprGraph& graph,
                            const std::map<semantics::ExprId, unsigned>& limits,
                            semantics::Assignment& assignment);

 private:
  semantics::Wide number(unsigned width);
  semantics::Wide plain_value(unsigned width);
  semantics::Wide float_value(unsigned width);

  std::mt19937_64 random_;
};

}  // namespace skerry::verify
