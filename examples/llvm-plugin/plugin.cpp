// The pass `peephole`, for `opt -load-pass-plugin` and `clang -fpass-plugin`.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/Utils/Local.h>

#include "host.hpp"

namespace peephole {
namespace {

// A round visits each instruction once, so the next one sees what it made.
constexpr int max_rounds = 16;

// Takes the first result. Matchers build nothing until a rule has matched, so nothing is wasted.
bool rewrite(llvm::Instruction& instruction, llvm::OptimizationRemarkEmitter& remarks) {
  Host host = {&instruction};
  llvm::Value* result = nullptr;
  simplify(host, &instruction, [&](const Rewrite<llvm::Value*>& found) {
    result = found.value;
    return false;
  });
  if (result == nullptr) return false;
  remarks.emit([&] {
    return llvm::OptimizationRemark("peephole", "Rule", &instruction)
           << host.last_rule << " in " << instruction.getFunction()->getName();
  });
  instruction.replaceAllUsesWith(result);
  return true;
}

struct Pass : llvm::PassInfoMixin<Pass> {
  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    auto& remarks = analyses.getResult<llvm::OptimizationRemarkEmitterAnalysis>(function);
    // This leaves out unreachable blocks, where an instruction may be its own operand.
    const llvm::ReversePostOrderTraversal<llvm::Function*> blocks(&function);
    llvm::PreservedAnalyses preserved = llvm::PreservedAnalyses::all();
    for (int round = 0; round < max_rounds; ++round) {
      llvm::SmallVector<llvm::WeakTrackingVH> replaced;
      for (llvm::BasicBlock* block : blocks) {
        for (llvm::Instruction& instruction : *block) {
          if (!instruction.use_empty() && rewrite(instruction, remarks))
            replaced.emplace_back(&instruction);
        }
      }
      if (replaced.empty()) break;
      llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
      preserved = llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
    }
    return preserved;
  }
};

void register_pass(llvm::PassBuilder& builder) {
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& passes, auto /*inner*/) {
        if (name == "peephole") passes.addPass(Pass());
        return name == "peephole";
      });
  // Once before LLVM's own peephole pass has seen the code, and then after each run of it.
  builder.registerPipelineEarlySimplificationEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(llvm::createModuleToFunctionPassAdaptor(Pass()));
      });
  builder.registerPeepholeEPCallback(
      [](llvm::FunctionPassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(Pass());
      });
}

}  // namespace
}  // namespace peephole

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "peephole", "1", peephole::register_pass};
}
