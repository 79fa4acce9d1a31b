// The lowering driver, which knows no instruction set.
//
// It walks each block backward, and lowers an instruction only if that has an effect or if some
// instruction already selected has asked for its register. So an operand that every user has folded
// in is never computed.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "isa/lower/machine.hpp"
#include "isa/lower/uses.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::isa {

// The part of an instruction set that rules cannot state, for one function. It is trusted.
class Abi {
 public:
  virtual ~Abi() = default;

  // Defines the function's parameters.
  virtual void enter() = 0;
  // Each lowers the instructions named.
  virtual void leave(ir::ValueId instruction) = 0;    // return
  virtual void call(ir::ValueId instruction) = 0;     // call, call_indirect
  virtual void address(ir::ValueId instruction) = 0;  // stack_addr, func_addr and the globals

  // The bodies of the blocks that the driver adds.
  virtual void jump(MachineBlockId target) = 0;
  virtual void trap() = 0;
};

// An instruction set's rules, for one function.
class Selection {
 public:
  virtual ~Selection() = default;

  // LLVM's class for the register that represents a type, or nothing if there is none.
  virtual std::string_view register_class(ir::Type type) const = 0;
  // Emits and defines an instruction. Returns false if no rule matches.
  virtual bool select(ir::ValueId instruction) = 0;
};

class Lowering {
 public:
  explicit Lowering(const ir::Function& function);

  // Call it once. Throws `Unsupported`.
  MachineFunction run(Abi& abi, Selection& selection);

  // The rest is for those two to call.

  const ir::Function& function() const { return function_; }
  const Uses& uses() const { return uses_; }

  // The register that holds a value, which must then be computed.
  RegisterId use(ir::ValueId value);
  void define(ir::ValueId value, RegisterId holder);

  // Whether the instruction being lowered may do this load itself, and its promise to do so. A
  // later instruction may have folded this one in, and so already need the load in a register.
  bool may_sink(ir::ValueId load) const { return !registers_[load] && uses_.may_sink(load, root_); }
  void sink(ir::ValueId load);

  // The result is valid until the next instruction is emitted.
  MachineInstruction& emit(std::string_view opcode, Operands operands = {});
  // What follows goes in a new block, which this one falls into.
  void start_block() { emit({}); }
  // Marks an instruction as making the access of the one being lowered, or of its sunk load.
  void describe_access(MachineInstruction& instruction) const;

  RegisterId add_register(std::string_view register_class);
  RegisterId add_register(ir::Type type);
  // A copy of a physical register as it was on entry.
  RegisterId live_in(std::string_view physical, ir::Type type);
  FrameId add_frame_object(const FrameObject& object);
  static FrameId frame_object(ir::SlotId slot) { return FrameId(slot.index()); }
  SymbolId symbol(std::string_view name, bool is_thread_local = false);

  // Where the block being lowered goes for one of its labels.
  MachineBlockId label(std::size_t index) const { return labels_.at(index); }
  // A table of all its labels but the first.
  TableId jump_table();
  MachineBlockId trap_block();

  // Refuses the instruction being lowered.
  [[noreturn]] void no_rule() const;

 private:
  struct Lowered {
    MachineBlockId first;  // None if the block cannot be reached.
    std::vector<MachineBlockId> blocks;
    std::vector<MachineInstruction> phis;
  };

  void lower_block(ir::BlockId id);
  void lower_instruction(ir::ValueId instruction);
  bool is_needed(ir::ValueId instruction) const;
  void note_access(ir::ValueId instruction);
  void choose_labels(const ir::Block& block);
  void connect(ir::BlockId id);
  void add_phi_inputs(const ir::Edge& edge, MachineBlockId from);
  // Moves the emitted instructions to the end of a block, and lists the blocks that they fill.
  void place(MachineBlockId first, std::vector<MachineBlockId>& filled);
  void find_successors(MachineBlock& block) const;
  void lay_out();
  void resolve_aliases();

  const ir::Function& function_;
  Uses uses_;
  Abi* abi_ = nullptr;
  Selection* selection_ = nullptr;
  MachineFunction machine_;

  Store<ir::BlockId, Lowered> lowered_;
  Store<ir::ValueId, RegisterId> registers_;  // None until the value is first used or defined.
  Store<ir::ValueId, bool> is_sunk_;
  // A use is lowered before its definition, so it names a register that later gives way to another.
  Store<RegisterId, RegisterId> aliases_;
  boost::unordered_flat_map<std::pair<std::string_view, bool>, SymbolId> symbols_;
  MachineBlockId trap_block_;

  // Of the block and the instruction being lowered.
  std::vector<MachineInstruction> emitted_;
  std::vector<MachineBlockId> labels_;
  ir::ValueId root_;
  Access access_ = Access::Plain;
  std::uint8_t access_size_ = 0;
};

}  // namespace skerry::isa
