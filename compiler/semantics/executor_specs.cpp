// Terms that are known by their `spec`, not by their rules.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

// An elaborator that can see a term's arguments and result, and the state.
Elaborator Executor::spec_scope(const dsl::Term& term, std::span<const Item> items) {
  Elaborator elaborator(program_, graph_);
  elaborator.hooks.unknown = [this](unsigned width) {
    return path_.fresh(Path::Origin::Input, width);
  };
  elaborator.hooks.choose = [this](ExprId like) {
    return path_.fresh(Path::Origin::Input, graph_.width(like));
  };
  elaborator.hooks.read_state = [this, &term](std::string_view name) {
    Copier resolve = path_.resolver();
    for (const unsigned index : modified_scratches(term)) {
      if (program_.scratches[index]->words[0].text == name)
        return path_.scratch(index).map(std::ref(resolve));
    }
    return state(name).value.map(std::ref(resolve));
  };
  elaborator.hooks.decide = [this](ExprId number) { return decide_width(number); };
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Value value = value_of(items[i]);
    Copier resolve = path_.resolver();
    elaborator.bind(i < term.parameters.size() ? term.spec->words[i + 1].text : "result",
                    value.map(std::ref(resolve)));
  }
  return elaborator;
}

// The conjunction of the term's clauses of one kind. If they cannot be stated, the path has no
// meaning, and the result is true.
ExprId Executor::clauses(const Use& use, std::string_view kind) {
  const dsl::Term& term = program_.terms[use.term];
  ExprId all = graph_.truth(true);
  if (!shared_.wants_proof || term.spec == nullptr ||
      std::ranges::count(term.spec->parts, kind, &dsl::Node::text) == 0) {
    return all;
  }
  try {
    Elaborator elaborator = spec_scope(term, use.items);
    for (const auto& [name, condition] : use.conditions) {
      elaborator.bind(name, Value::boolean(condition));
    }
    for (const dsl::Node& clause : term.spec->parts) {
      if (clause.text != kind) continue;
      for (const dsl::Node& condition : clause.children) {
        all = graph_.both(all, elaborator.condition(condition));
      }
    }
  } catch (const Mistake& mistake) {
    const Mistake named = {mistake.location, fmt::format("the spec of '{}' cannot be used: {}",
                                                         term.name.text, mistake.message)};
    if (!widths_.empty() && !obligation_.meaningless) throw WrongWidths(named);
    lacks_meaning(named.location, named.message);
    return graph_.truth(true);
  }
  return all;
}

// The scratch states that a term's rules may write, and that its spec may then speak of.
std::vector<unsigned> Executor::modified_scratches(const dsl::Term& term) const {
  std::vector<unsigned> indices;
  if (term.spec == nullptr || !term.has_rules || term.is_pure || term.extern_extractor)
    return indices;
  for (const dsl::Node& clause : term.spec->parts) {
    if (clause.text != "modifies") continue;
    const auto found =
        std::ranges::find(program_.scratches, find(program_.states, clause.children[0].text));
    if (found != program_.scratches.end()) indices.push_back(found - program_.scratches.begin());
  }
  return indices;
}

Executor::State& Executor::state(std::string_view name) {
  if (const auto found = states_.find(name); found != states_.end()) return found->second;
  const dsl::FormSyntax& form = *find(program_.states, name);
  if (form.keyword.text != "state") {
    throw Mistake{
        form.words[0].location,
        "only an operator, or a term with rules whose spec modifies it, may touch 'scratch' state"};
  }
  const Shape shape = Elaborator(program_, graph_).shape(form.parts[0].children[0]).closed();
  return states_[name] = {fresh_value(shape, Path::Origin::Other), graph_.truth(false)};
}

