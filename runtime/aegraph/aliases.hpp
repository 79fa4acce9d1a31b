// Which accesses to memory may touch the same bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/aegraph/program.hpp"

namespace skerry::aegraph {

// A stack slot, or after those, a global.
using ObjectId = Id<struct ObjectTag>;

// The bytes of one access: so many, at an offset from a base.
struct Place {
  NodeId base{};      // None if it is the start of the object, or is not known.
  ObjectId object{};  // That the bytes are in, if that is known.
  std::uint64_t offset = 0;
  std::uint32_t flags = 0;
  std::uint8_t size = 0;
  bool is_direct = false;    // The base is the start of the object.
  bool is_argument = false;  // The base is a parameter of the function, so is in none of its slots.
  bool is_private = false;   // The object is a slot whose address is only ever used for accesses.

  bool has_base_of(const Place& other) const {
    return is_direct ? other.is_direct && object == other.object : base && base == other.base;
  }
  bool covers(const Place& other) const {
    return has_base_of(other) && other.size <= size &&
           other.offset - offset <= static_cast<unsigned>(size - other.size);
  }
};

// Such a load gives the same value wherever its address is known.
inline bool is_constant_load(const ir::Node& instruction) {
  using namespace ir::memory_flag;
  constexpr Immediate promises = notrap | readonly | can_move;
  return traits_of(instruction.opcode).loads &&
         (instruction.immediates[0] & (promises | is_volatile)) == promises;
}

class Aliases {
 public:
  // Reads the function once. The program may be empty so far, and must outlive this.
  Aliases(const Input& input, const Program& program);

  std::size_t access_count() const { return access_count_; }
  // The first global with the same name, since inlining declares one again for each callee.
  Immediate first_declaration(Immediate global) const { return declarations_[global]; }
  bool is_slot(ObjectId object) const { return object.index() < function_.slots.size(); }

  // Of a load or a store. Its base is unknown until the walk has reached that.
  Place place_of(ValueId access) const;
  bool may_overlap(const Place& a, const Place& b) const;
  bool is_within_slot(const Place& place) const;

  bool writes_nothing(LoopId loop) const { return !loops_[loop].calls && loops_[loop].count == 0; }
  // The place must be the same on every trip. Each store that is examined takes one of the steps,
  // and without enough of them the answer is yes.
  bool may_write(LoopId loop, const Place& place, unsigned& steps) const;

 private:
  using LinkId = Id<struct LinkTag>;

  struct Link {
    ValueId store;
    LinkId next;
  };
  // A run of one list, which holds the runs of the inner loops.
  struct Writes {
    LinkId first;
    LinkId last;
    std::uint32_t count = 0;
    bool calls = false;
  };

  void name_globals();
  void read_block(BlockId block);
  void trace_addresses(ValueId instruction);
  void escape(ValueId value);
  void append(Writes& writes, const Writes& more);
  ObjectId object_named(Opcode opcode, Immediate reference) const;
  void find_base(ValueId address, Place& place) const;

  const Input& input_;
  const ir::Function& function_;
  const Program& program_;
  std::size_t access_count_ = 0;
  std::vector<std::uint32_t> declarations_;
  Store<ValueId, ObjectId> origins_;       // Empty if the function has no objects.
  std::vector<std::uint8_t> has_escaped_;  // By slot.
  Store<LoopId, Writes> loops_;
  Store<LinkId, Link> links_;
};

}  // namespace skerry::aegraph
