#include "compiler/semantics/path.hpp"

#include <algorithm>

#include "compiler/semantics/elaborator.hpp"

namespace skerry::semantics {

ExprId Path::fresh(Origin origin, unsigned width) {
  origins_.push_back(origin);
  return graph_.variable(origins_.size() - 1, width);
}

Value Path::fresh(Origin origin, const Shape& shape) {
  return make_value(shape, [&](const Shape& leaf) {
    const ExprId variable = fresh(origin, leaf.width);
    if (leaf.kind == Kind::Enum) {
      const unsigned count = program_.sorts[leaf.sort].variants.size();
      limits_[variable] = count;
      assumptions_.push_back(graph_.make(Op::Ult, variable, graph_.constant(count, leaf.width)));
    }
    return variable;
  });
}

Copier Path::resolver() {
  return {graph_, graph_, [this](ExprId id) -> ExprId {
            if (graph_[id].op != Op::Variable) return {};
            const auto found = definitions_.find(id);
            if (found == definitions_.end()) return {};
            return found->second = resolver()(found->second);
          }};
}

bool Path::is_newer(ExprId id, Mark mark) const {
  return graph_[id].op == Op::Variable && graph_[id].parameter >= mark.variables;
}

ExprId Path::withdraw(Mark mark) {
  ExprId all = graph_.truth(true);
  const auto is_on_newer = [&](ExprId condition) {
    const bool is_limit =
        graph_[condition].op == Op::Ult && is_newer(graph_[condition].slots[0], mark);
    if (is_limit) all = graph_.both(all, condition);
    return is_limit;
  };
  const auto first = assumptions_.begin() + static_cast<std::ptrdiff_t>(mark.assumptions);
  assumptions_.erase(std::remove_if(first, assumptions_.end(), is_on_newer), assumptions_.end());
  return all;
}

bool Path::try_define(ExprId variable, ExprId value, Mark mark) {
  if (!is_newer(variable, mark) || origins_[graph_[variable].parameter] == Origin::Other ||
      std::ranges::binary_search(graph_.cone(value), variable)) {
    return false;
  }
  definitions_[variable] = value;
  return true;
}

ExprId Path::solve_equation(ExprId equation, Mark mark) {
  const auto [first, second, none] = graph_[equation].slots;
  // The newer variable goes, so that counterexamples use the names that came first.
  if (try_define(second, first, mark) || try_define(first, second, mark)) return graph_.truth(true);
  for (const auto& [side, other] : {std::pair(first, second), {second, first}}) {
    const Expr expr = graph_[side];
    const ExprId low = expr.operands().empty() ? ExprId() : expr.operands().back();
    const bool is_extension = expr.op == Op::ZeroExt || expr.op == Op::SignExt;
    if (is_extension && try_define(low, graph_.extract(other, 0, graph_.width(low)), mark))
      return resolver()(equation);
    if (expr.op == Op::Concat && is_newer(expr.slots[0], mark) && is_newer(low, mark)) {
      const unsigned split = graph_.width(low);
      const ExprId high =
          graph_.equal(expr.slots[0], graph_.extract(other, split, expr.width - split));
      return solve(graph_.both(high, graph_.equal(low, graph_.extract(other, 0, split))), mark);
    }
  }
  return equation;
}

ExprId Path::solve(ExprId condition, Mark mark) {
  const ExprId id = resolver()(condition);
  const Expr expr = graph_[id];
  if (expr.op == Op::And) {
    const ExprId first = solve(expr.slots[0], mark);
    const ExprId second = solve(expr.slots[1], mark);
    return resolver()(graph_.both(first, second));
  }
  if (expr.op == Op::Equal) return solve_equation(id, mark);
  const bool is_solved = expr.op == Op::Not ? try_define(expr.slots[0], graph_.truth(false), mark)
                                            : try_define(id, graph_.truth(true), mark);
  return is_solved ? graph_.truth(true) : id;
}

bool Path::assume(ExprId condition) {
  const ExprId rest = solve(condition, {});
  if (!graph_.is(rest, 1)) assumptions_.push_back(rest);
  return !graph_.is(rest, 0);
}

bool Path::unify(ExprId a, ExprId b) { return assume(graph_.equal(a, b)); }

bool Path::unify(const Value& a, const Value& b) {
  const std::vector<ExprId> first = a.leaves();
  const std::vector<ExprId> second = b.leaves();
  // Of a value that has no model, nothing can be assumed.
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (graph_.width(first[i]) != graph_.width(second[i]) || !unify(first[i], second[i]))
      return false;
  }
  return true;
}

ExprId Path::assumption() {
  Copier resolve = resolver();
  ExprId all = graph_.truth(true);
  for (const ExprId condition : assumptions_) all = graph_.both(all, resolve(condition));
  return all;
}