// Notes which state a term modifies, and when.
Executor::Use Executor::begin_use(dsl::TermId id, std::vector<Item> items) {
  Use use = {id, std::move(items), {}, {}};
  const dsl::Term& term = program_.terms[id];
  if (!shared_.wants_proof || term.spec == nullptr) return use;
  for (const dsl::Node& clause : term.spec->parts) {
    if (clause.text != "modifies") continue;
    const dsl::FormSyntax* form = find(program_.states, clause.children[0].text);
    const auto is_this = [&](unsigned index) { return program_.scratches[index] == form; };
    if (std::ranges::any_of(modified_scratches(term), is_this)) continue;
    ExprId condition = graph_.truth(true);
    if (clause.children.size() == 2) {
      condition = path_.fresh(Path::Origin::Input, 1);
      use.conditions.emplace_back(clause.children[1].text, condition);
    }
    // Once a spec has spoken of the state, a later term can no longer choose it.
    const bool is_free = !states_.contains(clause.children[0].text);
    State& modified = state(clause.children[0].text);
    modified.is_modified = graph_.either(modified.is_modified, condition);
    if (is_free) std::ranges::copy(modified.value.leaves(), std::back_inserter(use.modified));
  }
  return use;
}

// State that nothing has modified has its default.
void Executor::assume_defaults() {
  for (const auto& [name, held] : states_) {
    Elaborator elaborator(program_, graph_);
    elaborator.bind(name, held.value);
    const ExprId usual = elaborator.condition(find(program_.states, name)->parts[1].children[0]);
    path_.assume(graph_.either(held.is_modified, usual));
  }
}

std::optional<std::vector<Executor::Item>> Executor::extract_by_spec(const dsl::Pattern& pattern,
                                                                     const Item& whole) {
  const dsl::Term& term = program_.terms[pattern.term];
  if (term.spec == nullptr) {
    lacks_meaning(pattern.location, fmt::format("'{}' has no spec", term.name.text));
  }
  shared_.expansion.trusted.insert(pattern.term);
  Use use = begin_use(pattern.term, make_parts(pattern.term, &whole, pattern.location));
  for (const Item& part : std::span(use.items).first(term.parameters.size())) {
    if (whole.object != nullptr && part.object != nullptr)
      whole.object->parts.push_back(part.object);
  }
  require(use);
  if (!path_.assume(clauses(use, "match")) || !path_.assume(clauses(use, "provide")))
    return std::nullopt;
  note_subterm(pattern.location, whole);
  use.items.pop_back();
  return std::move(use.items);
}

// The call is made even if a later guard fails, so this may not lean on later assumptions.
ExprId Executor::require(const Use& use) {
  const ExprId required = clauses(use, "require");
  const ExprId is_met = path_.resolver()(required);
  if (graph_.is(is_met, 1)) return is_met;
  add_side_condition(
      is_met, fmt::format("what '{}' requires does not hold", program_.terms[use.term].name.text));
  return is_met;
}

// Of the types at which the spec can hold, the one that the context or an argument suggests. The
// model checks that the term's rules agree.
dsl::TypeId Executor::likely_type(const dsl::Term& term, std::span<const Item> items,
                                  dsl::TypeId expected) {
  const dsl::Sort& sort = program_.sorts[term.result];
  if (sort.kind != dsl::Sort::Kind::Value) return {};
  std::vector<dsl::TypeId> possible;
  for (const dsl::TypeId type : program_.irs[sort.ir].types) {
    Elaborator elaborator = spec_scope(term, items.first(items.size() - 1));
    Value result = path_.fresh(Path::Origin::Other, shared_.meanings.shape(type));
    result.type = type;
    result.poison = path_.fresh(Path::Origin::Other, 1);
    elaborator.bind("result", result);
    const auto can_hold = [&](const dsl::Node& clause) {
      return clause.text != "provide" || std::ranges::none_of(clause.children, [&](auto& part) {
               return graph_.is(elaborator.condition(part), 0);
             });
    };
    try {
      if (std::ranges::all_of(term.spec->parts, can_hold)) possible.push_back(type);
    } catch (const Mistake&) {
      continue;  // A rule that returns this type is not proved.
    }
  }
  std::vector<dsl::TypeId> suggested = {expected};
  for (const Item& item : items.first(items.size() - 1)) suggested.push_back(value_of(item).type);
  const auto found = std::ranges::find_first_of(suggested, possible);
  return found != suggested.end() ? *found : possible.empty() ? expected : possible[0];
}

