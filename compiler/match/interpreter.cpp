#include "compiler/match/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/evaluator.hpp"

namespace skerry::match {
namespace {

using dsl::Expression;
using Kind = Binding::Kind;

constexpr std::size_t max_depth = 2000;
constexpr std::size_t max_calls = 1'000'000;

}  // namespace

// One call of a term.
class Interpreter::Run {
 public:
  Run(Interpreter& owner, dsl::TermId term, std::span<const DatumId> arguments)
      : owner_(owner),
        program_(owner.program_),
        data_(owner.data_),
        rows_(owner.forest_[term].rows),
        arguments_(arguments),
        is_multi_(program_.terms[term].is_multi) {}

  // Returns whether the term is finished.
  bool run(const Block& block) {
    return std::ranges::any_of(block, [&](const Step& step) {
      if (step.arms.empty()) return fire(rows_.rows[step.row]);
      return std::ranges::any_of(step.arms, [&](const Arm& arm) { return enter(arm); });
    });
  }

  std::optional<Miss> miss(const Row& row, std::size_t passed) {
    if (passed == row.tests.size()) return std::nullopt;
    const Test& test = rows_.tests[row.tests[passed]];
    if (test.kind != Test::Kind::Present)
      return passes(test) ? miss(row, passed + 1) : Miss{passed, looked_at(row, test)};
    std::optional<Miss> furthest = Miss{passed, inputs(rows_.bindings[test.bindings[0]])};
    for (const std::vector<DatumId>& parts : alternatives(test.bindings[0])) {
      present_[test.bindings[0]] = parts;
      std::optional<Miss> next = miss(row, passed + 1);
      if (!next) return next;
      if (next->passed > furthest->passed) furthest = std::move(next);
    }
    return furthest;
  }

  std::vector<Result> results;

 private:
  std::vector<DatumId> looked_at(const Row& row, const Test& test) {
    const Binding& subject = rows_.bindings[test.bindings[0]];
    std::vector<DatumId> values;
    if (subject.kind != Kind::Site && subject.kind != Kind::Defined) {
      for (const BindingId id : test.bindings) values.push_back(value(id));
      return values;
    }
    const dsl::Site& site = program_.rules[row.rule].sites[dsl::SiteId(subject.index)];
    for (const dsl::VariableId input : site.inputs) values.push_back(value(row.variables[input]));
    return values;
  }

  bool enter(const Arm& arm) {
    const Test& test = rows_.tests[arm.test];
    if (test.kind != Test::Kind::Present) return passes(test) && run(arm.body);
    return std::ranges::any_of(alternatives(test.bindings[0]),
                               [&](const std::vector<DatumId>& parts) {
                                 present_[test.bindings[0]] = parts;
                                 return run(arm.body);
                               });
  }

  unsigned ordinal(BindingId type) {
    const dsl::TypeId id = data_[value(type)].type;
    return id ? program_.types[id].ordinal : 0;
  }

  bool passes(const Test& test) {
    const BindingId subject = test.bindings[0];
    if (test.kind == Test::Kind::TypeIn) return ((test.value >> ordinal(subject)) & 1) != 0;
    if (test.kind == Test::Kind::Types) {
      std::vector<unsigned> tuple;
      for (const BindingId type : test.bindings) tuple.push_back(ordinal(type));
      return std::ranges::binary_search(test.tuples, tuple);
    }
    const Datum& datum = data_[value(subject)];
    if (test.kind != Test::Kind::Case) {
      const Datum& other = data_[value(test.bindings[1])];
      return &datum == &other || (datum.sort == program_.bits_sort && datum.number == other.number);
    }
    if (datum.kind == Datum::Kind::Type) return ordinal(subject) == test.value;
    if (datum.kind != Datum::Kind::Apply)
      return datum.kind == Datum::Kind::Number && datum.number == test.value;
    const dsl::Term& term = program_.terms[datum.term];
    return (term.op ? program_.operators[term.op].ordinal : term.variant.value_or(0)) == test.value;
  }

  std::vector<DatumId> inputs(const Binding& binding) {
    std::vector<DatumId> values;
    for (const BindingId input : binding.inputs) values.push_back(value(input));
    return values;
  }

