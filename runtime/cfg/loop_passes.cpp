// Rotation, unswitching, peeling and unrolling.
#include <tuple>

#include "runtime/cfg/constants.hpp"
#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

// In instructions.
constexpr std::size_t max_rotated_size = 24;  // Of the header.
constexpr std::size_t max_unswitched_size = 100;
constexpr std::size_t max_peeled_size = 40;
constexpr std::size_t max_unrolled_size = 200;  // Of all the iterations.
constexpr std::size_t max_doubled_size = 16;

constexpr std::size_t max_unswitched_cases = 4;
constexpr std::size_t max_unrolled_trips = 16;
constexpr std::size_t max_counted_trips = 256;

// The size of a loop that still exists, is not cold and is no larger than `limit`. It takes time
// in proportion to that, however large the loop.
std::optional<std::size_t> size_within(const Graph& graph, LoopId loop, std::size_t limit) {
  const BlockId header = graph.loops().headers[loop];
  if (!header || graph.function().blocks[header].is_cold) return std::nullopt;
  std::size_t size = 0;
  boost::container::small_vector<LoopId, 4> nest = {loop};
  for (std::size_t i = 0; i < nest.size(); ++i) {
    for (const BlockId block : graph.loops().bodies.members(nest[i])) {
      size +=
          graph.function().blocks[block].instructions.size() + graph.successors(block).size() / 8;
      if (size > limit) return std::nullopt;
    }
    for (const LoopId inner : graph.loops().nesting.members(nest[i])) nest.push_back(inner);
  }
  return size;
}

// Outer loops come first.
std::vector<LoopId> loops_to_transform(const Graph& graph) {
  return graph.is_reducible() ? graph.loops().nesting.subtree(LoopForest::root)
                              : std::vector<LoopId>();
}

bool ends_in_brif(const Graph& graph, BlockId block) {
  return graph.function()[graph.terminator(block)].is(ir::Opcode::brif);
}

// For each edge of a branch, the number of its case. Empty if there are too few cases, or too many.
std::vector<std::uint32_t> cases_of(const Graph& graph, BlockId block) {
  std::vector<std::uint32_t> cases;
  std::vector<const ir::Edge*> firsts;
  for (const ir::Edge& edge : graph.successors(block)) {
    cases.push_back(std::ranges::find_if(
                        firsts, [&](const ir::Edge* first) { return are_alike(*first, edge); }) -
                    firsts.begin());
    if (cases.back() == firsts.size()) firsts.push_back(&edge);
    if (firsts.size() > max_unswitched_cases) return {};
  }
  return firsts.size() > 1 ? cases : std::vector<std::uint32_t>();
}

// The blocks of a loop that branch on one invariant value, all in the same way.
std::vector<BlockId> invariant_branches(const Graph& graph, LoopId loop) {
  std::vector<BlockId> found;
  const auto branch = [&](BlockId block) {
    const ir::Node& node = graph.function()[graph.terminator(block)];
    return std::tuple(graph.selector(block), node.opcode, node.immediates, cases_of(graph, block));
  };
  for (const BlockId block : graph.blocks_of(loop)) {
    if (graph.successors(block).size() < 2 ||
        graph.contains(loop, graph.home(graph.selector(block))))
      continue;
    if (found.empty() ? !cases_of(graph, block).empty() : branch(block) == branch(found[0]))
      found.push_back(block);
  }
  return found;
}

// The preheader makes the branch. The last case gets the loop itself, and each other a copy.
void unswitch(Graph& graph, LoopId loop, std::span<const BlockId> branches,
              std::span<const std::uint32_t> cases, std::vector<LoopId>& versions) {
  const EdgeRef entry = graph.entry_edge(loop);
  std::vector<BlockId> region = graph.blocks_of(loop);
  region.insert(region.begin(), graph.split_edge(entry));
  const std::vector<BlockId> arms = graph.fork(entry.source, branches[0], cases);
  for (std::uint32_t i = 0; i < arms.size(); ++i) {
    std::optional<Copies> copies;
    if (i + 1 < arms.size()) copies = graph.duplicate({arms[i], 0}, region);
    const auto version = [&](BlockId block) { return copies ? (*copies)[block] : block; };
    versions.push_back(graph.loop_of(version(region[1])));
    const auto position = static_cast<std::uint32_t>(std::ranges::find(cases, i) - cases.begin());
    for (const BlockId block : branches) {
      if (graph.is_live(version(block))) graph.keep_only({version(block), position});
    }
  }
}

bool becomes_invariant(const Graph& graph, LoopId loop) {
  const ir::Values& first = edge_at(graph.function(), graph.entry_edge(loop)).arguments;
  const ir::Values& later = edge_at(graph.function(), graph.back_edge(loop)).arguments;
  const Constants constants(graph);
  for (std::size_t i = 0; i < first.size(); ++i) {
    const std::optional<U128> constant = constants.value_of(later[i]);
    if (constant ? constant != constants.value_of(first[i])
                 : first[i] != later[i] && !graph.contains(loop, graph.home(later[i]))) {
      return true;
    }
  }
  return false;
}

// A test that each iteration makes, and that leaves the loop the `trips`-th time.
struct Count {
  EdgeRef exit;
  std::size_t trips = 0;

