// The symbolic state of one path through a rule: what is assumed, and what each side has done.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "compiler/semantics/obligation.hpp"

namespace skerry::semantics {

enum class Side : std::uint8_t { Left, Right };

class Path {
 public:
  enum class Origin : std::uint8_t {
    Input,  // What a rule matches, or a spec yields.
    Other,  // Never equated away: junk, state, a loaded value, a choice.
  };

  // How far the path had come at some moment.
  struct Mark {
    std::size_t variables = 0;
    std::size_t assumptions = 0;
  };

  // What an operator yields.
  struct Yield {
    std::vector<Value> results;
    ExprId poison;
    ExprId requirement;
  };

  Path(const dsl::Program& program, ExprGraph& graph) : program_(program), graph_(graph) {}

  ExprId fresh(Origin origin, unsigned width);
  Value fresh(Origin origin, const Shape& shape);

  // A variable that is assumed equal to an expression is replaced by it, so that random inputs
  // satisfy the rule's patterns. These return false if the path has become impossible.
  bool assume(ExprId condition);
  bool unify(ExprId a, ExprId b);
  bool unify(const Value& a, const Value& b);
  Mark mark() const { return {origins_.size(), assumptions_.size()}; }
  bool is_newer(ExprId id, Mark mark) const;
  // Takes back, and returns, what has been assumed of the variables made since `mark`.
  ExprId withdraw(Mark mark);
  // Defines variables made since `mark` as `condition` dictates, and returns what is left of it.
  ExprId solve(ExprId condition, Mark mark);
  // Applies the replacements made so far. Valid until the next assumption.
  Copier resolver();
  ExprId assumption();

  // Performs an operator. The left side is matched from its root down, so there an operator's
  // events go before those already seen.
  Yield perform(const Meaning& meaning, std::span<const Value> arguments, Side side);
  Behaviour behaviour(Side side);
  // Makes the value of a load on the right that of its partner on the left.
  void tie(ExprId right_variable, ExprId left_value) { definitions_[right_variable] = left_value; }

  const std::vector<Choice>& choices(Side side) const { return trace(side).choices; }
  // Whether the right side has had an effect, other than on these scratch states.
  bool has_effects_beyond(std::span<const unsigned> scratches) const;
  // A scratch state as the right side has left it; and a change of it to anything at all.
  Value scratch(unsigned index);
  void clobber(unsigned index);

  const std::map<ExprId, unsigned>& limits() const { return limits_; }

 private:
  struct Trace {
    std::vector<std::pair<Event, ExprId>> events;  // Each with its operator's poison.
    std::vector<Choice> choices;
    std::map<std::pair<unsigned, unsigned>, ExprId> written;  // By state and leaf.
  };

  Trace& trace(Side side) { return traces_[static_cast<std::size_t>(side)]; }
  const Trace& trace(Side side) const { return traces_[static_cast<std::size_t>(side)]; }
  bool try_define(ExprId variable, ExprId value, Mark mark);
  ExprId solve_equation(ExprId equation, Mark mark);
  Shape scratch_shape(unsigned index);
  ExprId state(Side side, const Meaning::Input& input, unsigned width);

  const dsl::Program& program_;
  ExprGraph& graph_;
  std::vector<Origin> origins_;

  std::map<ExprId, unsigned> limits_;
  std::map<ExprId, ExprId> definitions_;
  std::vector<ExprId> assumptions_;
  std::array<Trace, 2> traces_;
  std::map<std::pair<unsigned, unsigned>, ExprId> initial_state_;
};

}  // namespace skerry::semantics
