// When a rule is sure to match, given only what the path has established.
//
// A probe assumes nothing. An operand pattern passes only if this path has matched the same
// operator there, and an extern never does, since the failure of either says nothing about values.
// The one exception is a rule marked `(veri priority)`, whose author vouches for its specs.
#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {

using dsl::Expression;
using dsl::Pattern;

class Executor::Probe {
 public:
  // With `swaps`, each commutative operator is matched in its other order.
  Probe(Executor& executor, dsl::RuleId id, bool swaps = false)
      : executor_(executor),
        program_(executor.program_),
        graph_(executor.graph_),
        frame_(program_.rules[id]),
        trusts_specs_(executor.shared_.annotations.has_priority(frame_.rule)),
        swaps_(swaps),
        shadow_{id, {}, graph_.truth(true)} {}

  std::optional<Shadow> run(std::span<const Item> arguments) {
    const dsl::Rule& rule = frame_.rule;
    try {
      if (!match_all(rule.arguments, arguments) || (!trusts_specs_ && can_fail_late())) return {};
      for (const dsl::Guard& guard : rule.guards) {
        const std::optional<Item> item = evaluate(guard.value);
        if (!item || !match(guard.pattern, *item)) return {};
      }
    } catch (const Mistake&) {
      return {};  // The rule does not apply at these types.
    }
    for (const dsl::VariableId variable : rule.variables.ids()) {
      const dsl::VariableId slot = rule.variables[variable].type;
      if (slot && !type_of(frame_.variables[variable], frame_.variables[slot])) return {};
    }
    for (const dsl::VariableId slot : rule.slots)
      shadow_.instance.push_back(frame_.variables[slot].value.type);
    return shadow_;
  }

 private:
  bool can_fail_late() const {
    bool found = false;
    dsl::walk(frame_.rule.result, [&](const Expression& part) {
      found = found || (part.site && frame_.rule.sites[part.site].can_fail) ||
              (part.term &&
               (program_.terms[part.term].is_partial || program_.terms[part.term].is_multi));
    });
    return found;
  }

  bool need(ExprId condition) {
    shadow_.condition = graph_.both(shadow_.condition, condition);
    return !graph_.is(shadow_.condition, 0);
  }

  static bool type_of(const Item& item, Item& type) {
    if (item.object == nullptr || item.object->results.empty()) return false;
    type = {Value::of_type(item.object->results[0].type)};
    return true;
  }

  // Two values that the host tells apart may have one model, unless the model is their very bits.
  bool is_faithful(dsl::SortId id, const Value& value) const {
    const dsl::Sort& sort = program_.sorts[id];
    return sort.model == nullptr || sort.kind == dsl::Sort::Kind::Bool ||
           (sort.width != 0 && value.expr && graph_.width(value.expr) >= sort.width);
  }

  bool same(dsl::SortId sort, const Item& a, const Item& b) {
    if (a.object != nullptr) return a.object == b.object;
    if (a.value.kind == Kind::Type) return a.value.type == b.value.type;
    if (!trusts_specs_ && !is_faithful(sort, a.value)) return false;
    const std::vector<ExprId> leaves = a.value.leaves();
    return !leaves.empty() && std::ranges::equal(leaves, b.value.leaves(), [&](ExprId x, ExprId y) {
      return graph_.width(x) == graph_.width(y) && need(graph_.equal(x, y));
    });
  }

  bool match_all(std::span<const Pattern> patterns, std::span<const Item> items) {
    return std::ranges::equal(patterns, items,
                              [&](const Pattern& p, const Item& item) { return match(p, item); });
  }

  bool match(const Pattern& pattern, const Item& item) {
    switch (pattern.kind) {
      case Pattern::Kind::Term: return match_term(pattern, item);
      case Pattern::Kind::Equal:
        return same(pattern.sort, frame_.variables[pattern.variable], item);
      case Pattern::Kind::Constant:
        return same(pattern.sort, item, executor_.constant(pattern.constant));
      case Pattern::Kind::Boolean:
      case Pattern::Kind::Integer:
        return same(pattern.sort, item, executor_.literal(pattern, item));
      case Pattern::Kind::Bind: frame_.variables[pattern.variable] = item; break;
      case Pattern::Kind::Class:
        if (!executor_.is_in_class(pattern, item)) return false;
        break;
      default: break;
    }
    return std::ranges::all_of(pattern.children, [&](const Pattern& p) { return match(p, item); });
  }