  std::uint32_t staying() const { return 1 - exit.position; }
};

std::optional<Count> count_with(const Graph& graph, LoopId loop, BlockId test, std::size_t limit) {
  Constants constants(graph);
  constants.follow(graph.entry_edge(loop));
  for (std::size_t trips = 1; trips <= limit; ++trips) {
    const std::optional<EdgeRef> taken = constants.taken_edge(test);
    if (!taken) return std::nullopt;
    if (!graph.contains(loop, edge_at(graph.function(), *taken).target))
      return Count{*taken, trips};
    constants.follow(graph.back_edge(loop));
  }
  return std::nullopt;
}

std::optional<Count> count_trips(const Graph& graph, LoopId loop, std::size_t limit) {
  const BlockId preheader = graph.entry_edge(loop).source;
  for (BlockId block = graph.back_edge(loop).source; block != preheader;
       block = graph.dominator(block)) {
    if (graph.loop_of(block) != loop || !ends_in_brif(graph, block)) continue;
    if (const std::optional<Count> count = count_with(graph, loop, block, limit)) return count;
  }
  return std::nullopt;
}

void unroll_wholly(Graph& graph, LoopId loop, Count count) {
  const BlockId header = graph.loops().headers[loop];
  for (std::size_t i = 1; i < count.trips; ++i) {
    loop = graph.loop_of(header);
    const Copies copies = graph.duplicate(graph.entry_edge(loop), graph.blocks_of(loop));
    graph.keep_only({copies[count.exit.source], count.staying()});
  }
  graph.keep_only(count.exit);
}

bool is_exiting(const Graph& graph, LoopId loop, BlockId block) {
  return std::ranges::any_of(graph.successors(block), [&](const ir::Edge& edge) {
    return !graph.contains(loop, edge.target);
  });
}

bool wants_rotation(const Graph& graph, LoopId loop) {
  const BlockId header = graph.loops().headers[loop];
  if (!header || !ends_in_brif(graph, header) || !is_exiting(graph, loop, header)) return false;
  const ir::Block& code = graph.function().blocks[header];
  if (code.is_cold || code.instructions.size() > max_rotated_size) return false;
  BlockId last = graph.back_edge(loop).source;
  if (graph.function().blocks[last].instructions.size() == 1 && last != header &&
      graph.successors(last).size() == 1 && graph.predecessors(last).size() == 1) {
    last = graph.dominator(last);
  }
  return !is_exiting(graph, loop, last);
}

}  // namespace

void rotate_loops(Graph& graph, Budget& budget) {
  for (const LoopId loop : loops_to_transform(graph)) {
    if (wants_rotation(graph, loop) &&
        budget.spend(graph.function().blocks[graph.loops().headers[loop]].instructions.size()))
      graph.rotate(loop);
  }
}

void unswitch_loops(Graph& graph, Budget& budget) {
  std::vector<LoopId> loops = loops_to_transform(graph);
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const LoopId loop = loops[i];
    const std::optional<std::size_t> size = size_within(graph, loop, max_unswitched_size);
    if (!size) continue;
    const std::vector<BlockId> branches = invariant_branches(graph, loop);
    if (branches.empty()) continue;
    const std::vector<std::uint32_t> cases = cases_of(graph, branches[0]);
    if (budget.spend(*size * std::ranges::max(cases)))
      unswitch(graph, loop, branches, cases, loops);
  }
}

void peel_loops(Graph& graph, Budget& budget) {
  for (const LoopId loop : loops_to_transform(graph)) {
    const std::optional<std::size_t> size = size_within(graph, loop, max_peeled_size);
    if (size && becomes_invariant(graph, loop) && budget.spend(*size))
      graph.duplicate(graph.entry_edge(loop), graph.blocks_of(loop));
  }
}

void unroll_loops(Graph& graph, Budget& budget) {
  const std::vector<LoopId> loops = loops_to_transform(graph);
  for (const LoopId loop : loops | std::views::reverse) {
    const std::optional<std::size_t> size = size_within(graph, loop, max_unrolled_size);
    if (!size) continue;
    const bool is_tiny = *size <= max_doubled_size;
    const std::optional<Count> count =
        count_trips(graph, loop, is_tiny ? max_counted_trips : max_unrolled_trips + 1);
    if (!count) continue;
    // The last trip usually ends at its test.
    const std::size_t added = (count->trips - 1) * *size;
    // Most of a tiny loop is its counter, its test and its addresses, which all fold away.
    if (count->trips - 1 <= max_unrolled_trips && added <= max_unrolled_size &&
        budget.spend(is_tiny ? (added + 3) / 4 : added)) {
      unroll_wholly(graph, loop, *count);
    } else if (is_tiny && count->trips > 2 && budget.spend(*size)) {
      // The exit is taken on an odd trip or on an even one, so one of the two tests goes.
      const Copies copies = graph.duplicate(graph.back_edge(loop), graph.blocks_of(loop));
      const BlockId test = count->exit.source;
      graph.keep_only({count->trips % 2 == 0 ? test : copies[test], count->staying()});
    }
  }
}

}  // namespace skerry::cfg
