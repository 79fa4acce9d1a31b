#include "compiler/verify/optimizer.hpp"

#include <fmt/format.h>
#include <z3++.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace skerry::verify {
namespace {

using saturate::ChoiceProblem;
using Clock = std::chrono::steady_clock;

// Z3 reads no exponent. Seventeen digits tell any two doubles apart.
std::string decimal(double positive) {
  const int places = std::max(0, 16 - static_cast<int>(std::floor(std::log10(positive))));
  return fmt::format("{:.{}f}", positive, places);
}

class Optimizer {
 public:
  explicit Optimizer(std::chrono::duration<double> time) : time_(time) {}

  std::optional<ChoiceProblem::Solution> solve(const ChoiceProblem& problem) {
    if (!start_) start_ = Clock::now();
    while (variables_.size() < problem.costs.size())
      declare(problem.costs[ChoiceProblem::Variable(variables_.size())]);
    while (clauses_ < problem.clauses.size()) require(problem.clauses[clauses_++]);
    const std::chrono::duration<double, std::milli> left = time_ - (Clock::now() - *start_);
    if (left.count() < 1) return std::nullopt;
    z3::params parameters(context_);
    parameters.set("timeout", static_cast<unsigned>(std::min(left.count(), 4e9)));
    optimize_.set(parameters);
    try {
      if (optimize_.check() != z3::sat) return std::nullopt;
    } catch (const z3::exception&) {
      return std::nullopt;  // Some of its procedures throw when the time is up.
    }
    const z3::model model = optimize_.get_model();
    ChoiceProblem::Solution solution;
    for (const z3::expr& variable : variables_) solution.add(model.eval(variable, true).is_true());
    return solution;
  }

 private:
  void declare(double cost) {
    const z3::symbol name = context_.int_symbol(static_cast<int>(variables_.size()));
    const z3::expr variable = context_.constant(name, context_.bool_sort());
    variables_.add(variable);
    if (cost == 0) return;
    Z3_optimize_assert_soft(context_, optimize_, cost > 0 ? !variable : variable,
                            decimal(std::abs(cost)).c_str(), nullptr);
  }

  void require(const ChoiceProblem::Clause& clause) {
    z3::expr_vector literals(context_);
    for (const auto id : clause.given) literals.push_back(!variables_[id]);
    for (const auto id : clause.wanted) literals.push_back(variables_[id]);
    optimize_.add(z3::mk_or(literals));
  }

  std::chrono::duration<double> time_;
  std::optional<Clock::time_point> start_;
  z3::context context_;
  z3::optimize optimize_{context_};
  Store<ChoiceProblem::Variable, z3::expr> variables_;
  std::size_t clauses_ = 0;
};

}  // namespace

saturate::ChoiceSolver choice_solver(std::chrono::duration<double> time) {
  return [optimizer = std::make_shared<Optimizer>(time)](const ChoiceProblem& problem) {
    return optimizer->solve(problem);
  };
}

}  // namespace skerry::verify
