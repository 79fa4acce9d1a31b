// Evaluating an expression symbolically: type inference, operators, sites and helpers.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

using dsl::Expression;
using dsl::Role;
using dsl::TypeId;
using Parameter = dsl::Operator::Parameter;

namespace {

bool is_inferred(const dsl::Rule& rule, const Expression& expression) {
  return expression.kind == Expression::Kind::Site && rule.sites[expression.site].body == nullptr;
}

}  // namespace

std::optional<Executor::Item> Executor::fire(dsl::RuleId id, std::span<const Item> arguments) {
  const dsl::Rule& rule = program_.rules[id];
  Frame frame(rule);
  callers_.push_back(rule.term);
  if (!match_left(frame, arguments)) return std::nullopt;
  std::optional<Item> result = finish(id, frame, arguments, {});
  callers_.pop_back();
  return result;
}

// A citation may read the values of operands, since it is no part of the compiler.
void Executor::cite_lemmas(const Frame& frame) {
  if (!shared_.wants_proof || frame.rule.syntax->citations.empty()) return;
  Elaborator elaborator(program_, graph_);
  for (const dsl::VariableId id : frame.rule.variables.ids()) {
    const dsl::Variable& variable = frame.rule.variables[id];
    if (!variable.is_local && !variable.name.text.empty())
      elaborator.bind(variable.name.text, value_of(frame.variables[id]));
  }
  for (const dsl::Node& citation : frame.rule.syntax->citations) {
    shared_.expansion.lemmas.insert(citation.text);
    const ExprId fact = elaborator.cite(citation);
    facts_ = facts_ ? graph_.both(facts_, fact) : fact;
  }
}

// Evaluates the right side of a rule that has matched, and notes the instance.
std::optional<Executor::Item> Executor::finish(dsl::RuleId id, Frame& frame,
                                               std::span<const Item> arguments, TypeId expected) {
  const dsl::Rule& rule = frame.rule;
  if (std::ranges::count(obligation_.rules, id) == 0) obligation_.rules.push_back(id);
  obligation_.is_assumed = obligation_.is_assumed || rule.syntax->assumption;
  for (const dsl::VariableId variable : rule.variables.ids()) {
    if (const dsl::VariableId slot = rule.variables[variable].type) {
      frame.variables[slot] = {Value::of_type(type_of(*frame.variables[variable].object))};
    }
  }
  note_higher_rules(rule, arguments);
  cite_lemmas(frame);
  std::optional<Item> result = evaluate(frame, rule.result, expected);
  Instance instance;
  for (const dsl::VariableId slot : rule.slots)
    instance.push_back(frame.variables[slot].value.type);
  firings_.push_back({id, std::move(instance), frame.sites});
  return result;
}

std::optional<Executor::Item> Executor::evaluate(Frame& frame, const Expression& expression,
                                                 TypeId expected) {
  switch (expression.kind) {
    case Expression::Kind::Variable: return frame.variables[expression.variable];
    case Expression::Kind::Constant: return constant(expression.constant);
    case Expression::Kind::Site: {
      ExprId is_defined;
      Item item = site(frame, expression, expected, is_defined);
      return path_.assume(is_defined) ? std::optional(std::move(item)) : std::nullopt;
    }
    case Expression::Kind::Call: return call(frame, expression, expected);
    case Expression::Kind::Let: {
      const std::optional<Item> bound = evaluate(frame, expression.children[0], {});
      if (!bound) return std::nullopt;
      frame.variables[expression.variable] = *bound;
      return evaluate(frame, expression.children[1], expected);
    }
    default: return literal(expression.sort, expression.literal);
  }
}

