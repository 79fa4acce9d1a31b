#include "dsl/checker.hpp"

#include <fmt/format.h>

#include "dsl/analysis.hpp"
#include "dsl/builtins.hpp"
#include "dsl/theory.hpp"

namespace skerry::dsl {

void check(Program& program, Diagnostics& diagnostics) {
  Checker checker = {program, diagnostics, {}, {}};
  // Other passes would trip over what a wrong analysis has left half expanded.
  declare_facts(checker);
  if (diagnostics.has_errors()) return;
  check_sorts(checker);
  check_types(checker);
  if (!expand_analyses(checker)) return;
  check_terms(checker);
  check_operators(checker);
  check_definitions(checker);
  check_specifications(checker);
  check_macro_recursion(checker);
  check_rules(checker);
  check_recursion(checker);
  // A rule that has an error is dropped, so what it used would seem unused.
  if (!diagnostics.has_errors()) check_usage(checker);
  if (!diagnostics.has_errors()) check_theory(checker);
}

TypeId Checker::type(const Name& name) const {
  const TypeId type = program.constants[lookup(program.constant_names, name, "type")].type;
  if (!type) throw Mistake{name.location, fmt::format("'{}' is not an irtype", name.text)};
  return type;
}

void Checker::unknown(const Name& name, std::string_view what, const Suggestion& suggestion) const {
  // The members and the parameters of a type with parameters are named after it.
  std::string_view family = name.text.substr(0, name.text.find('.'));
  if (family.starts_with('$') && family != name.text) family.remove_prefix(1);
  if (broken_names.contains(name.text) || broken_names.contains(family)) throw FollowOnMistake();
  throw Mistake{name.location,
                fmt::format("unknown {} '{}'{}", what, name.text, suggestion.text())};
}

void Checker::duplicate(const Name& name, std::string_view what, Location first) const {
  if (!first.file) throw Mistake{name.location, fmt::format("'{}' is built in", name.text)};
  diagnostics.error(name.location, fmt::format("{} '{}' is defined twice", what, name.text))
      .note(first, "the other definition is here");
  throw FollowOnMistake();
}

TermId Checker::add_term(Term term) {
  const auto [entry, added] = program.term_names.emplace(term.name.text, program.terms.size());
  if (!added) duplicate(term.name, "the term", program.terms[entry->second].name.location);
  return program.terms.add(std::move(term));
}

Name head_of(const Node& node, const Sources& sources) {
  const std::string_view source = sources.text(node.location.file);
  // The head of a list that an analysis has made is in no file.
  const std::less<const char*> before;
  if (before(node.text.data(), source.data()) ||
      !before(node.text.data(), source.data() + source.size()))
    return name_of(node);
  const auto offset = node.text.data() - source.data();
  const auto length = static_cast<std::uint32_t>(node.text.size());
  return {node.text, {node.location.file, static_cast<std::uint32_t>(offset), length}};
}

void expect_words(const FormSyntax& form, std::size_t least, std::size_t most,
                  std::string_view shape) {
  if (form.words.size() < least || form.words.size() > most) {
    throw Mistake{form.keyword.location, fmt::format("expected {}", shape)};
  }
}

void expect_arguments(const Node& node, std::size_t least, std::size_t most) {
  const std::size_t count = node.children.size();
  if (count >= least && count <= most) return;
  std::string wanted = std::to_string(least);
  if (most == any_number) {
    wanted = "at least " + wanted;
  } else if (most != least) {
    wanted += fmt::format(" to {}", most);
  }
  throw Mistake{node.location,
                fmt::format("'{}' takes {} argument{}, but has {}", node.text, wanted,
                            least == 1 && (most == 1 || most == any_number) ? "" : "s", count)};
}

}  // namespace skerry::dsl
