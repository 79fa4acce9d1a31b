#include "isa/llvm/handover.hpp"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/CodeGen/LiveRegUnits.h>
#include <llvm/CodeGen/MIRParser/MIParser.h>
#include <llvm/CodeGen/MachineConstantPool.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <ranges>

namespace skerry::isa {
namespace {

using Kind = Operand::Kind;

// How often an edge is guessed to be taken, beside the other edges of its block.
constexpr std::uint32_t cold_weight = 1;
constexpr std::uint32_t loop_exit_weight = 64;
constexpr std::uint32_t usual_weight = 31 * loop_exit_weight;
constexpr std::uint32_t unlikely_weight = usual_weight * 3 / 5;

[[noreturn]] void unknown(std::string_view what, std::string_view name) {
  llvm::report_fatal_error("the target has no " + llvm::Twine(what) + " '" + name + "'");
}

}  // namespace

// Names are views of static text, so each is looked up once by its text, and then by its address.
class Vocabulary::Tables {
 public:
  explicit Tables(const llvm::TargetSubtargetInfo& target) : target_(target), parser_(target) {}

  // The parser would first put all of the target's thousands of opcodes in a table.
  unsigned opcode(std::string_view name) {
    return remembered(opcodes_, name, [&] {
      const llvm::TargetInstrInfo& instructions = *target_.getInstrInfo();
      const auto name_of = [&](unsigned id) { return std::string_view(instructions.getName(id)); };
      // The generic opcodes come first, then two sorted runs: the pseudo-instructions and the rest.
      const auto own = std::views::iota(unsigned{llvm::TargetOpcode::GENERIC_OP_END} + 1,
                                        instructions.getNumOpcodes());
      const auto real = std::ranges::partition_point(
          own, [&](unsigned id) { return instructions.get(id).isPseudo(); });
      for (const auto& run : {std::ranges::subrange(own.begin(), real), {real, own.end()}}) {
        const auto found = std::ranges::lower_bound(run, name, {}, name_of);
        if (found != run.end() && name_of(*found) == name) return *found;
      }
      for (unsigned id = 0; id < instructions.getNumOpcodes(); ++id) {
        if (name_of(id) == name) return id;
      }
      unknown("opcode", name);
    });
  }

  unsigned register_class(std::string_view name) {
    return remembered(classes_, name, [&] {
      const llvm::TargetRegisterClass* found = parser_.getRegClass(name);
      if (found == nullptr) unknown("register class", name);
      return found->getID();
    });
  }

  llvm::Register physical_register(std::string_view name) {
    if (name.empty()) return {};
    return remembered(registers_, name, [&] {
      llvm::Register found;
      if (parser_.getRegisterByName(name, found)) unknown("register", name);
      return found.id();
    });
  }

  unsigned subregister(std::string_view name) {
    return remembered(subregisters_, name, [&] {
      const unsigned index = parser_.getSubRegIndex(name);
      if (index == 0) unknown("subregister", name);
      return index;
    });
  }

  // Names or numbers, joined by `|` or `&`.
  unsigned flags(llvm::StringRef text) {
    unsigned all = 0;
    while (!text.empty()) {
      const llvm::StringRef name = text.substr(0, text.find_first_of("|&"));
      text = text.substr(name.size() + 1);
      unsigned flag = 0;
      if (name.getAsInteger(10, flag) && parser_.getDirectTargetFlag(name, flag) &&
          parser_.getBitmaskTargetFlag(name, flag))
        unknown("relocation flag", name);
      all |= flag;
    }
    return all;
  }

 private:
  using Memory = llvm::DenseMap<std::pair<const char*, std::size_t>, unsigned>;

  static unsigned remembered(Memory& memory, std::string_view name, const auto& look_up) {
    const auto [entry, is_new] = memory.try_emplace({name.data(), name.size()});
    if (is_new) entry->second = look_up();
    return entry->second;
  }

