// Each access leaves a fact: what its bytes hold. A later access that finds a dominating fact about
// its own bytes walks back through the states of memory, along every path, to that fact's state. If
// nothing on the way may overlap it, the fact still holds. A loop is one step of that walk, which
// stands for all its stores. Every search has a fixed bound, so the whole is linear.
#include "runtime/aegraph/memory.hpp"

#include <algorithm>
#include <bit>

#include "runtime/aegraph/insight.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;
namespace flag = ir::memory_flag;

constexpr unsigned max_steps = 100;  // States and stores that one query examines.
constexpr unsigned max_probes = 12;  // Facts that one query examines.
constexpr unsigned max_hoisted_levels = 4;

// It may be dropped or moved, as far as faults and devices go.
bool is_plain(const Place& place) {
  return (place.flags & (flag::notrap | flag::is_volatile)) == flag::notrap;
}

Type integer_type(unsigned bytes) {
  constexpr std::array types = {Type::I8, Type::I16, Type::I32, Type::I64, Type::I128};
  return types[std::countr_zero(bytes)];
}

bool differ_in(const Place& a, const Place& b, Immediate flags) {
  return ((a.flags ^ b.flags) & flags) != 0;
}

template <class List, class Test>
void remove_if(List& list, Test test) {
  list.erase(std::remove_if(list.begin(), list.end(), test), list.end());
}

}  // namespace

Memory::Memory(const Input& input, const Aliases& aliases, Graph& graph, Rewriter& rewriter,
               const Options& options)
    : input_(input),
      aliases_(aliases),
      graph_(graph),
      rewriter_(rewriter),
      options_(options),
      final_states_(input.function.blocks.size()),
      buckets_(std::bit_ceil(aliases.access_count() + 1)),
      is_read_(input.function.slots.size()),
      loops_(input.flow.loops.headers.size()) {
  facts_.reserve(aliases.access_count());
  states_.reserve(aliases.access_count() / 2 + input.function.blocks.size());
}

void Memory::enter(BlockId block) {
  block_ = block;
  loop_ = input_.loop_of(block);
  state_ = state_before(block);
}

Memory::StateId Memory::state_before(BlockId block) {
  if (block == ir::Function::entry) return states_.add({});
  if (input_.header(loop_) == block) {
    const StateId entering = final_states_[input_.preheader(loop_)];
    return aliases_.writes_nothing(loop_)
               ? entering
               : states_.add({State::Kind::Loop, entering, loop_.index()});
  }
  StateId joined;
  StateId last;
  for (const cfg::EdgeRef edge : input_.flow.predecessors[block]) {
    const StateId state = final_states_[edge.source];
    if (!state) {  // The block is on a cycle that is no loop.
      loops_[loop_].may_have_left = true;
      return states_.add({});
    }
    if (state == std::exchange(last, state)) continue;
    joined = joined ? states_.add({State::Kind::Join, joined, state.index()}) : state;
  }
  return joined;
}

void Memory::leave() {
  const ir::Block& block = input_.function.blocks[block_];
  if (input_.function[block.instructions.back()].opcode == return_) {
    for (const std::uint32_t index : unread_) {
      if (aliases_.is_slot(stores_[index].place.object)) drop("dead_store", stores_[index]);
    }
  }
  unread_.clear();
  final_states_[block_] = state_;
  for (const ir::Edge& edge : block.successors) {
    const LoopId next = input_.loop_of(edge.target);
    if (next == loop_ || loop_ == cfg::LoopForest::root) continue;
    if (input_.header(next) == edge.target && input_.preheader(next) == block_) {
      loops_[next].is_sure =
          !loops_[loop_].may_have_left && input_.order.dominates(block_, input_.latch(loop_));
    }
    // An inner loop may never end.
    loops_[loop_].may_have_left = true;
  }
}

void Memory::finish() {
  for (const Write& write : stores_) {
    if (write.place.is_private && is_plain(write.place) &&
        is_read_[write.place.object.index()] == 0)
      drop("dead_store", write);
  }
}

bool Memory::allows(std::string_view name, NodeId effect, NodeId value) {
  return options_.insight == nullptr ||
         options_.insight->allows({0, name, "", 0}, graph_, effect, value);
}

