#include "compiler/semantics/meaning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/elaborator.hpp"
#include "support/choices.hpp"

namespace skerry::semantics {
namespace {

using dsl::Node;
using Input = Meaning::Input;
using Parameter = dsl::Operator::Parameter;

constexpr unsigned max_cost = 65535;

class MeaningBuilder {
 public:
  MeaningBuilder(const dsl::Program& program, Meaning& meaning)
      : program_(program),
        op_(program.operators[meaning.op]),
        meaning_(meaning),
        graph_(meaning.graph),
        elaborator_(program, meaning.graph) {
    elaborator_.hooks.choose = [this](ExprId fallback) {
      return input({Input::Kind::Choice, 0, 0, fallback}, graph_.width(fallback));
    };
    elaborator_.hooks.read_state = [this](std::string_view name) { return state(name); };
  }

  // Returns whether the operator exists at these types.
  bool build() {
    bind_parameters();
    meaning_.requirement = graph_.truth(true);
    for (const Node* requirement : op_.requirements) {
      meaning_.requirement = graph_.both(meaning_.requirement, elaborator_.condition(*requirement));
      if (graph_.is(meaning_.requirement, 0)) return false;
    }
    if (op_.cost != nullptr) meaning_.cost = cost(*op_.cost);
    if (op_.commutation) {
      for (const auto& [index, node] : op_.commutation->changes) {
        const Shape shape = elaborator_.shape(program_.terms[op_.term].parameters[index]);
        meaning_.swapped.emplace_back(index, value(*node, shape));
      }
    }
    for (const Node* clause : op_.effects) add_effect(*clause);
    for (std::size_t i = 0; i < op_.results.size(); ++i) add_result(i);
    return true;
  }

 private:
  ExprId input(const Input& description, unsigned width) {
    meaning_.inputs.push_back(description);
    return graph_.variable(meaning_.inputs.size() - 1, width);
  }

  Value inputs(Input::Kind kind, unsigned index, const Shape& shape) {
    unsigned leaf = 0;
    return make_value(shape,
                      [&](const Shape& part) { return input({kind, index, leaf++}, part.width); });
  }

  Value value(const Node& node, const Shape& shape) {
    return elaborator_.conform(elaborator_.elaborate(node), shape, node.location);
  }

  void bind_parameters() {
    meaning_.poison = graph_.truth(false);
    for (std::size_t i = 0; i < op_.variables.size(); ++i) {
      elaborator_.bind(op_.variables[i].name.text, Value::of_type(meaning_.types[i]));
    }
    for (unsigned i = 0; i < op_.parameters.size(); ++i) {
      const Parameter& parameter = op_.parameters[i];
      meaning_.arguments.push_back(argument(parameter, i));
      elaborator_.bind(parameter.name.text, meaning_.arguments.back());
    }
  }

  Value argument(const Parameter& parameter, unsigned index) {
    if (!parameter.type) {
      const dsl::SortId sort = program_.terms[op_.term].parameters[index];
      return inputs(Input::Kind::Argument, index, elaborator_.shape(sort));
    }
    const dsl::TypeId type = meaning_.type(*parameter.type);
    if (parameter.kind == Parameter::Kind::Type) return Value::of_type(type);
    const Shape shape = elaborator_.shape(type);
    if (parameter.kind == Parameter::Kind::Immediate && (shape.width == 0 || shape.width > 128)) {
      throw Mistake{parameter.name.location,
                    "an immediate must be a bool or a bit-vector of at most 128 bits"};
    }
    Value made = inputs(Input::Kind::Argument, index, shape);
    if (parameter.kind == Parameter::Kind::Operand) {
      made.type = type;
      made.poison = input({Input::Kind::Poison, index}, 1);
      if (!parameter.lazy) meaning_.poison = graph_.either(meaning_.poison, made.poison);
    }
    return made;
  }

