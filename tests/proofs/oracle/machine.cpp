#include "tests/proofs/oracle/machine.hpp"

#include "compiler/semantics/evaluator.hpp"

namespace skerry::oracle {
namespace {

using semantics::Event;
using semantics::Op;

std::vector<ExprId> roots_of(const Meaning& meaning) {
  std::vector<ExprId> roots = {meaning.requirement};
  for (const semantics::Value& result : meaning.results) roots.push_back(result.expr);
  for (const auto& write : meaning.writes)
    std::ranges::copy(write.second.leaves(), std::back_inserter(roots));
  for (const Event& event : meaning.events)
    roots.insert(roots.end(), {event.condition, event.target, event.value});
  std::erase(roots, ExprId());
  return roots;
}

}  // namespace

Wide draw(std::mt19937_64& random, unsigned width) {
  const Wide power = Wide(1) << (random() % width);
  const Wide nudge = Wide(random() % 3) - 1;
  const unsigned fraction = width == 32 ? 23 : 52;
  const bits::U64 bias = width == 32 ? 127 : 1023;
  const std::array<Wide, 8> kinds = {
      random() % 4, random() % (width + 2), power, power + nudge, (Wide(1) << (width - 1)) + nudge,
      // Floats near a power of two that an integer can hold, and near infinity.
      (Wide(bias - 1 + random() % 67) << fraction) + nudge,
      (Wide(2 * bias + 1) << fraction) + (random() % 2 == 0 ? nudge : power),
      Wide(random()) << 64 | random()};
  const Wide value = kinds[random() % kinds.size()];
  const std::array signs = {value, value, Wide() - value, value ^ Wide(1) << (width - 1)};
  return signs[random() % signs.size()] & bits::ones<Wide>(width);
}

Formula::Formula(const semantics::ExprGraph& graph, std::span<const ExprId> roots)
    : graph_(graph), values_(graph.size()) {
  for (const ExprId id : graph.cone(roots)) {
    if (graph.is_constant(id)) {
      values_[id.index()] = graph.value(id);
    } else {
      (graph[id].op == Op::Variable ? variables_ : operations_).push_back(id);
    }
  }
}

Formula::Formula(const Meaning& meaning) : Formula(meaning.graph, roots_of(meaning)) {}

void Formula::compute() {
  const auto at = [&](ExprId id) { return id ? &values_[id.index()] : nullptr; };
  for (const ExprId id : operations_) {
    const auto [a, b, c] = graph_[id].slots;
    values_[id.index()] = semantics::apply(graph_, graph_[id], {at(a), at(b), at(c)});
  }
}

// Zeros, ones or anything, for about as long as a multiplication takes.
Wide Machine::noise() {
  seed_ = seed_ * 6364136223846793005U + 1442695040888963407U;
  const bits::U64 mixed = seed_ ^ seed_ >> 32;
  return seed_ >> 62 != 0 ? mixed : -(mixed & 1);
}

Wide Machine::input(const Step& step, const Meaning::Input& input, const Wide* choice,
                    Trace& trace) {
  switch (input.kind) {
    case Meaning::Input::Kind::Argument: return *step.arguments[input.index];
    case Meaning::Input::Kind::Poison: return {};
    case Meaning::Input::Kind::Loaded: return loaded;
    case Meaning::Input::Kind::State:
      return state_.try_emplace({input.index, input.leaf}, noise()).first->second;
    case Meaning::Input::Kind::Choice: break;
  }
  trace.has_chosen = true;
  return choice != nullptr ? *choice : noise();
}

void Machine::play_events(const Step& step, Trace& trace) {
  const Formula& values = *step.formula;
  for (const Event& event : step.meaning->events) {
    if (event.kind == Event::Kind::Load || event.kind == Event::Kind::Store) {
      const bool is_store = event.kind == Event::Kind::Store;
      trace.accesses.push_back({is_store, step.meaning->graph.width(event.value),
                                values[event.target], values[event.value]});
      if (is_store || !values[event.condition]) trace.may_drop_accesses = false;
    } else if (values[event.condition]) {
      trace.end = event.kind == Event::Kind::Trap ? Trace::End::Trap : Trace::End::Undefined;
      if (event.kind == Event::Kind::Jump) trace.end = Trace::End::Jump;
      if (event.target) trace.label = values[event.target];
      return;
    }
  }
}

void Machine::run(std::span<const Step> steps, const Wide* choice, std::uint64_t seed,
                  Trace& trace) {
  seed_ = seed;
  state_.clear();
  trace = {};
  for (const Step& step : steps) {
    const Meaning& meaning = *step.meaning;
    Formula& values = *step.formula;
    values.run([&](unsigned number, unsigned width) {
      const Meaning::Input& wanted = meaning.inputs[number];
      const Wide value = input(step, wanted, choice, trace);
      const bool fits = wanted.kind == Meaning::Input::Kind::Argument;
      return fits ? value : value & bits::ones<Wide>(width);
    });
    if (values[meaning.requirement]) {
      play_events(step, trace);
    } else {
      trace.end = Trace::End::Unmet;
    }
    if (trace.end != Trace::End::Done) return;
    for (std::size_t i = 0; i < step.results.size(); ++i)
      *step.results[i] = values[meaning.results[i].expr];
    for (const auto& [index, value] : meaning.writes) {
      unsigned leaf = 0;
      for (const ExprId part : value.leaves()) state_[{index, leaf++}] = values[part];
    }
  }
}

}  // namespace skerry::oracle
