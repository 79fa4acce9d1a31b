// The `analysis` form. It stands for a struct, four terms and their specs, so the gate proves it as
// it does any other term. For `(analysis known ...)`:
//
//   known.fact     the struct
//   known          (Value) -> facts. Its rules are the transfers, and each must give a true fact
//   known.default  (Value) -> fact, which must be true of every value
//   known.merge    (Value fact fact) -> fact, which must be true if those two are
//   known.read     (Value) -> fact: the merge of all of those. A guard calls it, and assumes it
#pragma once

#include <vector>

#include "dsl/program.hpp"

namespace skerry::dsl {

// Unless the host keeps facts, a value's fact is drawn from this many levels of nodes.
inline constexpr unsigned fact_depth = 6;

// The partial term that gives a node's cost, for each operator whose `cost` reads facts.
inline constexpr std::string_view fact_cost_name = "fact_cost";

struct Analysis {
  std::string_view name;
  SortId fact;
  TermId transfer;
  TermId unknown;
  TermId merge;
  TermId read;
};

std::vector<Analysis> analyses_of(const Program& program);
// The analysis whose struct this is, if any.
std::optional<Analysis> analysis_of(const Program& program, SortId fact);

bool is_fact_reader(const Program& program, TermId id);
// Whether the term only describes a node that has run, so that it may match one of the skeleton.
bool describes_node(const Program& program, TermId id);

struct Checker;

// These add to the program's syntax: the first before `check_sorts`, the second after
// `check_types`.
void declare_facts(Checker& checker);
// Returns false if some analysis, or some use of one, is wrong.
bool expand_analyses(Checker& checker);

}  // namespace skerry::dsl
