#include "compiler/synth/term.hpp"

#include <algorithm>
#include <set>

namespace skerry::synth {
namespace {

using semantics::Event;
using semantics::Meaning;
using semantics::Op;
using semantics::Shape;
using Input = Meaning::Input;

unsigned total_width(const Shape& shape) {
  unsigned width = shape.width;
  for (const Shape& field : shape.fields) width += total_width(field);
  return width;
}

template <class Test>
bool any_operator(const Term& term, const Test& test) {
  bool found = false;
  dsl::walk(term, [&](const Term& part) { found = found || (part.op && test(part)); });
  return found;
}

// All that synthesis reads of a meaning.
std::vector<ExprId> cone_of(const Meaning& meaning) {
  std::vector<ExprId> roots = {meaning.poison, meaning.requirement};
  for (const Event& event : meaning.events) roots.push_back(event.condition);
  for (const semantics::Value& result : meaning.results)
    std::ranges::copy(result.leaves(), std::back_inserter(roots));
  return meaning.graph.cone(roots);
}

bool reads(const Meaning& meaning, Input::Kind kind) {
  return std::ranges::count(meaning.inputs, kind, &Input::kind) != 0 &&
         std::ranges::any_of(cone_of(meaning), [&](ExprId id) {
           const semantics::Expr& expr = meaning.graph[id];
           return expr.op == Op::Variable && meaning.inputs[expr.parameter].kind == kind;
         });
}

}  // namespace

std::strong_ordering operator<=>(const Term& a, const Term& b) {
  const auto head = [](const Term& t) { return std::tie(t.op, t.index, t.type, t.immediates); };
  std::strong_ordering order = head(a) <=> head(b);
  for (std::size_t i = 0; order == 0 && i < a.children.size(); ++i)
    order = a.children[i] <=> b.children[i];
  return order;
}

unsigned tree_size(const Term& term) {
  unsigned size = 0;
  dsl::walk(term, [&](const Term& part) { size += part.children.empty() ? 0 : 1; });
  return size;
}

unsigned dag_size(const Term& term) {
  std::set<Term> seen;
  dsl::walk(term, [&](const Term& part) {
    if (!part.children.empty()) seen.insert(part);
  });
  return seen.size();
}

std::vector<TypeId> variable_types(const Term& term) {
  std::vector<TypeId> types;
  dsl::walk(term, [&](const Term& part) {
    if (!part.is_variable()) return;
    types.resize(std::max<std::size_t>(types.size(), part.index + 1));
    types[part.index] = part.type;
  });
  return types;
}

std::vector<TypeId> types_in(const Term& term) {
  std::vector<TypeId> types;
  dsl::walk(term, [&](const Term& part) {
    if (part.type && std::ranges::count(types, part.type) == 0) types.push_back(part.type);
  });
  return types;
}

unsigned Language::bits(TypeId type) const {
  const unsigned width = type ? total_width(meanings.shape(type)) : 1;
  return width <= max_lane_bits ? width : 0;
}

dsl::TermId Language::with_role(dsl::Role role, dsl::IrId ir) const {
  const dsl::SortId sort = program.irs[ir].value_sort;
  for (const dsl::TermId id : program.terms.ids()) {
    const dsl::Term& term = program.terms[id];
    if (term.role == role && term.parameters.back() == sort) return id;
  }
  return {};
}

Term Language::generic(OperatorId id, unsigned index) const {
  const Meaning& found = meanings.of(id)[index];
  Term term = {id, index, found.results.empty() ? TypeId() : found.results[0].type};
  for (const Parameter& parameter : program.operators[id].parameters) {
    if (parameter.kind == Parameter::Kind::Immediate) term.immediates.push_back(0);
    if (parameter.kind == Parameter::Kind::Operand)
      term.children.push_back(Term::variable(parameter.position, found.type(*parameter.type)));
  }
  return term;
}

unsigned Language::parameter_of(const Term& term, unsigned immediate) const {
  const std::vector<Parameter>& all = op(term).parameters;
  return std::ranges::find_if(all,
                              [&](const Parameter& p) {
                                return p.kind == Parameter::Kind::Immediate &&
                                       p.position == immediate;
                              }) -
         all.begin();
}

bool Language::is_usable(const Meaning& meaning) const {
  const dsl::Operator& op = program.operators[meaning.op];
  const auto is_fault = [](const Event& event) { return event.kind <= Event::Kind::Trap; };
  if (!op.has_meaning() || op.is_variadic || !std::ranges::all_of(meaning.events, is_fault))
    return false;
  if (meaning.results.empty() && !op.has_effect("traps")) return false;
  const unsigned room =
      max_lane_bits - (meanings.has_poison(op.ir) || !meaning.events.empty() ? status_bits : 0);
  const auto fits = [&](const semantics::Value& value) {
    if (value.kind == semantics::Kind::Type) return true;
    if (value.type) return bits(value.type) != 0 && bits(value.type) <= room;
    return value.expr && meaning.graph.width(value.expr) <= max_lane_bits;
  };
  const auto is_exact = [&](ExprId id) { return semantics::is_exact(meaning.graph.width(id)); };
  return std::ranges::all_of(meaning.arguments, fits) &&
         std::ranges::all_of(meaning.results, fits) && !reads(meaning, Input::Kind::State) &&
         std::ranges::none_of(cone_of(meaning), is_exact);
}

bool Language::has_status(const Term& term) const {
  return (term.type && meanings.has_poison(program.types[term.type].ir)) ||
         any_operator(term, [&](const Term& part) { return !meaning(part).events.empty(); });
}

bool Language::has_choice(const Term& term) const {
  return any_operator(term,
                      [&](const Term& part) { return reads(meaning(part), Input::Kind::Choice); });
}

bool Language::is_matchable(const Term& term) const {
  return term.op && !any_operator(term, [&](const Term& part) {
           return &part != &term && op(part).is_skeleton;
         });
}

bool Language::meets_requirement(const Term& term) const {
  if (op(term).requirements.empty()) return true;
  ExprGraph graph;
  Denoter denote(*this, graph, false);
  denote(term);
  return graph.is(denote.take_requirement(), 1);
}

unsigned Language::tree_cost(const Term& term) const {
  unsigned sum = 0;
  dsl::walk(term, [&](const Term& part) { sum += part.op ? meaning(part).cost : 0; });
  return sum;
}

unsigned Language::cost(std::span<const Term> terms) const {
  const auto less = [](const Term* a, const Term* b) { return *a < *b; };
  std::set<const Term*, decltype(less)> seen;
  unsigned sum = 0;
  for (const Term& term : terms) {
    dsl::walk(term, [&](const Term& part) {
      if (part.op && seen.insert(&part).second) sum += meaning(part).cost;
    });
  }
  return sum;
}

ExprId Denoter::input(const Term& term) {
  const bool may_be_poison =
      has_status_ && language_.meanings.has_poison(language_.program.types[term.type].ir);
  return graph_.variable(term.index, language_.bits(term.type) + (may_be_poison ? 1 : 0));
}

ExprId Denoter::operator()(const Term& term, Choose choose, unsigned result) {
  if (term.is_variable()) {
    if (const ExprId given = variable ? variable(term) : ExprId()) return given;
    const ExprId raw = input(term);
    const unsigned width = language_.bits(term.type);
    const ExprId never = graph_.truth(false);
    return with_status(graph_.extract(raw, 0, width),
                       graph_.width(raw) > width ? graph_.extract(raw, width, 1) : never, never,
                       never);
  }
  std::vector<ExprId> arguments;
  for (const Parameter& parameter : language_.op(term).parameters) {
    const unsigned i = parameter.position;
    ExprId& made = arguments.emplace_back();
    if (parameter.kind == Parameter::Kind::Operand) made = (*this)(term.children[i], choose);
    if (parameter.kind != Parameter::Kind::Immediate) continue;
    if (immediate) made = immediate(term, i);
    if (!made) made = graph_.constant(term.immediates[i], language_.immediate_bits(term, i));
  }
  const auto key = std::tuple(&language_.meaning(term), arguments, choose, result);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  return known_[key] = apply(term, arguments, choose, result);
}

ExprId Denoter::apply(const Term& term, std::span<const ExprId> arguments, Choose choose,
                      unsigned result) {
  const Meaning& meaning = language_.meaning(term);
  semantics::Copier copy(meaning.graph, graph_, [&](ExprId id) -> ExprId {
    if (meaning.graph[id].op != Op::Variable) return {};
    const Input& input = meaning.inputs[meaning.graph[id].parameter];
    if (input.kind == Input::Kind::Choice) {
      return choose == Choose::Default ? copy(input.fallback)
                                       : graph_.fresh(meaning.graph.width(id));
    }
    if (input.kind == Input::Kind::Poison) return status_is(arguments[input.index], Status::Poison);
    // The fields of a struct lie one above another.
    const std::vector<ExprId> leaves = meaning.arguments[input.index].leaves();
    unsigned low = 0;
    for (unsigned i = 0; i < input.leaf; ++i) low += meaning.graph.width(leaves[i]);
    return graph_.extract(arguments[input.index], low, meaning.graph.width(id));
  });
  requirement_ = graph_.both(take_requirement(), copy(meaning.requirement));
  ExprId traps = graph_.truth(false);
  ExprId is_undefined = traps;
  const auto add = [&](ExprId& to, ExprId other, ExprId condition) {
    to = graph_.either(to, graph_.both(condition, graph_.negate(other)));
  };
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (language_.op(term).parameters[i].kind != Parameter::Kind::Operand) continue;
    add(traps, is_undefined, status_is(arguments[i], Status::Trapped));
    add(is_undefined, traps, status_is(arguments[i], Status::Undefined));
  }
  for (const Event& event : meaning.events) {
    if (event.kind == Event::Kind::Trap) add(traps, is_undefined, copy(event.condition));
    if (event.kind == Event::Kind::Undefined) add(is_undefined, traps, copy(event.condition));
  }
  if (meaning.results.empty()) return traps;
  ExprId value;
  for (const ExprId leaf : meaning.results[result].leaves())
    value = value ? graph_.make(Op::Concat, copy(leaf), value) : copy(leaf);
  return with_status(value, copy(meaning.poison), traps, is_undefined);
}

