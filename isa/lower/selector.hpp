// Joins the driver to the matcher that is generated from one instruction set's rules.
#pragma once

#include <algorithm>
#include <deque>

#include "isa/lower/abi.hpp"
#include "isa/lower/context.hpp"

namespace skerry::isa {

// `Rules` has the generated enums `RegClass` and `Inst`, and these static functions:
//
//   lower(context, value)   calls the generated `lower`
//   class_of(type)          the class that `represent` gives a type other than i128
//   class_name(class)       its name in LLVM, or nothing for a class of addressing modes
template <class Rules>
class Selector final : public MatchContext, public Selection {
 public:
  using RegClass = typename Rules::RegClass;
  using Inst = typename Rules::Inst;
  using MatchContext::make;
  using MatchContext::MatchContext;
  using MatchContext::type;

  std::string_view register_class(ir::Type value_type) const override {
    return Rules::class_name(Rules::class_of(value_type));
  }

  std::string_view class_name(unsigned number) const override {
    return Rules::class_name(static_cast<RegClass>(number));
  }

  bool select(Value instruction) override {
    const std::optional<Reg> results = Rules::lower(*this, instruction);
    if (results) finish(instruction, *results);
    return results.has_value();
  }

  RegClass type(Reg reg) const { return static_cast<RegClass>(class_number(reg)); }

  Reg registers(Value value) {
    if (type(value) != ir::Type::I128)
      return add(lowering().use(value), static_cast<ClassNumber>(Rules::class_of(type(value))));
    const auto word = static_cast<ClassNumber>(Rules::class_of(ir::Type::I64));
    const Reg low = add(lowering().use(value, 0), word);
    add(lowering().use(value, 1), word);
    return {low.first, 2};
  }

  // Emits at once, so instructions come in the order in which the rule was proved.
  Reg make(Inst opcode, RegClass node_type, std::span<const Reg> inputs,
           std::span<const ir::Immediate> immediates) {
    const auto& op = info(opcode);
    const auto signature = std::ranges::find_if(op.signatures, [&](const auto& candidate) {
      return candidate.type == node_type &&
             std::ranges::equal(candidate.operands, inputs, {}, {},
                                [&](Reg input) { return type(input); });
    });
    assert(signature != op.signatures.end() && "the rule was checked at other types");
    const Template& text =
        templates()[static_cast<std::size_t>(opcode)][signature - op.signatures.begin()];

    const auto numbers = as_numbers(op.parameters, immediates);
    Arguments arguments = {inputs, {numbers.data(), numbers.size()}, {}};
    if (is_addressing_mode(*signature))
      return addressing_mode(text, arguments, static_cast<ClassNumber>(node_type));
    for (const RegClass result : signature->results) {
      const Reg added =
          add(lowering().add_register(Rules::class_name(result)), static_cast<ClassNumber>(result));
      if (arguments.results.count++ == 0) arguments.results.first = added.first;
    }
    emit(text, arguments, op.loads || op.stores);
    if (op.loads || op.stores || op.traps || op.jumps) note_effect();
    return arguments.results;
  }

 private:
  using ParameterInfo = skerry_1::ParameterInfo;

  static bool is_addressing_mode(const skerry_1::Signature<RegClass>& signature) {
    return signature.results.size() == 1 && Rules::class_name(signature.results[0]).empty();
  }

  // The matcher passes every immediate zero-extended.
  static boost::container::small_vector<std::int64_t, 4> as_numbers(
      std::span<const ParameterInfo> parameters, std::span<const ir::Immediate> immediates) {
    boost::container::small_vector<std::int64_t, 4> numbers;
    for (const ParameterInfo& parameter : parameters) {
      if (parameter.kind != ParameterInfo::Kind::Immediate) continue;
      const unsigned spare = parameter.is_signed ? 64 - parameter.width : 0;
      numbers.push_back(static_cast<std::int64_t>(immediates[numbers.size()] << spare) >> spare);
    }
    return numbers;
  }

  static std::vector<Template::Parameter> holes_for(std::span<const ParameterInfo> parameters) {
    using enum Template::Hole::Kind;
    std::vector<Template::Parameter> holes;
    std::uint8_t inputs = 0;
    std::uint8_t immediates = 0;
    for (const ParameterInfo& parameter : parameters) {
      if (parameter.kind == ParameterInfo::Kind::Operand)
        holes.push_back({parameter.name, Input, inputs++});
      if (parameter.kind != ParameterInfo::Kind::Immediate) continue;
      holes.push_back({parameter.name, Template::hole_for(parameter.sort), immediates++});
    }
    return holes;
  }

  // For each operator, one for each of its signatures. All are parsed together, so that a mistake
  // in any shows at once.
  static const std::deque<std::deque<Template>>& templates() {
    static const auto table = [] {
      std::deque<std::deque<Template>> parsed;
      for (const auto& op : operators(Inst{})) {
        const std::vector<Template::Parameter> holes = holes_for(op.parameters);
        std::deque<Template>& row = parsed.emplace_back();
        for (const auto& signature : op.signatures)
          row.emplace_back(signature.text, holes, is_addressing_mode(signature));
      }
      return parsed;
    }();
    return table;
  }
};

// What a `Target` lowers with.
template <class Rules, std::derived_from<Abi> TargetAbi>
MachineFunction lower_with(const Target& target, const ir::Function& function,
                           const LowerOptions& options) {
  Lowering lowering(target, function, options);
  TargetAbi abi(lowering);
  Selector<Rules> selector(lowering);
  return lowering.run(abi, selector);
}

}  // namespace skerry::isa