  bool match_term(const Pattern& pattern, const Item& item) {
    const dsl::Term& term = program_.terms[pattern.term];
    if (Item type; term.role == dsl::Role::Typed) {
      return type_of(item, type) && match(pattern.children[1], item) &&
             match(pattern.children[0], type);
    }
    if (term.variant && item.object == nullptr && item.value.kind == Kind::Enum) {
      return same(pattern.sort, item, {Elaborator(program_, graph_).variant(pattern.term, {})});
    }
    if (term.op || (term.variant && item.object != nullptr)) {
      const Object& object = *item.object;
      if (object.term != pattern.term || (object.is_sunk && term.op)) return false;
      if (term.op) bind_types(frame_, pattern, *object.meaning);
      return match_all(pattern.children, term.op && swaps_ ? swapped(object) : object.arguments);
    }
    if (!trusts_specs_ || term.spec == nullptr) return false;
    const Use use = {pattern.term, executor_.make_parts(pattern.term, &item, pattern.location)};
    return apply(use) &&
           match_all(pattern.children, std::span(use.items).first(pattern.children.size()));
  }

  std::vector<Item> swapped(const Object& object) {
    std::vector<Item> items = object.arguments;
    const auto& swap = program_.operators[object.meaning->op].commutation;
    if (!swap) return items;
    std::swap(items[swap->left], items[swap->right]);
    Copier copy = with_defaults(*object.meaning, graph_, [&](const Meaning::Input& input, ExprId) {
      return executor_.value_of(object.arguments[input.index]).leaves()[input.leaf];
    });
    for (const auto& [index, value] : object.meaning->swapped)
      items[index].value.expr = copy(value.expr);
    return items;
  }

  bool apply(const Use& use) {
    const ExprId matched = executor_.clauses(use, "match");
    const ExprId is_reached = graph_.both(shadow_.condition, matched);
    executor_.path_.assume(graph_.implies(is_reached, executor_.clauses(use, "provide")));
    return need(matched);
  }

  std::optional<Item> evaluate(const Expression& expression) {
    switch (expression.kind) {
      case Expression::Kind::Variable: return frame_.variables[expression.variable];
      case Expression::Kind::Constant: return executor_.constant(expression.constant);
      case Expression::Kind::Site: return site(expression);
      case Expression::Kind::Call: return call(expression);
      case Expression::Kind::Let: return {};
      default: return executor_.literal(expression.sort, expression.literal);
    }
  }

  std::optional<Item> site(const Expression& expression) {
    for (const dsl::VariableId input : frame_.rule.sites[expression.site].inputs) {
      const Object* object = frame_.variables[input].object;
      if (object != nullptr && !object->is_known) return {};
    }
    ExprId is_defined;
    Item item = executor_.site(frame_, expression, {}, is_defined);
    return need(is_defined) ? std::optional(std::move(item)) : std::nullopt;
  }

  std::optional<Item> call(const Expression& expression) {
    if (!trusts_specs_ || program_.terms[expression.term].spec == nullptr) return {};
    Use use = {expression.term, {}};
    for (const Expression& child : expression.children) {
      const std::optional<Item> argument = evaluate(child);
      if (!argument) return {};
      use.items.push_back(*argument);
    }
    use.items.push_back(executor_.make_result(expression.term, use.items, expression.location));
    return apply(use) ? std::optional(use.items.back()) : std::nullopt;
  }

  Executor& executor_;
  const dsl::Program& program_;
  ExprGraph& graph_;
  Frame frame_;
  bool trusts_specs_;
  bool swaps_;
  Shadow shadow_;
};

// A rule fires only if every rule of a higher priority has failed.
void Executor::note_higher_rules(const dsl::Rule& rule, std::span<const Item> arguments) {
  const dsl::Term& term = program_.terms[rule.term];
  if (!shared_.wants_proof || term.is_multi || obligation_.meaningless) return;
  for (const dsl::RuleId id : term.rules) {
    if (program_.rules[id].priority <= rule.priority) continue;
    if (std::optional<Shadow> shadow = Probe(*this, id).run(arguments))
      shadows_.push_back(std::move(*shadow));
  }
}

Obligation Executor::cover(dsl::TermId id, const Meaning& meaning) {
  const dsl::Term& term = program_.terms[id];
  const std::vector<Item> arguments = make_parts(id, nullptr, term.name.location);
  root_ = arguments[0].object;
  open_operator({}, meaning, *root_);
  for (const dsl::RuleId rule : term.rules) {
    for (const bool swaps : {false, true}) {
      if (std::optional<Shadow> shadow = Probe(*this, rule, swaps).run(arguments))
        shadows_.push_back(std::move(*shadow));
    }
  }
  const dsl::Operator& op = program_.operators[meaning.op];
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    if (op.parameters[i].kind == dsl::Operator::Parameter::Kind::Immediate)
      obligation_.inputs.emplace_back(op.parameters[i].name.text, root_->arguments[i].value);
  }
  obligation_.types = describe_types(program_, meaning.op, meaning.types);
  obligation_.refinement = query(graph_.truth(false));
  obligation_.limits = path_.limits();
  return std::move(obligation_);
}

}  // namespace skerry::semantics
