// Times both instruction selectors on the functions of some LLVM modules that ours can take.
//
// Each side starts from its own IR and ends with LLVM's machine instructions. Ours is `lower` and
// the hand-over. LLVM's is its one selection pass, without the analyses that the pass asks for.
#include <fmt/format.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <ctime>

#include "isa/llvm/codegen.hpp"
#include "isa/llvm/handover.hpp"
#include "isa/llvm/import/import.hpp"
#include "isa/llvm/setup.hpp"
#include "isa/lower/costs.hpp"
#include "runtime/aegraph/pipeline.hpp"
#include "support/files.hpp"

namespace {

using namespace skerry;

class Stopwatch {
 public:
  void start() { seconds_ -= now(); }
  void stop() { seconds_ += now(); }
  double seconds() const { return seconds_; }

 private:
  static double now() {
    std::timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  double seconds_ = 0;
};

// Starts the watch before `timed`, whose analyses it asks for first; or, without one, stops it.
class Click : public llvm::MachineFunctionPass {
 public:
  Click(Stopwatch& watch, const llvm::Pass* timed)
      : MachineFunctionPass(ids[timed == nullptr ? 0 : 1]), watch_(watch), timed_(timed) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    if (timed_ != nullptr) timed_->getAnalysisUsage(usage);
    MachineFunctionPass::getAnalysisUsage(usage);
    usage.setPreservesAll();
  }
  bool runOnMachineFunction(llvm::MachineFunction& /*function*/) override {
    timed_ != nullptr ? watch_.start() : watch_.stop();
    return false;
  }

 private:
  static inline std::array<char, 2> ids{};
  Stopwatch& watch_;
  const llvm::Pass* timed_;
};

class TimingManager : public llvm::legacy::PassManager {
 public:
  explicit TimingManager(Stopwatch& watch) : watch_(watch) {}

  void add(llvm::Pass* pass) override {
    const bool is_selection = pass->getPassName().ends_with("Instruction Selection");
    if (is_selection) PassManager::add(new Click(watch_, pass));
    PassManager::add(pass);
    if (is_selection) PassManager::add(new Click(watch_, nullptr));
  }

 private:
  Stopwatch& watch_;
};

struct Totals {
  std::size_t functions = 0;
  std::size_t instructions = 0;  // Of LLVM's IR.
  Stopwatch preparation;         // The import and the mid-end.
  Stopwatch lowering;
  Stopwatch handover;
  Stopwatch peer;
};

void time_ours(const isa::Target& target, llvm::LLVMTargetMachine& machine,
               const isa::Import& input, Totals& totals) {
  llvm::MachineModuleInfo machine_module(&machine);
  std::optional<isa::Vocabulary> vocabulary;
  for (const ir::Function& function : input.functions) {
    llvm::Function& source = *input.module->getFunction(function.name);
    ++totals.functions;
    totals.instructions += source.getInstructionCount();
    llvm::MachineFunction& made = machine_module.getOrCreateMachineFunction(source);
    totals.lowering.start();
    {
      const isa::MachineFunction lowered = isa::lower(target, function, {.tail_calls = true});
      totals.lowering.stop();
      totals.handover.start();
      for (const isa::MachineSymbol& symbol : lowered.symbols) isa::declare(*input.module, symbol);
      if (!vocabulary) vocabulary.emplace(made.getSubtarget());
      isa::hand_over(lowered, made, *vocabulary);
    }
    totals.handover.stop();
    machine_module.deleteMachineFunctionFor(source);
  }
}

void time_peer(llvm::LLVMTargetMachine& machine, llvm::Module& module, Stopwatch& watch) {
  TimingManager passes(watch);
  passes.add(new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  llvm::TargetPassConfig* config = machine.createPassConfig(passes);
  config->setDisableVerify(true);
  passes.add(config);
  passes.add(new llvm::MachineModuleInfoWrapperPass(&machine));
  if (config->addISelPasses()) throw Failure("LLVM has no instruction selector for this target");
  config->setInitialized();
  passes.add(llvm::createFreeMachineFunctionPass());
  passes.run(module);
}

void measure(const isa::Target& target, const std::string& passes, const std::string& path,
             Totals& totals) {
  const auto machine = isa::make_machine(target, /*optimise=*/true);
  const std::string contents = read_file(path);
  totals.preparation.start();
  isa::Import ours = isa::import_module(path, contents, target.triple);
  aegraph::Pipeline pipeline = {.passes = aegraph::parse_passes(passes)};
  pipeline.aegraph.machine = isa::describe_machine(target);
  aegraph::run_pipeline(ours.functions, pipeline);
  totals.preparation.stop();
  time_ours(target, *machine, ours, totals);

  for (const isa::Fallback& fallback : ours.fallbacks)
    ours.module->getFunction(fallback.name)->deleteBody();
  time_peer(*machine, *ours.module, totals.peer);
}

}  // namespace

// selection_bench ISA prints how LLVM knows the target; with PASSES and FILES, it measures.
int main(int count, char** words) {
  const isa::Target* target = count > 1 ? isa::find_target(words[1]) : nullptr;
  if (target == nullptr) return 2;
  if (count == 2) {
    fmt::print("{}\n{}\n{}\n{}\n", target->triple, target->cpu, target->llvm_features(),
               target->abi);
    return 0;
  }
  Totals totals;
  for (int i = 3; i < count; ++i) measure(*target, words[2], words[i], totals);
  fmt::print("{} {} {} {} {} {}\n", totals.functions, totals.instructions,
             totals.preparation.seconds(), totals.lowering.seconds(), totals.handover.seconds(),
             totals.peer.seconds());
  return 0;
}
