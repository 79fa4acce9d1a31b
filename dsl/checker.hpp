// The passes that turn syntax into a checked program, and what they share.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "dsl/program.hpp"
#include "support/diagnostics.hpp"

namespace skerry::dsl {

// Checks `program.syntax`, and fills in the rest of `program`.
void check(Program& program, Diagnostics& diagnostics);

// Thrown on meeting a name whose definition was wrong. That mistake is already reported.
struct FollowOnMistake {};

struct Checker {
  Program& program;
  Diagnostics& diagnostics;
  std::set<std::string_view> broken_names;
  boost::unordered_flat_map<std::pair<SortId, SortId>, TermId> converters;  // From, to.

  // Runs one piece of work and reports its mistake, if any. Returns whether there was none.
  template <class Work>
  bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    } catch (const FollowOnMistake&) {
      assert(diagnostics.has_errors());
    }
    return false;
  }

  // As `attempt`, for the definition of `name`.
  template <class Work>
  void define(const Name& name, const Work& work) {
    if (!attempt(work)) broken_names.insert(name.text);
  }

  template <class Work>
  void for_each_form(std::string_view keyword, const Work& work) {
    for (const FormSyntax& form : program.syntax.forms) {
      if (form.keyword.text == keyword) attempt([&] { work(form); });
    }
  }

  template <class Value>
  Value lookup(const NameTable<Value>& table, const Name& name, std::string_view what) const {
    if (const Value value = find(table, name.text)) return value;
    Suggestion suggestion(name.text);
    for (const auto& entry : table) {
      if (worth_suggesting()) suggestion.offer(entry.first);
    }
    unknown(name, what, suggestion);
  }

  SortId sort(const Name& name) const { return lookup(program.sort_names, name, "type"); }
  TermId term(const Name& name) const { return lookup(program.term_names, name, "term"); }
  TypeId type(const Name& name) const;

  // Only the first errors are shown, and a search through all names for each one is slow.
  bool worth_suggesting() const { return diagnostics.all().size() < 200; }
  [[noreturn]] void unknown(const Name& name, std::string_view what,
                            const Suggestion& suggestion) const;
  [[noreturn]] void duplicate(const Name& name, std::string_view what, Location first) const;
  TermId add_term(Term term);
};

inline Name name_of(const Node& node) { return {node.text, node.location}; }
// The head of a list.
Name head_of(const Node& node, const Sources& sources);
void expect_words(const FormSyntax& form, std::size_t least, std::size_t most,
                  std::string_view shape);
void expect_arguments(const Node& node, std::size_t least, std::size_t most);

// In the order in which they run.
void check_sorts(Checker& checker);
void check_types(Checker& checker);
void check_terms(Checker& checker);
void check_operators(Checker& checker);
void check_definitions(Checker& checker);
void check_specifications(Checker& checker);
void check_macro_recursion(Checker& checker);
void check_rules(Checker& checker);
void check_recursion(Checker& checker);
void check_usage(Checker& checker);

// Whether ISLE's compiler would parse the annotation.
bool is_isle_annotation(const FormSyntax& form);

// Checks the names and arities in the body of a `where` or `eval`. `use` is asked about each name
// that the body does not bind, and returns whether it is a variable of the rule; its second
// argument is true if only the type is read. Returns whether the body calls an operator.
bool check_site(const Checker& checker, const Node& body,
                const std::function<bool(const Node&, bool)>& use);

}  // namespace skerry::dsl
