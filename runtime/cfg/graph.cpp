// The graph's tables, and the steps that keep them in line with the function.
#include "runtime/cfg/graph.hpp"

#include <algorithm>

namespace skerry::cfg {

Graph::Graph(ir::Function function) : function_(std::move(function)) { rebuild(); }

void Graph::rebuild() {
  const DepthFirstSearch search = search_depth_first(function_);
  flow_.predecessors = find_predecessors(function_, search);
  flow_.dominators = find_dominators(search, flow_.predecessors);
  const DominanceOrder order(flow_.dominators, search, function_.blocks.size());
  flow_.loops = find_loops(order, flow_.predecessors);

  // Inner loops were found first.
  levels_ = Store<LoopId, std::uint32_t>(flow_.loops.headers.size());
  for (std::size_t i = levels_.size() - 1; i > 0; --i)
    levels_[LoopId(i)] = levels_[flow_.loops.parent(LoopId(i))] + 1;

  counts_.steps += function_.blocks.size() + function_.value_count();
  has_uses_ = false;
  is_reducible_ = true;
  grow();
  for (const BlockId block : function_.blocks.ids()) {
    if (order.is_reachable(block)) {
      adopt(block);
    } else {
      empty(block);
    }
  }
  for (const BlockId block : order.blocks()) {
    std::uint32_t slot = 0;
    for (const EdgeRef edge : predecessors(block)) {
      slots_[edge.source][edge.position] = slot++;
      if (order.position(edge.source) >= order.position(block) &&
          !order.dominates(block, edge.source)) {
        is_reducible_ = false;
      }
    }
  }
  if (levels_.size() == 1) return;
  for (const BlockId block : order.blocks()) normalize(block);
  close_all_loops();
}

void Graph::replace_code(ir::Function function) {
  assert(function.blocks.size() == function_.blocks.size());
  edit_code([&](ir::Function& old) { old = std::move(function); });
}

void Graph::edit_code(const std::function<void(ir::Function&)>& edit) {
  edit(function_);
  start_repair();
  has_uses_ = false;
  homes_ = Store<ValueId, BlockId>(function_.value_count());
  for (const BlockId block : function_.blocks.ids()) adopt(block);
  close_all_loops();
  finish_edit("replace_code", true);
}

void Graph::recode(const std::function<void(Recoding&)>& edit) {
  Recoding recoding = {function_, homes_};
  edit(recoding);
  start_repair();
  has_uses_ = false;
  std::vector<BlockId>& open = recoding.open;
  std::ranges::sort(open);
  open.erase(std::unique(open.begin(), open.end()), open.end());
  if (!open.empty()) close_far_loops_for(open);
  finish_edit("replace_code", true);
}

void Graph::start_repair() const {
  if (before_repair) before_repair();
}

void Graph::finish_edit(std::string_view name, bool is_repaired) {
  if (!is_repaired) {
    rebuild();
    ++counts_.rebuilds;
  }
  ++counts_.edits;
  if (after_edit) after_edit(*this, name);
}

void Graph::grow() {
  const std::size_t blocks = function_.blocks.size();
  const std::size_t loops = flow_.loops.headers.size();
  flow_.predecessors.resize(blocks);
  flow_.dominators.resize(blocks, blocks);
  flow_.loops.bodies.resize(loops, blocks);
  levels_.resize(loops);
  slots_.resize(blocks);
  homes_.resize(function_.value_count());
  if (has_uses_) first_uses_.resize(function_.value_count());
}

void Graph::set_home(ValueId instruction, BlockId block) {
  homes_[instruction] = block;
  for (std::size_t i = 1; i < function_[instruction].result_count; ++i)
    homes_[ir::Function::result(instruction, i)] = block;
}

// Enters the values of a block in the tables. Its edges are linked one by one.
void Graph::adopt(BlockId block) {
  const ir::Block& code = function_.blocks[block];
  slots_[block].resize(code.successors.size());
  for (const ValueId parameter : code.parameters) homes_[parameter] = block;
  for (const ValueId instruction : code.instructions) {
    set_home(instruction, block);
    if (has_uses_) note_uses(instruction);
  }
}

// Adds a block that only jumps. Nothing leads to it yet. If the edge has too few arguments, the
// block takes the rest as parameters.
BlockId Graph::add_jump(ir::Edge edge, LoopId loop, BlockId dominator) {
  const BlockId block = function_.add_block();
  const ir::Block& target = function_.blocks[edge.target];
  for (std::size_t i = edge.arguments.size(); i < target.parameters.size(); ++i)
    edge.arguments.push_back(function_.add_parameter(block, function_.type(target.parameters[i])));
  const std::array<ir::Immediate, 1> label = {0};
  ir::Block& code = function_.blocks[block];
  code.instructions = {function_.make(ir::Opcode::jump, std::span<const ir::Type>(), {}, label)};
  code.successors.push_back(std::move(edge));
  code.is_cold = target.is_cold;
  grow();
  adopt(block);
  link({block, 0});
  flow_.loops.bodies.move(block, loop);
  flow_.dominators.move(block, dominator);
  return block;
}

void Graph::link(EdgeRef edge) {
  Edges& edges = flow_.predecessors[edge_at(function_, edge).target];
  slots_[edge.source][edge.position] = edges.size();
  edges.push_back(edge);
}

void Graph::unlink(EdgeRef edge) {
  Edges& edges = flow_.predecessors[edge_at(function_, edge).target];
  const std::uint32_t slot = slots_[edge.source][edge.position];
  const EdgeRef moved = edges[slot] = edges.back();
  slots_[moved.source][moved.position] = slot;
  edges.pop_back();
}

void Graph::retarget(EdgeRef edge, BlockId target) {
  unlink(edge);
  edge_at(function_, edge).target = target;
  link(edge);
}

// `to` must have no linked edges. It also takes the blocks that `from` dominates.
void Graph::move_successors(BlockId from, BlockId to) {
  function_.blocks[to].successors = std::exchange(function_.blocks[from].successors, {});
  slots_[to] = std::exchange(slots_[from], {});
  for (std::uint32_t i = 0; i < slots_[to].size(); ++i)
    flow_.predecessors[successors(to)[i].target][slots_[to][i]].source = to;
  counts_.steps += flow_.dominators.move_all(from, to);
}

// Replaces the block's last instruction. Its successors must be in place.
void Graph::set_terminator(BlockId block, ir::Opcode opcode,
                           std::initializer_list<ValueId> operands,
                           std::initializer_list<ir::Immediate> immediates) {
  const ValueId made = function_.make(opcode, std::span<const ir::Type>(), operands, immediates);
  grow();
  homes_[std::exchange(function_.blocks[block].instructions.back(), made)] = BlockId();
  homes_[made] = block;
  slots_[block].resize(successors(block).size());
  if (has_uses_) note_uses(made);
}

// The block's edges must be unlinked.
void Graph::empty(BlockId block) {
  for (const ValueId instruction : function_.blocks[block].instructions)
    homes_[instruction] = BlockId();
  function_.blocks[block] = {};
  flow_.dominators.move(block, BlockId());
  flow_.loops.bodies.move(block, LoopId());
}

bool Graph::contains(LoopId loop, BlockId block) const {
  if (loop == LoopForest::root) return true;
  LoopId around = loop_of(block);
  while (levels_[around] > levels_[loop]) around = flow_.loops.parent(around);
  return around == loop;
}

LoopId Graph::common_loop(LoopId a, LoopId b) const {
  if (a == LoopForest::root || b == LoopForest::root) return LoopForest::root;
  while (a != b) {
    LoopId& deeper = levels_[a] > levels_[b] ? a : b;
    deeper = flow_.loops.parent(deeper);
  }
  return a;
}

bool Graph::is_back_edge(EdgeRef edge) const {
  const BlockId target = edge_at(function_, edge).target;
  return flow_.loops.is_header(target) && contains(loop_of(target), edge.source);
}

EdgeRef Graph::back_edge(LoopId loop) const {
  const Edges& edges = predecessors(flow_.loops.headers[loop]);
  return edges[edges[0] == entry_edge(loop) ? 1 : 0];
}

std::vector<BlockId> Graph::blocks_of(LoopId loop) const {
  const BlockId header = flow_.loops.headers[loop];
  std::vector<BlockId> blocks = {header};
  for (const LoopId inner : flow_.loops.nesting.subtree(loop)) {
    for (const BlockId block : flow_.loops.bodies.members(inner)) {
      if (block != header) blocks.push_back(block);
    }
  }
  return blocks;
}

std::vector<EdgeRef> Graph::exit_edges(LoopId loop) const {
  std::vector<EdgeRef> edges;
  for (const BlockId block : blocks_of(loop)) {
    for (std::uint32_t i = 0; i < successors(block).size(); ++i) {
      if (!contains(loop, successors(block)[i].target)) edges.push_back({block, i});
    }
  }
  return edges;
}

bool Graph::can_straighten(BlockId block) const {
  return successors(block).size() == 1 && predecessors(successors(block)[0].target).size() == 1;
}

void Graph::straighten(BlockId block) {
  assert(can_straighten(block));
  const ir::Edge edge = successors(block)[0];
  const BlockId next = edge.target;
  for (std::size_t i = 0; i < edge.arguments.size(); ++i)
    replace_uses(function_.blocks[next].parameters[i], edge.arguments[i]);
  start_repair();
  unlink({block, 0});
  flow_.dominators.move(next, BlockId());
  move_successors(next, block);

  std::vector<ValueId>& instructions = function_.blocks[block].instructions;
  homes_[instructions.back()] = BlockId();
  instructions.pop_back();
  for (const ValueId instruction : std::exchange(function_.blocks[next].instructions, {})) {
    instructions.push_back(instruction);
    set_home(instruction, block);
  }
  // The two always run together. The entry runs on every call.
  function_.blocks[block].is_cold |= function_.blocks[next].is_cold && block != ir::Function::entry;
  empty(next);
  finish_edit("straighten", true);
}

EdgeRef Graph::end_of_arm(EdgeRef edge) const {
  const BlockId arm = edge_at(function_, edge).target;
  return predecessors(arm).size() == 1 && successors(arm).size() == 1 ? EdgeRef{arm, 0} : edge;
}

void Graph::flatten(BlockId block) {
  const ValueId branch = terminator(block);
  const auto labels = function_[branch].immediates;
  const std::array ends = {end_of_arm({block, static_cast<std::uint32_t>(labels[0])}),
                           end_of_arm({block, static_cast<std::uint32_t>(labels[1])})};
  const ValueId condition = selector(block);
  std::vector<ValueId>& instructions = function_.blocks[block].instructions;
  instructions.pop_back();
  const std::size_t first_moved = instructions.size();
  for (const EdgeRef end : ends) {
    if (end.source == block) continue;
    std::vector<ValueId>& arm = function_.blocks[end.source].instructions;
    instructions.insert(instructions.end(), arm.begin(), arm.end() - 1);
    arm.erase(arm.begin(), arm.end() - 1);
  }
  ir::Values& chosen = edge_at(function_, ends[0]).arguments;
  const ir::Values& others = edge_at(function_, ends[1]).arguments;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] == others[i]) continue;
    chosen[i] = function_.append(block, ir::Opcode::select, function_.type(chosen[i]),
                                 {condition, chosen[i], others[i]});
  }
  instructions.push_back(branch);
  grow();
  for (const ValueId instruction : std::span(instructions).subspan(first_moved)) {
    set_home(instruction, block);
    if (has_uses_) note_uses(instruction);
  }
  if (has_uses_) note_uses(terminator(ends[0].source));
  keep_only({block, static_cast<std::uint32_t>(labels[0])});
  if (ends[0].source != block) straighten(block);
}

ir::Function compacted(ir::Function function) {
  Store<BlockId, BlockId> renamed(function.blocks.size());
  Store<BlockId, ir::Block> kept;
  for (const BlockId block : function.blocks.ids()) {
    if (!function.blocks[block].instructions.empty())
      renamed[block] = kept.add(std::move(function.blocks[block]));
  }
  for (ir::Block& block : kept) {
    for (ir::Edge& edge : block.successors) edge.target = renamed[edge.target];
  }
  function.blocks = std::move(kept);
  return function;
}

}  // namespace skerry::cfg