  const llvm::TargetSubtargetInfo& target_;
  llvm::PerTargetMIParsingState parser_;
  Memory opcodes_;
  Memory classes_;
  Memory registers_;
  Memory subregisters_;
};

Vocabulary::Vocabulary(const llvm::TargetSubtargetInfo& target)
    : tables_(std::make_unique<Tables>(target)) {}
Vocabulary::~Vocabulary() = default;

namespace {

class Handover {
 public:
  Handover(const MachineFunction& from, llvm::MachineFunction& to, Vocabulary::Tables& names)
      : from_(from),
        to_(to),
        names_(names),
        instructions_(*to.getSubtarget().getInstrInfo()),
        target_registers_(*to.getSubtarget().getRegisterInfo()),
        register_info_(to.getRegInfo()),
        blocks_(from.blocks.size()),
        registers_(from.registers.size()) {}

  void run() {
    for (const MachineBlockId id : from_.layout) {
      blocks_[id] = to_.CreateMachineBasicBlock();
      to_.push_back(blocks_[id]);
    }
    add_frame();
    add_tables();
    add_live_ins();
    for (const MachineBlockId id : from_.layout) {
      block_ = blocks_[id];
      for (const MachineInstruction& instruction : from_.blocks[id].instructions) add(instruction);
      for (const MachineBlockId successor : from_.blocks[id].successors)
        block_->addSuccessor(blocks_[successor]);
      mark_dead_definitions();
    }
    guess_probabilities();
    to_.getProperties().set(llvm::MachineFunctionProperties::Property::Selected);
  }

 private:
  // The function as a whole.

  void add_frame() {
    llvm::MachineFrameInfo& frame = to_.getFrameInfo();
    for (const FrameObject& object : from_.frame) {
      // LLVM takes a size of 0 to mean an object of variable size.
      const std::uint64_t size = std::max<std::uint64_t>(object.size, 1);
      frame_.add(object.is_argument
                     ? frame.CreateFixedObject(size, object.offset, /*IsImmutable=*/false,
                                               /*isAliased=*/true)
                     : frame.CreateStackObject(size, llvm::Align(object.alignment), false));
    }
  }

  void add_tables() {
    for (const std::vector<MachineBlockId>& table : from_.tables) {
      std::vector<llvm::MachineBasicBlock*> entries;
      entries.reserve(table.size());
      for (const MachineBlockId id : table) entries.push_back(blocks_[id]);
      to_.getOrCreateJumpTableInfo(to_.getSubtarget().getTargetLowering()->getJumpTableEncoding())
          ->createJumpTableIndex(entries);
    }
    if (!from_.tables.empty()) announce_tables();
  }