Executor::Item Executor::site(Frame& frame, const Expression& expression, TypeId type,
                              ExprId& is_defined) {
  const dsl::Site& site = frame.rule.sites[expression.site];
  if (site.body == nullptr && !type) {
    throw Mistake{site.location, "nothing here says what this type is; name it"};
  }
  SiteKey key;
  for (const dsl::VariableId input : site.inputs) {
    const Item& item = frame.variables[input];
    const bool is_value = item.object != nullptr && program_.sorts[item.object->sort].ir;
    key.push_back(is_value ? type_of(*item.object) : item.value.type);
  }
  key.push_back(site.body == nullptr || site.sort == program_.bits_sort ? type : TypeId());
  auto& code = shared_.sites[{&frame.rule, expression.site, key}];
  if (!code) {
    code = std::make_shared<const SiteCode>(
        elaborate_site(program_, shared_.meanings, frame.rule, expression.site, key));
  }
  frame.sites[expression.site.index()] = code;
  Copier copy(code->graph, graph_, [&](ExprId id) {
    const Expr& expr = code->graph[id];
    return expr.op == Op::Variable ? frame.variables[site.inputs[expr.parameter]].value.expr
                                   : ExprId();
  });
  Item item = {code->value.map(std::ref(copy))};
  if (item.value.kind != Kind::Type) item.value.type = key.back();
  is_defined = copy(code->is_defined);
  return item;
}

std::optional<Executor::Item> Executor::call(Frame& frame, const Expression& expression,
                                             TypeId expected) {
  const dsl::Term& term = program_.terms[expression.term];
  if (term.op) return construct(frame, expression, expected);
  if (term.is_builtin()) return call_builtin(frame, expression, expected);
  std::vector<Item> arguments;
  for (const Expression& child : expression.children) {
    std::optional<Item> argument = evaluate(frame, child, {});
    if (!argument) return std::nullopt;
    arguments.push_back(std::move(*argument));
  }
  if (is_structural(expression.term)) {
    const dsl::Sort& sort = program_.sorts[term.result];
    if (!sort.has_fields && sort.kind == dsl::Sort::Kind::Enum) {
      return Item{Elaborator(program_, graph_).variant(expression.term, {})};
    }
    Object& record = add_object(term.result, {}, {});
    record.term = expression.term;
    record.arguments = std::move(arguments);
    return Item{{}, &record};
  }
  // Once a path has no meaning, only an IR's types are a reason to enter a helper.
  const bool is_helper = term.has_rules && term.role == Role::None && term.spec == nullptr &&
                         !(obligation_.meaningless && program_.irs.empty());
  if (!shared_.wants_proof || !is_helper || std::ranges::count(callers_, expression.term) > 0) {
    return call_by_spec(expression, std::move(arguments), expected);
  }
  std::vector<dsl::TermId>& helpers = shared_.expansion.helpers;
  if (std::ranges::count(helpers, expression.term) == 0) helpers.push_back(expression.term);
  return fire(term.rules[shared_.choices.choose(term.rules.size())], arguments);
}

std::optional<Executor::Item> Executor::call_builtin(Frame& frame, const Expression& expression,
                                                     TypeId expected) {
  const Role role = program_.terms[expression.term].role;
  std::vector<Item> arguments;
  for (const Expression& child : expression.children) {
    TypeId hint = role == Role::Subsume || role == Role::Typed ? expected : TypeId();
    if (role == Role::Typed && !arguments.empty()) hint = arguments[0].value.type;
    std::optional<Item> argument = evaluate(frame, child, hint);
    if (!argument) return std::nullopt;
    if (argument->object != nullptr) type_of(*argument->object, hint);
    arguments.push_back(std::move(*argument));
  }
  Object& last = *arguments.back().object;
  if (role == Role::Registers) return registers(expression, last);
  if (role == Role::Subsume) last.is_subsuming = true;
  if (role == Role::Typed && type_of(last) != arguments[0].value.type) {
    throw Mistake{expression.location,
                  fmt::format("expected {}, but found {}", type_name(arguments[0].value.type),
                              type_name(type_of(last)))};
  }
  if (role == Role::Subsume || role == Role::Typed) return arguments.back();

  Object& made = add_object(expression.sort, {}, graph_.truth(false));
  for (const Item& argument : arguments) {
    if (argument.object == nullptr) continue;
    std::ranges::copy(argument.object->results, std::back_inserter(made.results));
    made.poison = graph_.either(made.poison, argument.object->poison);
    made.parts.push_back(argument.object);
  }
  if (role == Role::Result) {
    const U128 index = expression.children[0].literal.magnitude;
    if (index >= made.results.size()) {
      throw Mistake{expression.location,
                    fmt::format("this node has {} results", made.results.size())};
    }
    made.results = {made.results[static_cast<std::size_t>(index)]};
  }
  return Item{{}, &made};
}

