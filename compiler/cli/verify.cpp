// `skerry verify`, and the proof gate as `skerry gen` runs it.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/progress.hpp"
#include "compiler/cli/recall.hpp"
#include "compiler/driver/subject.hpp"
#include "compiler/match/loops.hpp"
#include "compiler/report/verdicts.hpp"
#include "compiler/verify/audit.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

using driver::Subject;

void check_names(const Arguments& arguments, const Subject& subject) {
  for (const std::string& name : arguments.gate.only) {
    Suggestion suggestion(name);
    bool is_known = false;
    for (const dsl::Rule& rule : subject.program().rules) {
      is_known = is_known || verify::is_selected({name}, subject.program(), rule);
      suggestion.offer(rule.name);
    }
    for (const semantics::Law& law : subject.model().laws) {
      is_known = is_known || verify::is_selected({name}, law.name.text);
    }
    if (!is_known)
      throw Failure(fmt::format("no rule, term or lemma is named '{}'{}", name, suggestion.text()));
  }
}

verify::Report prove(const Arguments& arguments, const Subject& subject, Diagnostics& diagnostics) {
  if (diagnostics.has_errors()) return {};
  check_names(arguments, subject);
  verify::Options options = arguments.gate;
  options.progress = std::bind_front(Progress(), "proofs");
  verify::Report report = run_gate(subject.program(), subject.model(), options, diagnostics);
  if (!report.cache_failure.empty())
    write_error(
        fmt::format("skerry: warning: proofs are not being kept: {}\n", report.cache_failure));
  return report;
}

std::string conclusion(const Arguments& arguments, const Sources& sources,
                       const verify::Report& report) {
  std::string text = report::summary(sources, report);
  if (arguments.model.trusts_provides) text += fmt::format("{}\n", report::provides_caveat);
  return text;
}

// Makes it the report that the next run would give. Returns false if that run has anything to do.
bool mark_as_cached(verify::Report& report) {
  bool is_settled = report.cache_failure.empty();
  for (std::vector<verify::Outcome>* outcomes : {&report.rules, &report.laws, &report.lemmas}) {
    for (verify::Outcome& outcome : *outcomes) {
      is_settled = is_settled && outcome.state == verify::State::Proved;
      outcome.is_cached = true;
      outcome.seconds = 0;
    }
  }
  return is_settled;
}

}  // namespace

verify::Report prove(const Arguments& arguments, Compilation& compilation) {
  verify::Report report = prove(arguments, Subject(compilation, arguments.files, arguments.model),
                                compilation.diagnostics);
  report.is_refinement.resize(compilation.program.rules.size());
  return report;
}

Verification run_verification(const Arguments& arguments, Compilation& compilation) {
  Diagnostics& diagnostics = compilation.diagnostics;
  Verification out;
  if (diagnostics.has_errors()) return out;
  match::warn_of_loops(compilation.program, *compilation.model, compilation.forest, diagnostics);
  const Subject subject(compilation, arguments.files, arguments.model);
  if (diagnostics.has_errors()) return out;
  if (arguments.uncovered)
    verify::warn_of_uncovered(subject.program(), subject.model(), diagnostics);
  if (!arguments.smtlib.empty()) {
    const std::size_t count = verify::export_obligations(subject.program(), subject.model(),
                                                         arguments.gate.only, arguments.smtlib);
    out.remarks = fmt::format("{} obligations written to {}\n", count, arguments.smtlib.string());
  }
  out.report = prove(arguments, subject, diagnostics);
  if (arguments.trusted) out.trusted = verify::trusted_base(subject.program(), subject.model());
  out.has_run = true;
  return out;
}

std::string verify_rules(const Arguments& arguments, Compilation& compilation) {
  Diagnostics& diagnostics = compilation.diagnostics;
  const Sources& sources = compilation.program.sources;
  compilation.protect_sources(arguments.sarif);
  Verification done = run_verification(arguments, compilation);
  if (done.trusted) done.remarks += report::trusted_list(sources, *done.trusted);
  if (!arguments.sarif.empty()) replace_file(arguments.sarif, report::sarif(sources, diagnostics));
  const auto render = [&] {
    if (arguments.json) return report::json(sources, done.report, done.trusted, diagnostics);
    return (arguments.github ? report::github_annotations(sources, diagnostics) : "") +
           done.remarks + (done.has_run ? conclusion(arguments, sources, done.report) : "");
  };
  std::string output = render();
  if (!has_failed(arguments, compilation) && mark_as_cached(done.report))
    remember_run(arguments, sources, {diagnostics.render(sources), render()});
  return output;
}

}  // namespace skerry::cli