  // A target that lowers a jump through a table itself also makes a private note of that table,
  // which its later passes need. So it is shown each jump, and the result is thrown away.
  void announce_tables() {
    const llvm::TargetLowering& lowering = *to_.getSubtarget().getTargetLowering();
    if (!lowering.isOperationCustom(llvm::ISD::BR_JT, llvm::MVT::Other)) return;
    llvm::OptimizationRemarkEmitter remarks(&to_.getFunction(), nullptr);
    llvm::SelectionDAG graph(to_.getTarget(), llvm::CodeGenOptLevel::None);
    graph.init(to_, remarks, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    const llvm::MVT pointer = lowering.getPointerTy(to_.getDataLayout());
    for (const TableId id : from_.tables.ids()) {
      const llvm::SDValue table = graph.getJumpTable(static_cast<int>(id.index()), pointer);
      lowering.LowerOperation(graph.getNode(llvm::ISD::BR_JT, {}, llvm::MVT::Other,
                                            graph.getEntryNode(), table, graph.getUNDEF(pointer)),
                              graph);
    }
  }

  void add_live_ins() {
    block_ = &to_.front();
    for (const auto& [name, copy] : from_.live_ins) {
      const llvm::Register physical = names_.physical_register(name);
      register_info_.addLiveIn(physical, virtual_register(copy));
      block_->addLiveIn(physical);
      add_copy(virtual_register(copy), physical);
    }
  }

  void guess_probabilities() {
    llvm::MachineDominatorTree dominators(to_);
    const llvm::MachineLoopInfo loops(dominators);
    for (const MachineBlockId id : from_.layout) {
      llvm::MachineBasicBlock& block = *blocks_[id];
      const llvm::MachineLoop* loop = loops.getLoopFor(&block);
      const auto weight = [&](MachineBlockId successor) {
        if (from_.blocks[successor].is_cold) return cold_weight;
        if (loop != nullptr && !loop->contains(blocks_[successor])) return loop_exit_weight;
        return successor == from_.blocks[id].unlikely ? unlikely_weight : usual_weight;
      };
      std::uint64_t total = 0;
      for (const MachineBlockId successor : from_.blocks[id].successors) total += weight(successor);
      auto edge = block.succ_begin();
      for (const MachineBlockId successor : from_.blocks[id].successors) {
        block.setSuccProbability(
            edge++, llvm::BranchProbability::getBranchProbability(weight(successor), total));
      }
      block.normalizeSuccProbs();
    }
  }

  // LLVM moves and merges an instruction only if it knows that the flags it sets are not read. No
  // physical register lives from one of our blocks into another.
  void mark_dead_definitions() {
    llvm::LiveRegUnits live(target_registers_);
    for (llvm::MachineInstr& instruction : llvm::reverse(*block_)) {
      for (llvm::MachineOperand& operand : instruction.all_defs()) {
        if (operand.getReg().isPhysical() && live.available(operand.getReg())) operand.setIsDead();
      }
      live.stepBackward(instruction);
    }
  }

  // Instructions.

  void add(const MachineInstruction& instruction) {
    const llvm::MCInstrDesc& description = instructions_.get(names_.opcode(instruction.opcode));
    llvm::MachineInstr* made = to_.CreateMachineInstr(description, {});
    // An operand of the wrong class is copied: a use before the instruction, a definition after it.
    llvm::SmallVector<std::pair<llvm::Register, llvm::Register>, 1> copies;
    for (unsigned i = 0; i < instruction.operands.size(); ++i) {
      llvm::MachineOperand operand = translate(instruction.operands[i]);
      const llvm::TargetRegisterClass* wanted =
          instruction.operands[i].kind == Kind::Virtual
              ? instructions_.getRegClass(description, i, &target_registers_, to_)
              : nullptr;
      if (wanted != nullptr && !constrain(operand.getReg(), wanted)) {
        const llvm::Register own = operand.getReg();
        operand.setReg(register_info_.createVirtualRegister(wanted));
        if (operand.isDef()) {
          copies.emplace_back(own, operand.getReg());
        } else {
          add_copy(operand.getReg(), own);
        }
      }
      made->addOperand(to_, operand);
    }
    block_->push_back(made);
    for (const auto& [own, temporary] : copies) add_copy(own, temporary);
    annotate(*made, instruction);
  }

  // A register is never moved to a class of another size: its other instructions rely on that.
  bool constrain(llvm::Register id, const llvm::TargetRegisterClass* wanted) {
    return target_registers_.getRegSizeInBits(*register_info_.getRegClass(id)) ==
               target_registers_.getRegSizeInBits(*wanted) &&
           register_info_.constrainRegClass(id, wanted) != nullptr;
  }

  void add_copy(llvm::Register to, llvm::Register from) {
    llvm::BuildMI(block_, llvm::DebugLoc(), instructions_.get(llvm::TargetOpcode::COPY), to)
        .addReg(from);
  }

  void annotate(llvm::MachineInstr& made, const MachineInstruction& instruction) {
    if (made.mayRaiseFPException()) made.setFlag(llvm::MachineInstr::NoFPExcept);
    if (instruction.is_unpredictable) made.setFlag(llvm::MachineInstr::Unpredictable);
    if (made.isCall() && !made.isReturn()) {
      to_.getFrameInfo().setHasCalls(true);
      to_.getFrameInfo().setAdjustsStack(true);
    }
    // LLVM takes an access that is not described to be ordered.
    if (instruction.access != Access::Ordered && made.mayLoadOrStore())
      describe_access(made, instruction);
  }

  void describe_access(llvm::MachineInstr& made, const MachineInstruction& instruction) {
    using Memory = llvm::MachineMemOperand;
    llvm::MachinePointerInfo pointer;
    std::uint64_t size = instruction.access_size;
    if (const auto pooled = std::ranges::find(instruction.operands, Kind::Constant, &Operand::kind);
        pooled != instruction.operands.end()) {
      pointer = llvm::MachinePointerInfo::getConstantPool(to_);
      size = pooled->index;
    }
    const auto add_operand = [&](Memory::Flags flags) {
      made.addMemOperand(
          to_, to_.getMachineMemOperand(pointer, flags,
                                        size != 0 ? llvm::LocationSize::precise(size)
                                                  : llvm::LocationSize::beforeOrAfterPointer(),
                                        llvm::Align(1)));
    };
    if (made.mayStore()) add_operand(Memory::MOStore);
    if (!made.mayLoad()) return;
    add_operand(instruction.access == Access::Invariant
                    ? Memory::MOLoad | Memory::MOInvariant | Memory::MODereferenceable
                    : Memory::MOLoad);
  }

  // Operands.

  llvm::MachineOperand translate(const Operand& operand) {
    using Made = llvm::MachineOperand;
    switch (operand.kind) {
      case Kind::Virtual: return use_virtual(operand);
      case Kind::Physical:
        return Made::CreateReg(names_.physical_register(operand.name), operand.is_definition,
                               operand.is_implicit);
      case Kind::Immediate: return Made::CreateImm(operand.value);
      case Kind::Block: return Made::CreateMBB(blocks_[MachineBlockId(operand.index)]);
      case Kind::Frame: return Made::CreateFI(frame_[FrameId(operand.index)]);
      case Kind::Table: return Made::CreateJTI(operand.index, names_.flags(operand.name));
      case Kind::SubregisterIndex: return Made::CreateImm(names_.subregister(operand.name));
      case Kind::Constant: return Made::CreateCPI(pool(operand), 0, names_.flags(operand.name));
      case Kind::CallClobbers:
        return Made::CreateRegMask(
            target_registers_.getCallPreservedMask(to_, llvm::CallingConv::C));
      case Kind::Symbol: break;
    }
    const std::string& name = from_.symbols[SymbolId(operand.index)].name;
    return Made::CreateGA(to_.getFunction().getParent()->getNamedValue(name), operand.value,
                          names_.flags(operand.name));
  }

  llvm::MachineOperand use_virtual(const Operand& operand) {
    const llvm::Register id = virtual_register(RegisterId(operand.index));
    auto made = llvm::MachineOperand::CreateReg(id, operand.is_definition, operand.is_implicit);
    if (!operand.name.empty()) {
      made.setSubReg(names_.subregister(operand.name));
      register_info_.setRegClass(id, target_registers_.getSubClassWithSubReg(
                                         register_info_.getRegClass(id), made.getSubReg()));
    }
    return made;
  }

  llvm::Register virtual_register(RegisterId id) {
    if (!registers_[id].isValid()) {
      registers_[id] = register_info_.createVirtualRegister(
          target_registers_.getRegClass(names_.register_class(from_.registers[id])));
    }
    return registers_[id];
  }

  unsigned pool(const Operand& operand) {
    const llvm::APInt bits = llvm::APInt(64, operand.value).trunc(8 * operand.index);
    return to_.getConstantPool()->getConstantPoolIndex(
        llvm::ConstantInt::get(to_.getFunction().getContext(), bits), llvm::Align(operand.index));
  }

  const MachineFunction& from_;
  llvm::MachineFunction& to_;
  Vocabulary::Tables& names_;
  const llvm::TargetInstrInfo& instructions_;
  const llvm::TargetRegisterInfo& target_registers_;
  llvm::MachineRegisterInfo& register_info_;
  Store<MachineBlockId, llvm::MachineBasicBlock*> blocks_;
  Store<RegisterId, llvm::Register> registers_;
  Store<FrameId, int> frame_;
  llvm::MachineBasicBlock* block_ = nullptr;
};

}  // namespace

void hand_over(const MachineFunction& from, llvm::MachineFunction& to, Vocabulary& vocabulary) {
  Handover(from, to, vocabulary.tables()).run();
}

}  // namespace skerry::isa