  std::vector<std::vector<DatumId>> alternatives(BindingId id) {
    const Binding& binding = rows_.bindings[id];
    const std::vector<DatumId> given = inputs(binding);
    if (binding.kind == Kind::Extract) return owner_.call_extern(binding.term, true, given);
    std::vector<std::vector<DatumId>> found;
    if (binding.kind != Kind::Node) {
      for (const DatumId result : owner_.construct(binding.term, given)) found.push_back({result});
    } else if (data_[given[0]].term && program_.terms[data_[given[0]].term].op) {
      found.push_back(given);
    } else if (owner_.nodes_of && data_[given[0]].kind == Datum::Kind::Leaf) {
      for (const DatumId node : owner_.nodes_of(given[0])) found.push_back({node});
    }
    return found;
  }

  std::vector<DatumId> parts(BindingId id) {
    const auto found = present_.find(id);
    return found != present_.end() ? found->second : alternatives(id).at(0);
  }

  DatumId swapped(const Binding& binding, std::span<const DatumId> given) {
    const dsl::OperatorId id = program_.terms[binding.term].op;
    const dsl::Operator& op = program_.operators[id];
    std::vector<dsl::TypeId> types;
    for (const DatumId type : given.first(op.variables.size())) types.push_back(data_[type].type);
    const semantics::Meaning& meaning = *owner_.model_.meanings.find(id, types);
    std::vector<DatumId> variables;
    for (const semantics::Meaning::Input& input : meaning.inputs) {
      const bool is_immediate =
          input.kind == semantics::Meaning::Input::Kind::Argument &&
          op.parameters[input.index].kind == dsl::Operator::Parameter::Kind::Immediate;
      variables.push_back(is_immediate ? given[types.size() + op.parameters[input.index].position]
                                       : DatumId());
    }
    const auto change =
        std::ranges::find(meaning.swapped, binding.index, [](auto& entry) { return entry.first; });
    return owner_.compute(meaning.graph, change->second, binding.sort, {}, variables);
  }

  DatumId site(const Binding& binding, std::span<const DatumId> given) {
    const dsl::Rule& rule = program_.rules[binding.rule];
    const dsl::SiteId id(binding.index);
    const semantics::Instances& instances = owner_.model_.instances[binding.rule];
    const std::vector<std::size_t> slots = deciding_slots(instances, id);
    const auto instance = std::ranges::find_if(instances, [&](const auto& entry) {
      return std::ranges::equal(
          slots, given.first(slots.size()), {}, [&](std::size_t i) { return entry.first[i]; },
          [&](DatumId type) { return data_[type].type; });
    });
    if (instance == instances.end()) return data_.number(binding.sort, 0);
    std::vector<DatumId> variables;
    auto next = given.begin() + std::ssize(slots);
    for (const dsl::VariableId input : rule.sites[id].inputs) {
      variables.push_back(program_.sorts[rule.variables[input].sort].ir ? DatumId() : *next++);
    }
    const semantics::SiteCode& code = *instance->second[id.index()];
    return owner_.compute(
        code.graph,
        binding.kind == Kind::Site ? code.value : semantics::Value::boolean(code.is_defined),
        binding.sort, {}, variables);
  }

  DatumId value(BindingId id) {
    const Binding& binding = rows_.bindings[id];
    if (binding.kind == Kind::Extract || binding.kind == Kind::Call || binding.kind == Kind::Node)
      return parts(id).at(0);
    if (binding.kind == Kind::Part) return parts(binding.inputs[0]).at(binding.index);
    const std::vector<DatumId> given = inputs(binding);
    switch (binding.kind) {
      case Kind::Argument: return arguments_[binding.index];
      case Kind::Literal:
        return data_.number(binding.sort,
                            dsl::Literal{binding.number, binding.index != 0}.bits(128));
      case Kind::Constant: return data_.constant(dsl::ConstantId(binding.index));
      case Kind::Type: return data_.type(dsl::TypeId(binding.index));
      case Kind::Make: return data_.apply(binding.term, given);
      case Kind::Opcode: return given[0];
      case Kind::Swapped: return swapped(binding, given);
      case Kind::Signed: {
        const unsigned width = owner_.model_.meanings.shape(data_[given[1]].type).width;
        return data_.number(binding.sort, bits::sign_ext(data_[given[0]].number, width, 128));
      }
      case Kind::TypeOf: return data_.type(data_[given[0]].type);
      case Kind::Sinkable: return data_.number(binding.sort, 1);
      case Kind::Site:
      case Kind::Defined: return site(binding, given);
      default: return data_[given[0]].arguments.at(binding.index);
    }
  }

