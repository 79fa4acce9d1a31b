// Other ways to put a formula to the solver.
//
// Each returns a formula that has a solution whenever the original has one, so that showing the new
// one unsatisfiable is a proof. A solution of the new one counts only if the evaluator confirms it.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/semantics/expr.hpp"

namespace skerry::verify {

using semantics::ExprGraph;
using semantics::ExprId;

// Sums and products in a normal form, so that the laws of a ring need no solver.
ExprId normalise_polynomials(ExprGraph& graph, ExprId formula);

// Whether an operation's circuit is too large for a SAT solver to compare two of, or its arithmetic
// is not linear.
bool is_hard(const ExprGraph& graph, ExprId id);

// Each hard operation as a variable, equal to another's wherever their operands are equal.
ExprId abstract_hard_operations(ExprGraph& graph, ExprId formula);

// Two vectors that must differ do so at one bit, which is traced back through shifts and masks.
// None if no shift has a variable amount.
ExprId select_bits(ExprGraph& graph, ExprId formula);

struct IntegerEncoding {
  ExprId formula;
  std::map<ExprId, ExprId> origins;  // Each variable that was replaced, from what replaced it.
};

// Bit-vectors as integers, with a wrap only where their ranges allow one.
std::optional<IntegerEncoding> encode_as_integers(ExprGraph& graph, ExprId formula);

// Integers as bit-vectors, if they are only converted to bits and compared with constants.
std::optional<IntegerEncoding> narrow_integers(ExprGraph& graph, ExprId formula);

// Integers as reals, of which it is known only that two are equal or at least 1 apart. The formula
// must hold no bit-vectors.
ExprId relax_to_reals(ExprGraph& graph, ExprId formula);

// A small term that feeds a hard operation, and the values that it may have.
struct Split {
  ExprId pivot;
  std::vector<semantics::Wide> values;
  ExprId otherwise;  // Follows from the formula, if the pivot has none of those values.
};

// The most promising first.
std::vector<Split> find_splits(ExprGraph& graph, ExprId formula);

}  // namespace skerry::verify
