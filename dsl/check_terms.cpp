// `decl`, and the forms that define a term: `extractor`, `extern`, `convert` and roles.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "dsl/analysis.hpp"
#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

void declare_term(Checker& checker, const DeclarationSyntax& declaration) {
  Term term;
  term.name = declaration.name;
  const std::array<std::pair<std::string_view, bool*>, 4> flags = {{{"pure", &term.is_pure},
                                                                    {"multi", &term.is_multi},
                                                                    {"partial", &term.is_partial},
                                                                    {"rec", &term.is_recursive}}};
  const auto* flag = flags.begin();
  for (const Name& modifier : declaration.modifiers) {
    while (flag != flags.end() && flag->first != modifier.text) ++flag;
    if (flag == flags.end()) {
      throw Mistake{modifier.location,
                    "before a term's name may come 'pure', 'multi', 'partial' and 'rec', in that "
                    "order"};
    }
    *flag++->second = true;
  }
  if (std::any_of(flag, flags.end(), [&](auto& next) { return next.first == term.name.text; }))
    throw Mistake{term.name.location, fmt::format("expected a name after '{}'", term.name.text)};
  if (term.is_multi && term.is_partial) {
    throw Mistake{term.name.location, "a term cannot be both 'multi' and 'partial'"};
  }
  for (const Name& parameter : declaration.parameters) {
    term.parameters.push_back(checker.sort(parameter));
  }
  term.result = checker.sort(declaration.result);
  checker.add_term(std::move(term));
}

// A term that the user may give a constructor or an extractor.
Term& declared_term(Checker& checker, const Name& name) {
  Term& term = checker.program.terms[checker.term(name)];
  const auto refuse = [&](std::string_view what) {
    throw Mistake{name.location,
                  fmt::format("'{}' is {}, so it is already defined", name.text, what)};
  };
  if (term.variant) refuse("a variant or a struct");
  if (term.op) refuse("an operator");
  if (term.is_builtin()) refuse("a term with a role");
  return term;
}

struct RoleInfo {
  std::string_view name;
  Role role;
  std::string_view signature;
};

constexpr std::array<RoleInfo, 7> roles = {{
    {"rewrite", Role::Rewrite, "(VALUE ...) VALUE"},
    {"subsume", Role::Subsume, "(VALUE) VALUE"},
    {"typed", Role::Typed, "(TYPE VALUE) VALUE"},
    {"sink", Role::Sink, "(VALUE) VALUE"},
    {"registers", Role::Registers, "(VALUE) REGISTER"},
    {"result", Role::Result, "(u8 VALUE) VALUE"},
    {"results", Role::Results, "(VALUE VALUE ...) VALUE"},
}};

bool suits(const Program& program, const Term& term, Role role) {
  const auto is_value = [&](SortId sort) { return program.sorts[sort].kind == Sort::Kind::Value; };
  const std::vector<SortId>& parameters = term.parameters;
  if (!is_value(term.result) || parameters.empty()) return false;
  if (role == Role::Rewrite) return is_value(parameters[0]);
  if (term.is_multi || term.is_partial) return false;
  const SortId value = term.result;
  switch (role) {
    case Role::Typed:
      return parameters == std::vector{program.irs[program.sorts[value].ir].type_sort, value};
    case Role::Registers: return parameters.size() == 1 && is_value(parameters[0]);
    case Role::Result: return parameters == std::vector{find(program.sort_names, "u8"), value};
    case Role::Results:
      return parameters.size() > 1 && parameters == std::vector(parameters.size(), value);
    default: return parameters == std::vector{value};
  }
}

void add_role(Checker& checker, const Name& name, const Node& clause) {
  expect_arguments(clause, 1, 1);
  const Node& word = clause.children[0];
  const auto* info = std::ranges::find(roles, word.text, &RoleInfo::name);
  if (info == roles.end()) {
    Suggestion suggestion(word.text);
    for (const RoleInfo& role : roles) suggestion.offer(role.name);
    checker.unknown(name_of(word), "role", suggestion);
  }
  Term& term = declared_term(checker, name);
  if (!suits(checker.program, term, info->role)) {
    throw Mistake{word.location,
                  fmt::format("a term with this role is declared as {}", info->signature)};
  }
  term.role = info->role;
}

void check_attributes(Checker& checker, const FormSyntax& form) {
  const bool of_rule = form.words.size() == 2 && form.words[0].text == "rule";
  if (form.words.size() != 1 && !of_rule) {
    throw Mistake{form.keyword.location, "expected (attr [rule] NAME ATTRIBUTE...)"};
  }
  for (const Node& clause : form.parts) {
    if (clause.text == "role" && !of_rule) {
      checker.define(form.words[0], [&] { add_role(checker, form.words[0], clause); });
      continue;
    }
    expect_arguments(clause, 1, 1);
    const Node& word = clause.children[0];
    const bool is_tag = clause.text == "tag" && word.kind == Node::Kind::Name;
    if (!is_tag && !(clause.text == "veri" && (word.is("chain") || word.is("priority")))) {
      throw Mistake{clause.location,
                    "an attribute is (role NAME), (tag NAME), (veri chain) or (veri priority)"};
    }
  }
}

