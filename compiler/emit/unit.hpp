// What the parts of the C++ emitter share while they write one header.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/emit/header.hpp"
#include "compiler/emit/names.hpp"
#include "compiler/emit/writer.hpp"

namespace skerry::emit {

// What the rules ask of the context.
struct Demands {
  std::set<dsl::TermId> constructors;
  std::set<dsl::TermId> extractors;
  std::set<dsl::ConstantId> constants;
  std::set<dsl::TermId> roles;
  std::set<dsl::IrId> typed;
  std::set<dsl::IrId> matched;
  std::set<dsl::IrId> compared;
  std::set<dsl::IrId> built;
};

Demands demands_of(const dsl::Program& program);

// A C++ function that a site or a swap has become.
struct Computation {
  std::string name;
  // For each of the arguments that the matcher has, whether the function takes it.
  std::vector<bool> takes;
  // A type that is always the same, or always that of one argument, needs no function.
  std::string constant;
  bool is_identity = false;

  // `argument(i)` is asked only for the arguments that are taken.
  std::string call(const std::function<std::string(std::size_t)>& argument) const;
};

// The function that a rule's right side has become.
struct RightSide {
  std::string name;
  std::vector<dsl::VariableId> parameters;
};

// Stands for a `#line` that returns to the header's own lines, until their numbers are known.
inline constexpr std::string_view resume_lines = "#line";

struct Unit {
  const dsl::Program& program;
  const semantics::Model& model;
  const Options& options;
  Names names;
  Writer computations{};             // Functions that do not depend on the context.
  Writer functions{};                // The others, each before its callers.
  std::vector<dsl::RuleId> table{};  // The rules of `rule_table`.
  boost::unordered_flat_map<const dsl::RuleSyntax*, std::size_t> table_index{};
  std::map<std::tuple<dsl::RuleId, dsl::SiteId, bool>, Computation> sites{};
  std::map<std::pair<dsl::TermId, unsigned>, Computation> swaps{};
  mutable std::map<FileId, std::string> file_names{};

  // "file.rules:12", with the same text on every machine.
  std::string place(Location location) const;
  std::string file_name(FileId file) const;
  // Whether it is declared by the header of `Options::base`.
  bool is_inherited(Location location) const { return options.base_files.contains(location.file); }
};

// computations.cpp. A site's arguments are its deciding slots, then its inputs that are scalars.
// A swap's are the operator's type variables, then its immediates.
const Computation& site_function(Unit& unit, dsl::RuleId rule_id, dsl::SiteId id, bool definedness);
const Computation& swap_function(Unit& unit, dsl::TermId term_id, unsigned parameter);

// right_sides.cpp.
RightSide write_right_side(Unit& unit, dsl::RuleId rule);
// A call of a term that has rules or an extern constructor.
std::string constructor_call(const Unit& unit, dsl::TermId id, std::vector<std::string> arguments);

// matchers.cpp.
// Only the first declaration of a term has default arguments.
std::string term_signature(const Unit& unit, dsl::TermId id, bool is_first);
void write_matcher(Unit& unit, const match::DecisionTree& tree, Writer& out);

// types.cpp. `context` is the name of the context's type.
void write_types(const Unit& unit, Writer& out);
void write_sort(const Unit& unit, dsl::SortId id, std::string_view context, Writer& out);
void write_operator_tables(const Unit& unit, Writer& out);

// context.cpp.
void write_concept(const Unit& unit, Writer& out);
void write_skeleton(const Unit& unit, Writer& out);

// evaluator.cpp.
void write_evaluator(Unit& unit, Writer& out);

}  // namespace skerry::emit
