// Each block gets an e-graph, whose leaves are what it cannot compute: parameters, the results of
// effects, and the values of other blocks. Those last are free, and rules may look a little way
// into how they were made. Extraction counts shared terms once.
//
// An equality can bring in a leaf that comes later in the block than the value itself, as in
// x = (x ^ t) ^ t. So each class keeps only the nodes that can be computed as early as any.
#include "isa/cli/saturation.hpp"

#include <fmt/format.h>

#include <limits>
#include <map>
#include <ranges>

#include "runtime/cfg/edges.hpp"
#include "runtime/ir/verifier.hpp"
#include "runtime/saturate/extraction.hpp"
#include "skerry/saturate/runner.hpp"

namespace skerry::cc {
namespace {

using ir::BlockId;
using ir::ValueId;
using saturate::ClassId;
using saturate::FlatClassId;

struct Tally {
  std::map<saturate::Stop, std::size_t> stops;  // Of each block's search.
  std::size_t improved = 0;
  double cost_before = 0;
  double cost_after = 0;
};

bool is_pure(const ir::Node& node) {
  return node.kind == ir::Node::Kind::Instruction && cc::is_pure(node.opcode);
}

// Shows `visit` each value that the block uses, and the instruction that does, or none for an edge.
void each_use(ir::Function& function, BlockId block,
              const std::function<void(ValueId& value, ValueId user)>& visit) {
  for (const ValueId user : function.blocks[block].instructions) {
    for (ValueId& operand : function.operands(user)) visit(operand, user);
  }
  for (ir::Edge& edge : function.blocks[block].successors) {
    for (ValueId& argument : edge.arguments) visit(argument, {});
  }
}

class BlockSearch {
 public:
  BlockSearch(ir::Function& function, BlockId block, const aegraph::Costs& costs)
      : function_(function), instructions_(function.blocks[block].instructions), costs_(costs) {}

  // `is_root` marks what effects, edges and other blocks use. Each is given its `replacement`.
  void run(const Store<ValueId, bool>& is_root, Store<ValueId, ValueId>& replacement,
           std::size_t nodes, Tally& tally) {
    const double before = add_block();
    std::vector<ValueId> roots;
    for (const ValueId id : instructions_) {
      if (is_pure(function_[id]) && is_root[id]) roots.push_back(id);
    }
    if (roots.empty()) return;
    saturate::Options options = {.back_off = saturate::BackOff{nodes / 4, 2}};
    // No limit is on the clock, so the output does not depend on the machine's load.
    options.limits = {max_iterations, graph_.node_count() + nodes,
                      std::numeric_limits<double>::infinity()};
    ++tally.stops[saturate::run(graph_, saturation_rules(), options).stop];
    flatten();
    for (const ValueId id : roots) flat_.roots.push_back(flat_class(classes_.at(id)));
    chosen_ = *extract_dag(flat_);
    tally.cost_before += before;
    tally.cost_after += std::min(before, chosen_.dag_cost);
    if (chosen_.dag_cost >= before) return;
    ++tally.improved;
    made_.resize(flat_.class_count);
    for (const ValueId id : std::exchange(instructions_, {})) {
      if (!is_pure(function_[id])) {
        instructions_.push_back(id);
      } else if (is_root[id]) {
        replacement[id] = emit(flat_class(classes_.at(id)));
      }
    }
  }

 private:
  static constexpr std::size_t max_iterations = 12;
  static constexpr unsigned sight = 3;  // Levels of instructions in other blocks.

  struct Leaf {
    ValueId value;
    std::size_t time;  // 0 if it comes before the block, and else 1 past its position.
  };

  ClassId add_leaf(ValueId id, std::size_t time) {
    const saturate::TermId term =
        terms_.leaf(std::to_string(id.index()), static_cast<std::uint32_t>(function_.type(id)));
    leaves_[terms_.head(term)] = {id, time};
    return classes_[id] = graph_.add(term);
  }

  ClassId add_instruction(ValueId id, unsigned depth) {
    const ir::Node& node = function_[id];
    std::vector<ClassId> operands;
    for (const ValueId operand : function_.operands(id)) operands.push_back(add(operand, depth));
    const std::size_t immediates =
        std::ranges::count(info(node.opcode).parameters, skerry_1::ParameterInfo::Kind::Immediate,
                           &skerry_1::ParameterInfo::kind);
    return graph_.add(terms_.symbol(static_cast<std::uint16_t>(node.opcode),
                                    static_cast<std::uint32_t>(node.type), operands.size(),
                                    std::span(node.immediates).first(immediates)),
                      operands);
  }

  ClassId add(ValueId id, unsigned depth) {
    if (const auto found = classes_.find(id); found != classes_.end()) return found->second;
    const ClassId leaf = add_leaf(id, 0);
    if (is_pure(function_[id]) && (depth < sight || function_.operands(id).empty()))
      graph_.merge(leaf, add_instruction(id, depth + 1));
    return leaf;
  }

  // Returns the cost of its pure instructions.
  double add_block() {
    double cost = 0;
    for (std::size_t time = 1; const ValueId id : instructions_) {
      const ir::Node& node = function_[id];
      if (is_pure(node)) {
        classes_[id] = add_instruction(id, 0);
        cost += costs_.of(node.opcode, node.type);
      } else {
        for (std::size_t i = 0; i < node.result_count; ++i)
          add_leaf(ir::Function::result(id, i), time);
      }
      ++time;
    }
    return cost;
  }

  FlatClassId flat_class(ClassId id) const { return FlatClassId(index(graph_.find(id))); }

