// The whole mid-end: the ægraph, in turn with the passes over control flow.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/aegraph/optimize.hpp"
#include "runtime/cfg/passes.hpp"

namespace skerry::aegraph {

enum class Pass : std::uint8_t {
  Aegraph,
  Canonicalize,
  Expand,
  Fold,
  Inline,
  Peel,
  Promote,
  Propagate,
  Rotate,
  Select,
  Straighten,
  Thread,
  Tidy,
  Unroll,
  Unswitch,
};

std::string_view name_of(Pass pass);
// The names of all passes, for people to read.
std::string pass_list();
// From names with commas between them. Throws `std::invalid_argument`, which lists the names.
std::vector<Pass> parse_passes(std::string_view names);
std::vector<Pass> default_passes();

enum class Inlining : std::uint8_t { Never, Allowed, Wanted };

struct Pipeline {
  std::vector<Pass> passes = default_passes();
  Options aegraph{};
  cfg::Growth growth{};
  cfg::Growth inlining_growth = {.percent = 200, .least = 2000};
  // Whether calls to a function may take its body. Without this, they all may.
  std::function<Inlining(const ir::Function&)> inlining{};
  bool is_big_endian = false;  // The order in which the machine copies words fastest.
  // Checks the graph after every edit, and throws `std::logic_error` at a fault.
  bool checks = false;
  // For measurements. The first sees each new graph, and the second sees it after each pass.
  std::function<void(cfg::Graph&)> on_graph{};
  std::function<void(const cfg::Graph&, Pass)> after_pass{};
};

struct Tally {
  std::size_t edits = 0;     // Of control flow.
  std::size_t rebuilds = 0;  // After edits of irreducible graphs.
  std::size_t refusals = 0;  // Transformations that a budget did not allow.
};

// Optimises each function in place, after those that it calls.
Tally run_pipeline(std::span<ir::Function> functions, const Pipeline& pipeline = {});

}  // namespace skerry::aegraph
