#include "compiler/synth/patterns.hpp"

#include <algorithm>

#include "support/files.hpp"

namespace skerry::synth {

Symbols::Symbols(const Space& space, std::vector<TypeId> types)
    : space_(space),
      types_(std::move(types)),
      first_variable_(space.components.size() + space.constants.size()) {
  for (const Component& component : space.components) {
    symbol_types_.push_back(type(component.term.type));
    arities_.push_back(component.term.children.size());
  }
  for (const Term& constant : space.constants) symbol_types_.push_back(type(constant.type));
  for (std::size_t i = 0; i < types_.size() * max_arguments; ++i)
    symbol_types_.push_back(i / max_arguments);
  arities_.resize(symbol_types_.size());
  if (arities_.size() > std::numeric_limits<Symbol>::max())
    throw Failure("there are too many operators and constants; give --ops or fewer --constants");
}

unsigned Symbols::type(TypeId type) const {
  return std::ranges::find(types_, type) - types_.begin();
}

std::size_t Symbols::end(const Spelling& spelling, std::size_t at) const {
  for (std::size_t open = 1; open > 0; --open) open += arities_[spelling[at++]];
  return at;
}

void Symbols::place(const Spelling& spelling, const Placement& placement, Spelling& out) const {
  for (const Symbol symbol : spelling)
    out.push_back(is_variable(symbol) ? variable(type(symbol), placement[slot(symbol)]) : symbol);
}

Symbols::Placement Symbols::first_use(const Spelling& spelling) const {
  Placement placement = {};
  std::array<bool, max_arguments> is_seen = {};
  std::uint8_t next = 0;
  for (const Symbol symbol : spelling) {
    if (is_variable(symbol) && !std::exchange(is_seen[slot(symbol)], true))
      placement[slot(symbol)] = next++;
  }
  return placement;
}

std::vector<Spelling> Symbols::orders(const Spelling& spelling) const {
  std::vector<Spelling> all = {spelling};
  // From the last node to the first, so that a swap moves no node that is still to come.
  for (std::size_t at = spelling.size(); at-- > 0;) {
    if (spelling[at] >= space_.components.size()) continue;
    const Component& component = space_.components[spelling[at]];
    if (!component.commutes || !component.term.immediates.empty()) continue;
    for (std::size_t i = 0, count = all.size(); i < count; ++i) {
      const auto start = all[i].begin();
      std::vector<std::pair<std::size_t, std::size_t>> operands;
      for (std::size_t j = 0, next = at + 1; j < arities_[spelling[at]]; ++j)
        next = operands.emplace_back(next, end(all[i], next)).second;
      operands.emplace_back(operands.back().second, spelling.size());
      std::swap(operands[component.commutes->first], operands[component.commutes->second]);
      Spelling swapped(start, start + at + 1);
      for (const auto& [first, last] : operands)
        swapped.insert(swapped.end(), start + first, start + last);
      all.push_back(std::move(swapped));
    }
  }
  return all;
}

Term Symbols::term(const Spelling& spelling) const {
  std::size_t at = 0;
  return term(spelling, at);
}

Term Symbols::term(const Spelling& spelling, std::size_t& at) const {
  const Symbol symbol = spelling[at++];
  if (is_variable(symbol)) return Term::variable(slot(symbol), types_[type(symbol)]);
  if (symbol >= constant(0)) return space_.constants[symbol - constant(0)];
  Term made = space_.components[symbol].term;
  for (Term& child : made.children) child = term(spelling, at);
  return made;
}

struct Patterns::Match {
  const Spelling& program;
  std::array<std::span<const Symbol>, max_arguments> values{};
};

std::uint32_t Patterns::child(std::uint32_t node, Symbol symbol) const {
  const auto found = edges_.find(std::uint64_t{node} << 16 | symbol);
  return found == edges_.end() ? 0 : found->second;
}

void Patterns::add(const Spelling& left, Gain gain) {
  for (const Spelling& order : symbols_.orders(left)) {
    Spelling numbered;
    symbols_.place(order, symbols_.first_use(order), numbered);
    std::uint32_t node = 0;
    for (const Symbol symbol : numbered) {
      const auto [edge, is_new] = edges_.emplace(std::uint64_t{node} << 16 | symbol, gains_.size());
      if (is_new) gains_.push_back(Gain::NoRule);
      node = edge->second;
    }
    gains_[node] = std::max(gains_[node], gain);
  }
}

Gain Patterns::find(const Spelling& program) const {
  Match match = {program};
  return find(match, 0, 0, 0);
}

Gain Patterns::find(Match& match, std::uint32_t node, std::size_t at, unsigned bound) const {
  const Spelling& program = match.program;
  if (at == program.size()) return gains_[node];
  Gain best = Gain::NoRule;
  const auto follow = [&](Symbol symbol, std::size_t next, unsigned now_bound) {
    if (const std::uint32_t to = best == Gain::Shrinks ? 0 : child(node, symbol))
      best = std::max(best, find(match, to, next, now_bound));
  };
  if (!symbols_.is_variable(program[at])) follow(program[at], at + 1, bound);
  const std::size_t end = symbols_.end(program, at);
  const std::span<const Symbol> subtree(&program[at], end - at);
  const unsigned type = symbols_.type(program[at]);
  for (unsigned slot = 0; slot < bound; ++slot) {
    if (std::ranges::equal(match.values[slot], subtree))
      follow(symbols_.variable(type, slot), end, bound);
  }
  if (bound < max_arguments && at != 0) {
    match.values[bound] = subtree;
    follow(symbols_.variable(type, bound), end, bound + 1);
  }
  return best;
}

}  // namespace skerry::synth
