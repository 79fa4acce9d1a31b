#include "compiler/verify/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "compiler/semantics/executor.hpp"
#include "compiler/verify/examiner.hpp"
#include "dsl/theory.hpp"
#include "support/threads.hpp"

namespace skerry::verify {
namespace {

using dsl::RuleId;
using semantics::Expansion;
using semantics::Obligation;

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
  whole.seconds = part.seconds += whole.seconds;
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
  if (outcome.state <= State::Assumed) return;
  Diagnostic& error = diagnostics.error(
      outcome.location, fmt::format("{} '{}' {}", what, outcome.name, outcome.reason));
  if (outcome.counterexample) error.detail = outcome.counterexample->table();
  error.notes = outcome.notes;
}

class Gate {
 public:
  Gate(const dsl::Program& program, semantics::Model& model, const Options& options)
      : program_(program),
        model_(model),
        options_(options),
        callers_(program.rules.size()),
        laws_(model.laws.size()) {
    findings_.resize(program.rules.size());
    report_.is_refinement.resize(program.rules.size());
  }

  Report run() {
    plan();
    std::mutex mutex;
    std::size_t done = 0;
    const Cache cache(options_.cache);
    parallel_for(tasks_.size(), options_.threads, [&](std::size_t i) {
      const Task& task = tasks_[i];
      const auto start = std::chrono::steady_clock::now();
      Finding finding = examine(program_, model_, *task.expansion, cache, options_.budget);
      finding.outcome.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      finding.outcome.name = task.finding->outcome.name;
      finding.outcome.location = task.finding->outcome.location;
      *task.finding = std::move(finding);
      const std::lock_guard lock(mutex);
      if (!task.finding->cache_failure.empty()) report_.cache_failure = task.finding->cache_failure;
      if (options_.progress) options_.progress(++done, tasks_.size());
    });
    for (std::size_t i = 0; i < laws_.size(); ++i)
      doubt_citations(model_.laws[i].expansion, laws_[i]);
    for (const RuleId id : program_.rules.ids()) {
      if (is_root(id)) doubt_citations(*model_.expansions[id], findings_[id]);
    }
    for (const RuleId id : program_.rules.ids()) add_rule(id);
    for (std::size_t i = 0; i < laws_.size(); ++i) {
      if (!is_wanted(i)) continue;
      (model_.laws[i].is_lemma ? report_.lemmas : report_.laws)
          .push_back(std::move(laws_[i].outcome));
    }
    return std::move(report_);
  }

 private:
  struct Task {
    Expansion* expansion;
    Finding* finding;
  };

  bool is_root(RuleId id) const {
    return semantics::Model::has_goal(program_, program_.rules[id].term);
  }
  bool is_in_shard(std::size_t index) const { return index % options_.shards == options_.shard; }
  bool is_in_focus(Location at) const { return !options_.focus || options_.focus(at); }
  bool is_wanted(RuleId id) const {
    const dsl::Rule& rule = program_.rules[id];
    return is_in_shard(rule.syntax - program_.syntax.rules.data()) &&
           is_selected(options_.only, program_, rule) && is_in_focus(rule.location);
  }
  bool is_wanted(std::size_t law) const {
    const dsl::Name& name = model_.laws[law].name;
    return is_in_shard(law) && is_selected(options_.only, name.text) && is_in_focus(name.location);
  }

  // A proof that leans on a lemma is worth no more than the lemma.
  void doubt_citations(const Expansion& expansion, Finding& finding) const {
    if (finding.failed != nullptr) return;
    for (std::size_t i = 0; i < laws_.size() && !expansion.obligations.empty(); ++i) {
      const semantics::Law& law = model_.laws[i];
      if (laws_[i].failed == nullptr || !cites(expansion, law)) continue;
      finding.failed = expansion.obligations.data();
      finding.outcome.state = State::Unknown;
      finding.outcome.reason =
          fmt::format("is unknown: it cites the lemma '{}', which is not proved", law.name.text);
    }
  }

  static bool cites(const Expansion& expansion, const semantics::Law& law) {
    return law.is_lemma && expansion.lemmas.contains(law.name.text);
  }

