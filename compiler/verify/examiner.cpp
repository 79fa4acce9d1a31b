#include "compiler/verify/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/theory.hpp"
#include "support/files.hpp"

namespace skerry::verify {
namespace {

using dsl::RuleId;
using semantics::Expansion;
using semantics::Obligation;
using semantics::Query;

// Where a rule is wrong, the types at which it is right are a hint that is worth little time.
constexpr unsigned hint_share = 40;
constexpr std::size_t max_hinted_obligations = 200;

class Examiner {
 public:
  Examiner(const dsl::Program& program, Expansion& expansion, unsigned budget)
      : program_(program),
        graph_(expansion.graph),
        obligations_(expansion.obligations),
        budget_(budget),
        prover_(graph_, budget) {}

  // Empty if some obligation fails.
  std::optional<Proof> prove() {
    // A cheap refutation at any type comes before a costly proof at another.
    for (const Obligation& obligation : obligations_) {
      if (!obligation.meaningless && attempt(obligation, true)) return std::nullopt;
    }
    for (const Obligation& obligation : obligations_) {
      if (obligation.is_assumed) continue;
      if (obligation.meaningless) {
        fail(obligation, State::Unknown, "is unknown: " + obligation.meaningless->message);
        outcome().notes.push_back({obligation.meaningless->location, "this has no meaning"});
      } else {
        attempt(obligation, false);
      }
      if (finding_.failed != nullptr) return std::nullopt;
    }
    Proof proof;
    std::set<RuleId> shown;
    for (const Obligation& obligation : obligations_) {
      proof.is_equality = proof.is_equality && is_equality(obligation, proof);
      const bool is_needed =
          std::ranges::count(proof.is_possible, true) == 0 ||
          std::ranges::any_of(obligation.rules, [&](RuleId rule) { return !shown.contains(rule); });
      // A guard too hard to satisfy is not thereby vacuous, and the rule is proved either way.
      const Answer answer = is_needed ? prover_.is_possible(obligation) : Answer::Unsatisfiable;
      if (answer == Answer::Unknown) proof.exhausted_budget = budget_;
      proof.is_possible.push_back(answer != Answer::Unsatisfiable);
      if (proof.is_possible.back()) shown.insert(obligation.rules.begin(), obligation.rules.end());
    }
    return proof;
  }

  Finding failure() {
    if (outcome().counterexample) outcome().counterexample->holds_at = types_that_hold();
    return std::move(finding_);
  }

  Finding success(const Proof& proof, bool is_cached) {
    outcome().is_cached = is_cached;
    outcome().is_equality = proof.is_equality;
    outcome().obligations = obligations_.size();
    std::set<std::string_view> named = {""};
    for (std::size_t i = 0; i < proof.is_possible.size(); ++i) {
      const Obligation& obligation = obligations_[i];
      if (graph_.is(obligation.refinement.assumption, 0)) continue;
      if (named.insert(obligation.types).second) outcome().types.push_back(obligation.types);
      if (proof.is_possible[i])
        finding_.possible.insert(obligation.rules.begin(), obligation.rules.end());
      if (obligation.is_assumed)
        finding_.assumed.insert(obligation.rules.begin(), obligation.rules.end());
    }
    if (std::ranges::count(proof.is_possible, true) == 0) {
      outcome().state = State::Vacuous;
      outcome().reason = "is vacuous: its pattern and guards can hold at no type";
    } else if (!finding_.assumed.empty()) {
      outcome().state = State::Assumed;
    }
    return std::move(finding_);
  }

 private:
  Outcome& outcome() { return finding_.outcome; }

  void fail(const Obligation& obligation, State state, std::string reason) {
    if (state <= outcome().state) return;
    finding_.failed = &obligation;
    outcome().is_cached = false;
    outcome().state = state;
    outcome().reason = std::move(reason);
    outcome().notes.clear();
    for (const RuleId helper : obligation.rules | std::views::drop(1)) {
      const dsl::Rule& rule = program_.rules[helper];
      outcome().notes.push_back({rule.location, fmt::format("through the rule '{}'", rule.name)});
    }
  }

  // Returns whether the obligation is refuted.
  bool attempt(const Obligation& obligation, bool only_test) {
    for (const Query* query : obligation.queries()) {
      const Verdict verdict =
          only_test ? prover_.test(*query, obligation) : prover_.prove(*query, obligation);
      if (verdict.kind == Verdict::Kind::Fails && query->is_gap) {
        fail(obligation, State::Unknown,
             fmt::format("is unknown{}: {}", at(obligation), query->failure));
        return false;
      }
      if (verdict.kind == Verdict::Kind::Fails) {
        Counterexample found = explain(program_, graph_, obligation, *query,
                                       prover_.shrink(*query, verdict.counterexample));
        fail(obligation, State::Refuted,
             fmt::format("is refuted{}: {}", at(obligation), found.reason));
        outcome().counterexample = std::move(found);
        return true;
      }
      if (verdict.kind == Verdict::Kind::Unknown && !only_test) {
        fail(obligation, State::Unknown,
             fmt::format("is unknown{}: the solver's budget ran out", at(obligation)));
      }
    }
    return false;
  }

