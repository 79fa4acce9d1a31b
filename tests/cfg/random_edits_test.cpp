// Random edits of random graphs. After each, the checker and the interpreter must be content.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "runtime/aegraph/pipeline.hpp"
#include "runtime/cfg/check.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/verifier.hpp"
#include "tests/cfg/random_program.hpp"

namespace skerry::cfg {
namespace {

using testing::Random;

// tests/fuzz/cfg.py sets these.
std::size_t setting(const char* name, std::size_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

// Two small functions, and a third that calls them.
std::vector<ir::Function> random_program(Random& random) {
  std::vector<ir::Function> program;
  for (const char* name : {"g", "h", "f"}) {
    const bool is_last = program.size() == 2;
    const testing::Shape shape = {.blocks = is_last ? 4 + random.below(30) : 1 + random.below(6),
                                  .operations = random.below(2),
                                  .may_be_irreducible = random.one_in(is_last ? 3 : 10)};
    program.push_back(
        random_function(random, name, shape, std::span(program).first(is_last ? 2 : 0)));
  }
  return program;
}

// Each edit tries the block that it is given, and says whether it applied.
class Editor {
 public:
  Editor(Random& random, std::span<const ir::Function> program)
      : graph(program.back()), expected(program.back()), random_(random) {
    for (const ir::Function& callee : program.first(2)) callees_.emplace_back(callee);
  }

  // The name of the edit that was made, or nothing.
  std::string_view edit() {
    using Edit = std::pair<std::string_view, bool (Editor::*)(BlockId)>;
    static constexpr std::array<Edit, 10> edits = {{{"delete", &Editor::delete_edge},
                                                    {"keep", &Editor::keep_only},
                                                    {"split", &Editor::split_edge},
                                                    {"straighten", &Editor::straighten},
                                                    {"copy", &Editor::copy_region},
                                                    {"peel", &Editor::peel},
                                                    {"double", &Editor::double_loop},
                                                    {"fork", &Editor::fork},
                                                    {"rotate", &Editor::rotate},
                                                    {"inline", &Editor::inline_call}}};
    const std::vector<BlockId> blocks = graph.analysis().dominators.subtree(ir::Function::entry);
    const Edit edit = random_.one_in(5) ? edits[0] : random_.pick(edits);
    expected = graph.function();
    for (int tries = 0; tries < 12; ++tries) {
      if ((this->*edit.second)(random_.pick(blocks))) return edit.first;
    }
    return "";
  }

  Graph graph;
  // What the graph should compute now. An edge is "deleted" here by making it like one that stays.
  ir::Function expected;

 private:
  static constexpr std::size_t max_copied_blocks = 16;

  EdgeRef any_edge(BlockId block) {
    return {block, static_cast<std::uint32_t>(random_.below(graph.successors(block).size()))};
  }

  bool delete_edge(BlockId block) {
    if (graph.successors(block).size() < 2) return false;
    const EdgeRef edge = any_edge(block);
    edge_at(expected, edge) = edge_at(expected, {block, edge.position == 0 ? 1U : 0U});
    graph.delete_edge(edge);
    return true;
  }

  bool keep_only(BlockId block) {
    if (graph.successors(block).size() < 2) return false;
    const EdgeRef edge = any_edge(block);
    std::ranges::fill(expected.blocks[block].successors, edge_at(graph.function(), edge));
    graph.keep_only(edge);
    return true;
  }

  bool split_edge(BlockId block) {
    return !graph.successors(block).empty() && graph.split_edge(any_edge(block));
  }

  bool straighten(BlockId block) {
    if (!graph.can_straighten(block)) return false;
    graph.straighten(block);
    return true;
  }

  bool copy_region(BlockId first) {
    if (graph.predecessors(first).size() < 2 || graph.loops().is_header(first)) return false;
    std::vector<BlockId> region = {first};
    const auto holds = [&](BlockId block) { return std::ranges::count(region, block) > 0; };
    for (std::size_t i = 0; i < region.size() && region.size() < max_copied_blocks; ++i) {
      for (const ir::Edge& edge : graph.successors(region[i])) {
        const BlockId next = edge.target;
        if (holds(next) || !graph.contains(graph.loop_of(first), next) || random_.one_in(3))
          continue;
        if (!graph.loops().is_header(next)) {
          if (std::ranges::all_of(graph.predecessors(next), holds, &EdgeRef::source))
            region.push_back(next);
        } else if (graph.loop_of(next) != graph.loop_of(first)) {
          std::ranges::copy(graph.blocks_of(graph.loop_of(next)), std::back_inserter(region));
        }
      }
    }
    graph.duplicate(random_.pick(graph.predecessors(first)), region);
    return true;
  }

  bool copy_loop(BlockId block, EdgeRef (Graph::*edge)(LoopId) const) {
    const LoopId loop = graph.loop_of(block);
    if (loop == LoopForest::root || graph.blocks_of(loop).size() > max_copied_blocks) return false;
    graph.duplicate((graph.*edge)(loop), graph.blocks_of(loop));
    return true;
  }
  bool peel(BlockId block) { return copy_loop(block, &Graph::entry_edge); }
  bool double_loop(BlockId block) { return copy_loop(block, &Graph::back_edge); }

  bool rotate(BlockId block) {
    const std::vector<ir::Edge>& edges = graph.successors(block);
    if (!graph.loops().is_header(block) || edges.size() != 2) return false;
    const LoopId loop = graph.loop_of(block);
    const auto stays = [&](const ir::Edge& edge) {
      return edge.target != block && graph.contains(loop, edge.target);
    };
    if (std::ranges::count_if(edges, stays) != 1 || graph.back_edge(loop).source == block)
      return false;
    graph.rotate(loop);
    return true;
  }

  bool fork(BlockId block) {
    const BlockId model = graph.dominator(block);
    if (graph.successors(block).size() != 1 ||
        graph.loops().is_header(graph.successors(block)[0].target) || !model ||
        graph.successors(model).size() < 2 ||
        !graph.contains(graph.loop_of(graph.home(graph.selector(model))), block)) {
      return false;
    }
    std::vector<std::uint32_t> cases;
    for (std::uint32_t i = 0; i < graph.successors(model).size(); ++i) cases.push_back(i % 3);
    graph.fork(block, model, cases);
    return true;
  }

  bool inline_call(BlockId block) {
    const ir::Function& function = graph.function();
    for (const ValueId instruction : function.blocks[block].instructions) {
      if (!function[instruction].is(ir::Opcode::call)) continue;
      graph.inline_call(instruction, callees_[function[instruction].immediates[0]]);
      return true;
    }
    return false;
  }

  Random& random_;
  std::vector<Graph> callees_;
};

struct Totals {
  std::map<std::string_view, std::size_t> by_name;
  std::size_t edits = 0;
  std::size_t on_irreducible = 0;
  std::size_t in_nests = 0;
  testing::Comparison comparison;
};

bool has_nested_loops(const Graph& graph) {
  const auto& nesting = graph.loops().nesting;
  for (const LoopId loop : nesting.members(LoopForest::root)) {
    if (nesting.first(loop)) return true;
  }
  return false;
}

// The first fault in a run of edits of one graph.
std::string edit_at_random(std::size_t seed, Totals& totals) {
  Random random(seed);
  const std::vector<ir::Function> program = random_program(random);
  Editor editor(random, program);
  const Graph& graph = editor.graph;
  std::string_view name = "canonicalizing";
  for (int round = 0; round < 24; ++round) {
    if (!name.empty()) {
      if (const std::vector<std::string> faults = check(graph); !faults.empty()) {
        return fmt::format("after {}: {}\n{}\n{}", name, faults, ir::print(editor.expected),
                           ir::print(graph.function()));
      }
      const std::string text =
          totals.comparison.differences(random, editor.expected, graph.function(), program);
      if (!text.empty()) return fmt::format("after {}: {}", name, text);
    }
    const bool was_reducible = graph.is_reducible();
    const bool was_nested = has_nested_loops(graph);
    const std::size_t rebuilds = graph.counts().rebuilds;
    name = round + 1 < 24 ? editor.edit() : "";
    if (name.empty()) continue;
    ++totals.edits;
    ++totals.by_name[name];
    totals.on_irreducible += was_reducible ? 0 : 1;
    totals.in_nests += was_nested ? 1 : 0;
    if (was_reducible && name != "inline" && graph.counts().rebuilds != rebuilds)
      return fmt::format("{} rebuilt a reducible graph", name);
  }
  return "";
}

TEST(RandomEdits, KeepTheGraphCanonicalAndItsMeaning) {
  const std::size_t wanted = setting("SKERRY_FUZZ_EDITS", 30'000);
  Totals totals;
  for (std::size_t seed = setting("SKERRY_FUZZ_SEED", 0); totals.edits < wanted; ++seed) {
    const std::string fault = edit_at_random(seed, totals);
    ASSERT_TRUE(fault.empty()) << "seed " << seed << ": " << fault;
  }
  const testing::Comparison& runs = totals.comparison;
  fmt::print("{} edits, {} with nested loops, {} of irreducible graphs: {}\n", totals.edits,
             totals.in_nests, totals.on_irreducible, totals.by_name);
  fmt::print("{} runs returned, {} trapped, {} did not end\n", runs.returned, runs.trapped,
             runs.endless);
  EXPECT_EQ(totals.by_name.size(), 10);
  EXPECT_GT(totals.on_irreducible, wanted / 50);
  EXPECT_GT(totals.in_nests, wanted / 5);
  EXPECT_GT(runs.returned, wanted / 2);
}

TEST(RandomEdits, MadeByThePassesKeepTheMeaning) {
  const std::size_t wanted = setting("SKERRY_FUZZ_EDITS", 30'000);
  testing::Comparison comparison;
  std::map<aegraph::Pass, std::size_t> edits_by_pass;
  std::size_t edits = 0;
  for (std::size_t seed = setting("SKERRY_FUZZ_SEED", 0); edits < wanted; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    const std::vector<ir::Function> before = random_program(random);
    std::size_t seen = 0;
    aegraph::Pipeline pipeline = {.growth = {.least = 100},
                                  .checks = true,
                                  .on_graph = [&](Graph& /*graph*/) { seen = 0; },
                                  .after_pass =
                                      [&](const Graph& graph, aegraph::Pass pass) {
                                        edits_by_pass[pass] += graph.counts().edits - seen;
                                        seen = graph.counts().edits;
                                      }};
    if (seed % 2 == 0) {
      const std::vector<aegraph::Pass> all = pipeline.passes;
      for (aegraph::Pass& pass : pipeline.passes) pass = random.pick(all);
    }
    std::vector<ir::Function> after = before;
    edits += run_pipeline(after, pipeline).edits;
    for (std::size_t i = 0; i < after.size(); ++i) {
      ir::expect_valid(after[i], "the pipeline");
      const std::string text = comparison.differences(random, before[i], after[i], before);
      ASSERT_TRUE(text.empty()) << text;
    }
  }
  fmt::print("{} edits by passes; {} runs returned\n", edits, comparison.returned);
  EXPECT_EQ(edits_by_pass.size(), 13);
  edits_by_pass.erase(aegraph::Pass::Expand);  // These programs call no library.
  for (const auto& [pass, count] : edits_by_pass)
    EXPECT_GT(count, wanted / 500) << static_cast<int>(pass);
}

}  // namespace
}  // namespace skerry::cfg
