#include "compiler/theory/code.hpp"

#include "dsl/analysis.hpp"

namespace skerry::theory {

Formula::Formula(const semantics::ExprGraph& graph, const semantics::Value& value,
                 const std::function<std::size_t(unsigned)>& input)
    : root_(value.expr), constant_(code_of(value.type)) {
  if (value.kind == semantics::Kind::Type) return;
  if (graph.is_constant(root_)) {
    constant_ = static_cast<U128>(graph.value(root_));
    return;
  }
  const semantics::Evaluator& evaluator = evaluator_.emplace(graph, std::span(&root_, 1));
  for (const semantics::ExprId variable : evaluator.variables())
    variables_.emplace_back(variable, input(graph[variable].parameter));
}

Cell Formula::operator()(std::span<const Cell> inputs) {
  if (!evaluator_) return constant_;
  for (const auto& [variable, position] : variables_) assignment_[variable] = inputs[position];
  evaluator_->run(assignment_);
  return static_cast<U128>((*evaluator_)[root_]);
}

namespace {

using dsl::Expression;
using match::Binding;
using match::BindingId;
using match::Test;
using Kind = Instruction::Kind;
using Parameter = dsl::Operator::Parameter;
using Registers = match::Few<Register>;

class Compiler {
 public:
  Compiler(const Language& language, const match::DecisionTree& tree, dsl::TermId term,
           const std::set<dsl::RuleId>* rules)
      : program_(language.program),
        model_(language.model),
        tree_(tree),
        rows_(tree.rows),
        rules_(rules),
        homes_(rows_.bindings.size()) {
    made_.registers = program_.terms[term].parameters.size();
    made_.is_multi = program_.terms[term].is_multi;
  }

  Routine run() {
    block(tree_.root);
    return std::move(made_);
  }

 private:
  Register define(Instruction instruction) {
    instruction.target = made_.registers++;
    return made_.code.emplace_back(std::move(instruction)).target;
  }

  // Adds a test or a loop, which the `scope` around it will close.
  Register open(Instruction instruction) {
    open_.push_back(made_.code.size());
    return define(std::move(instruction));
  }

  void scope(const std::function<void()>& write) {
    const std::size_t opened = open_.size();
    const std::size_t known = known_.size();
    const unsigned depth = depth_;
    write();
    for (; open_.size() > opened; open_.pop_back())
      made_.code[open_.back()].end = made_.code.size();
    for (; known_.size() > known; known_.pop_back()) homes_[known_.back()].reset();
    depth_ = depth;
  }

  Register literal(Cell number) { return define({.kind = Kind::Literal, .number = number}); }
  Register needs_host(const dsl::Name& name) {
    return define({.kind = Kind::NeedsHost, .name = &name});
  }
  Register constant(dsl::ConstantId id) {
    const dsl::Constant& constant = program_.constants[id];
    return constant.type ? literal(code_of(constant.type)) : needs_host(constant.name);
  }
  static bool is_record(const dsl::Sort& sort) {
    return sort.has_fields || sort.kind == dsl::Sort::Kind::Struct;
  }

  // Calls and computations.

  Register make_node(dsl::OperatorId id, const Registers& arguments) {
    const dsl::Operator& op = program_.operators[id];
    const dsl::TypeReference type = op.node_type.value_or(dsl::TypeReference());
    Instruction make = {.kind = Kind::Make, .index = id.index()};
    std::optional<Register> stated;
    std::optional<Register> carrier;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& parameter = op.parameters[i];
      if (parameter.kind == Parameter::Kind::Immediate) {
        make.immediates.push_back(arguments[i]);
        continue;
      }
      const bool is_operand = parameter.kind == Parameter::Kind::Operand;
      if (is_operand) make.inputs.push_back(arguments[i]);
      if (parameter.type == op.node_type && !type.fixed)
        (is_operand ? carrier : stated) = arguments[i];
    }
    if (stated) {
      make.first = *stated;
    } else if (carrier) {
      make.first = define({.kind = Kind::TypeOf, .first = *carrier});
    } else if (type.fixed || !op.node_type) {
      make.number = code_of(type.fixed) + 1;
    } else {
      throw Mistake{program_.terms[op.term].name.location,
                    "the type of this operator's result must be a parameter, or an operand's"};
    }
    return define(std::move(make));
  }

