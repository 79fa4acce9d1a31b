// Programs as strings of symbols, and an index of those that a rule rewrites.
#pragma once

#include <boost/container/small_vector.hpp>

#include "compiler/synth/rewrites.hpp"

namespace skerry::synth {

// A component, a constant, or a variable of some type in some slot.
using Symbol = std::uint16_t;
// A tree in prefix order. Millions of programs are looked at, and few become a `Term`.
using Spelling = boost::container::small_vector<Symbol, 12>;

class Symbols {
 public:
  Symbols(const Space& space, std::vector<TypeId> types);

  const std::vector<TypeId>& types() const { return types_; }
  // The place of the symbol's type in `types()`.
  unsigned type(Symbol symbol) const { return symbol_types_[symbol]; }
  unsigned type(TypeId type) const;
  Symbol constant(std::size_t index) const { return space_.components.size() + index; }
  Symbol variable(unsigned type, unsigned slot) const {
    return first_variable_ + type * max_arguments + slot;
  }
  bool is_variable(Symbol symbol) const { return symbol >= first_variable_; }
  unsigned slot(Symbol symbol) const { return (symbol - first_variable_) % max_arguments; }
  // The end of the subtree that starts at `at`.
  std::size_t end(const Spelling& spelling, std::size_t at) const;

  using Placement = std::array<std::uint8_t, max_arguments>;
  // Appends the spelling, with each slot `i` moved to `placement[i]`.
  void place(const Spelling& spelling, const Placement& placement, Spelling& out) const;
  // What numbers the variables by their first use.
  Placement first_use(const Spelling& spelling) const;
  // Each order of the operands of commutative operators.
  std::vector<Spelling> orders(const Spelling& spelling) const;
  Term term(const Spelling& spelling) const;

 private:
  Term term(const Spelling& spelling, std::size_t& at) const;

  const Space& space_;
  std::vector<TypeId> types_;
  Symbol first_variable_;
  std::vector<std::uint8_t> symbol_types_;
  std::vector<std::uint8_t> arities_;
};

// What a rule does for every instance of its left side, from least to most.
enum class Gain : std::uint8_t {
  NoRule,
  Level,    // It gives a term that costs the same.
  Cheaper,  // It gives a cheaper term.
  Shrinks,  // And an equal, smaller one, so the instance is no new behaviour.
};

// A discrimination tree.
class Patterns {
 public:
  explicit Patterns(const Symbols& symbols) : symbols_(symbols) {}

  void add(const Spelling& left, Gain gain);
  // The most that any rule gains at the root.
  Gain find(const Spelling& program) const;

 private:
  struct Match;
  Gain find(Match& match, std::uint32_t node, std::size_t at, unsigned bound) const;
  std::uint32_t child(std::uint32_t node, Symbol symbol) const;

  const Symbols& symbols_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> edges_;
  std::vector<Gain> gains_ = {Gain::NoRule};
};

}  // namespace skerry::synth
