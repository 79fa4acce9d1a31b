// A function whose control flow is always canonical, after Fritz, "Maintaining Canonical Form After
// Edge Deletion" (2018). Between any two edits:
//
// - Every block is reachable, or else has been emptied.
// - The dominator tree and the loop forest are exact.
// - A value is used only inside the loop that defines it. It leaves as an argument.
// - A header has two predecessors: its preheader, which has no other successor, and its latch,
//   which is in no inner loop.
// - All the predecessors of a loop's exit are in that loop.
//
// Each edit repairs only what it touched. In an irreducible graph an edit can make a loop out of
// nothing, so there the edits that could are followed by a rebuild.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/cfg/analysis.hpp"

namespace skerry::cfg {

// Where the blocks of a piece of code were copied to.
class Copies {
 public:
  explicit Copies(std::vector<std::pair<BlockId, BlockId>> blocks);
  // The copy of a block, or none.
  BlockId operator[](BlockId original) const;

 private:
  std::vector<std::pair<BlockId, BlockId>> blocks_;  // Sorted.
};

// A set that is emptied in constant time.
template <class Key>
class Marks {
 public:
  void clear(std::size_t size) {
    stamps_.resize(size);
    ++stamp_;
  }
  bool contains(Key key) const { return key.index() < stamps_.size() && stamps_[key] == stamp_; }
  // Whether it was absent.
  bool insert(Key key) { return std::exchange(stamps_[key], stamp_) != stamp_; }

 private:
  Store<Key, std::uint64_t> stamps_;
  std::uint64_t stamp_ = 0;
};

class Graph {
 public:
  struct Counts {
    std::size_t edits = 0;
    std::size_t rebuilds = 0;  // After an edit.
    std::size_t steps = 0;     // Blocks, edges and uses that repairs and rebuilds have visited.
  };

  // Brings a function that the IR's verifier accepts to canonical form.
  explicit Graph(ir::Function function);

  // It still holds the emptied blocks, which `compacted` drops.
  const ir::Function& function() const { return function_; }
  ir::Function release() && { return std::move(function_); }
  const Analysis& analysis() const { return flow_; }
  const Counts& counts() const { return counts_; }
  bool is_reducible() const { return is_reducible_; }

  // Each edit calls these: before its first step of repair, and at its end with its name.
  std::function<void()> before_repair;
  std::function<void(const Graph&, std::string_view)> after_edit;
  // Set it to rebuild wherever an irreducible graph would, as a baseline for repair.
  bool always_rebuilds = false;

  // Blocks and values.

  bool is_live(BlockId block) const { return !function_.blocks[block].instructions.empty(); }
  ValueId terminator(BlockId block) const { return function_.blocks[block].instructions.back(); }
  // What a block with several successors branches on.
  ValueId selector(BlockId block) const { return function_.operands(terminator(block))[0]; }
  const std::vector<ir::Edge>& successors(BlockId block) const {
    return function_.blocks[block].successors;
  }
  const Edges& predecessors(BlockId block) const { return flow_.predecessors[block]; }
  BlockId dominator(BlockId block) const { return flow_.dominators.owner(block); }
  // The block that defines a value.
  BlockId home(ValueId value) const { return homes_[value]; }

  // Loops.

  const LoopForest& loops() const { return flow_.loops; }
  LoopId loop_of(BlockId block) const { return flow_.loops.innermost(block); }
  // It is above that of the next loop out. It starts as the loop's depth, and is not renewed when
  // the loop moves out, which would mean a visit to every loop inside it.
  std::uint32_t level(LoopId loop) const { return levels_[loop]; }
  bool contains(LoopId loop, BlockId block) const;
  EdgeRef entry_edge(LoopId loop) const { return {dominator(flow_.loops.headers[loop]), 0}; }
  EdgeRef back_edge(LoopId loop) const;
  // With those of its inner loops. The header is first.
  std::vector<BlockId> blocks_of(LoopId loop) const;
  std::vector<EdgeRef> exit_edges(LoopId loop) const;

  // Edits.

  // Deletes an edge that is never taken, from a block that has another. An entry of a `br_table`
  // keeps its place, and goes where the default does; the default goes where the first entry does.
  void delete_edge(EdgeRef edge);
  // Deletes every other edge from the source of one that is always taken.
  void keep_only(EdgeRef edge);

  // Returns the new block.
  BlockId split_edge(EdgeRef edge);

  // Whether a block has one successor, which has no other predecessor.
  bool can_straighten(BlockId block) const;
  // Moves that successor's code to the end of the block.
  void straighten(BlockId block);

