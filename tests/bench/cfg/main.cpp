// The measurements of tests/bench/cfg.py. Each time is the least of several trials.
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <numeric>
#include <random>
#include <stdexcept>

#include "runtime/aegraph/pipeline.hpp"
#include "runtime/cfg/check.hpp"
#include "runtime/ir/parser.hpp"
#include "support/files.hpp"
#include "tests/bench/cfg/llvm_peer.hpp"
#include "tests/cfg/large_program.hpp"

namespace skerry::bench {
namespace {

using Program = std::vector<ir::Function>;
using cfg::EdgeRef;
using cfg::Graph;

constexpr int trials = 5;

// In milliseconds of CPU time.
class Least {
 public:
  void time(const std::function<void()>& work) {
    const std::clock_t start = std::clock();
    work();
    least_ = std::min(least_, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  double get() const { return least_; }

 private:
  double least_ = std::numeric_limits<double>::infinity();
};

double saving(double ours, double theirs) { return 100 * (1 - ours / theirs); }

Program read(const char* path) {
  Sources sources;
  Diagnostics diagnostics;
  ir::ClifFile file = ir::parse_clif(sources, sources.add(path, read_file(path)), diagnostics);
  if (diagnostics.has_errors()) throw std::invalid_argument(diagnostics.render(sources));
  return std::move(file.functions);
}

// Each branch that is still live loses a random edge, and a table loses each of its cases.
Workload choose_deletions(const ir::Function& function, bool is_shuffled) {
  Workload workload = {cfg::compacted(Graph(function).release()), {}};
  Graph graph(workload.function);
  std::mt19937 random(workload.function.blocks.size());
  std::vector<ir::BlockId> blocks = cfg::search_depth_first(workload.function).postorder;
  if (is_shuffled) std::ranges::shuffle(blocks, random);
  const auto remove = [&](EdgeRef edge) {
    workload.deletions.push_back(edge);
    graph.delete_edge(edge);
  };
  for (const ir::BlockId block : blocks) {
    const std::size_t ways = graph.successors(block).size();
    if (ways == 2) remove({block, static_cast<std::uint32_t>(random() % 2)});
    for (std::uint32_t i = 1; ways > 2 && i < ways; ++i) {
      if (graph.successors(block)[i].target != graph.successors(block)[0].target)
        remove({block, i});
    }
  }
  cfg::expect_canonical(graph, "the deletions");
  return workload;
}

double time_deletions(std::span<const Workload> workloads, bool always_rebuilds) {
  Least least;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Graph> graphs;
    graphs.reserve(workloads.size());
    for (const Workload& workload : workloads)
      graphs.emplace_back(workload.function).always_rebuilds = always_rebuilds;
    least.time([&] {
      for (std::size_t i = 0; i < graphs.size(); ++i) {
        for (const EdgeRef edge : workloads[i].deletions) graphs[i].delete_edge(edge);
      }
    });
  }
  return least.get();
}

void compare_deletions(std::span<const Program> programs, bool is_shuffled, std::size_t over) {
  std::vector<Workload> workloads;
  std::size_t deletions = 0;
  for (const ir::Function& function : programs | std::views::join) {
    if (function.blocks.size() <= over) continue;
    deletions += workloads.emplace_back(choose_deletions(function, is_shuffled)).deletions.size();
  }
  const double repair = time_deletions(workloads, false);
  const double rebuild = time_deletions(workloads, true);
  Least llvm;
  for (int trial = 0; trial < 3; ++trial)
    delete_in_llvm(workloads, [&](const std::function<void()>& work) { llvm.time(work); });
  fmt::print("| {}, {} | {} | {} | {:.2f} ms | {:.1f} ms | {:.1f}% | {:.1f} ms | {:.1f}% |\n",
             is_shuffled ? "random" : "last first",
             over == 0 ? "all" : fmt::format("over {} blocks", over), workloads.size(), deletions,
             repair, rebuild, saving(repair, rebuild), llvm.get(), saving(repair, llvm.get()));
}

void measure_deletion(std::span<const Program> programs) {
  fmt::print(
      "| order | functions | deletions | repair | our rebuild | saved | LLVM | saved |\n"
      "|---|---|---|---|---|---|---|---|\n");
  for (const bool is_shuffled : {false, true}) {
    for (const std::size_t over : {0, 200}) compare_deletions(programs, is_shuffled, over);
  }
}

// Intervals too short for the CPU clock. Every trial has the same ones, so each keeps its least
// time, and a trial in which it was preempted does not count.
class Intervals {
 public:
  void rewind() { next_ = 0; }
  void start() { start_ = Clock::now(); }
  void stop() {
    const double time = std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
    if (next_ == times_.size()) times_.push_back(time);
    times_[next_] = std::min(times_[next_], time);
    ++next_;
  }
  double total() const { return std::accumulate(times_.begin(), times_.end(), 0.0); }

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<double> times_;
  std::size_t next_ = 0;
  Clock::time_point start_;
};

void time_pipeline(std::vector<Program> programs, Least& least) {
  least.time([&] {
    for (Program& program : programs) aegraph::run_pipeline(program);
  });
}

// The passes cannot work without repair. So the other pipeline is given the same edits with their
// repair for free, and pays only for its rebuilds.
void measure_pipeline(std::span<const Program> programs) {
  Intervals repairs;
  Intervals after_changes;
  Intervals after_nothing;
  std::size_t edits = 0;
  Least whole;
  aegraph::Pipeline pipeline;
  pipeline.on_graph = [&](Graph& graph) {
    edits = 0;
    graph.before_repair = [&] { repairs.start(); };
    graph.after_edit = [&](const Graph& /*graph*/, std::string_view /*name*/) { repairs.stop(); };
  };
  pipeline.after_pass = [&](const Graph& graph, aegraph::Pass /*pass*/) {
    Intervals& rebuilds = std::exchange(edits, graph.counts().edits) != graph.counts().edits
                              ? after_changes
                              : after_nothing;
    ir::Function copy = graph.function();
    rebuilds.start();
    const Graph rebuilt(std::move(copy));
    rebuilds.stop();
  };
  for (int trial = 0; trial < trials; ++trial) {
    for (Intervals* intervals : {&repairs, &after_changes, &after_nothing}) intervals->rewind();
    for (Program program : programs) run_pipeline(program, pipeline);
    time_pipeline({programs.begin(), programs.end()}, whole);
  }
  const double ours = whole.get();
  const double lazy = ours - repairs.total() + after_changes.total();
  const double eager = lazy + after_nothing.total();
  fmt::print("| dominators and loops are | time | repair saves |\n|---|---|---|\n");
  fmt::print("| repaired, which takes {:.0f} ms | {:.0f} ms | |\n", repairs.total(), ours);
  fmt::print("| rebuilt after each pass | {:.0f} ms | {:.0f}% |\n", eager, saving(ours, eager));
  fmt::print("| rebuilt after each pass that changed something | {:.0f} ms | {:.0f}% |\n", lazy,
             saving(ours, lazy));
}

// Ten small functions take turns with one large one, so that both meet the same load.
void compare_sizes(std::string_view shape, std::size_t blocks) {
  const std::vector<Program> ten(10, testing::large_program(shape, blocks / 10));
  const std::vector<Program> one(1, testing::large_program(shape, blocks));
  Least of_ten;
  Least of_one;
  for (int trial = 0; trial < trials; ++trial) {
    time_pipeline(ten, of_ten);
    time_pipeline(one, of_one);
  }
  const double small = of_ten.get() / 10;
  const double large = of_one.get();
  fmt::print("| `{}` | {} | {:.1f} ms | {:.1f} ms | {:.1f} |\n", shape, blocks, small, large,
             large / small);
  std::fflush(stdout);
}

void measure_scale() {
  // Otherwise malloc gives the large function's memory back to the system after each trial, but
  // keeps the small one's, and only one of the two pays for page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  fmt::print("| shape | blocks | a tenth of them | all | ratio |\n|---|---|---|---|---|\n");
  for (const std::string_view shape : testing::large_shapes) compare_sizes(shape, 100'000);
  compare_sizes("nest", 3000);
}

}  // namespace
}  // namespace skerry::bench

int main(int count, char** words) {
  using namespace skerry::bench;
  const std::string_view part = count > 1 ? words[1] : "";
  std::vector<Program> programs;
  for (int i = 2; i < count; ++i) programs.push_back(read(words[i]));
  if (part == "deletion") {
    measure_deletion(programs);
  } else if (part == "pipeline") {
    measure_pipeline(programs);
  } else if (part == "scale") {
    measure_scale();
  } else {
    fmt::print(stderr, "Usage: cfg_bench deletion|pipeline FILE.clif..., or cfg_bench scale\n");
    return 2;
  }
}
