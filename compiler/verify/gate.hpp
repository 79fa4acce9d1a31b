// The proof gate: every rule ends in one of five states.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/semantics/model.hpp"
#include "compiler/verify/counterexample.hpp"
#include "compiler/verify/prover.hpp"

namespace skerry::verify {

// From best to worst.
enum class State : std::uint8_t { Proved, Assumed, Vacuous, Unknown, Refuted };

std::string_view name_of(State state);

struct Options {
  unsigned threads = 1;
  unsigned budget = default_budget;
  std::filesystem::path cache;  // Empty for none.
  unsigned shard = 0;           // From 0.
  unsigned shards = 1;
  std::vector<std::string> only;  // If there are any, the names of the rules to prove.
  // Told how many proofs are done, and of how many. Calls do not overlap.
  std::function<void(std::size_t, std::size_t)> progress;
  std::function<bool(Location)> focus{};  // If set, whether to prove what is written there.
};

// The verdict on one rule, one lemma, or one operator's `commutative` clause.
struct Outcome {
  std::string name;
  Location location;
  State state = State::Proved;
  bool is_helper = false;   // It is proved as a part of the rules that call its term.
  bool is_equality = true;  // Otherwise the right side only refines the left.
  bool is_cached = true;
  std::size_t obligations = 0;
  double seconds = 0;
  std::vector<std::string> types{};
  std::string reason{};  // Unless it is proved.
  std::optional<Counterexample> counterexample{};
  std::vector<Diagnostic::Note> notes{};
};

struct Report {
  std::vector<Outcome> rules;  // In source order.
  std::vector<Outcome> laws;
  std::vector<Outcome> lemmas;
  std::size_t skipped = 0;         // Rules left out for their tags.
  std::size_t partly_skipped = 0;  // Rules proved without some rules of their helpers.
  Store<dsl::RuleId, bool> is_refinement;
  std::string cache_failure;  // Why proofs could not be kept, if they could not.

  bool passes() const;
};

// Whether `only` is empty or has this name, which may be that of a `for` before its row is added.
bool is_selected(const std::vector<std::string>& only, std::string_view name);
// The same, by the rule's name or by its term's.
bool is_selected(const std::vector<std::string>& only, const dsl::Program& program,
                 const dsl::Rule& rule);

// Reports each right side that is ill typed at types where its rule can match.
void check_right_sides(const dsl::Program& program, semantics::Model& model,
                       Diagnostics& diagnostics);

// Whether the guards and specifications of two rules of one term show that no input matches both.
bool are_disjoint(const dsl::Program& program, const semantics::Model& model, dsl::RuleId first,
                  dsl::RuleId second);

// The model must be free of errors. Each rule that does not pass is also reported as an error.
Report run_gate(const dsl::Program& program, semantics::Model& model, const Options& options,
                Diagnostics& diagnostics);

}  // namespace skerry::verify
