// The edits that copy code: duplicating a region, and inlining a call.
//
// A copy's dominator tree and loops mirror the original's. Each path through the new graph is a
// path of the old one with some blocks renamed, so outside the region only the blocks that it
// immediately dominated need a new dominator: the nearest that the old one shares with its copy.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

Copies::Copies(std::vector<std::pair<BlockId, BlockId>> blocks) : blocks_(std::move(blocks)) {
  std::ranges::sort(blocks_);
}

BlockId Copies::operator[](BlockId original) const {
  const auto found =
      std::ranges::lower_bound(blocks_, original, {}, &std::pair<BlockId, BlockId>::first);
  return found != blocks_.end() && found->first == original ? found->second : BlockId();
}

// Copies blocks of a graph into the same graph, or into another.
class Graph::Copier {
 public:
  Copier(Graph& to, const Graph& from, std::span<const BlockId> region)
      : to_(to), from_(from), region_(region), copies_(add_blocks()), values_(to.copied_values_) {
    if (values_.size() < from.function_.value_count()) values_.resize(from.function_.value_count());
    for (const BlockId block : region_) copy_values(block);
    for (const BlockId block : region_) rename_uses(block);
    for (const ValueId value : copied_) values_[value] = ValueId();
  }

  const Copies& copies() const { return copies_; }

  // Enters the copies in the tables. Those of blocks and loops directly in `original` go into
  // `loop`.
  void adopt(BlockId dominator, LoopId original, LoopId loop) {
    const auto copy_of = [&](LoopId inner) { return inner == original ? loop : loops_.at(inner); };
    for (const BlockId block : region_) {
      if (from_.loops().is_header(block) && from_.loop_of(block) != original) {
        const LoopId made = to_.flow_.loops.add(copies_[block], to_.function_.blocks.size());
        loops_[from_.loop_of(block)] = made;
        new_loops_.push_back(made);
      }
    }
    to_.grow();
    for (const BlockId block : region_) {
      const BlockId copy = copies_[block];
      to_.adopt(copy);
      for (std::uint32_t i = 0; i < to_.successors(copy).size(); ++i) to_.link({copy, i});
      to_.flow_.dominators.move(copy,
                                block == region_[0] ? dominator : copies_[from_.dominator(block)]);
      const LoopId inner = from_.loop_of(block);
      to_.flow_.loops.bodies.move(copy, copy_of(inner));
      if (inner == original || !from_.loops().is_header(block)) continue;
      to_.flow_.loops.nesting.move(loops_.at(inner), copy_of(from_.loops().parent(inner)));
      to_.levels_[loops_.at(inner)] = to_.level(loop) + from_.level(inner) - from_.level(original);
    }
  }

  std::span<const LoopId> new_loops() const { return new_loops_; }

  // For a copy within one graph, once both ways into it are in the dominator tree under `top`.
  void rejoin(BlockId top) {
    for (const BlockId block : region_) {
      boost::container::small_vector<BlockId, 8> outside;
      for (const BlockId child : to_.flow_.dominators.members(block)) {
        if (!copies_[child] && child != copies_[region_[0]]) outside.push_back(child);
      }
      if (outside.empty()) continue;
      const std::array<EdgeRef, 2> both = {{{block}, {copies_[block]}}};
      const BlockId common = to_.common_dominator(both, top).block;
      for (const BlockId child : outside) to_.flow_.dominators.move(child, common);
    }
  }

  // An edge from a block of the same loop as its original spoils nothing but a header.
  void normalize() {
    boost::container::small_vector<BlockId, 8> targets;
    for (const BlockId block : region_) {
      const BlockId copy = copies_[block];
      for (const ir::Edge& edge : to_.successors(copy)) {
        if (to_.loop_of(copy) != to_.loop_of(block) || to_.loops().is_header(edge.target))
          targets.push_back(edge.target);
      }
    }
    std::ranges::sort(targets);
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    for (const BlockId target : targets) to_.normalize(target);
  }

 private:
  Copies add_blocks() {
    std::vector<std::pair<BlockId, BlockId>> pairs;
    pairs.reserve(region_.size());
    for (const BlockId block : region_) pairs.emplace_back(block, to_.function_.add_block());
    return Copies(std::move(pairs));
  }

