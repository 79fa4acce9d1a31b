// A rule's patterns, with extractor macros expanded and one alternative of each `or` chosen.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/rule_checker.hpp"

namespace skerry::dsl {

using Kind = Node::Kind;

Pattern RuleChecker::make_pattern(Pattern::Kind pattern_kind, const Node& node, SortId sort) {
  Pattern out;
  out.kind = pattern_kind;
  out.sort = sort;
  out.location = node.location;
  return out;
}

std::vector<Pattern> RuleChecker::patterns(const Node& node, const Term& term,
                                           const Expansion* expansion) {
  expect_arguments(node, term.parameters.size(), term.parameters.size());
  std::vector<Pattern> out;
  out.reserve(node.children.size());
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    out.push_back(pattern(node.children[i], term.parameters[i], expansion));
  }
  return out;
}

Pattern RuleChecker::pattern(const Node& node, SortId sort, const Expansion* expansion) {
  const Descent descent(*this, node.location);
  if (node.kind == Kind::Apply) return list_pattern(node, sort, expansion);
  if (node.kind == Kind::At && is_parameter(node, expansion) && node.children[0].is("_"))
    return variable_pattern(node, make_pattern(Pattern::Kind::Wildcard, node, sort), expansion);
  if (node.kind == Kind::At) return bind(node, pattern(node.children[0], sort, expansion));
  Pattern out = make_pattern(Pattern::Kind::Wildcard, node, sort);
  if (node.kind == Kind::Integer) {
    out.kind = Pattern::Kind::Integer;
    out.literal = literal(node, sort);
  } else if (node.kind == Kind::Constant) {
    out.kind = Pattern::Kind::Constant;
    out.constant = constant(node, sort);
  } else if (node.is("true") || node.is("false")) {
    out.kind = Pattern::Kind::Boolean;
    out.literal = boolean(node, sort);
  } else if (!node.is("_")) {
    return variable_pattern(node, std::move(out), expansion);
  }
  return out;
}

bool RuleChecker::is_parameter(const Node& node, const Expansion* expansion) {
  return expansion != nullptr &&
         std::ranges::count(expansion->macro->parameters, node.text, &Name::text) > 0;
}

Pattern RuleChecker::variable_pattern(const Node& node, Pattern out, const Expansion* expansion) {
  if (expansion != nullptr) {
    const std::vector<Name>& parameters = expansion->macro->parameters;
    const auto index = std::ranges::find(parameters, node.text, &Name::text) - parameters.begin();
    if (index < std::ssize(parameters) && index < std::ssize(expansion->call->children)) {
      return pattern(expansion->call->children[index], out.sort, expansion->caller);
    }
  }
  out.variable = find_variable(node.text);
  if (!out.variable) {
    warn_if_variant(node, out.sort);
    out = bind(node, std::move(out));
    // The author of the rule cannot rename a variable of a macro.
    rule_.variables[out.variable].is_used = expansion != nullptr;
    return out;
  }
  Variable& variable = rule_.variables[out.variable];
  if (variable.sort != out.sort) mismatch(node, variable.sort, out.sort);
  variable.is_used = true;
  out.kind = Pattern::Kind::Equal;
  return out;
}

void RuleChecker::warn_if_variant(const Node& node, SortId sort) {
  if (node.text.find('.') == std::string_view::npos) return;
  const TermId term = find(program_.term_names, node.text);
  if (term && program_.terms[term].variant && program_.terms[term].result == sort) {
    checker_.diagnostics.warning(
        node.location, fmt::format("'{0}' is a variable here, and matches everything; to match "
                                   "the variant, write ({0})",
                                   node.text));
  }
}

Pattern RuleChecker::bind(const Node& node, Pattern inner) {
  if (find_variable(node.text)) {
    throw Mistake{node.location, fmt::format("'{}' is already bound in this rule", node.text)};
  }
  Pattern out = make_pattern(Pattern::Kind::Bind, node, inner.sort);
  out.variable = add_variable(name_of(node), inner.sort);
  if (inner.kind != Pattern::Kind::Wildcard) out.children.push_back(std::move(inner));
  return out;
}

Pattern RuleChecker::list_pattern(const Node& node, SortId sort, const Expansion* expansion) {
  Pattern out = make_pattern(Pattern::Kind::And, node, sort);
  if (node.text != "and") {
    if (find(program_.term_names, node.text)) {
      return term_pattern(use_term(node), node, sort, expansion);
    }
    if (node.text == "or" && !node.children.empty()) {
      return pattern(node.children[alternatives_.choose(node.children.size())], sort, expansion);
    }
    out.kind = Pattern::Kind::Class;
    out.type_class = find(program_.class_names, node.text);
    if (!out.type_class) use_term(node);
    const SortId type_sort = program_.irs[program_.classes[out.type_class].ir].type_sort;
    if (sort != type_sort) mismatch(node, type_sort, sort);
    expect_arguments(node, 0, 1);
  }
  for (const Node& child : node.children) out.children.push_back(pattern(child, sort, expansion));
  return out;
}

Pattern RuleChecker::term_pattern(TermId id, const Node& node, SortId sort,
                                  const Expansion* expansion) {
  const Descent descent(*this, node.location);
  const Term& term = program_.terms[id];
  if (term.result != sort) {
    const TermId outer = converter(node, term.result, sort, true);
    const Node call = {Kind::Apply, node.location, program_.terms[outer].name.text, {node}};
    return term_pattern(outer, call, sort, expansion);
  }
  if (term.macro != nullptr) {
    expect_arguments(node, term.parameters.size(), term.parameters.size());
    const Expansion inner = {term.macro, &node, expansion};
    return pattern(term.macro->body, sort, &inner);
  }
  if (!term.has_extractor()) {
    throw Mistake{node.location,
                  fmt::format("'{}' has no extractor, so it cannot be matched", term.name.text)};
  }
  if (term.is_multi && !allowed_.multi) {
    throw Mistake{node.location, fmt::format("'{}' is a multi extractor, which needs a multi "
                                             "term",
                                             term.name.text)};
  }
  Pattern out = make_pattern(Pattern::Kind::Term, node, sort);
  out.term = id;
  if (term.op) {
    const Operator& op = program_.operators[term.op];
    out.variable = VariableId(rule_.variables.size());
    for (std::size_t i = 0; i < op.variables.size(); ++i) add_slot(op.ir, node.location);
  }
  out.children = patterns(node, term, expansion);
  check_operands(out);
  return out;
}

// An operator that has effects is tied to its place, so a pattern may not look through it.
void RuleChecker::check_operands(const Pattern& parent) const {
  const Term& term = program_.terms[parent.term];
  for (const Pattern& child : parent.children) {
    const Pattern* inner = skeleton_at_top(child);
    if (term.role == Role::Sink && inner == nullptr) {
      throw Mistake{child.location, "only an operator that has effects can be sunk"};
    }
    if (term.op && inner != nullptr) {
      throw Mistake{inner->location,
                    fmt::format("'{}' has effects, so a pattern may look inside it only at the "
                                "root or through 'sink'",
                                program_.terms[inner->term].name.text)};
    }
  }
}

const Pattern* RuleChecker::skeleton_at_top(const Pattern& top) const {
  if (top.kind == Pattern::Kind::Term) {
    const Term& term = program_.terms[top.term];
    if (term.op) return program_.operators[term.op].is_skeleton ? &top : nullptr;
    if (term.role != Role::Typed) return nullptr;
  }
  for (const Pattern& child : top.children) {
    if (const Pattern* found = skeleton_at_top(child)) return found;
  }
  return nullptr;
}

}  // namespace skerry::dsl
