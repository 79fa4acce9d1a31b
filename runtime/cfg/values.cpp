// Uses of values, and closing a region: making its values leave it only as arguments.
//
// Take a use outside the region, and the first block on the dominator tree's path from the
// definition to the use that is outside too: the frontier. That block gets a parameter for the
// value, and the use takes the parameter. The argument on each edge into the block is a new use,
// which is closed in the same way. No other block needs a parameter, so no search is made for them.
//
// A loop is always closed. Any other region is closed before it is copied, after which the copy
// needs no repair of SSA at all.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

template <class Visit>
void Graph::visit_uses(ValueId user, Visit visit) {
  for (ValueId& operand : function_.operands(user)) visit(operand);
  if (function_[user].result_count != 0) return;
  ir::Block& block = function_.blocks[homes_[user]];
  if (user != block.instructions.back()) return;
  counts_.steps += block.successors.size();
  for (ir::Edge& edge : block.successors) {
    for (ValueId& argument : edge.arguments) visit(argument);
  }
}

void Graph::note_use(ValueId value, ValueId user) {
  if (!has_uses_) return;
  Id<Use>& first = first_uses_[value];
  if (!first || uses_[first].user != user) first = uses_.add({user, first});
}

void Graph::note_uses(ValueId user) {
  visit_uses(user, [&](ValueId value) { note_use(value, user); });
}

[[gnu::flatten]] void Graph::need_uses() {
  if (std::exchange(has_uses_, true)) return;
  first_uses_ = Store<ValueId, Id<Use>>(function_.value_count());
  uses_.resize(0);
  uses_.reserve(function_.value_count() * 3 / 2);
  const auto note = [&](ValueId value, ValueId user) {
    Id<Use>& first = first_uses_[value];
    if (!first || uses_[first].user != user) first = uses_.add({user, first});
  };
  for (const ir::Block& block : function_.blocks) {
    for (const ValueId instruction : block.instructions) {
      for (const ValueId operand : function_.operands(instruction)) note(operand, instruction);
    }
    for (const ir::Edge& edge : block.successors) {
      for (const ValueId argument : edge.arguments) note(argument, block.instructions.back());
    }
  }
}

ir::Values Graph::users(ValueId value) {
  need_uses();
  ir::Values found;
  for (Id<Use> use = first_uses_[value]; use; use = uses_[use].next, ++counts_.steps) {
    if (homes_[uses_[use].user]) found.push_back(uses_[use].user);
  }
  return found;
}

void Graph::replace_uses(ValueId value, ValueId replacement) {
  for (const ValueId user : users(value)) {
    visit_uses(user, [&](ValueId& used) {
      if (used != value) return;
      used = replacement;
      note_use(replacement, user);
    });
  }
}

void Graph::substitute(ValueId parameter, ir::Immediate bits) {
  const ir::Type type = function_.type(parameter);
  ir::Opcode opcode = ir::Opcode::iconst;
  if (ir::is_float(type))
    opcode = type == ir::Type::F32 ? ir::Opcode::f32const : ir::Opcode::f64const;
  const ValueId constant = function_.make(opcode, std::span(&type, 1), {}, {&bits, 1});
  grow();
  const BlockId block = homes_[constant] = homes_[parameter];
  std::vector<ValueId>& instructions = function_.blocks[block].instructions;
  instructions.insert(instructions.begin(), constant);
  counts_.steps += instructions.size() / 16;
  replace_uses(parameter, constant);
  start_repair();
  finish_edit("substitute", true);
}

class Graph::Closer {
 public:
  explicit Closer(Graph& graph) : graph_(graph) {}

  // Across a whole function, a use may be very far from its loop. It then pays to index the trees.
  void index_loops() {
    const Membership<LoopId>& nesting = graph_.flow_.loops.nesting;
    outer_loops_.emplace(nesting, nesting.subtree(LoopForest::root), graph_.levels_.size());
  }

  void close_loops(BlockId block) {
    graph_.counts_.steps += graph_.function_.blocks[block].instructions.size();
    const LoopId own = graph_.loop_of(block);
    for (const ValueId user : graph_.function_.blocks[block].instructions) {
      graph_.visit_uses(user, [&](ValueId& used) {
        const LoopId loop = graph_.loop_of(graph_.homes_[used]);
        if (loop != own && loop != LoopForest::root) set(used, outside_loops(used, block), user);
      });
    }
  }

  void close_region(std::span<const BlockId> region) {
    region_.assign(region.begin(), region.end());
    std::ranges::sort(region_);
    for (const BlockId block : region) {
      const ir::Block& code = graph_.function_.blocks[block];
      for (const ValueId parameter : code.parameters) close_uses(parameter);
      for (const ValueId instruction : code.instructions) {
        for (std::size_t i = 0; i < graph_.function_[instruction].result_count; ++i)
          close_uses(ir::Function::result(instruction, i));
      }
    }
  }

