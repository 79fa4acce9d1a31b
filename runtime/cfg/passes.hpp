// Passes over control flow. They change a graph only through its edits.
#pragma once

#include <algorithm>
#include <functional>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

// How many instructions one run of a pass may add: a share of the function's, or else a fixed
// number if that is more.
struct Growth {
  unsigned percent = 50;
  std::size_t least = 400;
};

// What one run of a pass may spend. Besides instructions, it has steps of repair in proportion to
// the function's size, so that no shape of graph makes it quadratic.
class Budget {
 public:
  explicit Budget(const Graph& graph, const Growth& growth = {}) : graph_(graph), growth_(growth) {}

  // Whether a transformation that adds so many instructions may go ahead.
  bool spend(std::size_t instructions) {
    // Most passes find nothing to do, and need not measure the function.
    if (last_step_ == 0) {
      const std::size_t size = graph_.function().instruction_count();
      instructions_ = std::max(growth_.least, size * growth_.percent / 100);
      last_step_ = graph_.counts().steps + least_steps + size * steps_per_instruction;
    }
    if (instructions > instructions_ || graph_.counts().steps > last_step_) {
      ++refusals_;
      return false;
    }
    instructions_ -= instructions;
    return true;
  }
  std::size_t refusals() const { return refusals_; }

 private:
  static constexpr std::size_t steps_per_instruction = 32;
  static constexpr std::size_t least_steps = 50'000;

  const Graph& graph_;
  Growth growth_;
  std::size_t instructions_ = 0;
  std::size_t last_step_ = 0;
  std::size_t refusals_ = 0;
};

// Turns each branch that can go only one way into a jump.
void fold_branches(Graph& graph, Budget& budget);
// Merges each chain of blocks.
void straighten_blocks(Graph& graph, Budget& budget);
// Copies a small block for each predecessor that decides its branch.
void thread_jumps(Graph& graph, Budget& budget);
// Turns each small diamond or triangle of pure code into `select`s.
void select_diamonds(Graph& graph, Budget& budget);
// Finds the parameters that are constant and the edges that are never taken, each from the other.
void propagate_constants(Graph& graph, Budget& budget);
// Turns each stack slot whose address does not escape into values.
void promote_slots(Graph& graph, Budget& budget);

// These four leave an irreducible graph alone.

// Moves a loop's test from its top to its bottom, so that its body is sure to run once entered.
void rotate_loops(Graph& graph, Budget& budget);
// Moves a branch on an invariant value out of its loop, of which each case gets a copy.
void unswitch_loops(Graph& graph, Budget& budget);
// Peels a first iteration after which one of the loop's variables is invariant.
void peel_loops(Graph& graph, Budget& budget);
// Unrolls a loop that runs a few times, and doubles a tiny one whose trips can be counted.
void unroll_loops(Graph& graph, Budget& budget);

using IsDefined = std::function<bool(const ir::Symbol&)>;

// Turns a small `memcpy`, `memmove` or `memset` into accesses with these flags, unless the program
// has its own function of that name.
void expand_copies(Graph& graph, Budget& budget, const IsDefined& is_defined, ir::Immediate flags);

struct Inlinable {
  const Graph* graph = nullptr;  // Null if the function must be called.
  std::size_t size = 0;
  bool is_wanted = false;  // By its author, or because it has one caller. It may then be larger.
};

// No larger function is inlined anywhere.
std::size_t max_inlined_size(bool is_wanted);

using FindCallee = std::function<Inlinable(const ir::Symbol&)>;

// Inlines the calls that the function has now, and not those that inlining brings.
void inline_calls(Graph& graph, Budget& budget, const FindCallee& find);

}  // namespace skerry::cfg