  void plan() {
    std::set<RuleId> wanted;
    for (const RuleId id : program_.rules.ids()) {
      if (!is_root(id)) continue;
      Expansion& expansion = *model_.expansions[id];
      // These have been shown impossible.
      std::erase_if(expansion.obligations,
                    [](const Obligation& o) { return o.ill_typed.has_value(); });
      if (is_wanted(id)) wanted.insert(id);
      std::set<RuleId> used;
      for (const auto& entry : expansion.instances) used.insert(entry.first);
      for (const Obligation& o : expansion.obligations) used.insert(o.rules.begin(), o.rules.end());
      // A path with no meaning may have ended the search before it came to the other rules.
      if (!expansion.obligations.empty() && expansion.obligations.back().meaningless) {
        for (const dsl::TermId term : expansion.helpers)
          used.insert(program_.terms[term].rules.begin(), program_.terms[term].rules.end());
      }
      for (const RuleId helper : used) {
        callers_[helper].push_back(id);
        // A helper's rule is proved by proving its callers, in whatever shard they are.
        if (is_wanted(helper)) wanted.insert(id);
      }
    }
    for (const RuleId id : wanted) {
      findings_[id].outcome.name = program_.rules[id].name;
      findings_[id].outcome.location = program_.rules[id].location;
      tasks_.push_back({model_.expansions[id].get(), &findings_[id]});
    }
    // Backwards, since a lemma cites earlier ones.
    for (std::size_t i = laws_.size(); i-- > 0;) {
      semantics::Law& law = model_.laws[i];
      const auto needs_it = [&](const Task& task) { return cites(*task.expansion, law); };
      if (!is_wanted(i) && std::ranges::none_of(tasks_, needs_it)) continue;
      laws_[i].outcome.name = law.name.text;
      laws_[i].outcome.location = law.name.location;
      tasks_.push_back({&law.expansion, &laws_[i]});
    }
    // The longest first, so that the cores finish together.
    std::ranges::stable_sort(tasks_, std::greater(),
                             [](const Task& task) { return task.expansion->graph.size(); });
  }

  bool applies_at(RuleId id, dsl::TypeId type) const {
    const auto has_it = [&](const auto& entry) {
      return std::ranges::count(entry.first, type) > 0;
    };
    bool found = std::ranges::any_of(model_.instances[id], has_it);
    const auto look = [&](const auto& part) {
      if (!part.term || !program_.terms[part.term].op) return;
      const dsl::Operator& op = program_.operators[program_.terms[part.term].op];
      const dsl::TypeReference fixed = {type};
      found = found || std::ranges::count(op.results, fixed) > 0 ||
              std::ranges::any_of(op.parameters, [&](const auto& p) { return p.type == fixed; });
    };
    dsl::walk_patterns(program_.rules[id], look);
    dsl::walk_expressions(program_.rules[id], look);
    return found;
  }

  void add_rule(RuleId id) {
    if (!is_wanted(id)) return;
    const dsl::Rule& rule = program_.rules[id];
    const Expansion* expansion = model_.expansions[id].get();
    if (model_.annotations.is_skipped(rule) ||
        (is_root(id) && expansion->is_skipped && expansion->obligations.empty())) {
      ++report_.skipped;
      return;
    }
    if (is_root(id) && expansion->is_skipped) ++report_.partly_skipped;
    Outcome outcome = is_root(id) ? findings_[id].outcome
                                  : helper_outcome(program_, model_, id, findings_, callers_[id]);
    outcome.name = rule.name;
    outcome.location = rule.location;
    if (outcome.state == State::Assumed) {
      outcome.reason = rule.syntax->assumption ? rule.syntax->assumption->text
                                               : "it uses a rule that is assumed";
    }
    // What is proved in a model that only stands in for a type is not proved of that type.
    std::vector<std::string_view> reasons;
    for (const auto& [type, reason] : approximations_) {
      if (outcome.state == State::Proved && applies_at(id, type)) reasons.push_back(reason.text);
    }
    if (!reasons.empty()) {
      outcome.state = State::Assumed;
      outcome.reason = fmt::to_string(fmt::join(reasons, "; "));
    }
    report_.is_refinement[id] = !outcome.is_equality;
    if (std::exchange(last_added_, rule.syntax) == rule.syntax) {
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
  std::vector<Finding> laws_;
  std::vector<Task> tasks_;
  Report report_;
  std::map<dsl::TypeId, dsl::Name> approximations_ = approximations_of(program_);
  const dsl::RuleSyntax* last_added_ = nullptr;
};

}  // namespace

std::string_view name_of(State state) {
  constexpr std::array names = {"proved", "assumed", "vacuous", "unknown", "refuted"};
  return names[static_cast<std::size_t>(state)];
}

bool Report::passes() const {
  const auto is_good = [](const Outcome& outcome) { return outcome.state <= State::Assumed; };
  return std::ranges::all_of(rules, is_good) && std::ranges::all_of(laws, is_good) &&
         std::ranges::all_of(lemmas, is_good);
}

bool is_selected(const std::vector<std::string>& only, std::string_view name) {
  return only.empty() || std::ranges::any_of(only, [&](const std::string& wanted) {
           return name == wanted || name.starts_with(wanted + ".");
         });
}

bool is_selected(const std::vector<std::string>& only, const dsl::Program& program,
                 const dsl::Rule& rule) {
  return is_selected(only, rule.name) || is_selected(only, program.terms[rule.term].name.text);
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
  semantics::Exploration exploration = {program, model.meanings, model.annotations, expansion};
  exploration.chooses_widths = false;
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
  // The failure of a helper's rule is reported at the rule that calls it, if that is in the report.
  const bool is_whole = options.only.empty() && options.shards == 1 && !options.focus;
  for (const Outcome& outcome : report.rules) {
    if (!outcome.is_helper || !is_whole) report_failure(outcome, "rule", diagnostics);
  }
  for (const Outcome& outcome : report.laws)
    report_failure(outcome, "the commutativity of", diagnostics);
  for (const Outcome& outcome : report.lemmas) report_failure(outcome, "lemma", diagnostics);
  return report;
}

}  // namespace skerry::verify
