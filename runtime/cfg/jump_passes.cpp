// Branch folding, straightening and jump threading.
#include "runtime/cfg/constants.hpp"
#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

constexpr std::size_t max_threaded_instructions = 10;
constexpr std::size_t max_threaded_blocks = 3;
constexpr std::size_t max_earlier_tests = 8;
constexpr std::size_t max_unordered_folds = 32;

// Looks for an earlier test of a block's condition, from an edge on the way to it up through a few
// dominators. The condition must not be defined again after that edge.
std::optional<EdgeRef> repeat_test(const Graph& graph, EdgeRef edge, BlockId block) {
  const ir::Function& function = graph.function();
  const ValueId branch = graph.terminator(block);
  if (!function[branch].is(ir::Opcode::brif)) return std::nullopt;
  // No test of the condition comes before its definition.
  const BlockId home = graph.home(function.operands(branch)[0]);
  if (home == block) return std::nullopt;
  BlockId above = edge.source;
  for (std::size_t i = 0; i < max_earlier_tests && above; ++i) {
    const ValueId earlier = graph.terminator(edge.source);
    const auto [then, otherwise] = function[earlier].immediates;
    if (function[earlier].is(ir::Opcode::brif) && then != otherwise &&
        function.operands(earlier)[0] == function.operands(branch)[0]) {
      return EdgeRef{block, static_cast<std::uint32_t>(
                                function[branch].immediates[edge.position == then ? 0 : 1])};
    }
    if (above == home) break;
    if (graph.predecessors(above).size() == 1) edge = graph.predecessors(above)[0];
    above = graph.dominator(above);
  }
  return std::nullopt;
}

std::optional<EdgeRef> only_way_on(const Graph& graph, BlockId block) {
  const std::vector<ir::Edge>& edges = graph.successors(block);
  if (std::ranges::all_of(edges, [&](const ir::Edge& edge) { return are_alike(edge, edges[0]); }))
    return EdgeRef{block, 0};
  if (const std::optional<EdgeRef> taken = Constants(graph).taken_edge(block)) return taken;
  if (graph.home(graph.selector(block)) == block) return std::nullopt;
  BlockId above = block;
  for (std::size_t i = 0; i < max_earlier_tests && above; ++i, above = graph.dominator(above)) {
    const Edges& entering = graph.predecessors(above);
    if (entering.size() == 1) return repeat_test(graph, entering[0], block);
  }
  return std::nullopt;
}

// A path from an edge, through jumps, to a branch that the edge decides.
struct Thread {
  std::size_t instructions = 0;
  std::uint32_t taken = 0;  // By the branch.
};

// Whether a short path of jumps leads from a block to a branch.
bool is_near_branch(const Graph& graph, BlockId block) {
  std::size_t instructions = 0;
  for (std::size_t i = 0; i < max_threaded_blocks; ++i) {
    instructions += graph.function().blocks[block].instructions.size();
    if (instructions > max_threaded_instructions || graph.loops().is_header(block)) return false;
    if (graph.successors(block).size() != 1) return !graph.successors(block).empty();
    block = graph.successors(block)[0].target;
  }
  return false;
}

std::optional<Thread> find_thread(const Graph& graph, EdgeRef first) {
  Constants constants(graph);
  boost::container::small_vector<BlockId, max_threaded_blocks> path;
  EdgeRef edge = first;
  for (Thread thread; path.size() < max_threaded_blocks;) {
    const BlockId block = edge_at(graph.function(), edge).target;
    const std::size_t ways = graph.successors(block).size();
    // A table costs as much as its entries do.
    thread.instructions += graph.function().blocks[block].instructions.size() + ways / 8;
    // A copy of a header would be a second way into its loop.
    if (graph.loops().is_header(block) || ways == 0 ||
        thread.instructions > max_threaded_instructions)
      return std::nullopt;
    constants.follow(edge);
    path.push_back(block);
    std::optional<EdgeRef> taken = constants.taken_edge(block);
    if (!taken && std::ranges::count(path, graph.home(graph.selector(block))) == 0)
      taken = repeat_test(graph, first, block);
    if (!taken) return std::nullopt;
    thread.taken = taken->position;
    if (ways > 1) return thread;
    edge = *taken;
  }
  return std::nullopt;
}

// A copy may need a new latch or exit on its way, so the path is followed up to its branch. In a
// cycle that has two ways in, each copy may need one more, so the copies are counted.
void follow_thread(Graph& graph, EdgeRef edge, std::uint32_t taken) {
  for (std::size_t copies = 0; copies <= 2 * max_threaded_blocks;) {
    BlockId block = edge_at(graph.function(), edge).target;
    if (graph.loops().is_header(block)) return;
    if (graph.predecessors(block).size() > 1) {
      block = graph.duplicate(edge, {&block, 1})[block];
      ++copies;
    }
    if (graph.successors(block).size() > 1) return graph.keep_only({block, taken});
    edge = {block, 0};
  }
}

}  // namespace

// Later blocks go first. In a run of tests that share a way out, that leaves its dominator alone
// until the end. A sweep the other way then finds the branches that those deletions decided.
void fold_branches(Graph& graph, Budget& budget) {
  const auto decide = [&](BlockId block) {
    return graph.successors(block).size() < 2 ? std::nullopt : only_way_on(graph, block);
  };
  const auto fold = [&](BlockId block) {
    if (const std::optional<EdgeRef> edge = decide(block); edge && budget.spend(0))
      graph.keep_only(*edge);
  };
  // Most functions have few branches to fold, and need no order.
  std::vector<BlockId> decided;
  for (const BlockId block : graph.function().blocks.ids()) {
    if (decide(block)) decided.push_back(block);
    if (decided.size() > max_unordered_folds) break;
  }
  if (decided.empty()) return;
  if (decided.size() <= max_unordered_folds) {
    std::ranges::for_each(decided | std::views::reverse, fold);
    std::ranges::for_each(graph.analysis().dominators.subtree(ir::Function::entry), fold);
    return;
  }
  const std::vector<BlockId> blocks = search_depth_first(graph.function()).postorder;
  std::ranges::for_each(blocks, fold);
  std::ranges::for_each(blocks | std::views::reverse, fold);
}

// A chain is merged from its first block, so that each instruction moves once.
void straighten_blocks(Graph& graph, Budget& budget) {
  for (const BlockId block : graph.function().blocks.ids()) {
    const Edges& entering = graph.predecessors(block);
    if (entering.size() == 1 && graph.can_straighten(entering[0].source)) continue;
    while (graph.can_straighten(block) && budget.spend(0)) graph.straighten(block);
  }
}

void thread_jumps(Graph& graph, Budget& budget) {
  for (const BlockId block : graph.function().blocks.ids()) {
    if (graph.predecessors(block).size() < 2 || !is_near_branch(graph, block)) continue;
    const Edges entering = graph.predecessors(block);
    for (const EdgeRef edge : entering | std::views::reverse) {
      // An earlier thread may have removed the edge, or led it elsewhere.
      const std::vector<ir::Edge>& edges = graph.successors(edge.source);
      if (edge.position >= edges.size() || edges[edge.position].target != block) continue;
      const std::optional<Thread> thread = find_thread(graph, edge);
      if (thread && budget.spend(thread->instructions)) follow_thread(graph, edge, thread->taken);
    }
  }
}

}  // namespace skerry::cfg