// The registers hold the value in their low bits, and anything at all above it.
std::optional<Executor::Item> Executor::registers(const Expression& expression, Object& value) {
  if (value.results.size() != 1) {
    throw Mistake{expression.location, "this value is not in a register: it is being lowered"};
  }
  reads_.emplace_back(&value, expression.location);
  const std::vector<TypeId>& types = program_.types[type_of(value)].registers;
  if (types.empty()) return std::nullopt;
  if (value.registers == nullptr) {
    unsigned room = 0;
    for (const TypeId type : types) room += shared_.meanings.shape(type).width;
    ExprId all = value.results[0].expr;
    if (const unsigned spare = room - graph_.width(all); spare > 0) {
      all = graph_.make(Op::Concat, path_.fresh(Path::Origin::Other, spare), all);
    }
    value.registers = &add_object(expression.sort, {}, value.poison);
    unsigned low = 0;
    for (const TypeId type : types) {
      const unsigned width = shared_.meanings.shape(type).width;
      value.registers->results.push_back(
          {.kind = Kind::Bits, .expr = graph_.extract(all, low, width), .type = type});
      low += width;
    }
  }
  return Item{{}, value.registers};
}

// The type that an expression will have, if that can be told without evaluating it.
TypeId Executor::peek(Frame& frame, const Expression& expression) {
  if (expression.kind == Expression::Kind::Constant)
    return program_.constants[expression.constant].type;
  if (expression.kind == Expression::Kind::Variable) {
    const Item& item = frame.variables[expression.variable];
    if (item.object == nullptr) return item.value.type;
    return item.object->is_known || item.object->is_input ? type_of(*item.object) : TypeId();
  }
  if (expression.kind != Expression::Kind::Call) return {};
  const dsl::Term& term = program_.terms[expression.term];
  if (term.role == Role::Typed || term.role == Role::Subsume)
    return peek(frame, expression.children[0]);
  if (term.role == Role::Registers) {
    const TypeId type = peek(frame, expression.children[0]);
    return type && !program_.types[type].registers.empty() ? program_.types[type].registers[0]
                                                           : TypeId();
  }
  if (!term.op || program_.operators[term.op].results.empty()) return {};
  const dsl::Operator& op = program_.operators[term.op];
  if (op.results[0].fixed) return op.results[0].fixed;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    if (op.parameters[i].kind == Parameter::Kind::Immediate ||
        op.parameters[i].type != op.results[0]) {
      continue;
    }
    if (const TypeId type = peek(frame, expression.children[i])) return type;
  }
  return {};
}

// Finds the type variables of one use of an operator.
class Executor::Inference {
 public:
  Inference(const dsl::Operator& op, TypeId expected)
      : op_(op), types_(op.variables.size()), hints_(types_) {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const std::vector<TypeId>& members = op.variables[i].members;
      const bool is_result =
          !op.results.empty() && op.results[0] == dsl::TypeReference{{}, unsigned(i)};
      if (is_result && std::ranges::binary_search(members, expected)) hints_[i] = expected;
      if (members.size() == 1) hints_[i] = members[0];
    }
  }

  // The first type learnt for a variable stands. Operands that disagree are reported later.
  void learn(std::size_t parameter, TypeId type) {
    const auto& reference = op_.parameters[parameter].type;
    if (reference && !reference->fixed && !types_[reference->variable])
      types_[reference->variable] = type;
  }

  TypeId type(std::size_t parameter) const {
    const auto& reference = op_.parameters[parameter].type;
    if (!reference || reference->fixed) return reference ? reference->fixed : TypeId();
    return types_[reference->variable] ? types_[reference->variable] : hints_[reference->variable];
  }

  const std::vector<TypeId>& settle(Location location) {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if (!types_[i]) types_[i] = hints_[i];
      if (!types_[i]) {
        throw Mistake{location, fmt::format("nothing here says what the type '{}' is; name it",
                                            op_.variables[i].name.text)};
      }
    }
    return types_;
  }

 private:
  const dsl::Operator& op_;
  std::vector<TypeId> types_;
  std::vector<TypeId> hints_;
};

