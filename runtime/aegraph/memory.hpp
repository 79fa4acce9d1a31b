// Loads and stores, in the walk that builds the ægraph.
#pragma once

#include <boost/container/static_vector.hpp>

#include "runtime/aegraph/aliases.hpp"

namespace skerry::aegraph {

class Memory {
 public:
  Memory(const Input& input, const Aliases& aliases, Graph& graph, Rewriter& rewriter,
         const Options& options);

  // Blocks must come in dominance order, and each instruction that is not pure must be told.
  void enter(BlockId block);
  // The class that has the value of a load's effect. If that is the effect itself, its scope is now
  // the block in which it is to run.
  NodeId load(ValueId instruction, NodeId effect);
  // It cancels the effect, or earlier ones, if they are not needed.
  void store(ValueId instruction, NodeId effect);
  void call();
  void may_trap();
  void leave();
  // Cancels the stores to slots that nothing reads.
  void finish();

 private:
  using StateId = Id<struct StateTag>;
  using FactId = Id<struct FactTag>;

  // The contents of memory, as a change to earlier contents.
  struct State {
    enum class Kind : std::uint8_t { Unknown, Store, Call, Loop, Join };

    Kind kind = Kind::Unknown;
    StateId previous{};
    std::uint32_t detail = 0;  // The store in `stores_`, the loop, or the other state of a join.
    std::uint32_t query = 0;   // The last to have come by.
  };

  // In this state, and in a block that this one dominates, the place held the value's low bytes.
  struct Fact {
    Place place;
    NodeId value;
    StateId state;
    BlockId block;
    FactId next;  // In its bucket, whose newest fact is first.
  };

  struct Write {
    Place place;
    NodeId effect;
  };

  struct Loop {
    bool may_have_left = false;  // Before the walk's place, on this trip.
    bool is_sure = false;        // Its entry is sure to run, once the next loop out is entered.
    unsigned hoisted = 0;
  };

  StateId state_before(BlockId block);
  FactId& bucket(const Place& place);
  void remember(const Place& place, NodeId value, BlockId block, StateId state);
  const Fact* recall(const Place& place);
  bool is_unchanged_since(StateId earlier, const Place& place);
  bool is_there_already(const Place& place, NodeId value);
  NodeId convert(const Fact& fact, const Place& place, const Node& load);
  BlockId choose_block(NodeId effect, const Place& place);
  void drop(std::string_view reason, const Write& write);
  bool allows(std::string_view name, NodeId effect, NodeId value = {});

  static constexpr std::size_t max_unread_stores = 16;

  const Input& input_;
  const Aliases& aliases_;
  Graph& graph_;
  Rewriter& rewriter_;
  const Options& options_;
  Store<StateId, State> states_;
  Store<BlockId, StateId> final_states_;
  Store<FactId, Fact> facts_;
  std::vector<FactId> buckets_;
  std::vector<Write> stores_;
  boost::container::static_vector<std::uint32_t, max_unread_stores> unread_;  // Of this block.
  std::vector<std::uint8_t> is_read_;                                         // By slot.
  Store<LoopId, Loop> loops_;
  std::uint32_t query_ = 0;
  BlockId block_;
  LoopId loop_;
  StateId state_;
};

}  // namespace skerry::aegraph