ExprId Denoter::take_requirement() {
  return requirement_ ? std::exchange(requirement_, {}) : graph_.truth(true);
}

ExprId Denoter::with_status(ExprId value, ExprId poison, ExprId traps, ExprId is_undefined) {
  if (!has_status_) return value;
  const ExprId high = graph_.either(traps, is_undefined);
  const ExprId low = graph_.either(is_undefined, graph_.both(poison, graph_.negate(traps)));
  const ExprId shown =
      graph_.make(Op::If, graph_.either(high, low), graph_.constant(0, graph_.width(value)), value);
  return graph_.make(Op::Concat, graph_.make(Op::Concat, high, low), shown);
}

ExprId Denoter::status_is(ExprId word, Status status) {
  if (!has_status_) return graph_.truth(false);
  return graph_.equal(graph_.extract(word, graph_.width(word) - status_bits, status_bits),
                      graph_.constant(static_cast<unsigned>(status), status_bits));
}

// Poison permits all but a fault, and undefined behaviour permits anything.
Demand Denoter::demand(ExprId word) {
  const unsigned width = graph_.width(word);
  const semantics::Wide top = semantics::Wide(1) << (width - 1);
  ExprId mask = graph_.constant(~semantics::Wide(), width);
  mask = graph_.make(Op::If, status_is(word, Status::Poison), graph_.constant(top, width), mask);
  mask = graph_.make(Op::If, status_is(word, Status::Undefined), graph_.constant(0, width), mask);
  return {mask, graph_.both(word, mask)};
}

ExprId Denoter::meets(ExprId word, const Demand& demand) {
  return graph_.equal(graph_.both(word, demand.mask), demand.wanted);
}

verify::Verdict prove(ExprGraph& graph, ExprId formula, unsigned budget) {
  return verify::Prover(graph, budget).prove({graph.truth(true), formula}, {});
}

// The left side's defaults are one of its choices, so it is sound to try no other.
verify::Verdict::Kind refines(const Language& language, const Term& left, const Term& right,
                              bool is_mutual, unsigned budget) {
  ExprGraph graph;
  Denoter denote(language, graph, language.has_status(left) || language.has_status(right));
  const auto one_way = [&](const Term& from, const Term& to) {
    const Demand demand = denote.demand(denote(from));
    return denote.meets(denote(to, Denoter::Choose::Anything), demand);
  };
  ExprId formula = one_way(left, right);
  if (is_mutual) formula = graph.both(formula, one_way(right, left));
  return prove(graph, formula, budget).kind;
}

}  // namespace skerry::synth