  unsigned cost(const Node& node) {
    const Value number = value(node, {Kind::Bits, std::bit_width(max_cost)});
    if (!graph_.is_constant(number.expr)) {
      throw Mistake{node.location, "a cost may depend only on the operator's types"};
    }
    return bits::small(graph_.value(number.expr));
  }

  unsigned scratch_index(std::string_view name, Location location) const {
    const auto found = std::ranges::find(program_.scratches, find(program_.states, name));
    if (found == program_.scratches.end()) {
      throw Mistake{location, fmt::format("an operator may touch only memory and 'scratch' state, "
                                          "and '{}' is neither",
                                          name)};
    }
    return found - program_.scratches.begin();
  }

  // Every read sees the state from before the operator.
  Value state(std::string_view name) {
    const unsigned index = scratch_index(name, program_.terms[op_.term].name.location);
    const auto [entry, added] = states_.try_emplace(index);
    if (added) entry->second = inputs(Input::Kind::State, index, scratch_shape(index));
    return entry->second;
  }

  Shape scratch_shape(unsigned index) {
    return Elaborator(program_, graph_).shape(program_.scratches[index]->parts[0]).closed();
  }

  void add_effect(const Node& clause) {
    const std::vector<Node>& parts = clause.children;
    const auto bit_vector = [&](const Node& node) {
      return elaborator_.bit_vector(elaborator_.elaborate(node), node.location);
    };
    if (clause.text == "poison") {
      meaning_.poison = graph_.either(meaning_.poison, elaborator_.condition(parts[0]));
    } else if (clause.text == "writes") {
      const unsigned index = scratch_index(parts[0].text, parts[0].location);
      meaning_.writes.emplace_back(index, value(parts[1], scratch_shape(index)));
    } else if (clause.text == "jumps") {
      meaning_.events.push_back({Event::Kind::Jump, elaborator_.condition(parts[0]),
                                 value(parts[1], {Kind::Bits, label_width}).expr});
    } else if (clause.text == "stores") {
      meaning_.events.push_back(
          {Event::Kind::Store, graph_.truth(true), bit_vector(parts[0]), bit_vector(parts[1])});
    } else if (clause.text == "loads") {
      const ExprId is_safe =
          parts.size() > 3 ? elaborator_.condition(parts[3]) : graph_.truth(false);
      meaning_.events.push_back({Event::Kind::Load, is_safe, bit_vector(parts[1]),
                                 input({Input::Kind::Loaded}, elaborator_.width(parts[2]))});
      elaborator_.bind(parts[0].text, Value::bits(meaning_.events.back().value));
    } else {
      meaning_.events.push_back(
          {clause.text == "traps" ? Event::Kind::Trap : Event::Kind::Undefined,
           elaborator_.condition(parts[0])});
    }
  }

  void add_result(std::size_t index) {
    const dsl::TypeId type = meaning_.type(op_.results[index]);
    const Shape shape = elaborator_.shape(type);
    Value result = op_.means != nullptr
                       ? value(op_.means->children[index], shape)
                       : make_value(shape, [&](const Shape& leaf) {
                           return elaborator_.hooks.choose(graph_.constant(0, leaf.width));
                         });
    result.type = type;
    result.poison = {};
    meaning_.results.push_back(std::move(result));
  }