  // Copies a region for one edge into it to lead to. The region's first block is the edge's target,
  // which has another predecessor, and is the only way in. The region lies in that block's loop,
  // and holds whole inner loops. If the block is a header, the region is all of its loop: then the
  // entry edge peels the loop, and the back edge doubles it.
  Copies duplicate(EdgeRef edge, std::span<const BlockId> region);
  // Takes a loop whose header has two successors, of which one is an exit and the other has no
  // other predecessor. That becomes the header, and the old one is copied for the way in.
  void rotate(LoopId loop);
  // Replaces a block's jump, which leads to no header, with a branch like that of `model`. Its edge
  // i leads to the new block `cases[i]`, which makes the jump. Returns those blocks, of which there
  // must be several. The block must be able to use the model's selector.
  std::vector<BlockId> fork(BlockId block, BlockId model, std::span<const std::uint32_t> cases);

  // Replaces a `call` with a copy of another function, which has the call's signature. Returns the
  // block that follows the call, which is no longer live if the callee cannot return.
  BlockId inline_call(ValueId call, const Graph& callee);

  // Takes a function that has the same blocks and edges, but other instructions and parameters.
  void replace_code(ir::Function function);
  // The same, in place.
  void edit_code(const std::function<void(ir::Function&)>& edit);
  // The same, for an editor that makes every value anew and can spare the graph a walk over them.
  struct Recoding {
    ir::Function& function;
    Store<ValueId, BlockId>& homes;  // For it to fill.
    std::vector<BlockId> open{};     // Each block that may use a value of a loop that it is not in.
  };
  void recode(const std::function<void(Recoding&)>& edit);
  // The users must be able to use the replacement.
  void replace_uses(ValueId value, ValueId replacement);
  // Gives the users of a parameter a constant in its place. Its type has at most 64 bits.
  void substitute(ValueId parameter, ir::Immediate bits);

  // The edge itself, or the jump out of its target if that has no other edge in or out.
  EdgeRef end_of_arm(EdgeRef edge) const;
  // Takes a `brif` whose arms end in one block of its own loop, and have no parameters or effects.
  // It runs both, and chooses between their arguments.
  void flatten(BlockId block);

 private:
  class Closer;
  class Copier;
  class Deletion;

  struct Use {
    ValueId user;  // A terminator also uses the arguments of its block's edges.
    Id<Use> next;
  };

  struct Meeting {
    BlockId block;
    std::size_t witness = 0;  // Of the edges, the last that moved the block up.
  };

  // graph.cpp: the tables.
  bool repairs() const { return is_reducible_ && !always_rebuilds; }
  void rebuild();
  void start_repair() const;
  void finish_edit(std::string_view name, bool is_repaired);
  void grow();
  void set_home(ValueId instruction, BlockId block);
  void adopt(BlockId block);
  BlockId add_jump(ir::Edge edge, LoopId loop, BlockId dominator);
  void link(EdgeRef edge);
  void unlink(EdgeRef edge);
  void retarget(EdgeRef edge, BlockId target);
  void move_successors(BlockId from, BlockId to);
  void set_terminator(BlockId block, ir::Opcode opcode, std::initializer_list<ValueId> operands,
                      std::initializer_list<ir::Immediate> immediates);
  void empty(BlockId block);
  LoopId common_loop(LoopId a, LoopId b) const;
  bool is_back_edge(EdgeRef edge) const;

  // meeting.cpp: common dominators.
  BlockId meet(BlockId a, BlockId b);
  Meeting common_dominator(std::span<const EdgeRef> edges, BlockId top);
  bool lower(BlockId block);

  // canonical.cpp: preheaders, latches and exits.
  BlockId route(std::span<const EdgeRef> edges, BlockId top);
  void dedicate(BlockId block);
  void normalize(BlockId block);

  // values.cpp: uses, and loop-closed SSA.
  template <class Visit>
  void visit_uses(ValueId user, Visit visit);
  void note_use(ValueId value, ValueId user);
  void note_uses(ValueId user);
  void need_uses();
  ir::Values users(ValueId value);
  void close_all_loops();
  void close_far_loops_for(std::span<const BlockId> blocks);
  void close_loops_for(std::span<const BlockId> blocks);
  void close_region(std::span<const BlockId> region);

  // deletion.cpp
  void drop_all_but(EdgeRef edge);
  void eject(BlockId dead, std::span<const BlockId> blocks, std::span<const LoopId> loops);

  ir::Function function_;
  Analysis flow_;
  bool is_reducible_ = true;
  Counts counts_;
  Store<LoopId, std::uint32_t> levels_;
  // For each edge, its position among its target's predecessors.
  Store<BlockId, boost::container::small_vector<std::uint32_t, 2>> slots_;
  Store<ValueId, BlockId> homes_;  // None for an instruction that has been removed.
  // Made when an edit first needs them. A list may also name instructions that no longer use it.
  bool has_uses_ = false;
  Store<ValueId, Id<Use>> first_uses_;
  Store<Id<Use>, Use> uses_;
  Store<ValueId, ValueId> copied_values_;  // All none, but while a copy is made.
  Marks<BlockId> seen_;                    // By `meet`.
  Marks<BlockId> below_;                   // The common dominator so far.
};

// Without its emptied blocks.
ir::Function compacted(ir::Function function);

}  // namespace skerry::cfg