  template <class Key, class Value>
  static ir::Immediate append(Store<Key, Value>& store, Value value) {
    return store.add(std::move(value)).index();
  }

  // What an immediate of another function refers to is declared in this one, once.
  ir::Immediate declare(ir::Opcode opcode, ir::Immediate reference) {
    using enum ir::Opcode;
    if (opcode == func_addr) opcode = call;
    if (opcode == tls_value) opcode = symbol_value;
    if (opcode != call && opcode != call_indirect && opcode != stack_addr && opcode != symbol_value)
      return reference;
    const auto [entry, is_new] = declared_.try_emplace({opcode, reference});
    if (!is_new) return entry->second;
    ir::Function& to = to_.function_;
    const ir::Function& from = from_.function_;
    if (opcode == stack_addr)
      return entry->second = append(to.slots, from.slots[ir::SlotId(reference)]);
    if (opcode == symbol_value)
      return entry->second = append(to.globals, from.globals[ir::GlobalId(reference)]);
    const ir::SignatureId signature = to.signatures.add(from.call_signature(opcode, reference));
    if (opcode == call_indirect) return entry->second = signature.index();
    return entry->second =
               append(to.callees, {from.callees[ir::CalleeId(reference)].symbol, signature});
  }

  void note_copy(ValueId original, ValueId copy) {
    values_[original] = copy;
    copied_.push_back(original);
  }

  void copy_values(BlockId block) {
    ir::Function& to = to_.function_;
    const ir::Function& from = from_.function_;
    const BlockId copy = copies_[block];
    to.blocks[copy].is_cold = from.blocks[block].is_cold;
    to.blocks[copy].successors = from.blocks[block].successors;
    for (const ValueId parameter : from.blocks[block].parameters)
      note_copy(parameter, to.add_parameter(copy, from.type(parameter)));
    to.blocks[copy].instructions.reserve(from.blocks[block].instructions.size());
    for (const ValueId instruction : from.blocks[block].instructions) {
      ir::Node node = from[instruction];
      if (&from != &to) node.immediates[0] = declare(node.opcode, node.immediates[0]);
      const ir::Values operands(from.operands(instruction).begin(),
                                from.operands(instruction).end());
      boost::container::small_vector<ir::Type, 2> types;
      for (std::size_t i = 0; i < node.result_count; ++i)
        types.push_back(from.type(ir::Function::result(instruction, i)));
      const ValueId made = to.make(node.opcode, std::span(types.data(), types.size()),
                                   {operands.data(), operands.size()}, node.immediates);
      to.blocks[copy].instructions.push_back(made);
      for (std::size_t i = 0; i < node.result_count; ++i)
        note_copy(ir::Function::result(instruction, i), ir::Function::result(made, i));
    }
  }

  // An edge to the region's first block still leads to the original.
  void rename_uses(BlockId block) {
    const auto rename = [&](ValueId& value) {
      if (values_[value]) value = values_[value];
    };
    ir::Block& code = to_.function_.blocks[copies_[block]];
    for (const ValueId instruction : code.instructions)
      std::ranges::for_each(to_.function_.operands(instruction), rename);
    for (ir::Edge& edge : code.successors) {
      std::ranges::for_each(edge.arguments, rename);
      if (edge.target != region_[0] && copies_[edge.target]) edge.target = copies_[edge.target];
    }
  }

  Graph& to_;
  const Graph& from_;
  std::span<const BlockId> region_;
  Copies copies_;
  Store<ValueId, ValueId>& values_;
  boost::container::small_vector<ValueId, 32> copied_;
  boost::unordered_flat_map<LoopId, LoopId> loops_;
  boost::unordered_flat_map<std::pair<ir::Opcode, ir::Immediate>, ir::Immediate> declared_;
  std::vector<LoopId> new_loops_;
};