  Register call(dsl::TermId id, const Registers& arguments) {
    const dsl::Term& term = program_.terms[id];
    if (term.op) return make_node(term.op, arguments);
    if (term.role == dsl::Role::Subsume || term.role == dsl::Role::Typed) return arguments.back();
    if (term.variant && !is_record(program_.sorts[term.result])) return literal(*term.variant);
    if (term.variant)
      return define({.kind = Kind::Record, .index = *term.variant, .inputs = arguments});
    if (is_fact_reader(program_, id)) {
      const std::vector<dsl::Analysis> all = analyses_of(program_);
      const auto place = std::ranges::find(all, id, &dsl::Analysis::read) - all.begin();
      return define({.kind = Kind::Fact, .first = arguments[0], .index = std::uint32_t(place)});
    }
    if (!term.is_internal()) return needs_host(term.name);
    for (const dsl::SortId sort : term.parameters) {
      if (program_.sorts[sort].kind == dsl::Sort::Kind::Value || is_record(program_.sorts[sort]))
        made_.is_local = false;
    }
    Instruction made = {.kind = term.is_multi ? Kind::EachResult : Kind::Call,
                        .index = id.index(),
                        .inputs = arguments};
    return term.is_multi || term.is_partial ? open(std::move(made)) : define(std::move(made));
  }

  // The inputs are the slots that decide the site's code, and then those that it reads.
  Register site(dsl::RuleId rule_id, dsl::SiteId id, bool is_test, const Registers& inputs) {
    const dsl::Rule& rule = program_.rules[rule_id];
    const semantics::Instances& instances = model_.instances[rule_id];
    const std::vector<std::size_t> slots = match::deciding_slots(instances, id);
    const auto position = [&](unsigned variable) {
      const auto earlier = std::span(rule.sites[id].inputs).first(variable);
      return slots.size() + std::ranges::count_if(earlier, [&](dsl::VariableId input) {
               return !program_.sorts[rule.variables[input].sort].ir;
             });
    };
    auto computation = std::make_shared<Computation>();
    computation->types = slots.size();
    for (const auto& [instance, sites] : instances) {
      std::vector<Cell> key;
      key.reserve(slots.size());
      for (const std::size_t slot : slots) key.push_back(code_of(instance[slot]));
      const semantics::SiteCode& code = *sites[id.index()];
      computation->formulas.try_emplace(
          key, code.graph, is_test ? semantics::Value::boolean(code.is_defined) : code.value,
          position);
    }
    return define({.kind = Kind::Compute, .inputs = inputs, .computation = computation});
  }

  Register swapped(const Binding& binding, const Registers& inputs) {
    const dsl::OperatorId id = program_.terms[binding.term].op;
    const dsl::Operator& op = program_.operators[id];
    auto computation = std::make_shared<Computation>();
    computation->types = op.variables.size();
    for (const semantics::Meaning& meaning : model_.meanings.of(id)) {
      std::vector<Cell> key;
      std::ranges::transform(meaning.types, std::back_inserter(key), code_of);
      const auto position = [&](unsigned variable) {
        return key.size() + op.parameters[meaning.inputs[variable].index].position;
      };
      for (const auto& [index, value] : meaning.swapped) {
        if (index == binding.index)
          computation->formulas.try_emplace(key, meaning.graph, value, position);
      }
    }
    return define({.kind = Kind::Compute, .inputs = inputs, .computation = computation});
  }

  // Bindings and tests.

