// Matching a pattern against a symbolic value assumes whatever the match needs.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

using dsl::Pattern;
using Parameter = dsl::Operator::Parameter;

bool Executor::match_left(Frame& frame, std::span<const Item> arguments) {
  const dsl::Rule& rule = frame.rule;
  if (shared_.annotations.is_skipped(rule)) {
    shared_.expansion.is_skipped = true;
    return false;
  }
  try {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!match(frame, rule.arguments[i], arguments[i])) return false;
    }
    return std::ranges::all_of(rule.guards, [&](const dsl::Guard& guard) {
      const std::optional<Item> item = evaluate(frame, guard.value, {});
      return item && match(frame, guard.pattern, *item);
    });
  } catch (const Mistake& mistake) {
    // The rule does not apply at types where its left side is ill typed.
    const dsl::RuleId id(&rule - &program_.rules[dsl::RuleId(0)]);
    shared_.expansion.rejections.emplace(id, mistake);
    return false;
  }
}

bool Executor::match_all(Frame& frame, const Pattern& pattern, std::span<const Item> items) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!match(frame, pattern.children[i], items[i])) return false;
  }
  return true;
}

bool Executor::match(Frame& frame, const Pattern& pattern, const Item& item) {
  switch (pattern.kind) {
    case Pattern::Kind::Term: return match_term(frame, pattern, item);
    case Pattern::Kind::Equal: return same(frame.variables[pattern.variable], item);
    case Pattern::Kind::Constant: return same(item, constant(pattern.constant));
    case Pattern::Kind::Boolean:
    case Pattern::Kind::Integer: return same(item, literal(pattern, item));
    case Pattern::Kind::Bind: frame.variables[pattern.variable] = item; break;
    case Pattern::Kind::Class:
      if (!is_in_class(pattern, item)) return false;
      break;
    default: break;
  }
  return std::ranges::all_of(pattern.children,
                             [&](const Pattern& child) { return match(frame, child, item); });
}

bool Executor::match_term(Frame& frame, const Pattern& pattern, const Item& item) {
  const dsl::Term& term = program_.terms[pattern.term];
  if (term.op) return match_operator(frame, pattern, *item.object);
  if (term.role == dsl::Role::Typed) {
    return match(frame, pattern.children[1], item) && type_of(*item.object) &&
           match(frame, pattern.children[0], {Value::of_type(type_of(*item.object))});
  }
  if (term.role == dsl::Role::Sink) {
    if (std::exchange(has_sunk_, true)) {
      lacks_meaning(pattern.location, "the order of two sunk operands is not known");
    }
    item.object->is_sunk = is_sinking_ = true;
    return match(frame, pattern.children[0], item);
  }
  if (is_structural(pattern.term) && item.object == nullptr) {
    return same(item, {Elaborator(program_, graph_).variant(pattern.term, {})});
  }
  if (is_structural(pattern.term)) {
    if (!item.object->is_known) give_variant(*item.object, pattern.term);
    return item.object->term == pattern.term && match_all(frame, pattern, item.object->arguments);
  }
  const std::optional<std::vector<Item>> parts = extract_by_spec(pattern, item);
  return parts && match_all(frame, pattern, *parts);
}

void Executor::bind_types(Frame& frame, const Pattern& pattern, const Meaning& meaning) {
  for (std::size_t i = 0; i < meaning.types.size(); ++i) {
    frame.variables[dsl::VariableId(pattern.variable.index() + i)] = {
        Value::of_type(meaning.types[i])};
  }
}

bool Executor::match_operator(Frame& frame, const Pattern& pattern, Object& object) {
  const dsl::OperatorId op = program_.terms[pattern.term].op;
  const bool is_skeleton = program_.operators[op].is_skeleton;
  const Meaning* meaning = object.meaning;
  std::optional<std::vector<Item>> arguments = object.arguments;
  // A node of the skeleton is one operator, and happens once. A pure value may be many.
  if (meaning != nullptr && (is_skeleton || program_.operators[meaning->op].is_skeleton)) {
    if (meaning->op != op) return false;
    if (program_.operators[op].commutation) {
      lacks_meaning(pattern.location,
                    "this commutative operator has effects and is matched twice, "
                    "perhaps in two orders; pass its operands instead");
    }
  } else {
    if (is_skeleton && !std::exchange(is_sinking_, false) && &object != root_) {
      lacks_meaning(pattern.location,
                    "this operator has effects, so it may be matched only at "
                    "the root of a rewrite or through 'sink'");
    }
    std::vector<const Meaning*> candidates;
    for (const Meaning& candidate : shared_.meanings.of(op)) {
      if (!object.is_known ||
          std::ranges::equal(candidate.results, object.results, {}, &Value::type, &Value::type)) {
        candidates.push_back(&candidate);
      }
    }
    if (candidates.empty()) return false;
    meaning = candidates[shared_.choices.choose(candidates.size())];
    arguments = open_operator(pattern.location, *meaning, object);
  }
  bind_types(frame, pattern, *meaning);
  note_subterm(pattern.location, {{}, &object});
  return arguments && match_all(frame, pattern, *arguments);
}

// Assumes that `object` is this operator on new inputs, and returns those.
std::optional<std::vector<Executor::Item>> Executor::open_operator(Location location,
                                                                   const Meaning& meaning,
                                                                   Object& object) {
  const dsl::Operator& op = program_.operators[meaning.op];
  shared_.expansion.trusted.insert(op.term);
  if (!op.has_meaning()) {
    lacks_meaning(location, fmt::format("'{}' has no meaning", program_.name(meaning.op)));
  }
  // Only the driver of a lowering sees to the further operands, such as a jump's arguments.
  if (op.is_variadic && !(op.results.empty() && is_lowering_)) {
    lacks_meaning(location, fmt::format("'{}' has operands that its meaning does not cover",
                                        program_.name(meaning.op)));
  }
  std::vector<Item> arguments;
  std::vector<Value> values;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    const dsl::TypeId type = parameter.type ? meaning.type(*parameter.type) : dsl::TypeId();
    Item item = {Value::of_type(type)};
    if (parameter.kind == Parameter::Kind::Operand || !type) {
      item = fresh(program_.terms[op.term].parameters[i], true);
    } else if (parameter.kind == Parameter::Kind::Immediate) {
      item.value = path_.fresh(Path::Origin::Input, shared_.meanings.shape(type));
      item.value.type = type;
    }
    if (item.object != nullptr) {
      give_types(*item.object, {&type, 1});
      object.parts.push_back(item.object);
    }
    values.push_back(value_of(item));
    arguments.push_back(std::move(item));
  }
  const Path::Yield yield = path_.perform(meaning, values, Side::Left);
  if (object.meaning == nullptr) {
    object.term = op.term;
    object.meaning = &meaning;
    object.arguments = arguments;
  }
  if (!object.is_known) {
    object.is_known = true;
    object.results = yield.results;
    object.poison = yield.poison;
  }
  for (std::size_t i = 0; i < yield.results.size(); ++i) {
    if (!path_.unify(object.results[i], yield.results[i])) return std::nullopt;
  }
  if (!path_.unify(object.poison, yield.poison) || !path_.assume(yield.requirement))
    return std::nullopt;
  return arguments;
}

}  // namespace skerry::semantics
