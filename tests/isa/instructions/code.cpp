#include "tests/isa/instructions/code.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstddef>

#include "isa/lower/context.hpp"

namespace skerry::probing {
namespace {

using ir::Opcode;
using ir::Type;
using Parameter = dsl::Operator::Parameter;

constexpr ir::Immediate record_flags = ir::memory_flag::little | ir::memory_flag::notrap;
constexpr ir::Immediate fill_slot = 0;
constexpr ir::Immediate drain_slot = 1;

// Its entry ends in a `br_table`, whose place the trial takes. Each successor notes its label.
ir::Function make_skeleton(std::string name, bool has_slot) {
  ir::Function out;
  out.name = std::move(name);
  out.signature.parameters = {{Type::I64}};
  out.globals.add({{"anchor", true}});
  const ir::ValueId record = out.add_parameter(out.add_block(), Type::I64);
  if (has_slot) {
    out.slots.add({REACH, 16});
    for (const char* callee : {"fill_slot", "drain_slot"})
      out.callees.add({{callee, true}, out.signatures.add(out.signature)});
    out.append(ir::Function::entry, Opcode::call, Type::None,
               {out.append(ir::Function::entry, Opcode::stack_addr, Type::I64, {}, {0, 0})},
               {fill_slot});
  }
  for (unsigned label = 0; label < label_count; ++label) {
    const ir::BlockId block = out.add_block();
    out.append(block, Opcode::store, Type::None,
               {out.append(block, Opcode::iconst, Type::I64, {}, {label + 1}), record},
               {record_flags, offsetof(Record, label)});
    if (has_slot && label == 0) {
      out.append(block, Opcode::call, Type::None,
                 {out.append(block, Opcode::stack_addr, Type::I64, {}, {0, 0})}, {drain_slot});
    }
    out.append(block, Opcode::return_, Type::None, {});
    out.blocks[ir::Function::entry].successors.push_back({block});
  }
  out.append(ir::Function::entry, Opcode::br_table, Type::None,
             {out.append(ir::Function::entry, Opcode::iconst, Type::I32, {}, {0})},
             {label_count - 1});
  return out;
}

class Emitter : isa::MatchContext {
 public:
  Emitter(isa::Lowering& lowering, const Trial& trial, const Assignment& immediates,
          Templates& templates)
      : MatchContext(lowering),
        program_(trial.program()),
        trial_(trial),
        immediates_(immediates),
        templates_(templates),
        record_(lowering.function().blocks[ir::Function::entry].parameters[0]) {}

  void run() {
    std::vector<isa::RegisterId> outputs;
    for (const Step& step : trial_.steps()) {
      emit_step(step);
      if (step.is_output) outputs.push_back(last_register_);
      if (&step != &trial_.tested()) continue;
      if (!trial_.can_go_on()) return;
      if (program_.operators[step.meaning->op].has_effect("jumps")) lowering().start_block();
    }
    for (std::size_t i = 0; i < outputs.size(); ++i)
      store(lowering().hold(outputs[i], Type::I64), offsetof(Record, outputs) + i * sizeof(Word));
    store(lowering().add(Opcode::iconst, Type::I64, {}, {1}), offsetof(Record, went_on));
    lowering().perform(lowering().add(Opcode::jump, Type::None, {}, {0}));
  }

 private:
  void store(ir::ValueId value, std::size_t offset) {
    lowering().perform(
        lowering().add(Opcode::store, Type::None, {value, record_}, {record_flags, offset}));
  }

  // The driver puts the load before all the steps.
  Reg input(unsigned index) {
    const ir::ValueId word =
        lowering().add(Opcode::load, Type::I64, {record_},
                       {record_flags, offsetof(Record, inputs) + index * sizeof(Word)});
    return add(lowering().use(word), 0);
  }

  const dsl::Sort& sort_of(const dsl::Operator& op, std::size_t parameter) const {
    return program_.sorts[program_.terms[op.term].parameters[parameter]];
  }

  const isa::Template& template_of(const Step& step) {
    if (const auto found = templates_.find(step.meaning); found != templates_.end())
      return found->second;
    const dsl::Operator& op = program_.operators[step.meaning->op];
    std::string text = op.text;
    for (std::size_t i = 0; i < op.variables.size(); ++i) {
      boost::replace_all(text, fmt::format("{{{}}}", op.variables[i].name.text),
                         std::to_string(trial_.width(step.meaning->types[i])));
    }
    std::vector<isa::Template::Parameter> holes;
    for (std::size_t i = 0; i < op.parameters.size(); ++i) {
      const Parameter& parameter = op.parameters[i];
      if (parameter.kind == Parameter::Kind::Type) continue;
      holes.push_back({parameter.name.text,
                       parameter.kind == Parameter::Kind::Operand
                           ? isa::Template::Hole::Kind::Input
                           : isa::Template::hole_for(sort_of(op, i).name.text),
                       static_cast<std::uint8_t>(parameter.position)});
    }
    return templates_.try_emplace(step.meaning, text, holes, step.is_mode).first->second;
  }

  // The one slot and the one symbol are each number 0.
  std::vector<std::int64_t> numbers_of(const Step& step) const {
    const dsl::Operator& op = program_.operators[step.meaning->op];
    std::vector<std::int64_t> numbers;
    for (std::size_t i = 0; i < op.parameters.size(); ++i) {
      if (op.parameters[i].kind != Parameter::Kind::Immediate) continue;
      const dsl::Sort& sort = sort_of(op, i);
      Wide value = immediates_.at(step.immediates[numbers.size()]);
      if (sort.is_signed) value = bits::sign_ext(value, sort.width, 64);
      numbers.push_back(sort.name.text.ends_with("Address") ? 0 : value.limb[0]);
    }
    return numbers;
  }

  void emit_step(const Step& step) {
    std::vector<Reg> inputs;
    for (const Step::Source& source : step.operands) {
      if (!source.step) {
        inputs.push_back(input(source.index));
      } else {
        const Reg all = results_[*source.step];
        inputs.push_back(trial_.steps()[*source.step].is_mode ? all : result(all, source.index));
      }
    }
    const std::vector<std::int64_t> numbers = numbers_of(step);
    Arguments arguments = {inputs, numbers, {}};
    if (step.is_mode) return results_.push_back(addressing_mode(template_of(step), arguments, 0));
    for (const semantics::Value& value : step.meaning->results) {
      last_register_ = lowering().add_register(
          lowering().selection().class_name(program_.types[value.type].ordinal));
      const Reg added = add(last_register_, 0);
      if (arguments.results.count++ == 0) arguments.results.first = added.first;
    }
    emit(template_of(step), arguments, /*accesses_memory=*/false);
    results_.push_back(arguments.results);
  }

  const dsl::Program& program_;
  const Trial& trial_;
  const Assignment& immediates_;
  Templates& templates_;
  ir::ValueId record_;
  std::vector<Reg> results_;  // Of each step.
  isa::RegisterId last_register_;
};

}  // namespace

isa::MachineFunction make_function(const isa::Target& target, std::string name, const Trial& trial,
                                   const Assignment& immediates, Templates& templates) {
  const auto intercept = [&](isa::Lowering& lowering, ir::ValueId instruction) {
    if (!lowering.nodes()[instruction].is(Opcode::br_table)) return false;
    Emitter(lowering, trial, immediates, templates).run();
    return true;
  };
  isa::LowerOptions options;
  options.intercept = intercept;
  return isa::lower(target, make_skeleton(std::move(name), trial.has_slot()), options);
}

}  // namespace skerry::probing