  bool is_equality(const Obligation& obligation, Proof& proof) {
    if (obligation.meaningless) return is_axiom(program_, program_.rules[obligation.rules[0]]);
    if (!obligation.converse) return true;
    const Verdict::Kind kind = prover_.prove(*obligation.converse, obligation).kind;
    if (kind == Verdict::Kind::Unknown) proof.exhausted_budget = budget_;
    return kind == Verdict::Kind::Holds;
  }

  std::vector<std::string> types_that_hold() {
    std::vector<std::string> types;
    if (obligations_.size() > max_hinted_obligations) return types;
    Prover prover(graph_, budget_ / hint_share + 1);
    std::set<std::string_view> failed = {"", finding_.failed->types};
    for (const Obligation& obligation : obligations_) {
      const auto holds = [&](const Query* query) {
        return prover.prove(*query, obligation).kind == Verdict::Kind::Holds;
      };
      if (failed.contains(obligation.types)) continue;
      if (obligation.meaningless || !std::ranges::all_of(obligation.queries(), holds)) {
        failed.insert(obligation.types);
      } else if (std::ranges::count(types, obligation.types) == 0 &&
                 prover.is_possible(obligation) == Answer::Satisfiable) {
        types.push_back(obligation.types);
      }
    }
    std::erase_if(types, [&](const std::string& name) { return failed.contains(name); });
    return types;
  }

  const dsl::Program& program_;
  ExprGraph& graph_;
  const std::vector<Obligation>& obligations_;
  unsigned budget_;
  Prover prover_;
  Finding finding_;
};

}  // namespace

std::string at(const Obligation& obligation) {
  return obligation.types.empty() ? "" : " at " + obligation.types;
}

bool rely_on_priorities(const dsl::Program& program, const semantics::Model& model,
                        Expansion& expansion) {
  ExprGraph& graph = expansion.graph;
  bool has_changed = false;
  const auto rely = [&](Query& query) {
    const ExprId is_outranked = model.is_outranked(program, query, graph);
    query.shadows.clear();
    if (graph.is(is_outranked, 0)) return;
    query.facts =
        graph.both(query.facts ? query.facts : graph.truth(true), graph.negate(is_outranked));
    has_changed = true;
  };
  for (Obligation& obligation : expansion.obligations) {
    rely(obligation.refinement);
    if (obligation.converse) rely(*obligation.converse);
    std::ranges::for_each(obligation.side_conditions, rely);
  }
  return has_changed;
}

// A rule is first tried by itself, so that its proof outlives edits to the rules above it.
Finding examine(const dsl::Program& program, const semantics::Model& model, Expansion& expansion,
                const Cache& cache, unsigned budget) {
  const bool is_plain = std::ranges::none_of(
      expansion.obligations, [](const Obligation& o) { return o.is_assumed || o.meaningless; });
  const auto recall = [&](const Expansion& of) -> std::optional<Proof> {
    std::optional<Proof> proof = is_plain ? cache.load(fingerprint(of)) : std::nullopt;
    if (!proof || proof->is_possible.size() != of.obligations.size()) return std::nullopt;
    return proof->exhausted_budget == 0 || proof->exhausted_budget >= budget ? proof : std::nullopt;
  };
  if (const std::optional<Proof> proof = recall(expansion))
    return Examiner(program, expansion, budget).success(*proof, true);

  Expansion alone = expansion;
  const bool has_priorities = rely_on_priorities(program, model, expansion);
  Examiner examiner(program, expansion, budget);
  if (const std::optional<Proof> proof = has_priorities ? recall(expansion) : std::nullopt)
    return examiner.success(*proof, true);
  std::optional<Proof> proof;
  if (has_priorities) proof = Examiner(program, alone, budget).prove();
  const Expansion& proved = proof ? alone : expansion;
  if (!proof) proof = examiner.prove();
  if (!proof) return examiner.failure();
  Finding finding = examiner.success(*proof, false);
  try {
    if (is_plain) cache.store(fingerprint(proved), *proof);
  } catch (const Failure& failure) {
    finding.cache_failure = failure.what();
  }
  return finding;
}

}  // namespace skerry::verify
