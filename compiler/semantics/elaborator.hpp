// Specification syntax to the typed expression form.
//
// Types are fixed before an expression is elaborated, so widths are plain numbers, an `if` on them
// takes one branch, and loops unroll. This is also the type checker for specifications: whatever
// does not elaborate throws a `Mistake`.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/semantics/value.hpp"
#include "dsl/builtins.hpp"
#include "support/diagnostics.hpp"

namespace skerry::semantics {

class Elaborator {
 public:
  Elaborator(const dsl::Program& program, ExprGraph& graph) : program_(program), graph_(graph) {}

  // What the surroundings supply. Where one is not set, its use is a mistake.
  struct Hooks {
    // A value that the meaning is free to choose, given what evaluators take for it.
    std::function<ExprId(ExprId)> choose;
    // A value of some width about which nothing is known.
    std::function<ExprId(unsigned)> unknown;
    // The constant that an integer is on this path, if it can be made one.
    std::function<ExprId(ExprId)> decide;
    // Takes a cited lemma's name and instance. Where it is not set, citations are passed over.
    std::function<void(std::string_view, ExprId)> cite;
    std::function<Value(std::string_view)> read_state;
    std::function<Value(const dsl::Node&, std::span<const Value>)> call_operator;
  } hooks;

  void bind(std::string_view name, Value value) { scope_.emplace_back(name, std::move(value)); }
  Value elaborate(const dsl::Node& node);
  ExprId condition(const dsl::Node& node) { return truth(elaborate(node), node.location); }
  // What a lemma says of the arguments in `(NAME ARGUMENT...)`.
  ExprId cite(const dsl::Node& node);
  // A number that is known at compile time. A type stands for its width.
  unsigned width(const dsl::Node& node) { return width(elaborate(node), node.location); }

  Shape shape(const dsl::Node& model);
  Shape shape(dsl::SortId id);
  Shape shape(dsl::TypeId type);
  // `value`, with literals given the widths of `wanted`.
  Value conform(const Value& value, const Shape& wanted, Location location);
  ExprId bit_vector(const Value& value, Location location) const;
  Value integer(const dsl::Literal& literal);
  Value variant(dsl::TermId term, std::vector<Value> fields);
  ExprId equal(const Value& a, const Value& b, Location location);

 private:
  using Arguments = std::span<const Value>;
  class Frame;

  [[noreturn]] void expected(std::string_view what, const Value& found, Location location) const;
  Value dispatch(const dsl::Node& node);
  Value unknown(Location location);
  Value unspecified(const Value& like, Location location);
  Value variable(const dsl::Node& node);
  Value constant(const dsl::Node& node);
  Value apply(const dsl::Node& node);
  Value apply_named(const dsl::Node& node, std::vector<Value> arguments);
  Value call(const dsl::FunctionSyntax& function, const dsl::Node& node, Arguments arguments,
             bool is_lemma = false);
  Value expand(const dsl::Node& node, Arguments arguments);
  Value with_citations(const dsl::Node& node);
  Value conditional(const dsl::Node& node);
  Value connective(const dsl::Node& node, dsl::Builtin builtin);
  Value cases(const dsl::Node& node, const Value& subject, std::size_t index,
              std::vector<ExprId>& tested);
  Value arms(const dsl::Node& node, const Value& subject);
  Value fold(const dsl::Node& node);
  Value any(const dsl::Node& node);
  Value select(ExprId test, const Value& a, const Value& b, Location location);
  ExprId is_variant(const Value& value, std::string_view name, Location location);
  Shape named_shape(const dsl::Node& model);

  // The builtins that evaluate all their arguments, in builtins.cpp.
  Value builtin(dsl::Builtin builtin, Arguments arguments, Location location);
  Value arithmetic(dsl::Builtin builtin, Arguments arguments, Location location);
  Value divide_integers(bool is_quotient, ExprId a, ExprId b);
  Value concatenate(Arguments arguments, Location location);
  Value same_width(dsl::Builtin builtin, Arguments arguments, Location location);
  Value resize(dsl::Builtin builtin, Arguments arguments, Location location);
  Value question(dsl::Builtin builtin, const Value& value, Location location);
  Value floating(dsl::Builtin builtin, Arguments arguments, Location location);
  Value float_conversion(dsl::Builtin builtin, Arguments arguments, Location location);
  Value make_number(ExprId expr);
  ExprId widen_number(const Value& value, unsigned width, Location location);
  // Two numbers, held alike, with room for `least` bits.
  std::pair<ExprId, ExprId> widen_both(const Value& a, const Value& b, unsigned least,
                                       Location location);
  ExprId truth(const Value& value, Location location) const;
  unsigned number(const Value& value, unsigned most, Location location);
  unsigned width(const Value& value, Location location);
  bool is_flexible(const Value& value) const;
  ExprId at_width(const Value& value, unsigned width, Location location);
  // The arguments, at the width of whichever has one.
  std::vector<ExprId> at_common_width(Arguments arguments, Location location);

  const dsl::Program& program_;
  ExprGraph& graph_;
  std::vector<std::pair<std::string_view, Value>> scope_;
  std::size_t scope_start_ = 0;  // A function's body cannot see its caller's names.
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace skerry::semantics
