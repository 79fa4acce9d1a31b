#include "isa/cli/inlining.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <algorithm>

namespace skerry::cc {
namespace {

using aegraph::Inlining;
using Functions = std::map<std::string_view, const ir::Function*>;

Inlining wish_of(const llvm::Function& function) {
  // The linker may choose another body for a weak function.
  if (function.isInterposable() || function.hasFnAttribute(llvm::Attribute::NoInline))
    return Inlining::Never;
  const bool is_moved_not_copied = function.hasLocalLinkage() && function.hasOneUse();
  return is_moved_not_copied || function.hasFnAttribute(llvm::Attribute::AlwaysInline)
             ? Inlining::Wanted
             : Inlining::Allowed;
}

// By the linker, by data, or by code that LLVM compiles.
bool is_needed_elsewhere(const llvm::Function& function, const Functions& ours) {
  return !function.hasLocalLinkage() ||
         std::ranges::any_of(function.users(), [&](const llvm::User* user) {
           const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
           return instruction == nullptr || !ours.contains(instruction->getFunction()->getName());
         });
}

// A function may declare more than it still uses.
std::vector<std::string_view> symbols_used(const ir::Function& function) {
  std::vector<std::string_view> names;
  for (const ir::Block& block : function.blocks) {
    for (const ir::ValueId instruction : block.instructions) {
      const ir::Node& node = function[instruction];
      if (node.is(ir::Opcode::call) || node.is(ir::Opcode::func_addr))
        names.emplace_back(function.callees[ir::CalleeId(node.immediates[0])].symbol.name);
      if (node.is(ir::Opcode::symbol_value))
        names.emplace_back(function.globals[ir::GlobalId(node.immediates[0])].symbol.name);
    }
  }
  return names;
}

}  // namespace

Inlining inlining_of(const isa::Target& target, const Program& program,
                     const ir::Function& function) {
  const Inlining wish =
      program.is_clif() ? Inlining::Allowed : wish_of(*program.module->getFunction(function.name));
  try {
    // One that the target cannot lower would make each caller a fallback too.
    if (wish != Inlining::Never) isa::lower(target, function);
  } catch (const isa::Unsupported&) {
    return Inlining::Never;
  }
  return wish;
}

std::set<std::string> drop_unused_functions(Program& program) {
  if (program.is_clif()) return {};
  Functions unreached;
  for (const ir::Function& function : program.functions)
    unreached.emplace(function.name, &function);
  for (const isa::Fallback& fallback : program.fallbacks) unreached.erase(fallback.name);
  std::vector<std::string_view> pending;
  for (const auto& [name, function] : unreached) {
    if (is_needed_elsewhere(*program.module->getFunction(name), unreached)) pending.push_back(name);
  }
  while (!pending.empty()) {
    const auto reached = unreached.extract(pending.back());
    pending.pop_back();
    if (reached) std::ranges::copy(symbols_used(*reached.mapped()), std::back_inserter(pending));
  }

  std::set<std::string> dropped;
  for (const auto& [name, function] : unreached) {
    dropped.emplace(name);
    // What refers to it is in bodies that ours replace.
    llvm::Function* unused = program.module->getFunction(name);
    unused->replaceAllUsesWith(llvm::PoisonValue::get(unused->getType()));
    unused->eraseFromParent();
  }
  std::erase_if(program.functions,
                [&](const ir::Function& function) { return dropped.contains(function.name); });
  program.dropped += dropped.size();
  return dropped;
}

}  // namespace skerry::cc
