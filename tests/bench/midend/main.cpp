// The measurements of tests/bench/midend.py. Each time is the least CPU time of several trials.
#include <fmt/format.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <numeric>
#include <stdexcept>

#include "isa/llvm/import/import.hpp"
#include "runtime/aegraph/pipeline.hpp"
#include "support/files.hpp"

namespace {

// The bytes that `malloc` has given since `start`, less those that it has had back.
struct Heap {
  bool is_watched = false;
  std::ptrdiff_t used = 0;
  std::ptrdiff_t peak = 0;

  void* take(void* block) {
    if (is_watched) peak = std::max(peak, used += malloc_usable_size(block));
    return block;
  }
  void* give_back(void* block) {
    if (is_watched) used -= malloc_usable_size(block);
    return block;
  }
} heap;

}  // namespace

#ifndef __SANITIZE_ADDRESS__
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);

void* malloc(std::size_t size) noexcept { return heap.take(__libc_malloc(size)); }
void* calloc(std::size_t count, std::size_t size) noexcept {
  return heap.take(__libc_calloc(count, size));
}
void* realloc(void* block, std::size_t size) noexcept {
  return heap.take(__libc_realloc(heap.give_back(block), size));
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return heap.take(__libc_memalign(alignment, size));
}
void free(void* block) noexcept { __libc_free(heap.give_back(block)); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

namespace skerry::bench {
namespace {

using Functions = std::vector<ir::Function>;

constexpr const char* inlining_passes = "cgscc(inline),globaldce";
constexpr const char* llvm_passes =
    "function(instcombine<no-verify-fixpoint>,gvn,loop-mssa(licm),adce)";
constexpr int llvm_trials = 3;
constexpr int our_trials = 3;  // For each of those.

void keep_least(double& least, const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  least = std::min(least, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

double peak_kib(const std::function<void()>& work) {
  heap = {.is_watched = true};
  work();
  heap.is_watched = false;
  return static_cast<double>(heap.peak) / 1024;
}

void run_llvm(llvm::Module& module, const char* passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  const bool failed = LLVMRunPasses(llvm::wrap(&module), passes, nullptr, options) != nullptr;
  LLVMDisposePassBuilderOptions(options);
  if (failed) throw std::runtime_error(fmt::format("LLVM cannot run {}", passes));
}

// Every default pass, though there is nothing left to inline.
aegraph::Pipeline without_inlining() {
  return {.inlining = [](const ir::Function& /*function*/) { return aegraph::Inlining::Never; }};
}

void run_ours(Functions& functions) { aegraph::run_pipeline(functions, without_inlining()); }

// A function that we cannot read is taken from both sides.
isa::Import import(const std::string& bitcode) {
  isa::Import imported = isa::import_module("input.bc", bitcode, "x86_64-unknown-linux-gnu");
  for (const isa::Fallback& fallback : imported.fallbacks)
    imported.module->getFunction(fallback.name)->deleteBody();
  return imported;
}

std::string inlined(const char* path) {
  const isa::Import imported =
      isa::import_module(path, read_file(path), "x86_64-unknown-linux-gnu");
  run_llvm(*imported.module, inlining_passes);
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*imported.module, stream);
  return bitcode;
}

constexpr double never = std::numeric_limits<double>::infinity();

// One line for each file: its instructions, fallbacks, the two times in ms, and for each side the
// KiB of its input and the most that it adds.
void compare(const char* path) {
  const std::string bitcode = inlined(path);
  double ours = never;
  double theirs = never;
  double set_up = never;
  for (int trial = 0; trial < llvm_trials; ++trial) {
    const isa::Import imported = import(bitcode);
    keep_least(set_up, [&] { run_llvm(*imported.module, "no-op-module"); });
    keep_least(theirs, [&] { run_llvm(*imported.module, llvm_passes); });
    for (int i = 0; i < our_trials; ++i) {
      Functions functions = imported.functions;
      keep_least(ours, [&] { run_ours(functions); });
    }
  }
  isa::Import imported = import(bitcode);
  const unsigned size = imported.module->getInstructionCount();
  Functions our_copy;
  LLVMModuleRef their_copy = nullptr;
  peak_kib([&] { our_copy = imported.functions; });
  const double our_input = static_cast<double>(heap.used) / 1024;
  peak_kib([&] { their_copy = LLVMCloneModule(llvm::wrap(imported.module.get())); });
  const double their_input = static_cast<double>(heap.used) / 1024;
  LLVMDisposeModule(their_copy);
  const double our_peak = peak_kib([&] { run_ours(imported.functions); });
  const double their_peak = peak_kib([&] { run_llvm(*imported.module, llvm_passes); });
  fmt::print("{} {} {} {} {} {} {} {} {}\n", std::filesystem::path(path).stem().string(), size,
             imported.fallbacks.size(), ours, theirs - set_up, our_input, our_peak, their_input,
             their_peak);
}

// Ten small functions take turns with one large one, so that both meet the same load.
void compare_sizes(const char* small_path, const char* large_path) {
  const Functions small = import(read_file(small_path)).functions;
  const Functions large = import(read_file(large_path)).functions;
  double of_ten = never;
  double of_one = never;
  for (int trial = 0; trial < 9; ++trial) {
    std::vector<Functions> ten(10, small);
    Functions one = large;
    keep_least(of_ten, [&] { std::ranges::for_each(ten, run_ours); });
    keep_least(of_one, [&] { run_ours(one); });
  }
  fmt::print("{} {} {} {}\n", small.at(0).instruction_count(), large.at(0).instruction_count(),
             of_ten / 10, of_one);
}

// The time of each pass in turn, and the instructions and blocks that it leaves. Repeated, this
// also suits a profiler.
void profile(int times, std::span<char*> paths) {
  using Clock = std::chrono::steady_clock;
  std::vector<Functions> programs;
  for (const char* path : paths) programs.push_back(import(inlined(path)).functions);
  double least = never;
  for (int i = 0; i < times; ++i) {
    std::vector<Functions> copies = programs;
    keep_least(least, [&] { std::ranges::for_each(copies, run_ours); });
  }

  struct Row {
    std::string_view name;
    std::size_t instructions = 0;
    std::size_t blocks = 0;
    std::vector<double> times{};  // The least for each function.
  };
  aegraph::Pipeline pipeline = without_inlining();
  std::vector<Row> rows(pipeline.passes.size() + 1);
  for (int trial = 0; trial < 3; ++trial) {
    std::size_t functions = 0;
    std::size_t next = 0;
    Clock::time_point start = Clock::now();
    const auto record = [&](const cfg::Graph& graph, std::string_view name) {
      const double time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
      Row& row = rows.at(next++);
      if (trial == 0) {
        row.name = name;
        row.times.push_back(time);
        row.instructions += graph.function().instruction_count();
        for (const ir::BlockId block : graph.function().blocks.ids())
          row.blocks += graph.is_live(block) ? 1 : 0;
      }
      row.times[functions - 1] = std::min(row.times[functions - 1], time);
      start = Clock::now();
    };
    pipeline.on_graph = [&](const cfg::Graph& graph) {
      next = 0;
      ++functions;
      record(graph, "tidy, canonicalize");
    };
    pipeline.after_pass = [&](const cfg::Graph& graph, aegraph::Pass pass) {
      record(graph, name_of(pass));
    };
    for (Functions copy : programs) {
      start = Clock::now();
      run_pipeline(copy, pipeline);
    }
  }
  for (const Row& row : rows) {
    if (row.name.empty()) continue;
    fmt::print("{:<20}{:>8.2f} ms{:>9} instructions{:>7} blocks\n", row.name,
               std::accumulate(row.times.begin(), row.times.end(), 0.0), row.instructions,
               row.blocks);
  }
  fmt::print("{:<20}{:>8.2f} ms\n", "all", least);
}

}  // namespace
}  // namespace skerry::bench

int main(int count, char** words) {
  using namespace skerry::bench;
  // Otherwise malloc gives large blocks back to the system after each trial, and only the side that
  // has those pays for page faults each time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  const std::span<char*> given(words, count);
  const std::string_view part = count > 2 ? words[1] : "";
  if (part == "compare") {
    std::ranges::for_each(given.subspan(2), compare);
  } else if (part == "scale" && count == 4) {
    compare_sizes(words[2], words[3]);
  } else if (part == "profile") {
    profile(std::atoi(words[2]), given.subspan(3));
  } else {
    fmt::print(stderr,
               "Usage: midend_bench compare FILE... | scale SMALL LARGE | profile N FILE...\n");
    return 2;
  }
}