  Register use(BindingId id) {
    if (const std::optional<Register> home = homes_[id]) return *home;
    const Register home = compute(rows_.bindings[id]);
    known_.push_back(id);
    homes_[id] = home;
    return home;
  }

  Registers use_all(const match::Few<BindingId>& ids) {
    Registers registers;
    for (const BindingId id : ids) registers.push_back(use(id));
    return registers;
  }

  Register compute(const Binding& binding) {
    using enum Binding::Kind;
    const Registers inputs = use_all(binding.inputs);
    switch (binding.kind) {
      case Argument: return binding.index;
      case Literal: return literal(dsl::Literal{binding.number, binding.index != 0}.bits(128));
      case Constant: return constant(dsl::ConstantId(binding.index));
      case Type: return literal(code_of(dsl::TypeId(binding.index)));
      case Field: return define({.kind = Kind::Field, .first = inputs[0], .index = binding.index});
      case Make:
      case Call: return call(binding.term, inputs);
      case Extract:
      case Part: return needs_host(program_.terms[binding.term].name);
      case Node:
        made_.depth = std::max(made_.depth, ++depth_);
        return open({.kind = Kind::EachNode, .first = inputs[0]});
      case Opcode: return inputs[0];
      case Operand:
      case Immediate: {
        const dsl::Operator& op = program_.operators[program_.terms[binding.term].op];
        return define({.kind = binding.kind == Operand ? Kind::Operand : Kind::Immediate,
                       .first = inputs[0],
                       .index = op.parameters[binding.index].position});
      }
      case Swapped: return swapped(binding, inputs);
      case Signed: return define({.kind = Kind::Signed, .first = inputs[0], .second = inputs[1]});
      case TypeOf: return define({.kind = Kind::TypeOf, .first = inputs[0]});
      case Sinkable: return literal(0);
      default:
        return site(binding.rule, dsl::SiteId(binding.index), binding.kind == Defined, inputs);
    }
  }

  Instruction check(const Test& test, const Registers& inputs) const {
    const Binding& subject = rows_.bindings[test.bindings[0]];
    const dsl::Sort& sort = program_.sorts[subject.sort];
    const auto ordinal = static_cast<std::uint32_t>(test.value);
    if (test.kind == Test::Kind::Types)
      return {.kind = Kind::Types, .inputs = inputs, .test = &test};
    if (test.kind == Test::Kind::TypeIn)
      return {.kind = Kind::TypeIn, .first = inputs[0], .number = test.value};
    if (test.kind != Test::Kind::Case) {
      return {.kind = sort.kind == dsl::Sort::Kind::Value ? Kind::AreSame : Kind::AreEqual,
              .first = inputs[0],
              .second = inputs[1]};
    }
    if (subject.kind == Binding::Kind::Opcode) {
      const dsl::OperatorId op = program_.irs[sort.ir].operators[ordinal];
      return {.kind = Kind::IsOpcode, .first = inputs[0], .index = op.index()};
    }
    if (is_record(sort)) return {.kind = Kind::IsVariant, .first = inputs[0], .index = ordinal};
    const bool is_type = sort.kind == dsl::Sort::Kind::Type && ordinal != 0;
    return {.kind = Kind::IsNumber,
            .first = inputs[0],
            .number = is_type ? code_of(program_.irs[sort.ir].types[ordinal - 1]) : test.value};
  }

  // The tree.

  bool is_wanted(const match::Step& step) const {
    if (step.arms.empty()) return rules_ == nullptr || rules_->contains(rows_.rows[step.row].rule);
    return std::ranges::any_of(step.arms, [&](const match::Arm& arm) { return is_wanted(arm); });
  }
  bool is_wanted(const match::Arm& arm) const {
    return std::ranges::any_of(arm.body, [&](const match::Step& step) { return is_wanted(step); });
  }

