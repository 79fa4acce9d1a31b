// The part of a generated matcher's context that is the same for every instruction set: reading
// CLIF, and filling in the templates of machine operators.
#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "isa/lower/lowering.hpp"
#include "isa/lower/template.hpp"

namespace skerry::isa {

// isa/lower/lower.rules declares what the public functions mean.
class MatchContext {
 public:
  using Value = ir::ValueId;

  // What a machine operator yields: a register for each result, or an addressing mode's operands.
  struct Reg {
    std::uint32_t first = 0;
    std::uint32_t count = 0;

    friend bool operator==(const Reg&, const Reg&) = default;
  };

  explicit MatchContext(Lowering& lowering)
      : lowering_(lowering), function_(lowering.function()), nodes_(lowering.nodes()) {}

  ir::Type type(Value value) const { return nodes_.type(value); }
  boost::container::static_vector<Value, 1> nodes(Value value) const {
    if (nodes_[value].kind != ir::Node::Kind::Instruction) return {};
    return {value};
  }
  ir::Opcode opcode(Value node) const { return nodes_[node].opcode; }
  Value operand(Value node, std::size_t index) const { return nodes_.operands(node)[index]; }
  ir::Immediate immediate(Value node, std::size_t index) const {
    return nodes_[node].immediates[index];
  }
  static bool same(Value a, Value b) { return a == b; }

  Value make(ir::Opcode opcode, ir::Type type, std::span<const Value> operands,
             std::span<const ir::Immediate> immediates);
  static Value result(Value node, std::size_t index) { return ir::Function::result(node, index); }

  // isa/lower/wide.rules declares these.
  Value library_divide(bool is_signed, bool is_remainder, Value x, Value y);
  Value library_to_float(ir::Type to, bool is_signed, Value x);
  Value library_from_float(Value x);

  bool enabled(auto feature) const {
    return lowering_.target().has(static_cast<std::size_t>(feature));
  }

  bool sinkable(Value load) const { return lowering_.may_sink(load); }
  void sink(Value load) { lowering_.sink(load); }
  bool is_load(Value value) const { return nodes_[value].is(ir::Opcode::load); }
  bool can_extend_early(ir::Type to, bool is_signed, Value value) const {
    return lowering_.can_extend_early(to, is_signed, value);
  }
  Value extend_early(ir::Type to, bool is_signed, Value value) {
    return lowering_.extend_early(to, is_signed, value);
  }
  bool has_one_use(Value value) const { return lowering_.has_one_use(value); }
  std::optional<std::tuple<std::uint64_t, std::int32_t>> in_slot(Value value) const;
  std::optional<std::uint64_t> near_symbol(Value value) const;

  static Reg result(Reg all, std::size_t index) {
    return {all.first + static_cast<std::uint32_t>(index), 1};
  }
  Reg results(std::span<const Reg> each);

  [[noreturn]] void no_rule(const char* /*term*/) const { lowering_.no_rule(); }

 protected:
  // The instruction set's own number for a class of registers.
  using ClassNumber = std::uint8_t;

  struct Arguments {
    std::span<const Reg> inputs;
    std::span<const std::int64_t> immediates;
    Reg results;
  };

  Lowering& lowering() { return lowering_; }
  ClassNumber class_number(Reg reg) const { return parts_[reg.first].register_class; }
  // Registers that are added one after another lie side by side.
  Reg add(RegisterId id, ClassNumber register_class);

  void emit(const Template& text, const Arguments& arguments, bool accesses_memory);
  void note_effect() { has_acted_ = true; }
  Reg addressing_mode(const Template& text, const Arguments& arguments, ClassNumber register_class);
  // Ends the lowering of an instruction, whose results are in these registers.
  void finish(Value instruction, Reg results);

 private:
  struct Part {
    Operand operand;
    ClassNumber register_class;
  };

  Operands fill(const Template::Line& line, const Arguments& arguments);
  Operand fill(const Template::Hole& hole, const Arguments& arguments);

  Lowering& lowering_;
  const ir::Function& function_;
  const Nodes& nodes_;
  bool has_acted_ = false;  // Whether the rule has emitted an instruction with an effect.
  std::vector<Part> parts_;
  std::vector<RegisterId> temporaries_;
};

}  // namespace skerry::isa