void Memory::drop(std::string_view reason, const Write& write) {
  if (graph_[write.effect].opcode != nop && allows(reason, write.effect))
    graph_.cancel(write.effect);
}

// Control may go elsewhere, where all but the private slots can be seen.
void Memory::may_trap() {
  loops_[loop_].may_have_left = true;
  remove_if(unread_, [&](std::uint32_t index) { return !stores_[index].place.is_private; });
}

void Memory::call() {
  may_trap();
  state_ = states_.add({State::Kind::Call, state_});
}

// Accesses to the same eight bytes share a bucket, so that a load finds a wider store.
Memory::FactId& Memory::bucket(const Place& place) {
  const std::uint64_t base = place.is_direct ? ~place.object.index() : place.base.index();
  return buckets_[((base * 0x9e3779b97f4a7c15 >> 32) + place.offset / 8) & (buckets_.size() - 1)];
}

void Memory::remember(const Place& place, NodeId value, BlockId block, StateId state) {
  FactId& first = bucket(place);
  first = facts_.add({place, value, state, block, first});
}

// The newest fact that covers a place, which may no longer hold. One that no longer dominates the
// walk never will again, and is unlinked.
const Memory::Fact* Memory::recall(const Place& place) {
  FactId* link = &bucket(place);
  for (unsigned probes = 0; *link && probes < max_probes;) {
    Fact& fact = facts_[*link];
    if (!input_.order.dominates(fact.block, block_)) {
      *link = fact.next;
      continue;
    }
    if (fact.place.covers(place))
      return fact.place.size == 1 || !differ_in(fact.place, place, flag::big) ? &fact : nullptr;
    link = &fact.next;
    ++probes;
  }
  return nullptr;
}

bool Memory::is_unchanged_since(StateId earlier, const Place& place) {
  if (state_ == earlier) return true;
  boost::container::static_vector<StateId, max_steps + 1> pending = {state_};
  unsigned steps = max_steps;
  for (++query_; !pending.empty();) {
    StateId at = pending.back();
    pending.pop_back();
    for (; at != earlier && std::exchange(states_[at].query, query_) != query_;
         at = states_[at].previous) {
      if (steps-- == 0) return false;
      const State& state = states_[at];
      bool may_change = false;
      switch (state.kind) {
        case State::Kind::Unknown: return false;
        case State::Kind::Store:
          may_change = aliases_.may_overlap(stores_[state.detail].place, place);
          break;
        case State::Kind::Call: may_change = !place.is_private; break;
        case State::Kind::Loop:
          may_change = aliases_.may_write(LoopId(state.detail), place, steps);
          break;
        case State::Kind::Join: pending.emplace_back(state.detail); break;
      }
      if (may_change && (place.flags & flag::readonly) == 0) return false;
    }
  }
  return true;
}

// What a load makes of some of a fact's bytes.
NodeId Memory::convert(const Fact& fact, const Place& place, const Node& load) {
  NodeId value = fact.value;
  const auto change = [&](Opcode opcode, Type type) {
    if (graph_[value].type == type) return;
    value = rewriter_.add_pure(
        {.opcode = opcode, .type = type, .operand_count = 1, .operands = {value, {}, {}}});
  };
  if (place.size == fact.place.size && graph_[value].type == load.type &&
      (load.opcode == Opcode::load || load.opcode == graph_[value].opcode)) {
    return value;
  }
  change(bitcast, integer_type(clif::width_of(graph_[value].type) / 8));
  const std::uint64_t before = place.offset - fact.place.offset;
  const std::uint64_t below =
      (place.flags & flag::big) != 0 ? fact.place.size - place.size - before : before;
  if (below != 0) {
    const Type type = graph_[value].type;
    const NodeId amount = rewriter_.add_pure({.opcode = iconst,
                                              .type = type == Type::I128 ? Type::I64 : type,
                                              .immediates = {8 * below, 0}});
    value = rewriter_.add_pure(
        {.opcode = ushr, .type = type, .operand_count = 2, .operands = {value, amount, {}}});
  }
  change(ireduce, integer_type(place.size));
  const bool is_signed = load.opcode == sload8 || load.opcode == sload16 || load.opcode == sload32;
  change(load.opcode == Opcode::load ? bitcast : is_signed ? sextend : uextend, load.type);
  return value;
}

