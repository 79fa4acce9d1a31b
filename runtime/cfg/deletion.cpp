// Deleting edges from a reducible graph.
//
// Without its back edges such a graph is acyclic, and every fact is then a local one:
//
// - A block lives while it has a forward predecessor.
// - Its immediate dominator is the nearest one common to those predecessors. When that moves down,
//   only those of its old siblings can follow that its subtree has an edge to.
// - A block, or a whole inner loop, stays in a loop while it has an edge to a block that stays.
// When
//   it leaves, only its predecessors can follow.
//
// Each fact changes in one direction, so a worklist from the deleted edges finds the new fixed
// point and visits little else.
#include <algorithm>

#include "runtime/cfg/graph.hpp"

namespace skerry::cfg {

class Graph::Deletion {
 public:
  explicit Deletion(Graph& graph)
      : graph_(graph), loops_(graph.flow_.loops), steps_(graph.counts_.steps) {}

  // Unlinks an edge, which the caller then removes from its block.
  void remove(EdgeRef edge) {
    const BlockId target = edge_at(graph_.function_, edge).target;
    const LoopId level = graph_.common_loop(graph_.loop_of(edge.source), graph_.loop_of(target));
    const bool is_header = loops_.is_header(target);
    graph_.unlink(edge);
    if (level != LoopForest::root) doubt(edge.source, level);
    if (is_header && level == graph_.loop_of(target)) {
      dissolved_.push_back(level);
    } else if (is_header || graph_.predecessors(target).empty()) {
      dead_.push_back(target);
    } else {
      merges_.push_back(target);
    }
  }

  void kill(BlockId block) { dead_.push_back(block); }

  // Has a block, or the inner loop that holds it, checked for whether it is still in a loop.
  void doubt(BlockId block, LoopId loop) {
    LoopId inner = graph_.loop_of(block);
    if (inner == loop) return doubted_blocks_.push_back(block);
    for (; loops_.parent(inner) != loop; ++steps_) inner = loops_.parent(inner);
    doubt(inner);
  }
  void doubt(LoopId loop) { doubted_loops_.push_back(loop); }

  void repair() {
    purge();
    repair_dominators();
    for (const LoopId loop : dissolved_) dissolve(loop);
    eject();
    if (!ejected_.empty()) restore_form();
  }

 private:
  template <class T>
  using List = boost::container::small_vector<T, 8>;

  void purge() {
    for (std::size_t i = 0; i < dead_.size(); ++i) {
      const BlockId block = dead_[i];
      for (std::uint32_t position = graph_.successors(block).size(); position-- > 0;)
        remove({block, position});
    }
    for (const BlockId block : dead_) graph_.empty(block);
  }

  void repair_dominators() {
    while (!merges_.empty()) {
      const BlockId block = merges_.back();
      merges_.pop_back();
      // A header's dominator is its preheader, whatever happens.
      if (!graph_.is_live(block) || loops_.is_header(block)) continue;
      const BlockId parent = graph_.dominator(block);
      if (graph_.lower(block)) doubt_siblings(block, parent);
    }
  }

  // Either the block's subtree or the list of its old siblings may be huge. So both are walked in
  // turn, and the first to end says which siblings to check.
  void doubt_siblings(BlockId block, BlockId parent) {
    const DominatorTree& tree = graph_.flow_.dominators;
    const std::size_t pending = merges_.size();
    List<BlockId> subtree = {block};
    BlockId sibling = tree.first(parent);
    for (std::size_t i = 0; i < subtree.size(); ++i, sibling = tree.next(sibling)) {
      if (!sibling) {
        merges_.resize(pending);
        for (const BlockId child : tree.members(parent)) merges_.push_back(child);
        return;
      }
      for (const ir::Edge& edge : graph_.successors(subtree[i])) {
        if (tree.owner(edge.target) == parent) merges_.push_back(edge.target);
      }
      for (const BlockId child : tree.members(subtree[i])) subtree.push_back(child);
      steps_ += graph_.successors(subtree[i]).size();
    }
  }

  void dissolve(LoopId loop) {
    const LoopId parent = loops_.parent(loop);
    loops_.headers[loop] = BlockId();
    steps_ += loops_.bodies.move_all(loop, parent);
    loops_.nesting.move_all(loop, parent);
    loops_.nesting.move(loop, LoopId());
  }

  // Raises `level` to the deepest loop, no deeper than `limit`, that one of the block's edges is
  // in.
  void follow_edges(BlockId block, LoopId limit, LoopId inside, LoopId& level) const {
    for (const ir::Edge& edge : graph_.successors(block)) {
      ++steps_;
      if (inside && graph_.contains(inside, edge.target)) continue;
      const LoopId common = graph_.common_loop(limit, graph_.loop_of(edge.target));
      if (graph_.levels_[common] > graph_.levels_[level]) level = common;
      if (level == limit) return;
    }
  }

