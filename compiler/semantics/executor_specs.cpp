// Terms that are known by their `spec`, not by their rules.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

// The conjunction of the term's clauses of one kind. If they cannot be stated, the path has no
// meaning, and the result is true.
ExprId Executor::clauses(const dsl::Term& term, std::string_view kind,
                         std::span<const Item> arguments, const Item* result) {
  ExprId all = graph_.truth(true);
  if (!shared_.wants_proof || term.spec == nullptr) return all;
  Elaborator elaborator(program_, graph_);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    elaborator.bind(term.spec->words[i + 1].text, value_of(arguments[i]));
  }
  if (result != nullptr) elaborator.bind("result", value_of(*result));
  try {
    for (const dsl::Node& clause : term.spec->parts) {
      if (clause.text == "modifies") throw Mistake{clause.location, "'modifies' is not supported"};
      if (clause.text != kind) continue;
      for (const dsl::Node& condition : clause.children) {
        all = graph_.both(all, elaborator.condition(condition));
      }
    }
  } catch (const Mistake& mistake) {
    lacks_meaning(mistake.location, fmt::format("the spec of '{}' cannot be used: {}",
                                                term.name.text, mistake.message));
    return graph_.truth(true);
  }
  return all;
}

bool Executor::extract_by_spec(const dsl::Pattern& pattern, std::span<const Item> parts,
                               const Item& whole) {
  const dsl::Term& term = program_.terms[pattern.term];
  if (term.spec == nullptr) {
    lacks_meaning(pattern.location, fmt::format("'{}' has no spec", term.name.text));
  }
  if (whole.object != nullptr) {
    for (const Item& part : parts) {
      if (part.object != nullptr) whole.object->parts.push_back(part.object);
    }
  }
  return std::ranges::all_of(std::array{"match", "require", "provide"}, [&](const char* kind) {
    return path_.assume(clauses(term, kind, parts, &whole));
  });
}

std::optional<Executor::Item> Executor::call_by_spec(const dsl::Expression& expression,
                                                     std::span<const Item> arguments,
                                                     dsl::TypeId expected) {
  const dsl::Term& term = program_.terms[expression.term];
  const std::string_view name = term.name.text;
  if (term.spec == nullptr) {
    lacks_meaning(expression.location,
                  fmt::format(fmt::runtime(term.has_rules ? "'{}' calls itself, so it needs a spec"
                                                          : "'{}' has no spec"),
                              name));
    return fresh(term.result, false);
  }
  const ExprId required = clauses(term, "require", arguments, nullptr);
  // The call is made even if a later guard fails, so this may not lean on later assumptions.
  const ExprId is_met = path_.resolver()(required);
  obligation_.side_conditions.push_back(
      {path_.assumption(), is_met, {}, {}, fmt::format("what '{}' requires does not hold", name)});
  const Item result = fresh(term.result, false);
  const Value value = value_of(result, expected);
  const ExprId matched = clauses(term, "match", arguments, &result);
  const ExprId provided = clauses(term, "provide", arguments, &result);

  // A spec that nothing satisfies would prove anything.
  Copier resolve = path_.resolver();
  Query provision = {graph_.both(path_.assumption(), resolve(matched)), resolve(provided)};
  for (const ExprId leaf : value.leaves()) {
    provision.chosen.push_back({leaf, graph_.constant(0, graph_.width(leaf))});
  }
  for (const ExprId id : graph_.cone(provision.goal)) {
    const Expr& expr = graph_[id];
    if (expr.op == Op::Equal)
      std::ranges::copy(expr.operands(), std::back_inserter(provision.candidates));
  }
  if (value.kind == Kind::Bool) provision.candidates.push_back(graph_.truth(true));
  provision.assumption = graph_.both(provision.assumption, is_met);
  provision.failure = fmt::format("no result satisfies what '{}' provides", name);
  obligation_.side_conditions.push_back(std::move(provision));
  if (!path_.assume(matched)) return std::nullopt;
  // If this cannot hold, the query above fails. The path goes on, so that it is asked.
  path_.assume(provided);
  return result;
}

}  // namespace skerry::semantics
