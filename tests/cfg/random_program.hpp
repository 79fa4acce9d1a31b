// Random functions, and a comparison of what two functions compute.
#pragma once

#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "runtime/ir/function.hpp"

namespace skerry::testing {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  // Often near 0 or a power of two, where rules fire.
  std::uint64_t number();
  template <class Range>
  auto pick(const Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::mt19937_64 engine_;
};

struct Shape {
  std::size_t blocks = 10;
  std::size_t operations = 2;  // In a block, at most.
  bool may_be_irreducible = false;
};

// A function from two i32 to an i64, which is a hash of what each block computed on the way. It has
// nested loops, loops with many exits or none, tables, parallel edges and unreachable blocks.
ir::Function random_function(Random& random, const std::string& name, const Shape& shape,
                             std::span<const ir::Function> callees = {});

// Runs pairs of random functions on the same random arguments.
class Comparison {
 public:
  // Empty if the two agree. `before` may run without end, and then says nothing.
  std::string differences(Random& random, const ir::Function& before, const ir::Function& after,
                          std::span<const ir::Function> callees = {});

  std::size_t returned = 0;
  std::size_t trapped = 0;
  std::size_t endless = 0;
};

}  // namespace skerry::testing