  void eject_block(BlockId block) {
    const LoopId loop = graph_.loop_of(block);
    if (!loop || loop == LoopForest::root) return;
    LoopId level = LoopForest::root;
    follow_edges(block, loop, LoopId(), level);
    if (level == loop) return;
    loops_.bodies.move(block, level);
    ejected_.push_back(block);
    for (const EdgeRef edge : graph_.predecessors(block)) doubt(edge.source, loop);
  }

  void eject_loop(LoopId loop) {
    const LoopId parent = loops_.parent(loop);
    if (!parent || parent == LoopForest::root) return;
    LoopId level = LoopForest::root;
    List<LoopId> nest = {loop};
    for (std::size_t i = 0; i < nest.size(); ++i) {
      for (const BlockId block : loops_.bodies.members(nest[i])) {
        follow_edges(block, parent, loop, level);
        if (level == parent) return;
      }
      for (const LoopId inner : loops_.nesting.members(nest[i])) nest.push_back(inner);
    }
    loops_.nesting.move(loop, level);
    for (const BlockId block : graph_.blocks_of(loop)) ejected_.push_back(block);
    doubted_blocks_.push_back(graph_.entry_edge(loop).source);
  }

  void eject() {
    while (!doubted_blocks_.empty() || !doubted_loops_.empty()) {
      if (!doubted_blocks_.empty()) {
        const BlockId block = doubted_blocks_.back();
        doubted_blocks_.pop_back();
        eject_block(block);
      } else {
        const LoopId loop = doubted_loops_.back();
        doubted_loops_.pop_back();
        eject_loop(loop);
      }
    }
  }

  void restore_form() {
    List<BlockId> changed = ejected_;
    for (const BlockId block : ejected_) {
      for (const ir::Edge& edge : graph_.successors(block)) changed.push_back(edge.target);
    }
    std::ranges::sort(changed);
    changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
    for (const BlockId block : changed) graph_.normalize(block);
    graph_.close_loops_for({ejected_.data(), ejected_.size()});
  }

  Graph& graph_;
  LoopForest& loops_;
  std::size_t& steps_;
  List<BlockId> dead_;
  List<BlockId> merges_;  // They lost a predecessor, and had another.
  List<LoopId> dissolved_;
  List<BlockId> doubted_blocks_;
  List<LoopId> doubted_loops_;
  List<BlockId> ejected_;
};

void Graph::drop_all_but(EdgeRef edge) {
  const BlockId block = edge.source;
  Deletion deletion(*this);
  if (repairs()) {
    for (std::uint32_t position = successors(block).size(); position-- > 0;) {
      if (position != edge.position) deletion.remove({block, position});
    }
    unlink(edge);
  }
  std::vector<ir::Edge>& edges = function_.blocks[block].successors;
  if (edge.position != 0) edges[0] = std::move(edges[edge.position]);
  edges.resize(1);
  set_terminator(block, ir::Opcode::jump, {}, {0});
  if (!repairs()) return;
  link({block, 0});
  deletion.doubt(block, loop_of(block));
  deletion.repair();
}

void Graph::keep_only(EdgeRef edge) {
  start_repair();
  drop_all_but(edge);
  finish_edit("keep_only", repairs());
}

void Graph::delete_edge(EdgeRef edge) {
  const BlockId block = edge.source;
  assert(successors(block).size() > 1);
  start_repair();
  const EdgeRef other = {block, edge.position == 0 ? 1U : 0U};
  if (successors(block).size() == 2) {
    drop_all_but(other);
    return finish_edit("delete_edge", repairs());
  }
  // A loop has one back edge, so the two edges that will share it first get a latch of their own.
  if (is_back_edge(other)) route({&other, 1}, block);
  Deletion deletion(*this);
  if (repairs()) {
    if (edge_at(function_, edge).target == edge_at(function_, other).target) {
      unlink(edge);
    } else {
      deletion.remove(edge);
    }
  }
  edge_at(function_, edge) = edge_at(function_, other);
  if (repairs()) {
    link(edge);
    deletion.doubt(block, loop_of(block));
    deletion.repair();
  }
  finish_edit("delete_edge", repairs());
}

// Purges a block that has no predecessor, if one is given. Then moves those of the blocks and loops
// that cannot reach their loop's latch out of it.
void Graph::eject(BlockId dead, std::span<const BlockId> blocks, std::span<const LoopId> loops) {
  Deletion deletion(*this);
  if (dead) deletion.kill(dead);
  for (const BlockId block : blocks) deletion.doubt(block, loop_of(block));
  for (const LoopId loop : loops) deletion.doubt(loop);
  deletion.repair();
}

}  // namespace skerry::cfg
