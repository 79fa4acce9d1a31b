// A rule's guards and its right side.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/rule_checker.hpp"

namespace skerry::dsl {

using Kind = Node::Kind;

void RuleChecker::add_guard(const GuardSyntax& guard) {
  const bool is_where = guard.kind == GuardSyntax::Kind::Where;
  Expression value = expression(guard.value, is_where ? program_.bool_sort : SortId());
  if (guard.kind == GuardSyntax::Kind::If && value.sort == program_.bool_sort &&
      value.kind == Expression::Kind::Call && !program_.terms[value.term].is_partial &&
      !program_.terms[value.term].is_multi) {
    checker_.diagnostics.warning(
        guard.pattern.location,
        "'if' tests only that its expression has a value, so this passes even when it is false; "
        "use (where CONDITION) or (if-let true EXPRESSION)");
  }
  Pattern matched = pattern(guard.pattern, value.sort, nullptr);
  rule_.guards.push_back({std::move(matched), std::move(value)});
}

Expression RuleChecker::make_expression(Expression::Kind expression_kind, const Node& node,
                                        SortId sort) {
  Expression out;
  out.kind = expression_kind;
  out.sort = sort;
  out.location = node.location;
  return out;
}

// `sort` is none where the context does not ask for one.
Expression RuleChecker::expression(const Node& node, SortId sort) {
  const Descent descent(*this, node.location);
  if (node.kind == Kind::Apply) return call(callee(node), node, sort);
  if (node.kind == Kind::Let) return let(node, 0, sort);
  if (!sort && (node.kind == Kind::Eval || node.kind == Kind::Integer)) {
    throw Mistake{node.location, "nothing here says what type this has"};
  }
  if (node.kind == Kind::Eval) return site(node, node.children.data(), sort);
  Expression out = make_expression(Expression::Kind::Integer, node, sort);
  if (node.kind == Kind::Integer) {
    if (sort == program_.bits_sort) return site(node, &node, sort);
    out.literal = literal(node, sort);
  } else if (node.kind == Kind::Constant) {
    out.kind = Expression::Kind::Constant;
    out.constant = constant(node, sort);
    out.sort = program_.constants[out.constant].sort;
  } else if (node.is("true") || node.is("false")) {
    out.kind = Expression::Kind::Boolean;
    out.literal = boolean(node, sort);
    out.sort = program_.bool_sort;
  } else if (node.is("_") && sort && kind(sort) == Sort::Kind::Type) {
    return site(node, nullptr, sort);
  } else {
    return variable(node, sort);
  }
  return out;
}

// A converter's own argument and result may need converting in their turn.
Expression RuleChecker::convert(const Node& node, Expression inner, SortId to) {
  if (inner.sort == to) return inner;
  const Descent descent(*this, node.location);
  const TermId outer = converter(node, inner.sort, to, false);
  const Term& term = program_.terms[outer];
  if (term.parameters.size() != 1) mismatch(node, inner.sort, to);
  check_permissions(term, node.location);
  Expression out = make_expression(Expression::Kind::Call, node, term.result);
  out.term = outer;
  out.children.push_back(convert(node, std::move(inner), term.parameters[0]));
  return convert(node, std::move(out), to);
}

Expression RuleChecker::converted(const Node& node, SortId from, SortId to) {
  converter(node, from, to, false);
  needs_types_ = true;
  return convert(node, expression(node, from), to);
}

Expression RuleChecker::variable(const Node& node, SortId sort) {
  VariableId id = find_variable(node.text);
  if (!id && is_test_ && sort && kind(sort) == Sort::Kind::Value) {
    id = add_variable(name_of(node), leaf_sort(sort), true);
  }
  if (!id) unknown_variable(node);
  const SortId found = rule_.variables[id].sort;
  if (sort && found != sort) return converted(node, found, sort);
  rule_.variables[id].is_used = true;
  if (needs_types_) add_type_slot(id);
  Expression out = make_expression(Expression::Kind::Variable, node, found);
  out.variable = id;
  return out;
}

// A leaf where a register is expected is the value that the register holds.
SortId RuleChecker::leaf_sort(SortId expected) const {
  for (const Term& term : program_.terms) {
    if (term.role == Role::Registers && term.result == expected) return term.parameters[0];
  }
  return expected;
}

void RuleChecker::unknown_variable(const Node& node) const {
  if (find(program_.term_names, node.text)) {
    throw Mistake{node.location,
                  fmt::format("'{0}' is a term; to call it, write ({0})", node.text)};
  }
  if (alternatives_.any()) {
    throw Mistake{node.location, fmt::format("'{}' is not bound by every alternative of the "
                                             "rule's 'or'",
                                             node.text)};
  }
  Suggestion suggestion(node.text);
  for (const InScope& entry : scope_) suggestion.offer(entry.first);
  checker_.unknown(name_of(node), "variable", suggestion);
}

Expression RuleChecker::let(const Node& node, std::size_t index, SortId sort) {
  const Descent descent(*this, node.location);
  const Node& binding = node.children[index];
  if (index + 1 == node.children.size()) return expression(binding, sort);
  Expression out = make_expression(Expression::Kind::Let, node, sort);
  const SortId declared = checker_.sort(name_of(binding.children[0]));
  out.children.reserve(2);
  out.children.push_back(expression(binding.children[1], declared));
  out.variable = add_variable(name_of(binding), declared, true);
  const std::size_t place = scope_.size() - 1;
  out.children.push_back(let(node, index + 1, sort));
  scope_.erase(scope_.begin() + static_cast<std::ptrdiff_t>(place));
  out.sort = out.children[1].sort;
  // As in ISLE, a pure value that nothing uses is not computed, so it cannot fail the rule.
  if (!rule_.variables[out.variable].is_used && only_fails(out.children[0])) {
    return std::move(out.children[1]);
  }
  return out;
}

// Whether computing it can do nothing but fail.
bool RuleChecker::only_fails(const Expression& value) const {
  bool can_fail = false;
  bool does_more = false;
  walk(value, [&](const Expression& part) {
    does_more = does_more || part.site || program_.sorts[part.sort].ir;
    if (!part.term) return;
    const Term& term = program_.terms[part.term];
    can_fail = can_fail || term.is_partial;
    does_more = does_more || !term.is_pure || term.is_multi;
  });
  return can_fail && !does_more;
}

TermId RuleChecker::callee(const Node& node) {
  if (!find(program_.term_names, node.text)) {
    if (find_variable(node.text)) {
      throw Mistake{node.location, fmt::format("'{}' is a variable, not a term; remove the "
                                               "parentheses",
                                               node.text)};
    }
    if (resolves_to_helper(program_, node)) {
      throw Mistake{node.location, fmt::format("'{}' is a function; call it inside 'where' or "
                                               "'eval'",
                                               node.text)};
    }
  }
  return use_term(node);
}

void RuleChecker::check_permissions(const Term& term, Location location) const {
  const auto refuse = [&](std::string_view why) {
    throw Mistake{location, fmt::format("'{}' {}", term.name.text, why)};
  };
  if (!term.has_constructor()) refuse("has no constructor, so it can only be matched");
  if (!term.is_pure && !allowed_.impure) {
    refuse(in_result_ ? "is not pure, so a pure term cannot call it"
                      : "is not pure, so a guard cannot call it");
  }
  if (term.is_multi && !allowed_.multi) refuse("is a multi constructor, which needs a multi term");
  if (term.is_partial && !allowed_.partial) {
    refuse(allowed_.multi ? "is partial: call it in an if-let"
                          : "is partial: call it in an if-let, or make this rule's term partial");
  }
}

Expression RuleChecker::call(TermId id, const Node& node, SortId sort) {
  const Term& term = program_.terms[id];
  if (sort && term.result != sort) return converted(node, term.result, sort);
  check_permissions(term, node.location);
  expect_arguments(node, term.parameters.size(), term.parameters.size());
  Expression out = make_expression(Expression::Kind::Call, node, term.result);
  out.term = id;
  out.children.reserve(node.children.size());
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    out.children.push_back(expression(node.children[i], term.parameters[i]));
  }
  if (term.role == Role::Result && out.children[0].kind != Expression::Kind::Integer) {
    throw Mistake{out.children[0].location, "the index of a result must be a literal"};
  }
  return out;
}

