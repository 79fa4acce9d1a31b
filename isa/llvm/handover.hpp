// Rebuilds selected instructions as LLVM's, in place of its own instruction selection.
#pragma once

#include <memory>

#include "isa/lower/machine.hpp"

namespace llvm {
class MachineFunction;
class TargetSubtargetInfo;
}  // namespace llvm

namespace skerry::isa {

// LLVM's number for each name of one target. It serves any number of functions.
class Vocabulary {
 public:
  explicit Vocabulary(const llvm::TargetSubtargetInfo& target);
  ~Vocabulary();

  class Tables;
  Tables& tables() { return *tables_; }

 private:
  std::unique_ptr<Tables> tables_;
};

// `to` is empty, and its module declares every symbol of `from`. A name that the target lacks is a
// mistake in an instruction's template, and ends the program.
void hand_over(const MachineFunction& from, llvm::MachineFunction& to, Vocabulary& vocabulary);

}  // namespace skerry::isa
