// What a search may build with: operators at chosen types and immediates, each compiled.
#pragma once

#include <memory>
#include <mutex>

#include "compiler/synth/term.hpp"

namespace skerry::synth {

inline constexpr std::size_t max_operands = 4;

struct Alphabet {
  std::vector<TypeId> types;  // With none among them, checks are included.
  // Whether an operator may be used, at the types of this generic term.
  std::function<bool(const Term&)> allows;
  // The numbers to try as immediates in a value of this many bits.
  std::function<std::vector<U128>(unsigned)> constants;
  // If so, a constant that has a cost takes up room in a sequence, as a machine's does.
  bool counts_constants = false;
  bool needs_status = false;  // Even if no operator has one.
};

struct Component {
  Term term;  // On the variables from 0.
  unsigned cost = 0;
  // The places of two operands, if some component is this one with them swapped.
  std::optional<std::pair<unsigned, unsigned>> commutes;
  std::shared_ptr<const Routine> routine;
};

struct Space {
  bool has_status = false;
  unsigned bytes = 1;  // Of a lane.
  std::vector<Term> constants;
  std::vector<Component> components;
};

// Makes spaces, and compiles each component once. Threads may share it.
class Workshop {
 public:
  explicit Workshop(const Language& language) : language_(language) {}

  const Language& language() const { return language_; }
  // Each usable operator at each choice among these types, as a generic term.
  std::vector<Term> operators(const Alphabet& alphabet) const;
  bool has_status(const Alphabet& alphabet) const;
  // The term with each choice of immediates that its operator allows.
  std::vector<Term> instances(const Term& generic, std::span<const U128> numbers) const;
  Space space(const Alphabet& alphabet);

 private:
  std::shared_ptr<const Routine> compile(const Term& term, const Space& space);

  const Language& language_;
  std::mutex mutex_;
  std::map<std::tuple<Term, bool, unsigned>, std::shared_ptr<const Routine>> routines_;
};

// These types, and the narrow ones that operators on them cannot avoid, such as truth values.
std::vector<TypeId> with_companions(const Language& language, std::vector<TypeId> types);

}  // namespace skerry::synth
