#include "compiler/verify/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "compiler/verify/cache.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::verify {
namespace {

using dsl::RuleId;
using semantics::Expansion;
using semantics::Obligation;
using semantics::Query;

std::string at(const Obligation& obligation) {
  return obligation.types.empty() ? "" : " at " + obligation.types;
}

// The verdict on the obligations of one expansion.
struct Finding {
  Outcome outcome;
  const Obligation* failed = nullptr;
  std::set<RuleId> possible;  // The rules on some path whose assumption can hold.
  std::set<RuleId> assumed;   // Those of them on a path that is assumed.
};

class Examiner {
 public:
  Examiner(const dsl::Program& program, Expansion& expansion, unsigned budget)
      : program_(program), expansion_(expansion), prover_(expansion.graph, budget) {}

  Finding examine(const Cache& cache, std::string& cache_failure) {
    const std::vector<Obligation>& obligations = expansion_.obligations;
    const bool is_plain = std::ranges::none_of(
        obligations, [](const Obligation& o) { return o.is_assumed || o.meaningless; });
    const std::string key = fingerprint(expansion_);
    std::optional<Proof> proof = is_plain ? cache.load(key) : std::nullopt;
    outcome().is_cached = proof && proof->is_possible.size() == obligations.size();
    if (!proof || !outcome().is_cached) proof = prove_all();
    if (finding_.failed != nullptr) return std::move(finding_);
    try {
      if (is_plain && !outcome().is_cached) cache.store(key, *proof);
    } catch (const Failure& failure) {
      cache_failure = failure.what();
    }
    summarise(*proof);
    return std::move(finding_);
  }

 private:
  Outcome& outcome() { return finding_.outcome; }

  static std::vector<const Query*> queries(const Obligation& obligation) {
    std::vector<const Query*> all;
    all.reserve(obligation.side_conditions.size() + 1);
    for (const Query& query : obligation.side_conditions) all.push_back(&query);
    all.push_back(&obligation.refinement);
    return all;
  }

