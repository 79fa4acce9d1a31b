// `skerry prove`.
#include <fmt/format.h>

#include "compiler/cli/serialized.hpp"
#include "compiler/cli/session.hpp"
#include "compiler/theory/replay.hpp"
#include "dsl/lexer.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

struct Verdict {
  std::string_view name;
  std::vector<Report> reports{};
  std::optional<theory::WrittenProof> proof{};  // One that the checker has accepted.
};

theory::WrittenProof search_proof(Session& session, const theory::Theorem& theorem,
                                  const Selection& rules, Verdict& verdict) {
  std::vector<TermId> chain;
  chain.reserve(theorem.chain.size());
  for (const Written& term : theorem.chain) chain.push_back(term.term);
  const saturate::Proof proof = saturate::prove(
      session.language.terms, chain,
      [&](EGraph& graph) { return session.start(graph).matcher(rules); }, session.run_options(),
      [&](EGraph& graph, ClassId from, ClassId to) {
        session.write_graph(graph, std::array{from, to}, session.machine->cost({}));
      });
  verdict.reports = proof.reports;
  if (!proof.is_equal) {
    throw Mistake{theorem.chain[proof.reports.size()].location,
                  fmt::format("'{}' is not proved: this term was not shown equal to the one "
                              "before; {}",
                              theorem.name.text, describe(proof.reports.back()))};
  }
  const auto is_too_large = [&](const saturate::Step& step) {
    return session.language.terms.size(step.term) > theory::max_shown_size;
  };
  if (!proof.explanation || std::ranges::any_of(proof.explanation->steps, is_too_large)) {
    throw Mistake{theorem.name.location,
                  "these terms are equal, but the explanation is too long to check; add a guide"};
  }
  theory::WrittenProof written = {theorem.name, theorem.chain[0], {}};
  for (const saturate::Step& step : proof.explanation->steps) {
    const dsl::Rule& rule = session.program.rules[dsl::RuleId(saturate::index(step.rule))];
    written.steps.push_back(
        {{rule.name, rule.location}, step.is_backward, {step.term, theorem.name.location}});
  }
  return written;
}

// Either may be null. A proof that is written out is only replayed.
Verdict settle(Session& session, const theory::Theorem* theorem,
               const theory::WrittenProof* written) {
  Verdict verdict = {theorem != nullptr ? theorem->name.text : written->name.text};
  try {
    const Selection rules = theorem != nullptr
                                ? session.equalities(theorem->rules, theorem->chain[0])
                                : session.equalities({}, written->start);
    if (theorem != nullptr) {
      for (const Written& term : theorem->chain) session.check_input(term);
    }
    theory::WrittenProof proof =
        written != nullptr ? *written : search_proof(session, *theorem, rules, verdict);
    const TermId end = proof.steps.empty() ? proof.start.term : proof.steps.back().result.term;
    if (theorem != nullptr &&
        (proof.start.term != theorem->chain[0].term || end != theorem->chain.back().term)) {
      throw Mistake{proof.name.location,
                    "this proof does not lead from its theorem's first term to the last"};
    }
    replay(session.language, session.compilation.forest, rules, proof);
    verdict.proof = std::move(proof);
  } catch (const Mistake& mistake) {
    session.compilation.diagnostics.report(mistake);
  }
  return verdict;
}

std::string as_text(const theory::Language& language, const Verdict& verdict) {
  std::string text;
  for (const Report& report : verdict.reports) text += fmt::format("; {}\n", describe(report));
  if (!verdict.proof) return text + fmt::format("; {} is not proved\n", verdict.name);
  const TermId start = verdict.proof->start.term;
  std::string first = language.show(start);
  if (language.operator_of(language.head(start)) == nullptr)
    first =
        fmt::format("(typed {} {})", language.program.types[language.type(start)].name.text, first);
  text += fmt::format("(proof {}\n  (from {})", verdict.name, first);
  for (const theory::WrittenProof::Step& step : verdict.proof->steps) {
    const char* quote = dsl::is_identifier(step.rule.text) ? "" : "\"";
    text += fmt::format("\n  ({0} {1}{2}{1} {3})", step.is_backward ? "back" : "by", quote,
                        step.rule.text, language.show(step.result.term));
  }
  return text + ")\n";
}