std::optional<Executor::Item> Executor::construct(Frame& frame, const Expression& expression,
                                                  TypeId expected) {
  const dsl::Operator& op = program_.operators[program_.terms[expression.term].op];
  const std::vector<Expression>& children = expression.children;
  const auto kind = [&](std::size_t i) { return op.parameters[i].kind; };
  Inference inference(op, expected);
  for (const Parameter::Kind wanted : {Parameter::Kind::Type, Parameter::Kind::Operand}) {
    for (std::size_t i = 0; i < children.size(); ++i) {
      if (kind(i) == wanted) inference.learn(i, peek(frame, children[i]));
    }
  }
  // Sites have no effects, so those that need this operator's types can wait for them.
  const auto waits = [&](std::size_t i) {
    return is_inferred(frame.rule, children[i]) ||
           (children[i].kind == Expression::Kind::Site && kind(i) == Parameter::Kind::Immediate);
  };
  std::vector<Item> arguments(children.size());
  for (const bool is_late : {false, true}) {
    if (is_late) inference.settle(expression.location);
    for (std::size_t i = 0; i < children.size(); ++i) {
      if (waits(i) != is_late) continue;
      std::optional<Item> argument = evaluate(frame, children[i], inference.type(i));
      if (!argument) return std::nullopt;
      if (argument->object != nullptr) {
        inference.learn(i, type_of(*argument->object, inference.type(i)));
      } else if (kind(i) == Parameter::Kind::Type || !inference.type(i)) {
        inference.learn(i, argument->value.type);
      }
      arguments[i] = std::move(*argument);
    }
  }
  return build(expression, inference.settle(expression.location), std::move(arguments));
}

Executor::Item Executor::build(const Expression& expression, std::span<const TypeId> types,
                               std::vector<Item> arguments) {
  const dsl::OperatorId id = program_.terms[expression.term].op;
  const dsl::Operator& op = program_.operators[id];
  const std::string_view name = program_.name(id);
  const Meaning* meaning = shared_.meanings.find(id, types);
  if (meaning == nullptr) {
    throw Mistake{expression.location, fmt::format("'{}' does not exist at {}", name,
                                                   describe_types(program_, id, types))};
  }
  shared_.expansion.trusted.insert(expression.term);
  if (!op.has_meaning())
    lacks_meaning(expression.location, fmt::format("'{}' has no meaning", name));
  std::vector<Value> values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    const Object* operand = arguments[i].object;
    values.push_back(value_of(arguments[i]));
    if (!parameter.type) continue;
    const TypeId wanted = meaning->type(*parameter.type);
    const TypeId found = values.back().type;
    const bool is_single = operand == nullptr || operand->results.size() < 2;
    const bool same_width =
        parameter.kind == Parameter::Kind::Immediate &&
        graph_.width(values.back().expr) == shared_.meanings.shape(wanted).width;
    if ((found == wanted || same_width) && is_single) continue;
    throw Mistake{expression.children[i].location,
                  fmt::format("'{}' needs {} here, but this has {}", name, type_name(wanted),
                              is_single ? type_name(found) : "several results")};
  }
  Path::Yield yield = path_.perform(*meaning, values, Side::Right);
  obligation_.claims.push_back(
      {yield.requirement, fmt::format("what '{}' requires does not hold", name)});
  Object& made = add_object(expression.sort, std::move(yield.results), yield.poison);
  for (const Item& argument : arguments) {
    if (argument.object != nullptr) made.parts.push_back(argument.object);
  }
  reads_.emplace_back(&made, expression.location);
  note_subterm(expression.location, {{}, &made});
  return {{}, &made};
}

}  // namespace skerry::semantics
