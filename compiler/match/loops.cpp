#include "compiler/match/loops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "compiler/match/interpreter.hpp"
#include "compiler/match/samples.hpp"
#include "dsl/theory.hpp"

namespace skerry::match {
namespace {

using dsl::RuleId;

constexpr unsigned max_tries = 24;
constexpr std::size_t max_chain = 40;
constexpr std::size_t max_terms = 400;

// A depth-first search through all that a term is rewritten to, and the new parts of those.
class Search {
 public:
  struct Step {
    DatumId from;
    RuleId rule;
    DatumId to;
  };

  Search(Interpreter& interpreter, const Data& data, dsl::TermId term)
      : interpreter_(interpreter), data_(data), term_(term) {}

  // The steps that lead back to where they began, or a long chain, or nothing.
  std::vector<Step> from(DatumId start, RuleId first) {
    for (const DatumId part : data_[start].arguments) mark_as_seen(part);
    if (!rewrite(start, first)) chain_.clear();
    return chain_;
  }
  bool has_fired() const { return has_fired_; }

 private:
  void mark_as_seen(DatumId id) {
    if (!seen_.insert(id).second) return;
    for (const DatumId part : data_[id].arguments) mark_as_seen(part);
  }

  bool rewrite(DatumId id, RuleId only) {
    seen_.insert(id);
    for (const Interpreter::Result& result : interpreter_.call(term_, {&id, 1})) {
      if (only && result.rule != only) continue;
      has_fired_ = true;
      chain_.push_back({id, result.rule, result.value});
      if (chain_.size() == max_chain || visit(result.value)) return true;
      chain_.pop_back();
    }
    return false;
  }

  bool visit(DatumId id) {
    if (const auto again = std::ranges::find(chain_, id, &Step::from); again != chain_.end()) {
      chain_.erase(chain_.begin(), again);
      return true;
    }
    const Datum& datum = data_[id];
    if (datum.kind != Datum::Kind::Apply || seen_.contains(id) || seen_.size() > max_terms)
      return false;
    return std::ranges::any_of(datum.arguments, [&](DatumId part) { return visit(part); }) ||
           (datum.sort == data_[chain_[0].from].sort && rewrite(id, {}));
  }

  Interpreter& interpreter_;
  const Data& data_;
  dsl::TermId term_;
  std::vector<Step> chain_;
  std::set<DatumId> seen_;
  bool has_fired_ = false;
};

std::vector<Search::Step> find_chain(const dsl::Program& program, const semantics::Model& model,
                                     const Forest& forest, RuleId id, Data& data) {
  const dsl::Rule& rule = program.rules[id];
  std::mt19937 random(0);
  for (unsigned i = 0, fired = 0; i < max_tries && fired < 3; ++i) {
    const DatumId start = sample_input(program, model, id, data, random);
    if (!start) break;
    Interpreter interpreter(program, model, forest, data);
    Search search(interpreter, data, rule.term);
    try {
      if (std::vector<Search::Step> chain = search.from(start, id); !chain.empty()) return chain;
    } catch (const Mistake&) {
      break;  // Some rule needs the host.
    }
    fired += search.has_fired() ? 1 : 0;
  }
  return {};
}

}  // namespace

void warn_of_loops(const dsl::Program& program, const semantics::Model& model, const Forest& forest,
                   Diagnostics& diagnostics) {
  std::set<const dsl::RuleSyntax*> blamed;
  const std::set<dsl::TermId> theories = theories_of(program);
  for (const RuleId id : program.rules.ids()) {
    const dsl::Term& term = program.terms[program.rules[id].term];
    if (term.role != dsl::Role::Rewrite || term.parameters != std::vector{term.result}) continue;
    // In an e-graph, a loop is only a cycle.
    if (theories.contains(program.rules[id].term)) continue;
    Data data(program);
    const std::vector<Search::Step> chain = find_chain(program, model, forest, id, data);
    if (chain.empty()) continue;
    const bool is_endless = chain.size() == max_chain;
    const dsl::Rule& rule = program.rules[chain[is_endless ? max_chain - 1 : 0].rule];
    if (blamed.contains(rule.syntax)) continue;
    for (const Search::Step& step : chain) blamed.insert(program.rules[step.rule].syntax);
    Diagnostic& warning = diagnostics.warning(
        rule.location,
        is_endless ? fmt::format("rule '{}' may rewrite without end: this goes on for {} steps",
                                 rule.name, max_chain)
                   : fmt::format("rule '{}' can loop", rule.name));
    for (const Search::Step& step : chain | std::views::take(is_endless ? 3 : max_chain)) {
      warning.detail +=
          fmt::format("        '{}' turns {} into {}\n", program.rules[step.rule].name,
                      data.show(step.from), data.show(step.to));
    }
  }
}

}  // namespace skerry::match