Copies Graph::duplicate(EdgeRef edge, std::span<const BlockId> region) {
  const BlockId first = region[0];
  assert(edge_at(function_, edge).target == first && predecessors(first).size() > 1);
  const bool is_loop = flow_.loops.is_header(first);
  if (!is_loop) close_region(region);
  const BlockId top = dominator(first);
  const LoopId loop = common_loop(loop_of(edge.source), loop_of(first));
  const BlockId latch = is_loop ? back_edge(loop_of(first)).source : BlockId();

  Copier copier(*this, *this, region);
  start_repair();
  copier.adopt(edge.source, loop_of(first), loop);
  retarget(edge, copier.copies()[first]);
  if (repairs()) {
    if (!is_loop) {
      lower(first);
    } else if (edge.source != latch) {
      flow_.dominators.move(first, copier.copies()[latch]);
    }
    copier.rejoin(top);
    copier.normalize();
  }
  finish_edit("duplicate", repairs());
  return copier.copies();
}

void Graph::rotate(LoopId loop) {
  const BlockId header = flow_.loops.headers[loop];
  const std::size_t staying = contains(loop, successors(header)[0].target) ? 0 : 1;
  const BlockId body = successors(header)[staying].target;
  assert(successors(header).size() == 2 && predecessors(body).size() == 1);
  close_region({&header, 1});
  const EdgeRef entry = entry_edge(loop);
  const BlockId latch = back_edge(loop).source;

  Copier copier(*this, *this, {&header, 1});
  start_repair();
  copier.adopt(entry.source, loop, flow_.loops.parent(loop));
  const BlockId guard = copier.copies()[header];
  retarget(entry, guard);
  if (repairs()) {
    counts_.steps += flow_.dominators.move_all(header, guard);
    flow_.dominators.move(header, latch);
    flow_.loops.headers[loop] = body;
    copier.normalize();
  }
  finish_edit("rotate", repairs());
}

BlockId Graph::inline_call(ValueId call, const Graph& callee) {
  assert(&callee != this && function_[call].is(ir::Opcode::call));
  const BlockId before = homes_[call];
  const LoopId loop = loop_of(before);

  // What follows the call becomes a block, whose parameters are the results.
  const BlockId after = function_.add_block();
  std::vector<ValueId>& head = function_.blocks[before].instructions;
  const auto rest = std::find(head.rbegin(), head.rend(), call).base();
  function_.blocks[after].instructions.assign(rest, head.end());
  function_.blocks[after].is_cold = function_.blocks[before].is_cold;
  head.erase(rest, head.end());
  for (std::size_t i = 0; i < function_[call].result_count; ++i)
    function_.add_parameter(after, function_.type(ir::Function::result(call, i)));
  grow();
  move_successors(before, after);
  adopt(after);
  flow_.loops.bodies.move(after, loop);
  for (std::size_t i = 0; i < function_[call].result_count; ++i)
    replace_uses(ir::Function::result(call, i), function_.blocks[after].parameters[i]);

  std::vector<BlockId> region;
  std::ranges::copy_if(callee.function_.blocks.ids(), std::back_inserter(region),
                       [&](BlockId block) { return callee.is_live(block); });
  Copier copier(*this, callee, region);
  start_repair();
  copier.adopt(before, LoopForest::root, loop);
  const auto jump_with_operands = [&](BlockId block, BlockId target) {
    const std::span<const ValueId> passed = function_.operands(terminator(block));
    function_.blocks[block].successors = {{target, {passed.begin(), passed.end()}}};
    set_terminator(block, ir::Opcode::jump, {}, {0});
    link({block, 0});
  };
  const BlockId entry = copier.copies()[ir::Function::entry];
  jump_with_operands(before, entry);
  std::vector<BlockId> copies;
  for (const BlockId block : region) {
    const BlockId copy = copies.emplace_back(copier.copies()[block]);
    function_.blocks[copy].is_cold |= function_.blocks[before].is_cold;
    if (function_[terminator(copy)].is(ir::Opcode::return_)) jump_with_operands(copy, after);
  }

  is_reducible_ = is_reducible_ && callee.is_reducible_;
  if (repairs()) {
    const Edges& returns = predecessors(after);
    if (!returns.empty())
      flow_.dominators.move(after, common_dominator({returns.data(), returns.size()}, entry).block);
    eject(returns.empty() ? after : BlockId(), copies, copier.new_loops());
  }
  finish_edit("inline_call", repairs());
  return after;
}

}  // namespace skerry::cfg