void refuse_second_extractor(const Checker& checker, const Term& term, const Name& name) {
  if (term.macro != nullptr) checker.duplicate(name, "the extractor", term.macro->name.location);
  if (term.extern_extractor) {
    checker.duplicate(name, "the extractor", term.extern_extractor->location);
  }
}

void add_macro(Checker& checker, const ExtractorSyntax& extractor) {
  Term& term = declared_term(checker, extractor.name);
  refuse_second_extractor(checker, term, extractor.name);
  if (term.is_multi) {
    throw Mistake{extractor.name.location, "a multi term cannot have an internal extractor"};
  }
  term.macro = &extractor;
  walk(extractor.body, [&](const Node& node) {
    if (node.kind != Node::Kind::Apply || node.text == "and") return;
    if (find(checker.program.term_names, node.text)) {
      checker.program.terms[checker.term(name_of(node))].is_used = true;
    } else if (node.text != "or" && !find(checker.program.class_names, node.text)) {
      checker.term(head_of(node, checker.program.sources));
    }
  });
}

void add_extern(Checker& checker, const FormSyntax& form) {
  const std::vector<Name>& words = form.words;
  const std::string_view kind = words[0].text;
  if (kind == "const") return;
  const bool infallible = kind == "extractor" && words.size() == 4 && words[1].text == "infallible";
  if ((kind != "constructor" && kind != "extractor") || words.size() != (infallible ? 4 : 3)) {
    throw Mistake{form.keyword.location,
                  "expected (extern constructor TERM FUNCTION), (extern extractor [infallible] "
                  "TERM FUNCTION) or (extern const $NAME TYPE)"};
  }
  const Name& name = words[words.size() - 2];
  Term& term = declared_term(checker, name);
  if (kind == "extractor") {
    refuse_second_extractor(checker, term, name);
    term.extern_extractor = words.back();
    term.is_infallible = infallible;
    return;
  }
  if (term.extern_constructor) {
    checker.duplicate(name, "the constructor", term.extern_constructor->location);
  }
  if (term.is_internal()) {
    throw Mistake{name.location,
                  fmt::format("'{}' has rules, so its constructor cannot be extern", name.text)};
  }
  term.extern_constructor = words.back();
}

void add_converter(Checker& checker, const FormSyntax& form) {
  if (form.words.size() != 3)
    throw Mistake{form.keyword.location, "expected (convert FROM TO TERM)"};
  const std::pair sorts = {checker.sort(form.words[0]), checker.sort(form.words[1])};
  const TermId term = checker.term(form.words[2]);
  checker.program.terms[term].is_used = true;
  if (!checker.converters.emplace(sorts, term).second) {
    throw Mistake{form.keyword.location, fmt::format("there is already a conversion from {} to {}",
                                                     form.words[0].text, form.words[1].text)};
  }
}

}  // namespace

void check_terms(Checker& checker) {
  for (const DeclarationSyntax& declaration : checker.program.syntax.declarations) {
    checker.define(declaration.name, [&] { declare_term(checker, declaration); });
  }
}

void check_definitions(Checker& checker) {
  Program& program = checker.program;
  checker.for_each_form("attr", [&](const FormSyntax& form) { check_attributes(checker, form); });
  for (const RuleSyntax& rule : program.syntax.rules) {
    checker.attempt([&] {
      if (rule.left.kind != Node::Kind::Apply) {
        throw Mistake{rule.left.location, "a rule's left side must start with the term it defines"};
      }
      declared_term(checker, head_of(rule.left, program.sources)).has_rules = true;
    });
  }
  // An analysis need have no transfer, and no reader.
  for (const Analysis& analysis : analyses_of(program)) {
    program.terms[analysis.transfer].has_rules = true;
    if (!checker.diagnostics.has_errors()) program.terms[analysis.read].is_used = true;
  }
  for (const ExtractorSyntax& extractor : program.syntax.extractors) {
    checker.define(extractor.name, [&] { add_macro(checker, extractor); });
  }
  checker.for_each_form("extern", [&](const FormSyntax& form) { add_extern(checker, form); });
  checker.for_each_form("convert", [&](const FormSyntax& form) { add_converter(checker, form); });
  for (const Term& term : program.terms) {
    const std::string_view name = term.name.text;
    if (term.has_constructor() || term.has_extractor() || checker.broken_names.contains(name)) {
      continue;
    }
    checker.diagnostics.error(term.name.location,
                              fmt::format("'{}' has no rules, extractor or extern", name));
    checker.broken_names.insert(name);
  }
}

}  // namespace skerry::dsl
