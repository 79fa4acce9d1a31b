#include "isa/cli/pipeline.hpp"

#include <fmt/format.h>

#include "isa/cli/inlining.hpp"
#include "isa/cli/observer.hpp"
#include "isa/cli/saturation.hpp"
#include "isa/cli/tools.hpp"
#include "isa/cli/user_rules.hpp"
#include "isa/llvm/codegen.hpp"
#include "isa/llvm/guard.hpp"
#include "isa/lower/costs.hpp"
#include "runtime/ir/verifier.hpp"

namespace skerry::cc {

void run_mid_end(const Arguments& arguments, Program& program) {
  if (!arguments.optimise) return;
  aegraph::Pipeline pipeline = {.passes = arguments.passes, .checks = arguments.check_cfg};
  pipeline.aegraph.machine = isa::describe_machine(*arguments.target);
  pipeline.is_big_endian = arguments.target->is_big_endian;
  if (!arguments.rules.empty()) pipeline.aegraph.extra_rules = load_rules(arguments.rules);
  pipeline.inlining = [&](const ir::Function& function) {
    return inlining_of(*arguments.target, program, function);
  };
  Observer observer(arguments, pipeline);
  program.tally = aegraph::run_pipeline(program.functions, pipeline);
  if (arguments.stats && arguments.command == "opt") program.profile = observer.statistics();
  program.drawings = observer.drawings();
  for (const ir::Function& function : program.functions) ir::expect_valid(function, "the mid-end");
  if (arguments.saturation_nodes == 0) return;
  program.profile += saturate_blocks(program.functions, pipeline.aegraph.machine.costs,
                                     arguments.saturation_nodes);
}

std::vector<isa::MachineFunction> run_back_end(const Arguments& arguments, Program& program) {
  std::vector<isa::MachineFunction> lowered;
  for (const ir::Function& function : program.functions) {
    try {
      lowered.push_back(
          isa::lower(*arguments.target, function, {.tail_calls = arguments.optimise}));
    } catch (const isa::Unsupported& unsupported) {
      program.fall_back(function, unsupported.what());
    }
  }
  if (!arguments.optimise) return lowered;
  const std::set<std::string> dropped = drop_unused_functions(program);
  std::erase_if(lowered, [&](const isa::MachineFunction& function) {
    return dropped.contains(function.name);
  });
  return lowered;
}

std::string emit(const Arguments& arguments, const Program& program,
                 std::span<const isa::MachineFunction> lowered, bool verify) {
  const isa::LlvmGuard guard(arguments.file.string(), "LLVM crashed while it compiled this file");
  try {
    return isa::emit_object(
        *arguments.target, program.module.get(), lowered,
        {.optimise = arguments.optimise, .assembly = arguments.assembly, .verify = verify});
  } catch (const isa::Uncompilable& error) {
    throw Rejection(fmt::format("{}: error: {}\n", arguments.file.string(), error.what()));
  }
}

}  // namespace skerry::cc