// A load leaves a loop that cannot change it, if it was sure to run or is safe anywhere.
BlockId Memory::choose_block(NodeId effect, const Place& place) {
  if (loop_ == cfg::LoopForest::root || !is_plain(place)) return block_;
  const Node& address = graph_[graph_[effect].operands[0]];
  if (!input_.is_invariant(address, loop_)) return block_;
  const bool is_safe = ((place.flags & flag::can_move) != 0 || aliases_.is_within_slot(place)) &&
                       !input_.function.blocks[block_].is_cold;
  bool is_sure =
      !loops_[loop_].may_have_left && input_.order.dominates(block_, input_.latch(loop_));
  BlockId block = block_;
  unsigned steps = max_steps;
  for (unsigned level = 0; level < max_hoisted_levels; ++level) {
    const LoopId loop = input_.loop_of(block);
    // A value without a register would be loaded on each trip all the same.
    const unsigned room = options_.machine.registers / (is_sure ? 2 : 4);
    if (!input_.is_invariant(address, loop) || !(is_sure || is_safe) ||
        loops_[loop].hoisted >= room ||
        ((place.flags & flag::readonly) == 0 && aliases_.may_write(loop, place, steps)) ||
        (level == 0 && !allows("invariant_load", effect))) {
      break;
    }
    ++loops_[loop].hoisted;
    is_sure = is_sure && loops_[loop].is_sure;
    block = input_.preheader(loop);
  }
  return block;
}

NodeId Memory::load(ValueId instruction, NodeId effect) {
  const Place place = aliases_.place_of(instruction);
  const bool is_volatile = (place.flags & flag::is_volatile) != 0;
  const Fact* fact = is_volatile ? nullptr : recall(place);
  if (fact != nullptr && is_unchanged_since(fact->state, place) &&
      allows("redundant_load", effect, fact->value)) {
    const NodeId value = convert(*fact, place, Node(graph_[effect]));
    if (fact->state != state_) remember(place, value, block_, state_);
    return value;
  }
  if (place.is_private) is_read_[place.object.index()] = 1;
  remove_if(unread_,
            [&](std::uint32_t index) { return aliases_.may_overlap(stores_[index].place, place); });
  if (!is_plain(place)) may_trap();
  if (is_volatile) return effect;
  const BlockId block = choose_block(effect, place);
  graph_.set_scope(effect, input_.order.position(block));
  remember(place, effect, block, block == block_ ? state_ : final_states_[block]);
  return effect;
}

// The store must not change the kind of the memory either, as one of another kind may have done.
bool Memory::is_there_already(const Place& place, NodeId value) {
  const Fact* fact = recall(place);
  Place of_any_kind = place;
  of_any_kind.flags = 0;
  return fact != nullptr && rewriter_.same(fact->value, value) && fact->place.size == place.size &&
         !differ_in(fact->place, place, flag::tag | flag::field | flag::readonly) &&
         is_unchanged_since(fact->state, of_any_kind);
}

void Memory::store(ValueId instruction, NodeId effect) {
  const Write write = {aliases_.place_of(instruction), effect};
  const Place& place = write.place;
  const NodeId value = graph_[effect].operands[0];
  if (!is_plain(place)) {
    may_trap();
  } else if (is_there_already(place, value) && allows("redundant_store", effect)) {
    return graph_.cancel(effect);
  }
  if ((place.flags & flag::is_volatile) == 0) {
    remove_if(unread_, [&](std::uint32_t index) {
      if (!place.covers(stores_[index].place)) return false;
      drop("dead_store", stores_[index]);
      return true;
    });
  }
  const auto index = static_cast<std::uint32_t>(stores_.size());
  stores_.push_back(write);
  state_ = states_.add({State::Kind::Store, state_, index});
  if ((place.flags & flag::is_volatile) == 0) remember(place, value, block_, state_);
  if (!is_plain(place)) return;
  if (unread_.size() == unread_.capacity()) unread_.erase(unread_.begin());
  unread_.push_back(index);
}

}  // namespace skerry::aegraph
