// Checks one `rule` or `test`: sorts, scopes, implicit conversions and extractor macros.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "dsl/checker.hpp"
#include "support/choices.hpp"

namespace skerry::dsl {

// The use of an extractor macro whose body is being checked.
struct Expansion {
  const ExtractorSyntax* macro;
  const Node* call;
  const Expansion* caller;  // What the call's arguments are read in.
};

// What the constructors in an expression may do.
struct Permissions {
  bool impure = false;
  bool partial = false;
  bool multi = false;
};

class RuleChecker {
 public:
  RuleChecker(Checker& checker, Choices& alternatives)
      : checker_(checker), program_(checker.program), alternatives_(alternatives) {}

  Rule check_rule(const RuleSyntax& syntax);
  Test check_test(const TestSyntax& syntax);

 private:
  std::string_view name(SortId sort) const { return program_.sorts[sort].name.text; }
  Sort::Kind kind(SortId sort) const { return program_.sorts[sort].kind; }

  static std::int64_t priority(const Node& node, const Term& term);
  [[noreturn]] void mismatch(const Node& node, SortId found, SortId expected) const;

  // Variables.
  VariableId find_variable(std::string_view text) const;
  VariableId add_variable(const Name& variable_name, SortId sort, bool is_local = false);
  void mark_used(const Node& citation);
  VariableId add_slot(IrId ir, Location location);
  void add_type_slot(VariableId id);

  // Literals and conversions, which patterns and expressions have in common.
  Literal literal(const Node& node, SortId id);
  Literal boolean(const Node& node, SortId sort) const;
  ConstantId constant(const Node& node, SortId sort) const;
  TermId converter(const Node& node, SortId from, SortId to, bool in_pattern) const;
  TermId use_term(const Node& node);

  // Macros and conversions can grow a rule far past the size of its text.
  struct Descent {
    Descent(RuleChecker& owner, Location location);
    ~Descent() { --depth; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    std::size_t& depth;
  };

  // check_patterns.cpp.
  static Pattern make_pattern(Pattern::Kind pattern_kind, const Node& node, SortId sort);
  std::vector<Pattern> patterns(const Node& node, const Term& term, const Expansion* expansion);
  Pattern pattern(const Node& node, SortId sort, const Expansion* expansion);
  static bool is_parameter(const Node& node, const Expansion* expansion);
  Pattern variable_pattern(const Node& node, Pattern out, const Expansion* expansion);
  void warn_if_variant(const Node& node, SortId sort);
  Pattern bind(const Node& node, Pattern inner);
  Pattern list_pattern(const Node& node, SortId sort, const Expansion* expansion);
  Pattern term_pattern(TermId id, const Node& node, SortId sort, const Expansion* expansion);
  void check_operands(const Pattern& parent) const;
  const Pattern* skeleton_at_top(const Pattern& top) const;

  // check_expressions.cpp.
  void add_guard(const GuardSyntax& guard);
  static Expression make_expression(Expression::Kind expression_kind, const Node& node,
                                    SortId sort);
  Expression expression(const Node& node, SortId sort);
  Expression convert(const Node& node, Expression inner, SortId to);
  Expression converted(const Node& node, SortId from, SortId to);
  Expression variable(const Node& node, SortId sort);
  SortId leaf_sort(SortId expected) const;
  [[noreturn]] void unknown_variable(const Node& node) const;
  Expression let(const Node& node, std::size_t index, SortId sort);
  bool only_fails(const Expression& value) const;
  TermId callee(const Node& node);
  void check_permissions(const Term& term, Location location) const;
  Expression call(TermId id, const Node& node, SortId sort);
  Expression site(const Node& node, const Node* body, SortId sort);
  bool use_in_site(Site& site, const Node& used, bool only_type);

  using InScope = std::pair<std::string_view, VariableId>;

  Checker& checker_;
  Program& program_;
  Choices& alternatives_;
  Rule rule_;
  std::vector<InScope> scope_;
  Permissions allowed_;
  bool in_result_ = false;
  bool is_test_ = false;
  bool needs_types_ = true;
  std::size_t depth_ = 0;
  std::size_t size_ = 0;
};

}  // namespace skerry::dsl
