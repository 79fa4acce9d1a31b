// The lowering driver, which knows no instruction set.
//
// It walks each block backward, and lowers an instruction only if that has an effect or if some
// instruction already selected has asked for its register. So an operand that every user has folded
// in is never computed. The nodes that a rule adds are lowered in the same way, as if they stood
// just before its instruction.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "isa/lower/machine.hpp"
#include "isa/lower/nodes.hpp"
#include "isa/lower/target.hpp"
#include "isa/lower/uses.hpp"
#include "runtime/ir/function.hpp"

namespace skerry::isa {

class Abi;

// An instruction set's rules, for one function.
class Selection {
 public:
  virtual ~Selection() = default;

  // LLVM's class for the register that represents a type other than i128.
  virtual std::string_view register_class(ir::Type type) const = 0;
  // The same for a class of the rules, which counts from 1 in the order of its `irtype`.
  virtual std::string_view class_name(unsigned number) const = 0;
  // Emits and defines an instruction. Returns false if no rule matches.
  virtual bool select(ir::ValueId instruction) = 0;
};

class Lowering {
 public:
  Lowering(const Target& target, const ir::Function& function, const LowerOptions& options);

  // Call it once. Throws `Unsupported`.
  MachineFunction run(Abi& abi, Selection& selection);

  // The rest is for those two to call.

  const ir::Function& function() const { return function_; }
  const Target& target() const { return target_; }
  const Selection& selection() const { return *selection_; }
  const Nodes& nodes() const { return nodes_; }
  bool has_one_use(ir::ValueId value) const { return uses_.has_one_use(value); }

  // The register that holds a value, which must then be computed. An i128 has two words, low first.
  RegisterId use(ir::ValueId value, unsigned word = 0);
  void define(ir::ValueId value, RegisterId holder, unsigned word = 0);

  // Each adds a node. It goes before all that the instruction being lowered emits.
  ir::ValueId add(ir::Opcode opcode, ir::Type type, std::span<const ir::ValueId> operands,
                  std::span<const ir::Immediate> immediates);
  ir::ValueId add(ir::Opcode opcode, ir::Type type, std::initializer_list<ir::ValueId> operands,
                  std::initializer_list<ir::Immediate> immediates = {}) {
    return add(opcode, type, std::span(operands), std::span(immediates));
  }
  ir::ValueId add_call(std::string name, ir::Type result,
                       std::initializer_list<ir::ValueId> arguments);
  // A value for what a register holds.
  ir::ValueId hold(RegisterId holder, ir::Type type);
  // Lowers an added node at this place instead.
  ir::ValueId perform(ir::ValueId added);

  // Whether the instruction being lowered may do this load itself, and its promise to do so.
  bool may_sink(ir::ValueId load) const;
  void sink(ir::ValueId load);

  // Whether a value can be extended to `type` where it is defined, and the result of that. Its
  // other users then take the low part, so the value is computed or loaded only once.
  bool can_extend_early(ir::Type type, bool is_signed, ir::ValueId value) const;
  ir::ValueId extend_early(ir::Type type, bool is_signed, ir::ValueId value);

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
  std::uint64_t size_of(FrameId object) const { return machine_.frame[object].size; }
  // The spare bytes of a slot that is more aligned than the frame can be. Its address is rounded
  // up.
  std::uint32_t slack_of(ir::SlotId slot) const;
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
    bool is_reached = false;  // Tail calls may take the place of all the jumps to it.
  };

  enum class State : std::uint8_t { Waiting, Sunk, Extended, Lowered };

  struct Extension {
    ir::ValueId result;
    bool is_signed = false;
  };

  void lower_block(ir::BlockId id);
  // The block's last call, if the function then only returns its results.
  ir::ValueId find_tail_call(const ir::Block& block) const;
  // Runs a step that emits forward, lowers the nodes that it adds, and leaves all that reversed.
  void emit_backward(const auto& step);
  void emit_forward(const auto& step);
  ir::ValueId note_added(ir::ValueId id);
  void lower_instruction(ir::ValueId instruction);
  bool is_needed(ir::ValueId instruction) const;
  void lower_extended(ir::ValueId instruction, Extension extension);
  void note_access(ir::ValueId instruction);
  void guess_branch(const ir::Block& block, MachineBlockId last);
  void choose_labels(const ir::Block& block);
  void connect(ir::BlockId id);
  void add_phi_inputs(const ir::Edge& edge, MachineBlockId from);
  // Moves the emitted instructions to the end of a block, and lists the blocks that they fill.
  void place(MachineBlockId first, std::vector<MachineBlockId>& filled);
  void find_successors(MachineBlock& block) const;
  void lay_out();
  void resolve_aliases();

  const Target& target_;
  const ir::Function& function_;
  LowerOptions options_;
  Nodes nodes_;
  Uses uses_;
  Abi* abi_ = nullptr;
  Selection* selection_ = nullptr;
  MachineFunction machine_;

  Store<ir::BlockId, Lowered> lowered_;
  Store<ir::ValueId, RegisterId> registers_;  // None until the value is first used or defined.
  Store<ir::ValueId, State> states_;
  boost::unordered_flat_map<ir::ValueId, Extension> extensions_;
  // A use is lowered before its definition, so it names a register that later gives way to another.
  Store<RegisterId, RegisterId> aliases_;
  boost::unordered_flat_map<std::pair<std::string_view, bool>, SymbolId> symbols_;
  MachineBlockId trap_block_;

  // Of the block and the instruction being lowered.
  std::vector<MachineInstruction> emitted_;
  std::vector<MachineBlockId> labels_;
  TableId table_;
  ir::ValueId root_;
  unsigned depth_ = 0;  // Of nodes added for added nodes.
  Access access_ = Access::Plain;
  std::uint8_t access_size_ = 0;
};

}  // namespace skerry::isa
