// Runs a program's rules, analyses and costs on an e-graph, without a C++ build.
#pragma once

#include "compiler/theory/batch.hpp"
#include "compiler/theory/code.hpp"
#include "dsl/analysis.hpp"
#include "skerry/saturate/runner.hpp"
#include "skerry/saturate/sketch.hpp"

namespace skerry::theory {

// It serves one graph, which must be empty at first. Whatever runs rules throws a `Mistake` for an
// extern, for a total term without a matching rule, and for a helper that does not end.
class Machine {
 public:
  Machine(Language& language, const match::Forest& forest, saturate::EGraph& graph);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  // A rule's id in the search is its id in the program.
  saturate::Matcher matcher(const std::set<dsl::RuleId>& rules);
  // What a term of one value gives for a node.
  std::optional<Cell> ask(dsl::TermId term, saturate::ClassId id, const saturate::Node& node);
  // By a term, for which a node with no result is free, or else by the operators' own costs.
  saturate::Cost cost(dsl::TermId term);

 private:
  struct Domain;
  struct Frame;
  using Cells = boost::container::small_vector<Cell, 4>;

  bool run(Frame& frame, std::uint32_t from, std::uint32_t to);
  bool run_rare(Frame& frame, const Instruction& instruction);
  bool run_results(Frame& frame, const Instruction& instruction, std::uint32_t from);
  SymbolId symbol(const Frame& frame, const Instruction& make);
  Cell make_later(const Frame& frame, const Instruction& make);
  Cells call(saturate::Search& search, dsl::TermId id, std::span<const Cell> arguments);
  Cell record(std::vector<Cell> cells);

  Language& language_;
  const dsl::Program& program_;
  const match::Forest& forest_;
  saturate::EGraph& graph_;
  std::vector<unsigned> ordinals_;  // By a type's code.
  std::map<dsl::TermId, Routine> helpers_;
  std::vector<std::function<Cell(saturate::ClassId)>> facts_;
  // A record is its variant's ordinal, then its fields.
  std::map<std::vector<Cell>, std::size_t> record_ids_;
  std::vector<const std::vector<Cell>*> records_;
  Batch batch_;
  std::size_t depth_ = 0;
  std::size_t calls_ = 0;
};

}  // namespace skerry::theory
