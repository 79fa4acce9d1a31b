// From one path through a rule to its obligation.
#include "compiler/semantics/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dsl/analysis.hpp"

namespace skerry::semantics {
namespace {

using dsl::TypeId;

void resolve_behaviour(Behaviour& behaviour, Copier& resolve) {
  for (ExprId* id :
       {&behaviour.exit, &behaviour.is_undefined, &behaviour.poison, &behaviour.acts_on_poison})
    *id = resolve(*id);
  for (Value& result : behaviour.results) result = result.map(std::ref(resolve));
  for (Behaviour::Access& access : behaviour.accesses) {
    for (ExprId* id :
         {&access.is_reached, &access.is_safe, &access.address, &access.value, &access.poison}) {
      *id = resolve(*id);
    }
  }
}

}  // namespace

void Executor::run(dsl::RuleId id) {
  const dsl::Rule& rule = program_.rules[id];
  Frame frame(rule);
  frame_ = &frame;
  obligation_.rules = {id};
  try {
    if (!explore(id, frame)) return keep_side_conditions();
  } catch (const WrongWidths& wrong) {
    note_dead_end(wrong);
    return;
  } catch (const Mistake& mistake) {
    obligation_.ill_typed = mistake;
  }
  if (start_) shared_.finished.insert(*start_);
  obligation_.refinement.assumption = path_.assumption();
  if (graph_.is(obligation_.refinement.assumption, 0) && obligation_.side_conditions.empty())
    return;
  if (!obligation_.ill_typed) {
    for (const Firing& firing : firings_) {
      merge(program_.rules[firing.rule], shared_.expansion.instances[firing.rule], firing.instance,
            firing.code);
    }
    shared_.expansion.replaces = shared_.expansion.replaces || replaces_;
    if (!shared_.wants_proof) return;
    add_goals();
    for (const Query& query : obligation_.side_conditions)
      shared_.asked.emplace(query.assumption, query.goal);
  }
  shared_.expansion.obligations.push_back(describe());
}

// What was called before the path turned out impossible has been called all the same.
void Executor::keep_side_conditions() {
  std::erase_if(obligation_.side_conditions, [&](const Query& query) {
    return !shared_.asked.emplace(query.assumption, query.goal).second;
  });
  if (obligation_.side_conditions.empty() || obligation_.meaningless) return;
  obligation_.claims.clear();
  obligation_.refinement = {graph_.truth(false), graph_.truth(true)};
  shared_.expansion.obligations.push_back(describe());
}

// Unless another path gets further from the same start, the left side must never match there.
void Executor::note_dead_end(const WrongWidths& wrong) {
  const Mistake& mistake = wrong.mistake;
  if (!shared_.wrong_widths || start_) shared_.wrong_widths = mistake;
  if (!start_ || shared_.finished.contains(*start_) || shared_.dead_ends.contains(*start_)) return;
  widths_ = start_->first;
  obligation_ = {};
  obligation_.rules = start_->second;
  obligation_.refinement = matched_;
  obligation_.refinement.failure = "the right side cannot be built: " + mistake.message;
  obligation_.refinement.is_gap = wrong.is_gap;
  shared_.dead_ends.emplace(*start_, describe());
}

// Returns false if the path is impossible.
bool Executor::explore(dsl::RuleId id, Frame& frame) {
  const dsl::Term& term = program_.terms[frame.rule.term];
  const bool is_rewrite = term.role == dsl::Role::Rewrite;
  Use use = begin_use(frame.rule.term, make_parts(frame.rule.term, nullptr, frame.rule.location));
  if (is_rewrite) root_ = use.items[0].object;
  is_lowering_ = is_rewrite && term.result != term.parameters[0];
  const bool has_run = is_sinking_ = dsl::describes_node(program_, frame.rule.term);
  if (!match_left(frame, use.items) || !path_.assume(clauses(use, "require"))) return false;
  if (has_run) {
    // A node has a value only if it did not trap.
    const Behaviour left = path_.behaviour(Side::Left);
    const ExprId goes_on = graph_.constant(Behaviour::goes_on, Behaviour::exit_width);
    if (!path_.assume(graph_.equal(left.exit, goes_on))) return false;
  }
  if (!widths_.empty()) {
    start_ = {widths_, obligation_.rules};
    matched_ = query(graph_.truth(false));
    matched_.inputs = inputs();
  }
  TypeId expected;
  if (is_rewrite) expected = type_of(*root_);
  if (is_lowering_) {
    const auto has_no_registers = [&](const Value& v) {
      return program_.types[v.type].registers.empty();
    };
    if (std::ranges::any_of(root_->results, has_no_registers)) return false;
    if (expected) expected = program_.types[expected].registers[0];
  }
  const std::optional<Item> result = finish(id, frame, use.items, expected);
  if (!result) return false;
  obligation_.left = path_.behaviour(Side::Left);
  obligation_.right = path_.behaviour(Side::Right);
  if (is_rewrite) {
    assume_defaults();
    type_of(*result->object, expected);
    reads_.emplace_back(result->object, frame.rule.result.location);
    check_reads();
    compare_results(*root_, *result->object, frame.rule.result.location);
    return true;
  }
  if (path_.has_effects_beyond(modified_scratches(term)) || has_sunk_) {
    lacks_meaning(frame.rule.location, "a spec cannot state the effects of this rule's operators");
  }
  check_root_result(*result, frame.rule.result.location);
  use.items.push_back(*result);
  note_typing(use, shared_.expansion.given, frame.rule.result.location);
  for (const char* kind : {"match", "provide"}) {
    obligation_.claims.push_back(
        {clauses(use, kind), fmt::format("the result breaks the spec of '{}'", term.name.text)});
  }
  assume_defaults();
  if (shared_.wants_proof) obligation_.inputs.emplace_back("result", value_of(*result));
  return true;
}

void Executor::compare_results(Object& left, Object& right, Location location) {
  const bool is_lowering = left.sort != right.sort;
  std::vector<TypeId> wanted;
  for (const Value& result : left.results) {
    const std::vector<TypeId> own = {result.type};
    std::ranges::copy(is_lowering ? program_.types[result.type].registers : own,
                      std::back_inserter(wanted));
  }
  // Whatever the last instruction yields, an operator that has no result is lowered by its effects.
  if (!std::ranges::equal(wanted, right.results, {}, {}, &Value::type) &&
      !(is_lowering && wanted.empty())) {
    const auto names = [&](const auto& types) {
      std::string text;
      for (const TypeId type : types) text += (text.empty() ? "" : " and ") + type_name(type);
      return text.empty() ? type_name({}) : text;
    };
    throw Mistake{location, fmt::format("the right side has {}, but the left side needs {}",
                                        names(right.results | std::views::transform(&Value::type)),
                                        names(wanted))};
  }
  obligation_.left.results = left.results;
  obligation_.left.poison = left.poison;
  obligation_.right.poison = right.poison;
  if (!is_lowering) {
    obligation_.right.results = right.results;
    has_converse_ = true;
    replaces_ = right.is_subsuming || drops_operand(left, right);
    return;
  }
  auto next = right.results.begin();
  for (Value result : left.results) {
    ExprId all = next++->expr;
    for (std::size_t i = 1; i < program_.types[result.type].registers.size(); ++i) {
      all = graph_.make(Op::Concat, next++->expr, all);
    }
    result.expr = graph_.extract(all, 0, graph_.width(result.expr));
    obligation_.right.results.push_back(std::move(result));
  }
}

std::set<Executor::Object*> Executor::reachable(Object& from) {
  std::set<Object*> seen;
  for (std::vector<Object*> open = {&from}; !open.empty();) {
    Object* object = open.back();
    open.pop_back();
    if (!seen.insert(object).second) continue;
    std::ranges::copy(object->parts, std::back_inserter(open));
    if (object->same_as != nullptr) open.push_back(object->same_as);
  }
  return seen;
}

// The right side stands in for the root of a lowering and for a sunk operand, so nothing else will
// compute those.
void Executor::check_reads() const {
  for (const auto& [object, location] : reads_) {
    if (is_lowering_ && object == root_)
      throw Mistake{location, "this value is not in a register: it is being lowered"};
    if (has_sunk_ && std::ranges::any_of(reachable(*object), &Object::is_sunk))
      throw Mistake{location, "this needs a value that the rule sinks, which nothing computes"};
  }
}

// Whether the left side has an operand, other than a constant, that the right side does not use.
bool Executor::drops_operand(Object& left, Object& right) {
  const std::set<Object*> kept = reachable(right);
  return std::ranges::any_of(reachable(left), [&](Object* object) {
    const bool is_leaf = object->meaning == nullptr && object->parts.empty();
    return is_leaf && object->same_as == nullptr && !kept.contains(object);
  });
}

void Executor::add_goals() {
  Obligation& o = obligation_;
  pair_loads(graph_, o.left, o.right, [&](ExprId right, ExprId left) { path_.tie(right, left); });
  Copier resolve = path_.resolver();
  resolve_behaviour(o.left, resolve);
  resolve_behaviour(o.right, resolve);
  for (Claim& claim : o.claims) claim.holds = resolve(claim.holds);
  if (root_ != nullptr)
    std::ranges::move(refines(graph_, o.left, o.right), std::back_inserter(o.claims));
  std::erase_if(o.claims, [&](const Claim& claim) { return graph_.is(claim.holds, 1); });
  o.refinement = query(conjunction(graph_, o.claims), Side::Left);
  // A left side that leaves no latitude can be refined only by its equal.
  const bool is_definite = graph_.is(o.left.is_undefined, 0) && graph_.is(o.left.poison, 0) &&
                           graph_.is(o.left.acts_on_poison, 0) && o.left.accesses.empty() &&
                           path_.choices(Side::Left).empty();
  if (!has_converse_ || is_definite) return;
  Query converse = query(conjunction(graph_, refines(graph_, o.right, o.left)), Side::Right);
  if (converse.goal != o.refinement.goal || !converse.chosen.empty() ||
      !o.refinement.chosen.empty()) {
    o.converse = std::move(converse);
  }
}

// That `goal` holds, given all that is known so far.
Query Executor::query(ExprId goal) {
  Query out = {path_.assumption(), goal};
  Copier resolve = path_.resolver();
  out.facts = resolve(facts_);
  out.shadows = shadows_;
  for (Shadow& shadow : out.shadows) shadow.condition = resolve(shadow.condition);
  return out;
}

// `chooser` may make its choices to suit the other side, except those that the other side or the
// assumption can see: those have been made already.
Query Executor::query(ExprId goal, Side chooser) {
  const Behaviour& other = chooser == Side::Left ? obligation_.right : obligation_.left;
  Query out = query(goal);
  if (path_.choices(chooser).empty() || root_ == nullptr) return out;
  std::vector<ExprId> visible = {out.assumption, other.exit, other.is_undefined, other.poison,
                                 other.acts_on_poison};
  if (out.facts) visible.push_back(out.facts);
  for (const Value& result : other.results) {
    std::ranges::copy(result.leaves(), std::back_inserter(out.candidates));
  }
  for (const Behaviour::Access& access : other.accesses) {
    visible.insert(visible.end(), {access.is_reached, access.address, access.value});
  }
  std::ranges::copy(out.candidates, std::back_inserter(visible));
  const std::vector<ExprId> seen = graph_.cone(visible);
  const std::vector<ExprId> used = graph_.cone(goal);
  Copier resolve = path_.resolver();
  for (const Choice& choice : path_.choices(chooser)) {
    if (std::ranges::binary_search(used, choice.variable) &&
        !std::ranges::binary_search(seen, choice.variable)) {
      out.chosen.push_back({choice.variable, resolve(choice.fallback)});
    }
  }
  for (const Choice& choice : path_.choices(chooser == Side::Left ? Side::Right : Side::Left)) {
    if (std::ranges::binary_search(seen, choice.variable))
      out.candidates.push_back(choice.variable);
  }
  return out;
}

// The root rule's variables that have values so far.
Inputs Executor::inputs() {
  Inputs found;
  for (const dsl::VariableId id : frame_->rule.variables.ids()) {
    const std::string_view name = frame_->rule.variables[id].name.text;
    const Item& item = frame_->variables[id];
    if (frame_->rule.variables[id].is_local || name.empty() || item.value.kind == Kind::Type)
      continue;
    if (item.object == nullptr) {
      found.emplace_back(name, item.value);
    } else if (item.object->results.size() == 1) {
      found.emplace_back(name, value_of(item));
      if (const Object* held = item.object->registers;
          held != nullptr && held->results.size() == 1 &&
          held->results[0].expr != item.object->results[0].expr) {
        found.emplace_back(fmt::format("{}'s register", name), held->results[0]);
      }
    }
  }
  std::ranges::copy(obligation_.inputs, std::back_inserter(found));
  Copier resolve = path_.resolver();
  for (auto& input : found) input.second = input.second.map(std::ref(resolve));
  return found;
}

Query& Executor::add_side_condition(ExprId goal, std::string failure) {
  Query& added = obligation_.side_conditions.emplace_back(query(goal));
  added.failure = std::move(failure);
  if (frame_ != nullptr) added.inputs = inputs();
  return added;
}

// Names the types and inputs, for messages, and hands the obligation over.
Obligation Executor::describe() {
  std::vector<std::string> types;
  for (const dsl::VariableId id : frame_->rule.variables.ids()) {
    const dsl::Variable& variable = frame_->rule.variables[id];
    const Value& value = frame_->variables[id].value;
    if (!variable.is_local && !variable.name.text.empty() && value.kind == Kind::Type)
      types.push_back(fmt::format("{} = {}", variable.name.text, type_name(value.type)));
  }
  if (types.empty() && root_ != nullptr && !root_->results.empty()) {
    types.push_back(type_name(root_->results[0].type));
  }
  if (!widths_.empty()) types.push_back(fmt::format("widths {}", fmt::join(widths_, " ")));
  Copier resolve = path_.resolver();
  for (auto& subterm : obligation_.subterms) subterm.second = subterm.second.map(std::ref(resolve));
  obligation_.inputs = inputs();
  obligation_.types = fmt::to_string(fmt::join(types, ", "));

  obligation_.limits = path_.limits();
  return std::move(obligation_);
}

std::optional<Obligation> Executor::match_both(dsl::RuleId first, dsl::RuleId second) {
  const dsl::Term& term = program_.terms[program_.rules[first].term];
  std::vector<Item> arguments;
  arguments.reserve(term.parameters.size());
  for (const dsl::SortId sort : term.parameters) arguments.push_back(fresh(sort, true));
  for (const dsl::RuleId id : {first, second}) {
    Frame frame(program_.rules[id]);
    if (!match_left(frame, arguments)) return std::nullopt;
  }
  obligation_.refinement.assumption = path_.assumption();
  obligation_.limits = path_.limits();
  return std::move(obligation_);
}

TestTypes Executor::run(const dsl::Test& test) {
  const dsl::Rule& rule = test.input;
  Frame frame(rule);
  for (const dsl::VariableId id : rule.variables.ids()) {
    if (program_.sorts[rule.variables[id].sort].kind == dsl::Sort::Kind::Value) {
      frame.variables[id] = fresh(rule.variables[id].sort, false);
    }
  }
  const auto must = [&](const dsl::Expression& expression, TypeId expected) {
    const std::optional<Item> item = evaluate(frame, expression, expected);
    if (!item) throw Mistake{expression.location, "this has no value at these types"};
    return item->object != nullptr && item->object->is_known ? type_of(*item->object) : TypeId();
  };
  TypeId type;
  for (const dsl::Expression& argument : rule.result.children | std::views::reverse)
    type = must(argument, {});
  const dsl::Term& term = program_.terms[rule.result.term];
  if (term.role != dsl::Role::Rewrite) type = {};
  if (type && term.result != term.parameters[0]) {
    type = program_.types[type].registers.empty() ? TypeId() : program_.types[type].registers[0];
  }
  if (test.expected) must(*test.expected, type);
  if (shared_.choices.any()) {
    throw Mistake{rule.location,
                  "nothing says what type some leaf of this test has; write "
                  "(typed TYPE NAME) for it"};
  }
  TestTypes out = {frame.sites, Store<dsl::VariableId, TypeId>(rule.variables.size())};
  for (const dsl::VariableId id : rule.variables.ids()) {
    const Object* leaf = frame.variables[id].object;
    if (leaf != nullptr && !leaf->results.empty()) out.leaves[id] = leaf->results[0].type;
  }
  return out;
}

}  // namespace skerry::semantics