std::string as_json(const theory::Language& language, const Verdict& verdict) {
  std::vector<std::string> searches;
  searches.reserve(verdict.reports.size());
  for (const Report& report : verdict.reports) searches.push_back("{" + fields(report) + "}");
  std::string text =
      fmt::format(R"({{"name":{},"proved":{},"searches":[{}])", json_string(verdict.name),
                  verdict.proof.has_value(), fmt::join(searches, ","));
  if (!verdict.proof) return text + "}";
  std::vector<std::string> steps;
  for (const theory::WrittenProof::Step& step : verdict.proof->steps) {
    steps.push_back(fmt::format(R"({{"rule":{},"backward":{},"term":{}}})",
                                json_string(step.rule.text), step.is_backward,
                                json_string(language.show(step.result.term))));
  }
  return text + fmt::format(R"(,"from":{},"steps":[{}]}})",
                            json_string(language.show(verdict.proof->start.term)),
                            fmt::join(steps, ","));
}

// Those that are asked for, or else those of the files that were named.
std::vector<std::string_view> theorem_names(const Session& session) {
  std::vector<std::string_view> known;
  std::vector<std::string_view> own;
  const auto offer = [&](const dsl::Name& name) {
    known.push_back(name.text);
    if (!session.program.imported.contains(name.location.file) &&
        std::ranges::count(own, name.text) == 0)
      own.push_back(name.text);
  };
  for (const theory::Theorem& theorem : session.theory.theorems) offer(theorem.name);
  for (const theory::WrittenProof& proof : session.theory.proofs) offer(proof.name);
  const std::vector<std::string>& asked = session.options.names;
  if (asked.empty() && own.empty())
    throw Failure("these files state no theorem; give --term twice, or --theorem NAME");
  for (const std::string& name : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    Suggestion suggestion(name);
    for (const std::string_view other : known) suggestion.offer(other);
    throw Failure(fmt::format("there is no theorem '{}'{}", name, suggestion.text()));
  }
  return asked.empty() ? own : std::vector<std::string_view>(asked.begin(), asked.end());
}

std::string prove_all(Session& session) {
  std::vector<Verdict> verdicts;
  if (session.options.terms.empty()) {
    const std::vector<std::string_view> names = theorem_names(session);
    session.run_gate();
    for (const std::string_view name : names) {
      verdicts.push_back(settle(session, session.named(session.theory.theorems, name),
                                session.named(session.theory.proofs, name)));
    }
  } else {
    const std::vector<Written> chain =
        session.theory.reader.terms(session.parse("--term", session.options.terms));
    const theory::Theorem theorem = {{"claim", chain[0].location}, session.given_rules(), chain};
    session.run_gate();
    verdicts.push_back(settle(session, &theorem, nullptr));
  }
  std::vector<std::string> parts;
  parts.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts)
    parts.push_back((session.arguments.json ? as_json : as_text)(session.language, verdict));
  const auto proved = std::ranges::count_if(verdicts, [](const Verdict& v) { return !!v.proof; });
  const std::string rules = session.close();
  session.compilation.closing_remark +=
      fmt::format("{} proved, {} not proved\n", proved, std::ssize(verdicts) - proved);
  if (!session.arguments.json) return fmt::to_string(fmt::join(parts, "\n"));
  return fmt::format("{{\"proved\":{},{},\"theorems\":[{}]}}\n", proved == std::ssize(verdicts),
                     rules, fmt::join(parts, ","));
}

}  // namespace

std::string prove_theorems(const Arguments& arguments, Compilation& compilation) {
  Session session(arguments, compilation);
  return prove_all(session);
}

}  // namespace skerry::cli