// Scratch state is never live between rules, so it starts out arbitrary.
ExprId Path::state(Side side, const Meaning::Input& input, unsigned width) {
  const std::pair key = {input.index, input.leaf};
  if (const auto found = trace(side).written.find(key); found != trace(side).written.end()) {
    return found->second;
  }
  ExprId& initial = initial_state_[key];
  if (!initial) initial = fresh(Origin::Other, width);
  return initial;
}

bool Path::has_effects_beyond(std::span<const unsigned> scratches) const {
  const Trace& right = trace(Side::Right);
  return !right.events.empty() || std::ranges::any_of(right.written, [&](const auto& entry) {
    return std::ranges::count(scratches, entry.first.first) == 0;
  });
}

Shape Path::scratch_shape(unsigned index) {
  return Elaborator(program_, graph_).shape(program_.scratches[index]->parts[0]).closed();
}

Value Path::scratch(unsigned index) {
  unsigned leaf = 0;
  return make_value(scratch_shape(index), [&](const Shape& part) {
    return state(Side::Right, {Meaning::Input::Kind::State, index, leaf++}, part.width);
  });
}

void Path::clobber(unsigned index) {
  unsigned leaf = 0;
  for (const ExprId value : fresh(Origin::Other, scratch_shape(index)).leaves())
    trace(Side::Right).written[{index, leaf++}] = value;
}

Path::Yield Path::perform(const Meaning& meaning, std::span<const Value> arguments, Side side) {
  Trace& own = trace(side);
  std::vector<Choice> chosen;
  Copier copy(meaning.graph, graph_, [&](ExprId id) -> ExprId {
    const Expr& expr = meaning.graph[id];
    if (expr.op != Op::Variable) return {};
    const Meaning::Input& input = meaning.inputs[expr.parameter];
    switch (input.kind) {
      case Meaning::Input::Kind::Argument: return arguments[input.index].leaves()[input.leaf];
      case Meaning::Input::Kind::Poison: return arguments[input.index].poison;
      case Meaning::Input::Kind::State: return state(side, input, expr.width);
      case Meaning::Input::Kind::Loaded: return fresh(Origin::Other, expr.width);
      case Meaning::Input::Kind::Choice: break;
    }
    return chosen.emplace_back(Choice{fresh(Origin::Other, expr.width), input.fallback}).variable;
  });
  Yield yield = {{}, copy(meaning.poison), copy(meaning.requirement)};
  for (const Value& result : meaning.results) yield.results.push_back(result.map(std::ref(copy)));
  std::size_t place = side == Side::Left ? 0 : own.events.size();
  for (const Event& event : meaning.events) {
    const Event made = {event.kind, copy(event.condition), copy(event.target), copy(event.value)};
    own.events.emplace(own.events.begin() + static_cast<std::ptrdiff_t>(place++), made,
                       yield.poison);
  }
  std::map<std::pair<unsigned, unsigned>, ExprId> written;
  for (const auto& [index, value] : meaning.writes) {
    unsigned leaf = 0;
    for (const ExprId part : value.leaves()) written[{index, leaf++}] = copy(part);
  }
  // Copying one default may meet another choice, so `chosen` can grow during this loop.
  for (std::size_t i = 0; i != chosen.size(); ++i) {
    const Choice choice = chosen.at(i);
    own.choices.push_back({choice.variable, copy(choice.fallback)});
  }
  // Two operators of a pattern need not be neighbours, so no state flows between them.
  if (side == Side::Right) {
    for (const auto& [key, value] : written) own.written[key] = value;
  }
  return yield;
}

Behaviour Path::behaviour(Side side) {
  const auto code = [&](unsigned value) { return graph_.constant(value, Behaviour::exit_width); };
  Behaviour out = {code(Behaviour::goes_on), graph_.truth(false), {}, {},
                   graph_.truth(false),      graph_.truth(false)};
  ExprId is_reached = graph_.truth(true);
  for (const auto& [event, poison] : trace(side).events) {
    if (event.kind != Event::Kind::Store && event.kind != Event::Kind::Undefined)
      out.acts_on_poison = graph_.either(out.acts_on_poison, graph_.both(is_reached, poison));
    if (event.kind == Event::Kind::Load || event.kind == Event::Kind::Store) {
      const bool is_store = event.kind == Event::Kind::Store;
      out.accesses.push_back({is_store, is_reached,
                              is_store ? graph_.truth(false) : event.condition, event.target,
                              event.value, poison});
      continue;
    }
    const ExprId happens = graph_.both(is_reached, event.condition);
    if (event.kind == Event::Kind::Undefined) {
      out.is_undefined = graph_.either(out.is_undefined, happens);
      continue;
    }
    ExprId exit = code(Behaviour::traps);
    if (event.kind == Event::Kind::Jump) {
      const ExprId label = graph_.convert(Op::ZeroExt, event.target, Behaviour::exit_width);
      exit = graph_.make(Op::Add, label, code(Behaviour::jumps));
    }
    out.exit = graph_.make(Op::If, happens, exit, out.exit);
    is_reached = graph_.both(is_reached, graph_.negate(event.condition));
  }
  return out;
}

}  // namespace skerry::semantics
