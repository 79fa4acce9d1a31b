#include "tests/bench/cfg/llvm_peer.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <stdexcept>

namespace skerry::bench {
namespace {

using ir::BlockId;
using ir::ValueId;

// Every value is an i64, and every instruction but a constant is a call that LLVM cannot look into.
class Mirror {
 public:
  Mirror(llvm::Module& module, const ir::Function& source)
      : word_(llvm::Type::getInt64Ty(module.getContext())),
        opaque_(module.getOrInsertFunction("opaque", llvm::FunctionType::get(word_, true))),
        function_(llvm::Function::Create(llvm::FunctionType::get(word_, false),
                                         llvm::Function::ExternalLinkage, "", module)),
        values_(source.value_count()) {
    while (blocks_.size() < source.blocks.size())
      blocks_.add(llvm::BasicBlock::Create(module.getContext(), "", function_));
    const cfg::DepthFirstSearch search = cfg::search_depth_first(source);
    for (const BlockId block : search.preorder) add_code(source, block);
    for (const BlockId block : search.preorder) add_arguments(source, block);
  }

  void delete_edge(cfg::EdgeRef edge) {
    llvm::BasicBlock* block = blocks_[edge.source];
    llvm::Instruction* branch = block->getTerminator();
    llvm::BasicBlock* other = branch->getSuccessor(edge.position == 0 ? 1 : 0);
    branch->getSuccessor(edge.position)->removePredecessor(block, /*KeepOneInputPHIs=*/true);
    if (branch->getNumSuccessors() == 2) {
      branch->eraseFromParent();
      llvm::BranchInst::Create(other, block);
    } else {
      for (llvm::PHINode& phi : other->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(block), block);
      branch->setSuccessor(edge.position, other);
    }
    llvm::EliminateUnreachableBlocks(*function_, nullptr, /*KeepOneInputPHIs=*/true);
  }

  void rebuild() {
    llvm::DominatorTree dominators(*function_);
    llvm::LoopInfo loops(dominators);
    for (llvm::Loop* loop : loops)
      llvm::simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
    for (llvm::Loop* loop : loops) llvm::formLCSSARecursively(*loop, dominators, &loops, nullptr);
  }

 private:
  void add_code(const ir::Function& source, BlockId id) {
    llvm::BasicBlock* block = blocks_[id];
    for (const ValueId parameter : source.blocks[id].parameters) {
      values_[parameter] =
          id == ir::Function::entry
              ? static_cast<llvm::Value*>(llvm::CallInst::Create(opaque_, {}, "", block))
              : llvm::PHINode::Create(word_, 2, "", block);
    }
    std::vector<llvm::Value*> operands;
    for (const ValueId instruction : source.blocks[id].instructions) {
      const ir::Node& node = source[instruction];
      operands.clear();
      for (const ValueId operand : source.operands(instruction))
        operands.push_back(values_[operand]);
      if (ir::is_terminator(node.opcode)) break;
      llvm::Value* made =
          node.is(ir::Opcode::iconst)
              ? static_cast<llvm::Value*>(llvm::ConstantInt::get(word_, node.immediates[0]))
              : llvm::CallInst::Create(opaque_, operands, "", block);
      for (std::size_t i = 0; i < node.result_count; ++i)
        values_[ir::Function::result(instruction, i)] = made;
    }
    const std::vector<ir::Edge>& edges = source.blocks[id].successors;
    if (edges.empty()) {
      llvm::ReturnInst::Create(word_->getContext(),
                               operands.empty() ? llvm::ConstantInt::get(word_, 0) : operands[0],
                               block);
    } else if (edges.size() == 1) {
      llvm::BranchInst::Create(blocks_[edges[0].target], block);
    } else {
      auto* table =
          llvm::SwitchInst::Create(operands[0], blocks_[edges[0].target], edges.size(), block);
      for (std::size_t i = 1; i < edges.size(); ++i)
        table->addCase(llvm::ConstantInt::get(word_, i), blocks_[edges[i].target]);
    }
  }

  // In LLVM, parallel edges must pass the same values.
  void add_arguments(const ir::Function& source, BlockId id) {
    for (const ir::Edge& edge : source.blocks[id].successors) {
      std::size_t position = 0;
      for (llvm::PHINode& phi : blocks_[edge.target]->phis()) {
        const int twin = phi.getBasicBlockIndex(blocks_[id]);
        phi.addIncoming(twin >= 0 ? phi.getIncomingValue(twin) : values_[edge.arguments[position]],
                        blocks_[id]);
        ++position;
      }
    }
  }

  llvm::IntegerType* word_;
  llvm::FunctionCallee opaque_;
  llvm::Function* function_;
  Store<BlockId, llvm::BasicBlock*> blocks_;
  Store<ValueId, llvm::Value*> values_;
};

}  // namespace

void delete_in_llvm(std::span<const Workload> workloads,
                    const std::function<void(const std::function<void()>&)>& time) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("mirror", context);
  std::vector<Mirror> mirrors;
  for (const Workload& workload : workloads)
    mirrors.emplace_back(module, workload.function).rebuild();
  time([&] {
    for (std::size_t i = 0; i < mirrors.size(); ++i) {
      for (const cfg::EdgeRef edge : workloads[i].deletions) {
        mirrors[i].delete_edge(edge);
        mirrors[i].rebuild();
      }
    }
  });
  if (llvm::verifyModule(module, &llvm::errs())) throw std::logic_error("the mirror is invalid");
}

}  // namespace skerry::bench