  bool fire(const Row& row) {
    const dsl::Rule& rule = program_.rules[row.rule];
    Scope scope = {rule, Store<dsl::VariableId, DatumId>(rule.variables.size())};
    for (const dsl::VariableId id : rule.variables.ids()) {
      if (row.variables[id] && rule.variables[id].is_used)
        scope.variables[id] = value(row.variables[id]);
    }
    if (semantics::has_types(rule)) {
      semantics::Instance instance;
      for (const dsl::VariableId slot : rule.slots)
        instance.push_back(data_[value(row.variables[slot])].type);
      scope.sites = &owner_.model_.instances[row.rule].at(instance);
    }
    const std::ptrdiff_t earlier = std::ssize(owner_.effects_);
    for (const DatumId result : owner_.evaluate(scope, rule.result)) {
      results.push_back(
          {result, row.rule, {owner_.effects_.begin() + earlier, owner_.effects_.end()}});
      if (owner_.on_result) owner_.on_result(results.back());
    }
    return !is_multi_;
  }

  Interpreter& owner_;
  const dsl::Program& program_;
  Data& data_;
  const Rows& rows_;
  std::span<const DatumId> arguments_;
  bool is_multi_;
  std::map<BindingId, std::vector<DatumId>> present_;
};

std::vector<Interpreter::Result> Interpreter::call(dsl::TermId id,
                                                   std::span<const DatumId> arguments) {
  const dsl::Term& term = program_.terms[id];
  if (depth_ == 0) {
    calls_ = 0;
    effects_.clear();
  }
  if (depth_ >= max_depth || ++calls_ > max_calls) {
    throw Mistake{term.name.location,
                  fmt::format("'{}' is still running after {} calls, or {} calls deep",
                              term.name.text, max_calls, max_depth)};
  }
  if (on_call) on_call(id, arguments);
  ++depth_;
  Run run(*this, id, arguments);
  const bool has_fired = run.run(forest_[id].root);
  --depth_;
  if (!has_fired && !term.is_multi && !term.is_partial) {
    const DatumId input = data_.apply(id, {arguments.begin(), arguments.end()});
    throw Mistake{term.name.location, fmt::format("no rule matches {}", data_.show(input))};
  }
  return std::move(run.results);
}

std::optional<Interpreter::Miss> Interpreter::miss(dsl::TermId id, RowId row,
                                                   std::span<const DatumId> arguments) {
  return Run(*this, id, arguments).miss(forest_[id].rows.rows[row], 0);
}

std::vector<std::vector<DatumId>> Interpreter::call_extern(dsl::TermId term, bool is_extractor,
                                                           std::span<const DatumId> arguments) {
  if (externs_) return externs_(term, is_extractor, arguments);
  const dsl::Name& name = program_.terms[term].name;
  throw Mistake{name.location,
                fmt::format("'{}' is extern, so only its host can run it", name.text)};
}

std::vector<DatumId> Interpreter::construct(dsl::TermId id, std::vector<DatumId> arguments) {
  const dsl::Term& term = program_.terms[id];
  std::vector<DatumId> values;
  if (term.is_internal()) {
    for (const Result& result : call(id, arguments)) values.push_back(result.value);
  } else if (const auto analysis = analysis_of(program_, term.result);
             analysis && analysis->read == id) {
    values.push_back(fact(*analysis, arguments[0]));
    if (!values[0]) {
      throw Mistake{term.name.location, fmt::format("'{}' has no fact for the type of {}",
                                                    analysis->name, data_.show(arguments[0]))};
    }
  } else if (term.extern_constructor) {
    for (const std::vector<DatumId>& result : call_extern(id, false, arguments))
      values.push_back(result.at(0));
  } else if (term.role == dsl::Role::Subsume || term.role == dsl::Role::Typed) {
    values.push_back(arguments.back());
  } else {
    values.push_back(data_.apply(id, std::move(arguments)));
    if (term.op && program_.operators[term.op].is_skeleton) effects_.push_back(values[0]);
  }
  return values;
}

DatumId Interpreter::fact(const dsl::Analysis& analysis, DatumId value) {
  if (const auto given = given_facts_.find({analysis.fact, value}); given != given_facts_.end())
    return given->second;
  const std::tuple key = {analysis.fact, value, fact_depth_};
  if (const auto found = found_facts_.find(key); found != found_facts_.end()) return found->second;
  const std::vector<Result> unknown = call(analysis.unknown, {&value, 1});
  if (unknown.empty()) return {};
  DatumId all = unknown[0].value;
  if (fact_depth_ < dsl::fact_depth) {
    ++fact_depth_;
    for (const Result& result : call(analysis.transfer, {&value, 1}))
      all = merge(analysis, value, all, result.value);
    --fact_depth_;
  }
  return found_facts_[key] = all;
}

DatumId Interpreter::merge(const dsl::Analysis& analysis, DatumId value, DatumId a, DatumId b) {
  const std::vector<Result> merged = call(analysis.merge, std::array{value, a, b});
  return merged.empty() ? a : merged[0].value;
}

void Interpreter::set_fact(const dsl::Analysis& analysis, DatumId value, DatumId fact) {
  DatumId& given = given_facts_[{analysis.fact, value}];
  if (std::exchange(given, fact) != fact) found_facts_.clear();
}

DatumId Interpreter::compute(const semantics::ExprGraph& graph, const semantics::Value& value,
                             dsl::SortId sort, dsl::TypeId type, std::span<const DatumId> inputs) {
  if (value.kind == semantics::Kind::Type) return data_.type(value.type);
  semantics::Evaluator evaluator(graph, {&value.expr, 1});
  semantics::Assignment assignment;
  for (const semantics::ExprId variable : evaluator.variables()) {
    const Datum& input = data_[inputs[graph[variable].parameter]];
    assignment[variable] =
        input.term ? program_.terms[input.term].variant.value_or(0) : input.number;
  }
  evaluator.run(assignment);
  const auto number = static_cast<U128>(evaluator[value.expr]);
  if (value.kind != semantics::Kind::Enum) return data_.number(sort, number, type);
  return data_.apply(program_.sorts[sort].variants.at(static_cast<std::size_t>(number)), {});
}

std::vector<DatumId> Interpreter::evaluate(Scope& scope, const Expression& expression) {
  std::vector<DatumId> values;
  switch (expression.kind) {
    case Expression::Kind::Variable: return {scope.variables[expression.variable]};
    case Expression::Kind::Constant: return {data_.constant(expression.constant)};
    case Expression::Kind::Site: {
      const semantics::SiteCode& code = *scope.sites->at(expression.site.index());
      for (const dsl::VariableId input : scope.rule.sites[expression.site].inputs)
        values.push_back(scope.variables[input]);
      return {compute(code.graph, code.value, expression.sort, code.key.back(), values)};
    }
    case Expression::Kind::Let:
      for (const DatumId bound : evaluate(scope, expression.children[0])) {
        scope.variables[expression.variable] = bound;
        std::ranges::copy(evaluate(scope, expression.children[1]), std::back_inserter(values));
      }
      return values;
    case Expression::Kind::Call: break;
    default: return {data_.number(expression.sort, expression.literal.bits(128))};
  }
  // A multi constructor among the arguments makes a call for each of its results.
  std::vector<DatumId> arguments;
  const std::function<void()> go_on = [&] {
    if (arguments.size() == expression.children.size()) {
      std::ranges::copy(construct(expression.term, arguments), std::back_inserter(values));
      return;
    }
    for (const DatumId argument : evaluate(scope, expression.children[arguments.size()])) {
      arguments.push_back(argument);
      go_on();
      arguments.pop_back();
    }
  };
  go_on();
  return values;
}

}  // namespace skerry::match