  // Gives each new parameter its arguments, in the order in which they were added.
  void finish() {
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const auto [value, block] = pending_[i];
      for (const EdgeRef edge : graph_.predecessors(block)) {
        const ValueId argument = outside_region(value, edge.source);
        edge_at(graph_.function_, edge).arguments.push_back(argument);
        graph_.note_use(argument, graph_.terminator(edge.source));
      }
    }
  }

 private:
  static std::uint64_t key(std::uint32_t index, BlockId block) {
    return std::uint64_t{index} << 32 | block.index();
  }

  bool is_in_region(BlockId block) const { return std::ranges::binary_search(region_, block); }

  void set(ValueId& used, ValueId value, ValueId user) {
    if (std::exchange(used, value) != value) graph_.note_use(value, user);
  }

  void close_uses(ValueId value) {
    for (const ValueId user : graph_.users(value)) {
      if (graph_.homes_[user] == graph_.homes_[value]) continue;
      graph_.visit_uses(user, [&](ValueId& used) {
        if (used == value) set(used, outside_region(value, graph_.homes_[user]), user);
      });
    }
  }

  // What stands for a value in a block.
  ValueId outside_region(ValueId value, BlockId user) {
    if (is_in_region(graph_.homes_[value]) && !is_in_region(user)) {
      value = parameter(value,
                        climb(LoopId(), user, [&](BlockId block) { return is_in_region(block); }));
    }
    return outside_loops(value, user);
  }

  bool contains(LoopId loop, BlockId block) const {
    if (!outer_loops_ || loop == LoopForest::root) return graph_.contains(loop, block);
    return outer_loops_->contains(loop, graph_.loop_of(block));
  }

  ValueId outside_loops(ValueId value, BlockId user) {
    for (;; ++graph_.counts_.steps) {
      const LoopId loop = graph_.loop_of(graph_.homes_[value]);
      if (contains(loop, user)) return value;
      const auto is_inside = [&](BlockId block) { return contains(loop, block); };
      value = parameter(
          value, outer_loops_ ? search(graph_.homes_[value], user) : climb(loop, user, is_inside));
    }
  }

  template <class IsInside>
  BlockId climb(LoopId loop, BlockId user, IsInside is_inside) {
    BlockId frontier = user;
    boost::container::small_vector<BlockId, 8> passed;
    for (; !is_inside(graph_.dominator(frontier)); frontier = graph_.dominator(frontier)) {
      if (const auto known = frontiers_.find(key(loop.index(), frontier));
          known != frontiers_.end()) {
        frontier = known->second;
        break;
      }
      passed.push_back(frontier);
    }
    graph_.counts_.steps += passed.size();
    // A short climb is quicker to repeat than to remember.
    if (passed.size() <= passed.static_capacity) return frontier;
    for (const BlockId block : passed) frontiers_[key(loop.index(), block)] = frontier;
    return frontier;
  }

  BlockId search(BlockId home, BlockId user) {
    if (!dominators_)
      dominators_.emplace(graph_.flow_.dominators, ir::Function::entry,
                          graph_.function_.blocks.size());
    return dominators_->highest(user, [&](BlockId block) {
      return dominators_->depth(block) > dominators_->depth(home) &&
             !contains(graph_.loop_of(home), block);
    });
  }

  ValueId parameter(ValueId value, BlockId block) {
    const auto [entry, is_new] = parameters_.try_emplace(key(value.index(), block));
    if (is_new) {
      entry->second = graph_.function_.add_parameter(block, graph_.function_.type(value));
      graph_.homes_.resize(graph_.function_.value_count());
      graph_.homes_[entry->second] = block;
      if (graph_.has_uses_) graph_.first_uses_.resize(graph_.function_.value_count());
      pending_.emplace_back(value, block);
    }
    return entry->second;
  }

  Graph& graph_;
  boost::container::small_vector<BlockId, 4> region_;  // Sorted.
  std::optional<Subtrees<LoopId>> outer_loops_;
  std::optional<Ancestors<BlockId>> dominators_;
  boost::unordered_flat_map<std::uint64_t, BlockId> frontiers_;   // By loop and block.
  boost::unordered_flat_map<std::uint64_t, ValueId> parameters_;  // By value and block.
  boost::container::small_vector<std::pair<ValueId, BlockId>, 8> pending_;
};

void Graph::close_all_loops() {
  if (!flow_.loops.nesting.first(LoopForest::root)) return;
  close_far_loops_for(function_.blocks.id_list());
}

void Graph::close_far_loops_for(std::span<const BlockId> blocks) {
  Closer closer(*this);
  closer.index_loops();
  for (const BlockId block : blocks) closer.close_loops(block);
  closer.finish();
}

void Graph::close_loops_for(std::span<const BlockId> blocks) {
  Closer closer(*this);
  for (const BlockId block : blocks) closer.close_loops(block);
  closer.finish();
}

void Graph::close_region(std::span<const BlockId> region) {
  Closer closer(*this);
  closer.close_region(region);
  closer.finish();
}

}  // namespace skerry::cfg
