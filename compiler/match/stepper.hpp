// Rewrites a value one step at a time, for a person to follow.
//
// A step replaces one subterm, wherever it stands, with a result of one rule. Steps that lower the
// cost come first, and among them operands before their users. No step leads back to an earlier
// term, so rules that undo each other stop.
#pragma once

#include <set>

#include "compiler/match/interpreter.hpp"

namespace skerry::match {

class Stepper {
 public:
  // Counted as a tree. A rule that repeats an operand can double it at each step.
  static constexpr double max_size = 20'000;

  struct Step {
    dsl::RuleId rule;
    DatumId from;
    DatumId to;
    std::vector<Interpreter::Result> others;  // What other rules give for `from`.
  };

  // `term` takes one value to values of the same IR.
  Stepper(const dsl::Program& program, const semantics::Model& model, Data& data,
          Interpreter& interpreter, dsl::TermId term, DatumId start)
      : program_(program),
        model_(model),
        data_(data),
        interpreter_(interpreter),
        term_(term),
        current_(start),
        seen_{start} {}

  // The step that would be next, if there is any.
  std::optional<Step> find();
  void take(const Step& step);

  DatumId current() const { return current_; }
  double cost(DatumId value) { return weigh(value).cost; }
  bool is_too_large() { return weigh(current_).size > max_size; }

 private:
  struct Weight {
    double cost = 0;
    double size = 1;
  };

  Weight weigh(DatumId value);
  unsigned own_cost(const Datum& node) const;
  void list_values(DatumId value, std::set<DatumId>& listed, std::vector<DatumId>& out) const;
  const std::vector<Interpreter::Result>& results(DatumId value);
  DatumId replace(DatumId within, std::map<DatumId, DatumId>& done);

  const dsl::Program& program_;
  const semantics::Model& model_;
  Data& data_;
  Interpreter& interpreter_;
  dsl::TermId term_;
  DatumId current_;
  std::set<DatumId> seen_;
  std::map<DatumId, Weight> weights_;
  std::map<DatumId, std::vector<Interpreter::Result>> results_;  // The cheapest first.
};

}  // namespace skerry::match
