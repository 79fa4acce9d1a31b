// `a[4 * i + 1]` extends a 32-bit sum on each trip of its loop. The rules of widening.rules move
// that extension inward, and here it moves through the loop's phi, which then counts in 64 bits.
// This file only chooses where that pays.
#include "isa/llvm/import/widening.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "generated/widening.hpp"

namespace skerry::isa {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using widening::Opcode;

constexpr unsigned max_depth = 6;

struct Spelling {
  Instruction::BinaryOps theirs;
  Opcode narrow;
  Opcode wide;
};
constexpr std::array<Spelling, 3> spellings = {{{Instruction::Add, Opcode::add_nsw, Opcode::add},
                                                {Instruction::Sub, Opcode::sub_nsw, Opcode::sub},
                                                {Instruction::Mul, Opcode::mul_nsw, Opcode::mul}}};

// Null unless the value is signed 32-bit arithmetic.
const Spelling* spelling_of(const llvm::Value* value) {
  const auto* operation = dyn_cast<llvm::BinaryOperator>(value);
  if (operation == nullptr || !value->getType()->isIntegerTy(32)) return nullptr;
  const auto* found = std::ranges::find(spellings, operation->getOpcode(), &Spelling::theirs);
  return found != spellings.end() && operation->hasNoSignedWrap() ? found : nullptr;
}

class Widener {
 public:
  explicit Widener(llvm::Function& function)
      : function_(function), loops_(llvm::DominatorTree(function)), out_(function.getContext()) {}

  void run(std::span<Instruction* const> extensions) {
    for (Instruction* extension : extensions) {
      loop_ = loops_.getLoopFor(extension->getParent());
      llvm::Value* narrow = extension->getOperand(0);
      if (!pays(narrow)) continue;
      extension->replaceAllUsesWith(widened(narrow));
      extension->eraseFromParent();
    }
    // Each use takes its own low half, so that only the wide value lives from block to block.
    for (Instruction* narrow : replaced_) {
      for (llvm::Use& use : llvm::make_early_inc_range(narrow->uses())) {
        if (llvm::isa<llvm::PHINode>(use.getUser())) continue;
        out_.SetInsertPoint(llvm::cast<Instruction>(use.getUser()));
        use.set(out_.CreateTrunc(narrow_to_wide_[narrow], narrow->getType()));
      }
      move_after(narrow_to_wide_[narrow]);
      narrow->replaceAllUsesWith(out_.CreateTrunc(narrow_to_wide_[narrow], narrow->getType()));
    }
    for (Instruction* narrow : replaced_) narrow->eraseFromParent();
  }

  // The context of the generated matcher.

  using Value = llvm::Value*;
  using Node = std::pair<Opcode, llvm::User*>;

  static widening::Type type(Value value) {
    return value->getType()->isIntegerTy(32) ? widening::Type::I32 : widening::Type::I64;
  }
  static llvm::SmallVector<Node, 1> nodes(Value value) {
    if (auto* extension = dyn_cast<llvm::SExtInst>(value);
        extension && type(value) == widening::Type::I64)
      return {{Opcode::sext, extension}};
    if (const Spelling* spelling = spelling_of(value))
      return {{spelling->narrow, llvm::cast<llvm::User>(value)}};
    return {};
  }
  static Opcode opcode(Node node) { return node.first; }
  static widening::Immediate immediate(Node /*node*/, std::size_t /*index*/) { return 0; }
  static Value operand(Node node, std::size_t index) { return node.second->getOperand(index); }

  Value make(Opcode opcode, widening::Type /*type*/, std::span<const Value> operands,
             std::span<const widening::Immediate> /*immediates*/) {
    const llvm::IRBuilderBase::InsertPointGuard guard(out_);
    if (opcode == Opcode::sext) return widened(operands[0]);
    return out_.CreateBinOp(std::ranges::find(spellings, opcode, &Spelling::wide)->theirs,
                            operands[0], operands[1]);
  }

