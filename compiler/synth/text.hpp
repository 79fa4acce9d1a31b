// Terms and rules as the text of rule files.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "compiler/synth/term.hpp"

namespace skerry::synth {

// The term that the rules are for, and the others that their text needs. A name may be empty.
struct Host {
  std::string term;
  std::string declarations;  // Of whatever the library lacks.
  std::string result_sort;
  std::string typed;
  std::string subsume;
  std::string registers;  // Empty if operands convert by themselves.
  std::string results;
  bool is_multi = true;
  bool is_lowering = false;
};

Host rewrite_host(const Language& language, dsl::IrId ir);

// A finding, with names and formulas in place of some immediates. Formulas name its fixed types.
struct Draft {
  Finding finding;
  std::map<unsigned, std::string> left_immediates{};  // By their order in a walk of the left side.
  std::map<std::pair<Term, unsigned>, std::string> right_immediates{};
  std::vector<std::string> guards{};
};

// Which of a draft's types become variables, and what is asked of those.
struct Scheme {
  std::map<TypeId, std::string> names;
  std::map<TypeId, std::string> classes;
  std::vector<std::string> guards;
  bool names_all = false;  // Otherwise a name that is used once becomes `_`.
};

std::string literal(U128 value, unsigned width);
// `names` are those of the variables.
std::string show(const Language& language, const Host& host, std::span<const Term> terms,
                 std::span<const std::string> names = {});
std::string pattern(const Language& language, const Host& host, const Term& term);
// `heading` is the rule's name, and perhaps its priority.
std::string rule_text(const Language& language, const Host& host, std::string_view heading,
                      const Draft& draft, const Scheme& scheme = {});
// Empty if the library cannot say what types the leaves have.
std::string test_text(const Language& language, const Host& host, const Finding& finding);

// The imports that a file in `folder` needs, to name all that the program declares.
std::string import_text(const dsl::Program& program, const std::filesystem::path& libraries,
                        const std::filesystem::path& folder);

struct NamedTerm {
  Term term;
  std::vector<std::string> names;  // Of its variables.
};

// Calls `take` on each term of the file, and reports those that are wrong. An unbound name is a
// variable; where nothing decides its type, it has `usual_width` bits.
void read_terms(const Language& language, const Sources& sources, FileId file, unsigned usual_width,
                Diagnostics& diagnostics, const std::function<void(NamedTerm, Location)>& take);

}  // namespace skerry::synth
