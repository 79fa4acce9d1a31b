// The executor's values: making them, choosing their types, and comparing them.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

using dsl::Sort;
using dsl::TypeId;

Executor::Item Executor::fresh(dsl::SortId id, bool is_input, const Shape* shape) {
  const Sort& sort = program_.sorts[id];
  if (sort.kind == Sort::Kind::Type) {
    const std::vector<TypeId>& types = program_.irs[sort.ir].types;
    if (types.empty()) throw Mistake{sort.name.location, "this IR has no types"};
    return {Value::of_type(types[shared_.choices.choose(types.size())])};
  }
  if (sort.kind == Sort::Kind::Value ||
      ((sort.has_fields || sort.kind == Sort::Kind::Struct) && sort.model == nullptr)) {
    return {{}, &objects_.emplace_back(Object{.sort = id, .is_input = is_input})};
  }
  return {fresh_value(shape != nullptr ? *shape : Elaborator(program_, graph_).shape(id),
                      Path::Origin::Input)};
}

Executor::Object& Executor::add_object(dsl::SortId sort, std::vector<Value> results,
                                       ExprId poison) {
  return objects_.emplace_back(
      Object{.sort = sort, .is_known = true, .results = std::move(results), .poison = poison});
}

void Executor::give_types(Object& object, std::span<const TypeId> types) {
  object.is_known = true;
  for (const TypeId type : types) {
    object.results.push_back(path_.fresh(Path::Origin::Input, shared_.meanings.shape(type)));
    object.results.back().type = type;
  }
  object.poison = shared_.meanings.has_poison(program_.sorts[object.sort].ir)
                      ? path_.fresh(Path::Origin::Input, 1)
                      : graph_.truth(false);
}

// An input may have any type. What a term without rules returns is taken to suit its context.
TypeId Executor::type_of(Object& object, TypeId hint) {
  if (!object.is_known) {
    const dsl::SortId type_sort = program_.irs[program_.sorts[object.sort].ir].type_sort;
    const TypeId type = hint && !object.is_input ? hint : fresh(type_sort, true).value.type;
    give_types(object, {&type, 1});
  }
  return object.results.empty() ? TypeId() : object.results[0].type;
}

void Executor::give_variant(Object& object, dsl::TermId variant) {
  object.is_known = true;
  object.term = variant;
  for (const dsl::SortId field : program_.terms[variant].parameters) {
    object.arguments.push_back(fresh(field, object.is_input));
  }
}

// The item as specifications see it.
Value Executor::value_of(const Item& item, TypeId hint) {
  if (item.object == nullptr) return item.value;
  Object& object = *item.object;
  const Sort& sort = program_.sorts[object.sort];
  if (sort.kind == Sort::Kind::Value) {
    if (!type_of(object, hint)) return {};
    Value value = object.results[0];
    value.poison = object.poison;
    return value;
  }
  // A type that contains itself has no finite value to enumerate.
  constexpr std::size_t max_objects = 10'000;
  if (objects_.size() > max_objects || sort.variants.empty()) return {};
  if (!object.is_known) {
    give_variant(object, sort.variants[shared_.choices.choose(sort.variants.size())]);
  }
  std::vector<Value> fields;
  fields.reserve(object.arguments.size());
  for (const Item& field : object.arguments) fields.push_back(value_of(field));
  return Elaborator(program_, graph_).variant(object.term, std::move(fields));
}

Executor::Item Executor::constant(dsl::ConstantId id) {
  const dsl::Constant& constant = program_.constants[id];
  if (constant.type) return {Value::of_type(constant.type)};
  const auto [entry, added] = constants_.try_emplace(id);
  if (!added) return entry->second;
  entry->second = fresh(constant.sort, true);
  if (constant.model != nullptr && !entry->second.value.leaves().empty()) {
    Elaborator elaborator(program_, graph_);
    entry->second.value =
        elaborator.conform(elaborator.elaborate(*constant.model), elaborator.shape(constant.sort),
                           constant.model->location);
  }
  return entry->second;
}

Executor::Item Executor::literal(dsl::SortId sort, const dsl::Literal& literal) {
  const Shape shape = Elaborator(program_, graph_).shape(sort);
  if (shape.kind == Kind::Int || shape.is_open()) {
    Item item = fresh(sort, false);
    const Wide value = bits::negate_if(literal.negative, Wide(literal.magnitude), max_width);
    if (item.value.expr) item.value.expr = graph_.constant(value, graph_.width(item.value.expr));
    return item;
  }
  if (shape.width == 0 || shape.width > 128) return fresh(sort, false);
  return {{.kind = shape.kind, .expr = graph_.constant(literal.bits(shape.width), shape.width)}};
}

// The literal of a pattern, as wide as what it is matched against.
Executor::Item Executor::literal(const dsl::Pattern& pattern, const Item& subject) {
  if (pattern.sort != program_.bits_sort) return literal(pattern.sort, pattern.literal);
  const unsigned width = graph_.width(subject.value.expr);
  if (!pattern.literal.fits(width)) {
    throw Mistake{pattern.location,
                  fmt::format("this number does not fit in {}", type_name(subject.value.type))};
  }
  return {Value::bits(graph_.constant(pattern.literal.bits(width), width))};
}

bool Executor::is_in_class(const dsl::Pattern& pattern, const Item& type) const {
  return std::ranges::binary_search(program_.classes[pattern.type_class].members, type.value.type);
}

// A variant is known by its spec if its enum has been given another model.
bool Executor::is_structural(dsl::TermId term) const {
  return program_.terms[term].variant && program_.result_sort(term).model == nullptr;
}

void Executor::note_subterm(Location location, const Item& item) {
  if (!shared_.wants_proof) return;
  if (item.object == nullptr) {
    obligation_.subterms.emplace_back(location, item.value);
  } else if (item.object->results.size() == 1) {
    obligation_.subterms.emplace_back(location, value_of(item));
  }
}

// Assumes that two items are equal. Returns false if they cannot be.
bool Executor::same(const Item& a, const Item& b) {
  if (a.object == nullptr) {
    return a.value.kind == Kind::Type ? a.value.type == b.value.type
                                      : path_.unify(a.value, b.value);
  }
  Object& first = *a.object;
  Object& second = *b.object;
  if (&first == &second) return true;
  if (program_.sorts[first.sort].kind != Sort::Kind::Value) {
    const Value left = value_of(a);
    const Value right = value_of(b);
    return left.variant == right.variant && path_.unify(left, right);
  }
  if (type_of(first) != type_of(second) || first.results.size() != second.results.size())
    return false;
  if (second.same_as == nullptr && first.same_as == nullptr) second.same_as = &first;
  for (std::size_t i = 0; i < first.results.size(); ++i) {
    if (!path_.unify(first.results[i], second.results[i])) return false;
  }
  return path_.unify(first.poison, second.poison);
}

void Executor::lacks_meaning(Location location, std::string message) {
  if (!obligation_.meaningless) obligation_.meaningless = Mistake{location, std::move(message)};
}

std::string Executor::type_name(TypeId type) const {
  return type ? std::string(program_.types[type].name.text) : "no result";
}

}  // namespace skerry::semantics