  void flatten() {
    std::vector<std::size_t> earliest(graph_.id_count(), std::numeric_limits<std::size_t>::max());
    const auto time_of = [&](const saturate::Node& node) {
      std::size_t time = node.opcode == saturate::leaf_opcode ? leaves_.at(node.symbol).time : 0;
      for (const ClassId operand : node.operands()) time = std::max(time, earliest[index(operand)]);
      return time;
    };
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const saturate::Node& node : graph_.nodes()) {
        std::size_t& time = earliest[index(graph_.find(node.id))];
        has_changed = has_changed || time_of(node) < time;
        time = std::min(time, time_of(node));
      }
    }
    flat_.class_count = graph_.id_count();
    for (const saturate::Node& node : graph_.nodes()) {
      if (time_of(node) > earliest[index(graph_.find(node.id))]) continue;
      saturate::FlatGraph::Node flat = {flat_class(node.id), 0, {}};
      if (node.opcode != saturate::leaf_opcode) {
        flat.cost = costs_.of(static_cast<ir::Opcode>(node.opcode),
                              static_cast<ir::Type>(terms_[node.symbol].type));
      }
      for (const ClassId operand : node.operands()) flat.operands.push_back(flat_class(operand));
      flat_.nodes.add(std::move(flat));
      symbols_.add(node.symbol);
    }
  }

  ValueId emit(FlatClassId root) {
    const auto operands_of = [&](FlatClassId id) -> const auto& {
      return flat_.nodes[chosen_.choice[id]].operands;
    };
    const auto make = [&](FlatClassId id) {
      const saturate::SymbolId head = symbols_[chosen_.choice[id]];
      const saturate::Symbol& symbol = terms_[head];
      if (symbol.opcode == saturate::leaf_opcode) {
        made_[id] = leaves_.at(head).value;
        return;
      }
      std::vector<ValueId> operands;
      for (const FlatClassId operand : operands_of(id)) operands.push_back(made_[operand]);
      const std::vector<ir::Immediate> immediates(symbol.immediates.begin(),
                                                  symbol.immediates.end());
      made_[id] = function_.make(static_cast<ir::Opcode>(symbol.opcode),
                                 static_cast<ir::Type>(symbol.type), operands, immediates);
      instructions_.push_back(made_[id]);
    };
    saturate::detail::parts_first(
        root, operands_of, [&](FlatClassId id) { return static_cast<bool>(made_[id]); }, make);
    return made_[root];
  }

  ir::Function& function_;
  std::vector<ValueId>& instructions_;
  const aegraph::Costs& costs_;
  saturate::Terms terms_;
  saturate::EGraph graph_{terms_};
  std::map<ValueId, ClassId> classes_;
  std::map<saturate::SymbolId, Leaf> leaves_;
  saturate::FlatGraph flat_;
  Store<saturate::FlatNodeId, saturate::SymbolId> symbols_;
  saturate::Extraction chosen_;
  Store<FlatClassId, ValueId> made_;
};

Store<ValueId, bool> find_roots(ir::Function& function) {
  Store<ValueId, BlockId> homes(function.value_count());
  for (const BlockId block : function.blocks.ids()) {
    for (const ValueId id : function.blocks[block].instructions) homes[id] = block;
  }
  Store<ValueId, bool> is_root(function.value_count());
  for (const BlockId block : function.blocks.ids()) {
    each_use(function, block, [&](ValueId value, ValueId user) {
      if (!user || !is_pure(function[user]) || homes[value] != block) is_root[value] = true;
    });
  }
  return is_root;
}

// A block may have stopped using what an earlier one made for it.
void drop_unused(ir::Function& function, std::span<const BlockId> postorder) {
  Store<ValueId, std::size_t> uses(function.value_count());
  for (const BlockId block : function.blocks.ids())
    each_use(function, block, [&](ValueId value, ValueId /*user*/) { ++uses[value]; });
  const auto is_dead = [&](ValueId id) { return uses[id] == 0 && is_pure(function[id]); };
  for (const BlockId block : postorder) {
    std::vector<ValueId>& instructions = function.blocks[block].instructions;
    for (const ValueId id : instructions | std::views::reverse) {
      if (!is_dead(id)) continue;
      for (const ValueId operand : function.operands(id)) --uses[operand];
    }
    std::erase_if(instructions, is_dead);
  }
}

void saturate_function(ir::Function& function, const aegraph::Costs& costs, std::size_t nodes,
                       Tally& tally) {
  const Store<ValueId, bool> is_root = find_roots(function);
  Store<ValueId, ValueId> replacement(function.value_count());
  const auto replace = [&](ValueId& value, ValueId /*user*/) {
    if (value.index() < replacement.size() && replacement[value]) value = replacement[value];
  };
  const std::vector<BlockId> postorder = cfg::search_depth_first(function).postorder;
  for (const BlockId block : postorder | std::views::reverse) {
    each_use(function, block, replace);
    BlockSearch(function, block, costs).run(is_root, replacement, nodes, tally);
  }
  for (const BlockId block : function.blocks.ids()) each_use(function, block, replace);
  drop_unused(function, postorder);
}

}  // namespace

std::string saturate_blocks(std::span<ir::Function> functions, const aegraph::Costs& costs,
                            std::size_t nodes) {
  Tally tally;
  for (ir::Function& function : functions) {
    saturate_function(function, costs, nodes, tally);
    ir::expect_valid(function, "saturation");
  }
  std::size_t blocks = 0;
  std::string reasons;
  for (const auto& [stop, count] : tally.stops) {
    blocks += count;
    reasons += fmt::format("; {}: {}", name_of(stop), count);
  }
  return fmt::format("saturation: {} of {} blocks improved, from a cost of {} to {}{}\n",
                     tally.improved, blocks, tally.cost_before, tally.cost_after, reasons);
}

}  // namespace skerry::cc
