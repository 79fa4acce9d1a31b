// What `skerry saturate` and `skerry prove` share.
#pragma once

#include "compiler/cli/commands.hpp"
#include "compiler/theory/machine.hpp"
#include "compiler/theory/theory.hpp"
#include "skerry/saturate/guide.hpp"

namespace skerry::cli {

using saturate::ClassId;
using saturate::EGraph;
using saturate::Report;
using saturate::TermId;
using theory::Selection;
using theory::Written;

// How a run ended, for people and as fields of JSON.
std::string describe(const Report& report);
std::string fields(const Report& report);

// The theory, the gate's verdicts, the limits, and one graph at a time.
class Session {
 public:
  Session(const Arguments& arguments, Compilation& compilation)
      : arguments(arguments),
        options(arguments.saturate),
        compilation(compilation),
        program(compilation.program),
        theory(program, *compilation.model, compilation.diagnostics),
        language(theory.language) {
    compilation.protect_sources(options.egraph);
    compilation.protect_sources(options.dot);
  }

  // The text of an option is a file of that name, so that a message can point into it.
  dsl::Name word(const char* option, const std::string& text);

  std::vector<const dsl::Node*> parse(const char* option, std::span<const std::string> texts);

  Selection given_rules();

  template <class Item>
  const Item* named(const std::vector<Item>& items, std::string_view name) const {
    const auto found =
        std::ranges::find(items, name, [](const Item& item) { return item.name.text; });
    return found == items.end() ? nullptr : &*found;
  }

  void run_gate();

  // The equalities among the selected rules that can rewrite this term.
  Selection equalities(const Selection& selected, const Written& start);

  theory::Machine& start(EGraph& graph);

  // Throws a `Mistake` if the theory rejects some part of the term.
  void check_input(const Written& input);

  saturate::Options run_options() const;

  void write_graph(const EGraph& graph, std::span<const ClassId> roots,
                   const saturate::Cost& cost) const;

  // Says on standard error what the result rests on, and gives the same as a field of JSON.
  std::string close();

  const Arguments& arguments;
  const SaturateArguments& options;
  Compilation& compilation;
  const dsl::Program& program;
  theory::Theory theory;
  theory::Language& language;
  std::unique_ptr<theory::Machine> machine;  // Of the latest graph.

 private:
  using Key = std::pair<Location, std::string>;

  std::deque<dsl::Node> nodes_;
  Store<dsl::RuleId, bool> is_refinement_;
  std::set<Key> assumed_;
  std::set<Key> used_;
  std::set<Key> left_out_;
};

}  // namespace skerry::cli