  void block(const match::Block& steps) {
    for (const match::Step& step : steps) {
      if (step.arms.empty() && is_wanted(step)) scope([&] { fire(rows_.rows[step.row]); });
      for (const match::Arm& arm : step.arms) {
        if (!is_wanted(arm)) continue;
        const Test& test = rows_.tests[arm.test];
        // What a test reads stays known for the later steps of this block.
        const bool is_present = test.kind == Test::Kind::Present;
        const Registers inputs =
            use_all(is_present ? rows_.bindings[test.bindings[0]].inputs : test.bindings);
        scope([&] {
          is_present ? use(test.bindings[0]) : open(check(test, inputs));
          block(arm.body);
        });
      }
    }
  }

  void fire(const match::Row& row) {
    if (rules_ != nullptr) open({.kind = Kind::Admit, .index = row.rule.index()});
    locals_.clear();
    const Register result = evaluate(row, program_.rules[row.rule].result);
    define({.kind = Kind::Yield, .first = result});
  }

  Register variable(const match::Row& row, dsl::VariableId id) {
    return locals_.contains(id) ? locals_[id] : use(row.variables[id]);
  }

  Register evaluate(const match::Row& row, const Expression& expression) {
    const dsl::Rule& rule = program_.rules[row.rule];
    Registers inputs;
    switch (expression.kind) {
      case Expression::Kind::Variable: return variable(row, expression.variable);
      case Expression::Kind::Constant: return constant(expression.constant);
      case Expression::Kind::Let:
        locals_[expression.variable] = evaluate(row, expression.children[0]);
        return evaluate(row, expression.children[1]);
      case Expression::Kind::Site:
        for (const auto slot : match::deciding_slots(model_.instances[row.rule], expression.site))
          inputs.push_back(variable(row, rule.slots[slot]));
        for (const dsl::VariableId input : rule.sites[expression.site].inputs) {
          if (!program_.sorts[rule.variables[input].sort].ir)
            inputs.push_back(variable(row, input));
        }
        return site(row.rule, expression.site, false, inputs);
      case Expression::Kind::Call:
        for (const Expression& child : expression.children) inputs.push_back(evaluate(row, child));
        return call(expression.term, inputs);
      default: return literal(expression.literal.bits(128));
    }
  }

  const dsl::Program& program_;
  const semantics::Model& model_;
  const match::DecisionTree& tree_;
  const match::Rows& rows_;
  const std::set<dsl::RuleId>* rules_;
  Routine made_;
  Store<BindingId, std::optional<Register>> homes_;
  std::vector<BindingId> known_;
  std::vector<std::size_t> open_;
  std::map<dsl::VariableId, Register> locals_;
  unsigned depth_ = 0;
};

}  // namespace

void put_off_right_sides(Routine& routine) {
  for (std::size_t at = 0; at < routine.code.size(); ++at) {
    if (routine.code[at].kind != Kind::Admit) continue;
    const auto side = std::span(routine.code).first(routine.code[at].end).subspan(at + 1);
    std::map<Register, unsigned> heights;
    const auto can_wait = [&](const Instruction& step) {
      if (step.kind == Kind::Yield) return heights.contains(step.first);
      if (step.kind != Kind::Make)
        return step.kind <= Kind::Compute && !heights.contains(step.first);
      unsigned height = 0;
      for (const Register input : step.inputs) {
        if (heights.contains(input)) height = std::max(height, heights[input] + 1);
      }
      heights[step.target] = height;
      return step.inputs.size() <= 2;
    };
    if (!std::ranges::all_of(side, can_wait)) continue;
    for (Instruction& step : side) {
      if (step.kind == Kind::Yield) step.kind = Kind::YieldLater;
      if (step.kind != Kind::Make) continue;
      step.kind = Kind::MakeLater;
      step.second = heights[step.target];
    }
  }
}

Routine compile(const Language& language, const match::DecisionTree& tree, dsl::TermId term,
                const std::set<dsl::RuleId>* rules) {
  return Compiler(language, tree, term, rules).run();
}

}  // namespace skerry::theory
