#include "isa/cli/pipeline.hpp"

#include "runtime/aegraph/optimize.hpp"
#include "runtime/ir/verifier.hpp"

namespace skerry::cc {

void run_mid_end(const Arguments& arguments, Program& program) {
  if (!arguments.optimise) return;
  for (ir::Function& function : program.functions) {
    function = aegraph::optimize(function);
    ir::expect_valid(function, "the mid-end");
  }
}

std::vector<isa::MachineFunction> run_back_end(const Arguments& arguments, Program& program) {
  std::vector<isa::MachineFunction> lowered;
  for (const ir::Function& function : program.functions) {
    try {
      lowered.push_back(isa::lower(*arguments.target, function));
    } catch (const isa::Unsupported& unsupported) {
      program.fall_back(function, unsupported.what());
    }
  }
  return lowered;
}

}  // namespace skerry::cc