void Executor::note_typing(const Use& use, Typings& typings, Location location) {
  const dsl::Term& term = program_.terms[use.term];
  if (!term.has_rules || !shared_.wants_proof ||
      program_.sorts[term.result].kind != dsl::Sort::Kind::Value)
    return;
  Instance arguments;
  for (const Item& item : std::span(use.items).first(term.parameters.size()))
    arguments.push_back(value_of(item).type);
  typings[{use.term, arguments}].emplace(value_of(use.items.back()).type, location);
}

// That `provided` holds for some values of the variables made since `before`, and of the state that
// the term is free to set.
void Executor::ask_for_result(const Use& use, ExprId given, ExprId provided, Path::Mark before) {
  Query& query = add_side_condition(provided, fmt::format("no result satisfies what '{}' provides",
                                                          program_.terms[use.term].name.text));
  query.assumption = graph_.both(query.assumption, given);
  query.candidates = {graph_.truth(true)};
  // What an earlier clause has spoken of is no longer free.
  const std::vector<ExprId> fixed = graph_.cone(query.assumption);
  for (const ExprId id : graph_.cone(provided)) {
    const Expr expr = graph_[id];
    for (std::size_t i = 0; expr.op == Op::Equal && i < 2; ++i) {
      query.candidates.push_back(expr.slots[i]);
      const Expr side = graph_[expr.slots[i]];
      if (side.op == Op::Convert && !is_exact(side.width))
        query.candidates.push_back(graph_.convert(Op::Convert, expr.slots[1 - i], integer_width));
    }
    if (std::ranges::binary_search(fixed, id)) continue;
    if (path_.is_newer(id, before) || std::ranges::count(use.modified, id) > 0)
      query.chosen.push_back({id, graph_.constant(0, expr.width)});
  }
}

std::optional<Executor::Item> Executor::call_by_spec(const dsl::Expression& expression,
                                                     std::vector<Item> arguments,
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
  if (!term.has_rules) shared_.expansion.trusted.insert(expression.term);
  // Such a term's rules may take the registers of any argument.
  for (const Item& argument : arguments) {
    if (term.has_rules && !term.is_pure && argument.object != nullptr)
      reads_.emplace_back(argument.object, expression.location);
  }
  const Path::Mark before = path_.mark();
  arguments.push_back(make_result(expression.term, arguments, expression.location));
  if (term.has_rules && shared_.wants_proof) expected = likely_type(term, arguments, expected);
  value_of(arguments.back(), expected);
  const Use use = begin_use(expression.term, std::move(arguments));
  note_typing(use, shared_.expansion.taken, expression.location);
  const ExprId is_met = require(use);
  for (const unsigned index : modified_scratches(term)) path_.clobber(index);
  const ExprId matched = clauses(use, "match");
  // What `match` says of the flags is often about an enum result, which `provide` then cannot
  // choose.
  const ExprId is_valid =
      modified_scratches(term).empty() ? path_.withdraw(before) : graph_.truth(true);
  if (!path_.assume(matched)) return std::nullopt;

  // Most specs define their result. A spec that nothing satisfies would prove anything, so what is
  // left after those definitions must be shown to have a solution.
  const ExprId rest = path_.solve(graph_.both(clauses(use, "provide"), is_valid), before);
  if (graph_.is(rest, 0) && !widths_.empty() && !obligation_.meaningless) {
    throw WrongWidths({expression.location, fmt::format("'{}' has no result", name)});
  }
  if (!graph_.is(rest, 1) && !shared_.trusts_provides) ask_for_result(use, is_met, rest, before);
  // If this cannot hold, the query above fails. The path goes on, so that it is asked.
  path_.assume(rest);
  note_subterm(expression.location, use.items.back());
  return use.items.back();
}

}  // namespace skerry::semantics
