// Which calls to inline.
#include <map>

#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

// In instructions.
constexpr std::size_t max_size_when_cold = 10;
constexpr std::size_t max_size = 50;
constexpr std::size_t max_size_in_loop = 120;
constexpr std::size_t max_wanted_size = 1000;

// Slots are not shared, so each inlined call adds to the caller's frame, however rarely it runs.
constexpr std::uint64_t max_added_frame = 1024;

std::uint64_t frame_size(const ir::Function& function) {
  std::uint64_t size = 0;
  for (const ir::StackSlot& slot : function.slots)
    size += std::min(slot.size, max_added_frame + 1) + slot.alignment - 1;
  return size;
}

// C lets a call disagree with the definition. A struct that is passed by value would need a copy.
bool is_plain_call(const ir::Signature& call, const ir::Signature& definition) {
  return call == definition && !call.is_variadic &&
         std::ranges::all_of(call.parameters, [](const ir::AbiParameter& parameter) {
           return parameter.struct_size == 0;
         });
}

std::size_t size_limit(const Graph& graph, BlockId block, const Inlinable& callee) {
  if (callee.is_wanted) return max_wanted_size;
  if (graph.function().blocks[block].is_cold) return max_size_when_cold;
  return graph.loop_of(block) == LoopForest::root ? max_size : max_size_in_loop;
}

}  // namespace

std::size_t max_inlined_size(bool is_wanted) {
  return is_wanted ? max_wanted_size : max_size_in_loop;
}

void inline_calls(Graph& graph, Budget& budget, const FindCallee& find) {
  // Deep loops go first. So does the end of a block, so that splitting it moves each instruction
  // once.
  std::map<std::uint32_t, std::vector<ValueId>, std::greater<>> calls_by_level;
  for (const BlockId block : graph.function().blocks.ids()) {
    for (const ValueId id : graph.function().blocks[block].instructions | std::views::reverse) {
      if (graph.function()[id].is(ir::Opcode::call))
        calls_by_level[graph.level(graph.loop_of(block))].push_back(id);
    }
  }

  std::uint64_t added_frame = 0;
  for (const ValueId call : calls_by_level | std::views::values | std::views::join) {
    if (!graph.home(call)) continue;
    const ir::Function& function = graph.function();
    const ir::Callee& target = function.callees[ir::CalleeId(function[call].immediates[0])];
    const Inlinable callee = find(target.symbol);
    if (callee.graph == nullptr || !callee.graph->is_reducible()) continue;
    const std::uint64_t frame = frame_size(callee.graph->function());
    if (callee.size <= size_limit(graph, graph.home(call), callee) &&
        is_plain_call(function.signatures[target.signature], callee.graph->function().signature) &&
        added_frame + frame <= max_added_frame && budget.spend(callee.size)) {
      added_frame += frame;
      graph.inline_call(call, *callee.graph);
    }
  }
}

}  // namespace skerry::cfg