Expression RuleChecker::site(const Node& node, const Node* body, SortId sort) {
  Site made = {node.location, sort, body, {}, false};
  if (kind(sort) == Sort::Kind::Value) {
    throw Mistake{node.location,
                  "'eval' gives a constant, not a value of the IR; wrap it in an "
                  "operator that takes an immediate"};
  }
  if (body != nullptr) {
    made.can_fail = check_site(checker_, *body, [&](const Node& used, bool only_type) {
      return use_in_site(made, used, only_type);
    });
  }
  for (const VariableId input : made.inputs) {
    if (made.can_fail && rule_.variables[input].is_local) {
      throw Mistake{node.location,
                    "an 'eval' that calls an operator decides whether the rule "
                    "fires, so it cannot use a variable of a 'let'"};
    }
  }
  Expression out = make_expression(Expression::Kind::Site, node, sort);
  out.site = rule_.sites.add(std::move(made));
  return out;
}

bool RuleChecker::use_in_site(Site& site, const Node& used, bool only_type) {
  const VariableId id = find_variable(used.text);
  if (!id) return false;
  if (kind(rule_.variables[id].sort) == Sort::Kind::Value && !only_type) {
    throw Mistake{used.location,
                  fmt::format("'{}' is an operand, so its value is not known until the program "
                              "runs; match a constant instead",
                              used.text)};
  }
  rule_.variables[id].is_used = true;
  add_type_slot(id);
  if (std::ranges::find(site.inputs, id) == site.inputs.end()) site.inputs.push_back(id);
  return true;
}

}  // namespace skerry::dsl
