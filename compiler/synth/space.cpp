#include "compiler/synth/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/choices.hpp"
#include "support/files.hpp"

namespace skerry::synth {
namespace {

// With several numbers among its immediates, an operator takes only the first few of each.
constexpr std::size_t few_numbers = 4;

bool has(const std::vector<TypeId>& types, TypeId type) {
  return std::ranges::count(types, type) != 0;
}

bool has_operands_in(const std::vector<TypeId>& types, const Term& term) {
  return std::ranges::all_of(term.children, [&](const Term& t) { return has(types, t.type); });
}

}  // namespace

std::vector<Term> Workshop::operators(const Alphabet& alphabet) const {
  std::vector<Term> found;
  for (const OperatorId id :
       language_.program.irs[language_.program.types[alphabet.types[0]].ir].operators) {
    const std::span<const semantics::Meaning> meanings = language_.meanings.of(id);
    for (unsigned i = 0; i < meanings.size(); ++i) {
      const std::vector<semantics::Value>& results = meanings[i].results;
      if (results.size() > 1 || !has(alphabet.types, results.empty() ? TypeId() : results[0].type))
        continue;
      Term term = language_.generic(id, i);
      if (term.children.size() <= max_operands && has_operands_in(alphabet.types, term) &&
          alphabet.allows(term) && language_.is_usable(meanings[i])) {
        found.push_back(std::move(term));
      }
    }
  }
  // Of two forms that cost the same the first wins, so let it be the one with fewer types.
  std::ranges::stable_sort(found, [&](const Term& a, const Term& b) {
    return a.op != b.op ? a.op < b.op : types_in(a).size() < types_in(b).size();
  });
  return found;
}

bool Workshop::has_status(const Alphabet& alphabet) const {
  return alphabet.needs_status || std::ranges::any_of(operators(alphabet), [&](const Term& term) {
           return term.type && language_.has_status(term);
         });
}

std::vector<Term> Workshop::instances(const Term& generic, std::span<const U128> numbers) const {
  const auto kind = [&](unsigned i) { return language_.formal(generic, i).kind; };
  unsigned wide = 0;
  for (unsigned i = 0; i < generic.immediates.size(); ++i)
    wide += kind(i) == semantics::Kind::Bits ? 1 : 0;
  if (wide > 0 && numbers.empty()) return {};
  if (wide > 1) numbers = numbers.first(std::min(numbers.size(), few_numbers));
  std::vector<Term> found;
  std::set<std::vector<U128>> seen;
  Choices choices;
  do {
    Term term = generic;
    for (unsigned i = 0; i < term.immediates.size(); ++i) {
      if (kind(i) == semantics::Kind::Enum) {
        const dsl::Sort& sort = language_.program.sorts[language_.formal(term, i).sort];
        term.immediates[i] = choices.choose(sort.variants.size());
      } else if (kind(i) == semantics::Kind::Bool && (!term.is_constant() || numbers.empty())) {
        term.immediates[i] = choices.choose(2);
      } else {
        term.immediates[i] =
            low_bits(numbers[choices.choose(numbers.size())], language_.immediate_bits(term, i));
      }
    }
    if (seen.insert(term.immediates).second && language_.meets_requirement(term))
      found.push_back(std::move(term));
  } while (choices.advance());
  return found;
}

Space Workshop::space(const Alphabet& alphabet) {
  Space space = {has_status(alphabet), 1, {}, {}};
  std::map<unsigned, std::vector<U128>> numbers;
  for (const TypeId type : alphabet.types) {
    const unsigned bits = language_.bits(type);
    space.bytes = std::max(space.bytes, lane_bytes(bits + (space.has_status ? status_bits : 0)));
    if (8 * space.bytes > max_lane_bits) {
      throw Failure(
          fmt::format("beside operators that may trap or be poison, a type may have at most "
                      "{} bits, and {} has more",
                      max_lane_bits - status_bits, language_.name(type)));
    }
    numbers[bits] = alphabet.constants(bits);
  }
  for (const Term& generic : operators(alphabet)) {
    unsigned bits = language_.bits(generic.type);
    for (const Term& operand : generic.children)
      bits = std::max(bits, language_.bits(operand.type));
    const dsl::Operator& op = language_.op(generic);
    const unsigned cost = language_.meaning(generic).cost;
    for (Term& term : instances(generic, numbers[bits])) {
      if (term.is_constant() && term.type && (!alphabet.counts_constants || cost == 0)) {
        space.constants.push_back(std::move(term));
        continue;
      }
      Component& component = space.components.emplace_back(Component{term, cost, {}, {}});
      component.routine = compile(term, space);
      if (op.commutation) {
        component.commutes = std::minmax(op.parameters[op.commutation->left].position,
                                         op.parameters[op.commutation->right].position);
      }
    }
  }
  return space;
}

std::shared_ptr<const Routine> Workshop::compile(const Term& term, const Space& space) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Routine>& routine = routines_[{term, space.has_status, space.bytes}];
  if (routine) return routine;
  ExprGraph graph;
  Denoter denote(language_, graph, space.has_status);
  std::vector<ExprId> inputs;
  for (const Term& operand : term.children) {
    inputs.push_back(graph.variable(
        operand.index, language_.bits(operand.type) + (space.has_status ? status_bits : 0)));
  }
  denote.variable = [&](const Term& operand) { return inputs[operand.index]; };
  const ExprId root = denote(term);
  routine = std::make_shared<Routine>(graph, inputs, root, space.bytes);
  return routine;
}

std::vector<TypeId> with_companions(const Language& language, std::vector<TypeId> types) {
  constexpr unsigned max_companion_bits = 8;
  const dsl::Program& program = language.program;
  const std::vector<TypeId> given = types;
  for (const OperatorId id : program.irs[program.types[given[0]].ir].operators) {
    const dsl::Operator& op = program.operators[id];
    if (op.results.size() != 1) continue;
    const dsl::TypeReference& result = op.results[0];
    if (!result.fixed && op.variables[result.variable].members.size() != 1) continue;
    for (unsigned i = 0; i < language.meanings.of(id).size(); ++i) {
      const Term term = language.generic(id, i);
      const unsigned bits = language.bits(term.type);
      if (bits != 0 && bits <= max_companion_bits && !term.children.empty() &&
          has_operands_in(given, term) && !has(types, term.type)) {
        types.push_back(term.type);
      }
    }
  }
  return types;
}

}  // namespace skerry::synth