 private:
  // A variable of a loop that each trip changes by an invariant amount.
  bool is_counter(Value value) const {
    const auto* phi = dyn_cast<llvm::PHINode>(value);
    if (phi == nullptr || !loops_.isLoopHeader(phi->getParent())) return false;
    const llvm::Loop* loop = loops_.getLoopFor(phi->getParent());
    return llvm::all_of(phi->incoming_values(), [&](const llvm::Use& next) {
      if (!loop->contains(phi->getIncomingBlock(next)) || next == phi) return true;
      const auto* step = dyn_cast<Instruction>(next);
      return spelling_of(next) != nullptr && step->getOperand(0) == phi &&
             loop->isLoopInvariant(step->getOperand(1));
    });
  }

  // Whether the wide value needs no extension in the current loop.
  bool is_free(Value value, unsigned depth) const {
    if (llvm::isa<llvm::Constant>(value) || is_counter(value) ||
        (loop_ != nullptr && loop_->isLoopInvariant(value)))
      return true;
    return depth > 0 && spelling_of(value) != nullptr &&
           llvm::all_of(llvm::cast<Instruction>(value)->operands(),
                        [&](Value operand) { return is_free(operand, depth - 1); });
  }

  // With one free operand there are no more extensions than before.
  bool pays(Value value) const {
    return is_counter(value) ||
           (spelling_of(value) != nullptr &&
            llvm::any_of(llvm::cast<Instruction>(value)->operands(),
                         [&](Value operand) { return is_free(operand, max_depth); }));
  }

  void move_after(Value value) {
    if (auto* instruction = dyn_cast<Instruction>(value)) {
      out_.SetInsertPoint(*instruction->getInsertionPointAfterDef());
    } else {
      out_.SetInsertPointPastAllocas(&function_);
    }
  }

  Value widened_counter(llvm::PHINode* narrow) {
    out_.SetInsertPoint(narrow);
    llvm::PHINode* wide = out_.CreatePHI(out_.getInt64Ty(), narrow->getNumIncomingValues());
    narrow_to_wide_[narrow] = wide;
    const llvm::Loop* outer = std::exchange(loop_, loops_.getLoopFor(narrow->getParent()));
    for (const llvm::Use& next : narrow->incoming_values())
      wide->addIncoming(widened(next), narrow->getIncomingBlock(next));
    loop_ = outer;
    return wide;
  }

  Value widened(Value narrow) {
    if (const Value known = narrow_to_wide_.lookup(narrow)) return known;
    const bool goes_inward = depth_ < 2 * max_depth && pays(narrow);
    ++depth_;
    Value wide = nullptr;
    if (goes_inward && is_counter(narrow)) {
      wide = widened_counter(llvm::cast<llvm::PHINode>(narrow));
    } else {
      move_after(narrow);
      const Value extension = wide = out_.CreateSExt(narrow, out_.getInt64Ty());
      if (goes_inward) {
        widening::simplify(*this, extension, [&](const auto& result) {
          wide = result.value;
          return false;
        });
        if (wide != extension) llvm::cast<Instruction>(extension)->eraseFromParent();
      }
    }
    --depth_;
    // A counter's step may have been widened meanwhile, on the way round its loop.
    if (const Value known = narrow_to_wide_.lookup(narrow); known && known != wide) return known;
    if (goes_inward) replaced_.push_back(llvm::cast<Instruction>(narrow));
    return narrow_to_wide_[narrow] = wide;
  }

  llvm::Function& function_;
  llvm::LoopInfo loops_;
  llvm::IRBuilder<> out_;
  const llvm::Loop* loop_ = nullptr;  // Of the index that is being widened.
  unsigned depth_ = 0;
  llvm::DenseMap<Value, Value> narrow_to_wide_;
  std::vector<Instruction*> replaced_;  // By the low half of their wide values.
};

}  // namespace

void widen_indices(llvm::Function& function) {
  // The value of such a terminator has no one place after it.
  if (function.hasPersonalityFn() || llvm::any_of(function, [](const llvm::BasicBlock& block) {
        return !block.getTerminator()->getType()->isVoidTy();
      }))
    return;
  llvm::EliminateUnreachableBlocks(function);
  std::vector<Instruction*> extensions;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::SExtInst>(instruction) && instruction.getType()->isIntegerTy(64) &&
        instruction.getOperand(0)->getType()->isIntegerTy(32))
      extensions.push_back(&instruction);
  }
  if (!extensions.empty()) Widener(function).run(extensions);
}

}  // namespace skerry::isa
