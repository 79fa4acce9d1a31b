// What each operator does, at each choice of its types.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/semantics/value.hpp"
#include "support/diagnostics.hpp"

namespace skerry::semantics {

inline constexpr unsigned label_width = 32;

// Something that an operator does besides giving results.
struct Event {
  enum class Kind : std::uint8_t { Undefined, Trap, Jump, Load, Store };
  Kind kind = Kind::Trap;
  // When it happens. A load or a store always does; for a load this says when it cannot fault.
  ExprId condition{};
  ExprId target{};  // A label or an address.
  ExprId value{};   // What is stored, or the variable that stands for what is loaded.
};

// An operator at one choice of its types, over variables of its own graph.
struct Meaning {
  struct Input {
    enum class Kind : std::uint8_t { Argument, Poison, State, Loaded, Choice };
    Kind kind = Kind::Argument;
    unsigned index = 0;  // Of the parameter, or in `Program::scratches`.
    unsigned leaf = 0;
    ExprId fallback{};  // What evaluators take for a choice.
  };

  dsl::OperatorId op;
  std::vector<dsl::TypeId> types;  // For each type variable.
  ExprGraph graph;
  std::vector<Input> inputs;     // By the number of the variable.
  std::vector<Value> arguments;  // For each parameter.
  ExprId requirement;
  std::vector<Event> events;
  std::vector<std::pair<unsigned, Value>> writes;
  std::vector<Value> results;
  ExprId poison;
  std::vector<std::pair<unsigned, Value>> swapped;  // Immediates after a commutative swap.
  unsigned cost = 1;

  dsl::TypeId type(const dsl::TypeReference& reference) const {
    return reference.fixed ? reference.fixed : types[reference.variable];
  }
};

class Meanings {
 public:
  // Elaborates every operator, and reports those that are ill typed.
  Meanings(const dsl::Program& program, Diagnostics& diagnostics);

  // One for each choice of types that the operator's `requires` allows.
  std::span<const Meaning> of(dsl::OperatorId op) const { return meanings_[op]; }
  const Meaning* find(dsl::OperatorId op, std::span<const dsl::TypeId> types) const;
  const Shape& shape(dsl::TypeId type) const { return shapes_[type]; }
  // Whether some operator of the IR yields poison. If none does, no value is poison.
  bool has_poison(dsl::IrId ir) const { return has_poison_[ir]; }

 private:
  Store<dsl::OperatorId, std::vector<Meaning>> meanings_;
  Store<dsl::TypeId, Shape> shapes_;
  Store<dsl::IrId, bool> has_poison_;
};

// "ty = $I8, from = $I16".
std::string describe_types(const dsl::Program& program, dsl::OperatorId op,
                           std::span<const dsl::TypeId> types);

}  // namespace skerry::semantics
