// The concrete evaluator.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "compiler/semantics/expr.hpp"

namespace skerry::semantics {

// A value for each variable. One that is missing is 0.
using Assignment = std::map<ExprId, Wide>;

// One operation, on the values of its operands. On integers and reals, this and all that follows
// may throw `exact::TooLarge`.
Wide apply(const ExprGraph& graph, const Expr& expr, const std::array<const Wide*, 3>& operands);

// Evaluates some expressions, under one assignment after another.
class Evaluator {
 public:
  Evaluator(const ExprGraph& graph, std::span<const ExprId> roots);

  const std::vector<ExprId>& variables() const { return variables_; }
  void run(const Assignment& assignment);
  // For a root, or anything that a root depends on.
  const Wide& operator[](ExprId id) const { return values_[place(id)]; }

 private:
  std::size_t place(ExprId id) const;

  const ExprGraph& graph_;
  std::vector<ExprId> order_;
  std::vector<ExprId> variables_;
  std::vector<Wide> values_;
  std::vector<std::array<const Wide*, 3>> operands_;
};

Wide evaluate(const ExprGraph& graph, ExprId root, const Assignment& assignment);

}  // namespace skerry::semantics
