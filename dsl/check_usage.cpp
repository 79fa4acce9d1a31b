// Checks on the program as a whole: recursion, and what is never used.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"
#include "support/cycles.hpp"

namespace skerry::dsl {
namespace {

using Graph = std::vector<std::vector<std::uint32_t>>;

void check_function_recursion(Checker& checker) {
  const Program& program = checker.program;
  const std::vector<FunctionSyntax>& functions = program.syntax.functions;
  Graph calls(functions.size());
  for (std::size_t i = 0; i < functions.size(); ++i) {
    walk(functions[i].body, [&](const Node& node) {
      if (node.kind != Node::Kind::Apply) return;
      if (const FunctionSyntax* callee = find(program.functions, node.text)) {
        calls[i].push_back(callee - functions.data());
      }
    });
  }
  const Components components = find_cycles(calls);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (!components.is_on_cycle[i]) continue;
    checker.diagnostics.error(
        functions[i].name.location,
        fmt::format("'{}' calls itself; write a loop with 'fold'", functions[i].name.text));
  }
}

void warn_of_unused_variables(Checker& checker, std::span<const Rule> alternatives) {
  std::set<std::string_view> used;
  for (const Rule& rule : alternatives) {
    for (const Variable& variable : rule.variables) {
      if (variable.is_used) used.insert(variable.name.text);
    }
  }
  for (const Variable& variable : alternatives[0].variables) {
    const std::string_view name = variable.name.text;
    // A name with a dot is a variant's, and has a warning of its own.
    if (used.contains(name) || name.starts_with('_') || name.find('.') != std::string_view::npos) {
      continue;
    }
    checker.diagnostics
        .warning(variable.name.location,
                 fmt::format("the variable '{0}' is never used; write '_' or '_{0}'", name))
        .is_minor = true;
  }
}

}  // namespace

void check_macro_recursion(Checker& checker) {
  check_function_recursion(checker);
  const Program& program = checker.program;
  Graph uses(program.terms.size());
  for (const TermId id : program.terms.ids()) {
    if (program.terms[id].macro == nullptr) continue;
    walk(program.terms[id].macro->body, [&](const Node& node) {
      const TermId used = find(program.term_names, node.text);
      if (used && node.kind == Node::Kind::Apply) uses[id.index()].push_back(used.index());
    });
  }
  const Components components = find_cycles(uses);
  for (const TermId id : program.terms.ids()) {
    if (!components.is_on_cycle[id.index()]) continue;
    const Name& name = program.terms[id].macro->name;
    checker.diagnostics.error(name.location,
                              fmt::format("the extractor '{}' expands to itself", name.text));
    checker.broken_names.insert(name.text);
  }
}

void check_recursion(Checker& checker) {
  const Program& program = checker.program;
  Graph calls(program.terms.size());
  for (const Rule& rule : program.rules) {
    walk_expressions(rule, [&](const Expression& expression) {
      if (expression.term) calls[rule.term.index()].push_back(expression.term.index());
    });
    // ISLE counts a match with a term's extern extractor as a call of that term.
    walk_patterns(rule, [&](const Pattern& pattern) {
      if (pattern.term) calls[rule.term.index()].push_back(pattern.term.index());
    });
  }
  const Components components = find_cycles(calls);
  for (const TermId id : program.terms.ids()) {
    const Term& term = program.terms[id];
    if (!components.is_on_cycle[id.index()] || term.is_recursive) continue;
    checker.diagnostics.error(
        term.name.location,
        fmt::format("'{}' can call itself, so it must be declared 'rec'", term.name.text));
  }
}

void check_usage(Checker& checker) {
  const Program& program = checker.program;
  // A library is not expected to use all that it offers, and a term with rules may be an entry.
  for (const Term& term : program.terms) {
    const bool is_helper =
        term.extern_constructor || term.extern_extractor || term.macro != nullptr;
    if (is_helper && !term.is_used && !term.has_rules && !term.name.text.starts_with('_') &&
        !program.imported.contains(term.name.location.file)) {
      checker.diagnostics
          .warning(term.name.location, fmt::format("the term '{}' is never used", term.name.text))
          .is_minor = true;
    }
  }
  for (auto first = program.rules.begin(); first != program.rules.end();) {
    const auto last = std::find_if(first, program.rules.end(),
                                   [&](const Rule& rule) { return rule.syntax != first->syntax; });
    // One row of a `for` may leave a variable unused that another needs.
    if (first->syntax->row.empty()) warn_of_unused_variables(checker, {first, last});
    first = last;
  }
}

}  // namespace skerry::dsl