  void fail(const Obligation& obligation, State state, std::string reason) {
    if (state <= outcome().state) return;
    finding_.failed = &obligation;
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
    for (const Query* query : queries(obligation)) {
      const Verdict verdict =
          only_test ? prover_.test(*query, obligation) : prover_.prove(*query, obligation);
      if (verdict.kind == Verdict::Kind::Fails) {
        Counterexample found =
            explain(program_, expansion_.graph, obligation, *query, verdict.counterexample);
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

  Proof prove_all() {
    const std::vector<Obligation>& obligations = expansion_.obligations;
    // A cheap refutation at any type comes before a costly proof at another.
    for (const Obligation& obligation : obligations) {
      if (!obligation.meaningless && attempt(obligation, true)) return {};
    }
    for (const Obligation& obligation : obligations) {
      if (obligation.is_assumed) continue;
      if (obligation.meaningless) {
        fail(obligation, State::Unknown, "is unknown: " + obligation.meaningless->message);
        outcome().notes.push_back({obligation.meaningless->location, "this has no meaning"});
      } else {
        attempt(obligation, false);
      }
      if (finding_.failed != nullptr) return {};
    }
    Proof proof;
    std::set<RuleId> shown;
    for (const Obligation& obligation : obligations) {
      proof.is_equality = proof.is_equality && is_equality(obligation);
      const bool is_needed =
          shown.empty() ||
          std::ranges::any_of(obligation.rules, [&](RuleId rule) { return !shown.contains(rule); });
      // A guard too hard to satisfy is not thereby vacuous, and the rule is proved either way.
      proof.is_possible.push_back(is_needed &&
                                  prover_.is_possible(obligation) != Answer::Unsatisfiable);
      if (proof.is_possible.back()) shown.insert(obligation.rules.begin(), obligation.rules.end());
    }
    return proof;
  }

  bool is_equality(const Obligation& obligation) {
    if (obligation.meaningless) return false;
    if (!obligation.converse) return true;
    return prover_.prove(*obligation.converse, obligation).kind == Verdict::Kind::Holds;
  }

  void summarise(const Proof& proof) {
    outcome().is_equality = proof.is_equality;
    outcome().obligations = expansion_.obligations.size();
    for (std::size_t i = 0; i < proof.is_possible.size(); ++i) {
      const Obligation& obligation = expansion_.obligations[i];
      if (!obligation.types.empty() && std::ranges::count(outcome().types, obligation.types) == 0) {
        outcome().types.push_back(obligation.types);
      }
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
  }

  const dsl::Program& program_;
  Expansion& expansion_;
  Prover prover_;
  Finding finding_;
};

// The verdict on a rule of a term that has no goal of its own, from those on its callers.
Outcome helper_outcome(const dsl::Program& program, const semantics::Model& model, RuleId id,
                       const Store<RuleId, Finding>& findings, std::span<const RuleId> callers) {
  const dsl::Rule& rule = program.rules[id];
  const std::string_view term = program.terms[rule.term].name.text;
  Outcome out = {.name = {}, .location = {}, .state = State::Vacuous, .is_helper = true};
  if (!model.is_helper[rule.term]) {
    out.is_helper = false;
    out.is_cached = false;
    out.state = rule.syntax->assumption ? State::Assumed : State::Unknown;
    out.reason =
        fmt::format("is unknown: '{}' has no spec, and no rule that has a meaning calls it", term);
    return out;
  }
  State worst = State::Proved;
  bool is_possible = false;
  for (const RuleId caller : callers) {
    const Finding& finding = findings[caller];
    out.is_cached = out.is_cached && finding.outcome.is_cached;
    is_possible = is_possible || finding.possible.contains(id) || finding.failed != nullptr;
    State state = finding.assumed.contains(id) ? State::Assumed : State::Proved;
    if (finding.failed != nullptr) {
      state = std::ranges::count(finding.failed->rules, id) > 0 ? finding.outcome.state
                                                                : State::Unknown;
    }
    if (state > worst)
      out.reason =
          fmt::format("is part of '{}', which {}", finding.outcome.name, finding.outcome.reason);
    worst = std::max(worst, state);
  }
  if (is_possible) {
    out.state = worst;
  } else {
    out.is_helper = false;
    out.reason = fmt::format("is vacuous: no call of '{}' can match it", term);
  }
  return out;
}

// The alternatives of an or-pattern make one entry.
void absorb(Outcome& whole, Outcome part) {
  part.obligations += whole.obligations;
  part.is_equality = part.is_equality && whole.is_equality;
  part.is_cached = part.is_cached && whole.is_cached;
  if (part.state > whole.state) {
    whole = std::move(part);
    return;
  }
  whole.obligations = part.obligations;
  whole.is_equality = part.is_equality;
  whole.is_cached = part.is_cached;
}

void report_failure(const Outcome& outcome, std::string_view what, Diagnostics& diagnostics) {
  // The failure of a helper's rule is reported once, at the rule that calls it.
  if (outcome.state <= State::Assumed || outcome.is_helper) return;
  Diagnostic& error = diagnostics.error(
      outcome.location, fmt::format("{} '{}' {}", what, outcome.name, outcome.reason));
  if (outcome.counterexample) error.detail = outcome.counterexample->table();
  error.notes = outcome.notes;
}

class Gate {
 public:
  Gate(const dsl::Program& program, semantics::Model& model, const Options& options)
      : program_(program), model_(model), options_(options), callers_(program.rules.size()) {
    findings_.resize(program.rules.size());
    report_.is_refinement.resize(program.rules.size());
  }

  Report run() {
    plan();
    std::mutex mutex;
    const Cache cache(options_.cache);
    parallel_for(tasks_.size(), options_.threads, [&](std::size_t i) {
      std::string failure;
      Finding finding =
          Examiner(program_, *tasks_[i].expansion, options_.budget).examine(cache, failure);
      finding.outcome.name = tasks_[i].finding->outcome.name;
      finding.outcome.location = tasks_[i].finding->outcome.location;
      *tasks_[i].finding = std::move(finding);
      const std::lock_guard lock(mutex);
      if (!failure.empty()) report_.cache_failure = failure;
    });
    for (const RuleId id : program_.rules.ids()) add_rule(id);
    for (Finding& law : laws_) report_.laws.push_back(std::move(law.outcome));
    return std::move(report_);
  }

 private:
  struct Task {
    Expansion* expansion;
    Finding* finding;
  };

  bool is_root(RuleId id) const {
    return semantics::has_goal(program_.terms[program_.rules[id].term]);
  }
  bool is_in_shard(std::size_t index) const { return index % options_.shards == options_.shard; }
  bool is_in_shard(RuleId id) const {
    return is_in_shard(program_.rules[id].syntax - program_.syntax.rules.data());
  }

  void plan() {
    std::set<RuleId> wanted;
    for (const RuleId id : program_.rules.ids()) {
      if (!is_root(id)) continue;
      Expansion& expansion = *model_.expansions[id];
      // These have been shown impossible.
      std::erase_if(expansion.obligations,
                    [](const Obligation& o) { return o.ill_typed.has_value(); });
      if (is_in_shard(id)) wanted.insert(id);
      for (const auto& used : expansion.instances) {
        callers_[used.first].push_back(id);
        // A helper's rule is proved by proving its callers, in whatever shard they are.
        if (is_in_shard(used.first)) wanted.insert(id);
      }
    }
    for (const RuleId id : wanted) {
      findings_[id].outcome.name = program_.rules[id].name;
      findings_[id].outcome.location = program_.rules[id].location;
      tasks_.push_back({model_.expansions[id].get(), &findings_[id]});
    }
    for (std::size_t i = 0; i < model_.laws.size(); ++i) {
      semantics::Law& law = model_.laws[i];
      const auto& commutation = program_.operators[law.op].commutation;
      if (!is_in_shard(i) || !commutation) continue;
      Outcome& outcome = laws_.emplace_back().outcome;
      outcome.name = program_.name(law.op);
      outcome.location = commutation->location;
      tasks_.push_back({&law.expansion, &laws_.back()});
    }
    // The longest first, so that the cores finish together.
    std::ranges::stable_sort(tasks_, std::greater(),
                             [](const Task& task) { return task.expansion->graph.size(); });
  }

  void add_rule(RuleId id) {
    if (!is_in_shard(id)) return;
    const dsl::Rule& rule = program_.rules[id];
    Outcome outcome = is_root(id) ? findings_[id].outcome
                                  : helper_outcome(program_, model_, id, findings_, callers_[id]);
    outcome.name = rule.name;
    outcome.location = rule.location;
    if (outcome.state == State::Assumed) {
      outcome.reason = rule.syntax->assumption ? rule.syntax->assumption->text
                                               : "it uses a rule that is assumed";
    }
    report_.is_refinement[id] = !outcome.is_equality;
    if (id.index() > 0 && program_.rules[RuleId(id.index() - 1)].syntax == rule.syntax) {
      absorb(report_.rules.back(), std::move(outcome));
    } else {
      report_.rules.push_back(std::move(outcome));
    }
  }

  const dsl::Program& program_;
  semantics::Model& model_;
  const Options& options_;
  Store<RuleId, std::vector<RuleId>> callers_;
  Store<RuleId, Finding> findings_;
  std::deque<Finding> laws_;
  std::vector<Task> tasks_;
  Report report_;
};

}  // namespace

std::string_view name_of(State state) {
  constexpr std::array names = {"proved", "assumed", "vacuous", "unknown", "refuted"};
  return names[static_cast<std::size_t>(state)];
}

bool Report::passes() const {
  const auto is_good = [](const Outcome& outcome) { return outcome.state <= State::Assumed; };
  return std::ranges::all_of(rules, is_good) && std::ranges::all_of(laws, is_good);
}

void check_right_sides(const dsl::Program& program, semantics::Model& model,
                       Diagnostics& diagnostics) {
  for (const RuleId id : program.rules.ids()) {
    if (!model.expansions[id]) continue;
    Prover prover(model.expansions[id]->graph, default_budget);
    for (const Obligation& obligation : model.expansions[id]->obligations) {
      if (!obligation.ill_typed || prover.is_possible(obligation) == Answer::Unsatisfiable)
        continue;
      Diagnostic& error = diagnostics.report(*obligation.ill_typed);
      error.note(program.rules[id].location,
                 fmt::format("in the rule '{}'{}", program.rules[id].name, at(obligation)));
      break;
    }
  }
}

bool are_disjoint(const dsl::Program& program, const semantics::Model& model, RuleId first,
                  RuleId second) {
  // Without a guard or a spec, the patterns have said all that there is to say.
  bool has_meaning = false;
  for (const RuleId id : {first, second}) {
    const dsl::Rule& rule = program.rules[id];
    const auto note = [&](const auto& part) {
      has_meaning = has_meaning || (part.term && program.terms[part.term].spec != nullptr);
    };
    has_meaning = has_meaning || semantics::has_types(rule);
    dsl::walk_patterns(rule, note);
    for (const dsl::Guard& guard : rule.guards) dsl::walk(guard.value, note);
  }
  if (!has_meaning) return false;
  Expansion expansion;
  semantics::Exploration exploration = {program, model.meanings, expansion};
  Prover prover(expansion.graph, default_budget / 10);
  std::size_t paths = 0;
  do {
    const std::optional<Obligation> both =
        semantics::Executor(exploration).match_both(first, second);
    if (++paths > semantics::max_paths ||
        (both && prover.is_possible(*both) != Answer::Unsatisfiable))
      return false;
  } while (exploration.choices.advance());
  return true;
}

Report run_gate(const dsl::Program& program, semantics::Model& model, const Options& options,
                Diagnostics& diagnostics) {
  Report report = Gate(program, model, options).run();
  for (const Outcome& outcome : report.rules) report_failure(outcome, "rule", diagnostics);
  for (const Outcome& outcome : report.laws)
    report_failure(outcome, "the commutativity of", diagnostics);
  return report;
}

}  // namespace skerry::verify
