#include "runtime/cfg/tidy.hpp"

#include <algorithm>

#include "runtime/cfg/edges.hpp"

namespace skerry::cfg {
namespace {

class Tidier {
 public:
  explicit Tidier(ir::Function& function)
      : function_(function),
        search_(search_depth_first(function)),
        replacements_(function.value_count()),
        use_counts_(function.value_count()) {}

  void run() {
    find_redundant_parameters();
    for (const BlockId block : search_.postorder) replace_uses(function_.blocks[block]);
    Store<BlockId, std::uint8_t> is_bypassed(function_.blocks.size());
    for (const BlockId block : search_.postorder) {
      ir::Values& parameters = function_.blocks[block].parameters;
      parameters.erase(
          std::remove_if(parameters.begin(), parameters.end(),
                         [&](ValueId id) { return static_cast<bool>(replacements_[id]); }),
          parameters.end());
      is_bypassed[block] = only_forwards(function_.blocks[block]) ? 1 : 0;
    }
    // In postorder, the block that is bypassed has had its turn, so one step is enough.
    for (const BlockId block : search_.postorder) {
      for (ir::Edge& edge : function_.blocks[block].successors) {
        if (is_bypassed[edge.target] != 0) bypass(edge);
      }
    }
    lay_out();
  }

 private:
  ValueId resolve(ValueId value) const {
    while (replacements_[value]) value = replacements_[value];
    return value;
  }

  void find_redundant_parameters() {
    const Predecessors predecessors = find_predecessors(function_, search_);
    for (const BlockId block : search_.postorder | std::views::reverse) {
      const ir::Values& parameters = function_.blocks[block].parameters;
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        ValueId only;
        const bool is_redundant = std::ranges::all_of(predecessors[block], [&](EdgeRef edge) {
          const ValueId argument = resolve(edge_at(function_, edge).arguments[i]);
          if (!only && argument != parameters[i]) only = argument;
          return argument == only || argument == parameters[i];
        });
        if (is_redundant) replacements_[parameters[i]] = only;
      }
    }
  }

  void replace_uses(ir::Block& block) {
    const auto use = [&](ValueId value) {
      value = resolve(value);
      ++use_counts_[value];
      return value;
    };
    for (const ValueId instruction : block.instructions) {
      for (ValueId& operand : function_.operands(instruction)) operand = use(operand);
    }
    for (ir::Edge& edge : block.successors) {
      const ir::Values& parameters = function_.blocks[edge.target].parameters;
      std::size_t kept = 0;
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (!replacements_[parameters[i]]) edge.arguments[kept++] = use(edge.arguments[i]);
      }
      edge.arguments.resize(kept);
    }
  }

  bool only_forwards(const ir::Block& block) const {
    if (block.instructions.size() != 1 || block.successors.size() != 1) return false;
    return std::ranges::all_of(block.parameters, [&](ValueId parameter) {
      return use_counts_[parameter] == std::ranges::count(block.successors[0].arguments, parameter);
    });
  }

  void bypass(ir::Edge& edge) const {
    const ir::Block& block = function_.blocks[edge.target];
    ir::Edge onward = block.successors[0];
    for (ValueId& argument : onward.arguments) {
      const auto parameter = std::ranges::find(block.parameters, argument);
      if (parameter != block.parameters.end())
        argument = edge.arguments[parameter - block.parameters.begin()];
    }
    edge = std::move(onward);
  }

  void lay_out() {
    const DepthFirstSearch search = search_depth_first(function_);
    Store<BlockId, BlockId> renamed(function_.blocks.size());
    Store<BlockId, ir::Block> blocks;
    blocks.reserve(search.postorder.size());
    for (const BlockId block : search.postorder | std::views::reverse)
      renamed[block] = blocks.add(std::move(function_.blocks[block]));
    for (ir::Block& block : blocks) {
      for (ir::Edge& edge : block.successors) edge.target = renamed[edge.target];
    }
    function_.blocks = std::move(blocks);
  }

  ir::Function& function_;
  DepthFirstSearch search_;
  Store<ValueId, ValueId> replacements_;
  Store<ValueId, std::uint32_t> use_counts_;
};

void drop_unused_slots(ir::Function& function) {
  const auto slots = std::exchange(function.slots, {});
  Store<ir::SlotId, ir::SlotId> renamed(slots.size());
  std::vector<ValueId> addresses;
  for (const ir::Block& block : function.blocks) {
    for (const ValueId id : block.instructions) {
      if (!function[id].is(ir::Opcode::stack_addr)) continue;
      addresses.push_back(id);
      renamed[ir::SlotId(function[id].immediates[0])] = ir::SlotId(0);
    }
  }
  for (const ir::SlotId slot : slots.ids()) {
    if (renamed[slot]) renamed[slot] = function.slots.add(slots[slot]);
  }
  for (const ValueId id : addresses)
    function.set_immediate(id, 0, renamed[ir::SlotId(function[id].immediates[0])].index());
}

}  // namespace

ir::Function tidied(ir::Function function) {
  if (function.blocks.size() > 1) Tidier(function).run();
  if (!function.slots.empty()) drop_unused_slots(function);
  return function;
}

}  // namespace skerry::cfg