  const dsl::Program& program_;
  const dsl::Operator& op_;
  Meaning& meaning_;
  ExprGraph& graph_;
  Elaborator elaborator_;
  std::map<unsigned, Value> states_;
};

std::vector<Meaning> elaborate_operator(const dsl::Program& program, dsl::OperatorId id) {
  const dsl::Operator& op = program.operators[id];
  std::vector<Meaning> meanings;
  Choices choices;
  do {
    Meaning meaning;
    meaning.op = id;
    for (const auto& variable : op.variables) {
      meaning.types.push_back(variable.members[choices.choose(variable.members.size())]);
    }
    try {
      if (MeaningBuilder(program, meaning).build()) meanings.push_back(std::move(meaning));
    } catch (Mistake& mistake) {
      if (!op.variables.empty()) {
        mistake.message += fmt::format(" (in '{}', at {})", program.name(id),
                                       describe_types(program, id, meaning.types));
      }
      throw;
    }
  } while (choices.advance());
  if (meanings.empty()) {
    throw Mistake{program.terms[op.term].name.location,
                  "this operator's 'requires' holds at no type"};
  }
  return meanings;
}

Shape complete_shape(const dsl::Program& program, const Node& model) {
  ExprGraph graph;
  Shape shape = Elaborator(program, graph).shape(model).closed();
  if (!shape.is_complete()) {
    throw Mistake{model.location,
                  "this model must be Bool, Int, Real, (bv WIDTH) or a struct of those"};
  }
  return shape;
}

// A function is checked wherever it is called. One whose parameters have few enough possible
// shapes is also checked here, so that a mistake in it is not taken for a rule that cannot apply.
void check_function(const dsl::Program& program, const dsl::FunctionSyntax& function) {
  std::optional<Mistake> first;
  Choices choices;
  std::size_t tries = 0;
  do {
    ExprGraph graph;
    Elaborator elaborator(program, graph);
    unsigned variables = 0;
    try {
      for (const Node& parameter : function.parameters) {
        const Node& model = parameter.children[0];
        if (const dsl::ClassId id = find(program.class_names, model.text)) {
          const auto& members = program.classes[id].members;
          elaborator.bind(parameter.text, Value::of_type(members[choices.choose(members.size())]));
          continue;
        }
        const Shape shape = elaborator.shape(model);
        if (!shape.is_complete()) return;
        elaborator.bind(parameter.text, make_value(shape, [&](const Shape& leaf) {
                          return graph.variable(variables++, leaf.width);
                        }));
      }
      elaborator.conform(elaborator.elaborate(function.body), elaborator.shape(function.result),
                         function.body.location);
      return;
    } catch (const Mistake& mistake) {
      if (!first) first = mistake;
    }
    if (++tries == 256) return;
  } while (choices.advance());
  if (first) throw *first;
}

}  // namespace

Meanings::Meanings(const dsl::Program& program, Diagnostics& diagnostics)
    : meanings_(program.operators.size()),
      shapes_(program.types.size()),
      has_poison_(program.irs.size(), false) {
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  };
  for (const dsl::TypeId id : program.types.ids()) {
    attempt([&] { shapes_[id] = complete_shape(program, *program.types[id].model); });
  }
  for (const dsl::FormSyntax* scratch : program.scratches) {
    attempt([&] { complete_shape(program, scratch->parts[0]); });
  }
  for (const dsl::FunctionSyntax& function : program.syntax.functions) {
    attempt([&] { check_function(program, function); });
  }
  if (diagnostics.has_errors()) return;
  for (const dsl::Type& type : program.types) {
    unsigned room = 0;
    for (const dsl::TypeId id : type.registers)
      room += shapes_[id].kind == Kind::Bits ? shapes_[id].width : max_width + 1;
    const Shape& shape = shapes_[program.irs[type.ir].types[type.ordinal - 1]];
    if (room != 0 && (shape.kind != Kind::Bits || room < shape.width || room > max_width)) {
      diagnostics.error(type.name.location,
                        "this type does not fit the registers that represent it");
    }
  }
  for (const dsl::OperatorId id : program.operators.ids()) {
    attempt([&] { meanings_[id] = elaborate_operator(program, id); });
    if (program.operators[id].has_effect("poison")) has_poison_[program.operators[id].ir] = true;
  }
}

const Meaning* Meanings::find(dsl::OperatorId op, std::span<const dsl::TypeId> types) const {
  for (const Meaning& meaning : meanings_[op]) {
    if (std::ranges::equal(meaning.types, types)) return &meaning;
  }
  return nullptr;
}

std::string describe_types(const dsl::Program& program, dsl::OperatorId op,
                           std::span<const dsl::TypeId> types) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < types.size(); ++i) {
    parts.push_back(fmt::format("{} = {}", program.operators[op].variables[i].name.text,
                                program.types[types[i]].name.text));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace skerry::semantics
