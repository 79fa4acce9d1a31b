// The programs that synthesis works on: trees of operators at fixed types, and what they denote.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/meaning.hpp"
#include "compiler/synth/lanes.hpp"
#include "compiler/verify/prover.hpp"

namespace skerry::synth {

using dsl::OperatorId;
using dsl::TypeId;
using Parameter = dsl::Operator::Parameter;

// Equal subterms are one value, computed once.
struct Term {
  OperatorId op{};     // None for a variable.
  unsigned index = 0;  // The variable's number, or the place among the operator's meanings.
  TypeId type{};       // None for a *check*: an operator that has no result, and may trap.
  std::vector<U128> immediates{};
  std::vector<Term> children{};

  static Term variable(unsigned number, TypeId type) { return {{}, number, type}; }
  bool is_variable() const { return !op; }
  bool is_constant() const { return op && children.empty(); }

  friend std::strong_ordering operator<=>(const Term& a, const Term& b);
  friend bool operator==(const Term& a, const Term& b) { return (a <=> b) == 0; }
};

// The operators that have operands, counted at each use.
unsigned tree_size(const Term& term);
// The same, counted once each.
unsigned dag_size(const Term& term);
// The type of each variable, by its number.
std::vector<TypeId> variable_types(const Term& term);
// Every type in the term, in the order of first use.
std::vector<TypeId> types_in(const Term& term);

// A checked library, as synthesis sees it.
struct Language {
  const dsl::Program& program;
  const semantics::Meanings& meanings;

  const semantics::Meaning& meaning(const Term& term) const {
    return meanings.of(term.op)[term.index];
  }
  const dsl::Operator& op(const Term& term) const { return program.operators[term.op]; }
  std::string_view name(TypeId type) const { return program.types[type].name.text; }
  // The bits of all its fields, or 0 if it has too many or is unbounded. A check has one.
  unsigned bits(TypeId type) const;
  // The first term with this role whose last parameter is a value of this IR.
  dsl::TermId with_role(dsl::Role role, dsl::IrId ir) const;

  // The operator at one choice of types, on the variables from 0, with immediates that are 0.
  Term generic(OperatorId id, unsigned index) const;
  // The index in `op(term).parameters` of an immediate, and what the meaning takes it for.
  unsigned parameter_of(const Term& term, unsigned immediate) const;
  const semantics::Value& formal(const Term& term, unsigned immediate) const {
    return meaning(term).arguments[parameter_of(term, immediate)];
  }
  unsigned immediate_bits(const Term& term, unsigned immediate) const {
    return meaning(term).graph.width(formal(term, immediate).expr);
  }
  // Whether synthesis can evaluate it: it touches no state or memory, and its values fit a lane.
  bool is_usable(const semantics::Meaning& meaning) const;
  // Whether some operator in the term may trap, be undefined or be poison.
  bool has_status(const Term& term) const;
  bool has_choice(const Term& term) const;
  // Whether a pattern can match it: no operator of the skeleton is below the root.
  bool is_matchable(const Term& term) const;
  bool meets_requirement(const Term& term) const;

  unsigned tree_cost(const Term& term) const;
  // Of the distinct subterms.
  unsigned cost(std::span<const Term> terms) const;
  unsigned cost(const Term& term) const { return cost({&term, 1}); }
};

// A value is one word, in some spaces with a status above it. Unless that is `Fine`, the bits below
// are 0. The upper bit of a status marks a *fault*.
enum class Status : std::uint8_t { Fine, Poison, Trapped, Undefined };
inline constexpr unsigned status_bits = 2;

// The words that may stand for another: those whose bits under `mask` are `wanted`.
struct Demand {
  ExprId mask;
  ExprId wanted;
};

// Builds the words of terms in one graph.
class Denoter {
 public:
  // What a meaning is free to choose is its default, or a new variable.
  enum class Choose : std::uint8_t { Default, Anything };

  Denoter(const Language& language, ExprGraph& graph, bool has_status)
      : language_(language), graph_(graph), has_status_(has_status) {}

  // If set, these replace a variable's word, and an immediate. They may return none.
  std::function<ExprId(const Term&)> variable;
  using Immediates = std::function<ExprId(const Term&, unsigned)>;
  Immediates immediate;

  // The word of a check is its condition.
  ExprId operator()(const Term& term, Choose choose = Choose::Default, unsigned result = 0);
  // The variable of the graph behind a term's variable. Its top bit may say that it is poison.
  ExprId input(const Term& term);
  // What the operators since the last call require of their immediates.
  ExprId take_requirement();

  ExprId with_status(ExprId value, ExprId poison, ExprId traps, ExprId is_undefined);
  ExprId status_is(ExprId word, Status status);
  Demand demand(ExprId word);
  ExprId meets(ExprId word, const Demand& demand);

 private:
  ExprId apply(const Term& term, std::span<const ExprId> arguments, Choose choose, unsigned result);

  const Language& language_;
  ExprGraph& graph_;
  bool has_status_;
  ExprId requirement_;
  std::map<std::tuple<const semantics::Meaning*, std::vector<ExprId>, Choose, unsigned>, ExprId>
      known_;
};

// Decides a formula, by samples and then by the solver.
verify::Verdict prove(ExprGraph& graph, ExprId formula, unsigned budget);
// Whether `right` refines `left`; with `is_mutual`, and the converse.
verify::Verdict::Kind refines(const Language& language, const Term& left, const Term& right,
                              bool is_mutual, unsigned budget);

// A rule at fixed types and constants.
struct Finding {
  Term left;
  std::vector<Term> right;  // One for each result, and perhaps a check.
};

// Told what is being counted, and how far the count has come. Calls do not overlap.
using Progress = std::function<void(std::string_view, std::size_t, std::size_t)>;

}  // namespace skerry::synth
