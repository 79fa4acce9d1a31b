// `skerry verify`, and the proof gate as `skerry gen` runs it.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/progress.hpp"
#include "compiler/cli/recall.hpp"
#include "compiler/cli/report.hpp"
#include "compiler/match/loops.hpp"
#include "compiler/verify/audit.hpp"
#include "dsl/loader.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

// The program as proofs see it. Where an ISLE pattern macro has a spec, the spec stands for the
// macro, so the files are checked a second time with those left unexpanded.
class Subject {
 public:
  Subject(const Arguments& arguments, Compilation& compilation) : compilation_(compilation) {
    const auto is_specified_macro = [](const dsl::Term& t) { return t.macro && t.spec; };
    if (!compilation.program.irs.empty() ||
        std::ranges::none_of(compilation.program.terms, is_specified_macro)) {
      return;
    }
    Diagnostics found;
    program_.trusts_macro_specs = true;
    dsl::load(arguments.files, library_directory(), program_, found);
    if (!found.has_errors())
      model_ = std::make_unique<semantics::Model>(program_, arguments.model, found);
    if (!found.has_errors()) verify::check_right_sides(program_, *model_, found);
    for (const Diagnostic& error : found.all()) {
      if (error.severity == Severity::Error)
        compilation.diagnostics.error(error.location, "") = error;
    }
  }

  const dsl::Program& program() const { return model_ ? program_ : compilation_.program; }
  semantics::Model& model() const { return model_ ? *model_ : *compilation_.model; }

 private:
  Compilation& compilation_;
  dsl::Program program_;
  std::unique_ptr<semantics::Model> model_;
};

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
  std::string text = summary(sources, report);
  if (arguments.model.trusts_provides)
    text += "assumed: whatever a right side's terms provide can be satisfied (--trust-provides)\n";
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
  verify::Report report =
      prove(arguments, Subject(arguments, compilation), compilation.diagnostics);
  report.is_refinement.resize(compilation.program.rules.size());
  return report;
}

std::string verify_rules(const Arguments& arguments, Compilation& compilation) {
  Diagnostics& diagnostics = compilation.diagnostics;
  const Sources& sources = compilation.program.sources;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    std::error_code ignored;
    if (std::filesystem::equivalent(sources.path(FileId(i)), arguments.sarif, ignored))
      throw Failure(
          fmt::format("'{}' is a rule file; it will not be overwritten", arguments.sarif.string()));
  }
  verify::Report report;
  std::optional<std::vector<verify::Trusted>> trusted;
  std::string text;
  bool is_reported = false;
  if (!diagnostics.has_errors()) {
    match::warn_of_loops(compilation.program, *compilation.model, compilation.forest, diagnostics);
    const Subject subject(arguments, compilation);
    const bool is_checked = !diagnostics.has_errors();
    if (is_checked && arguments.uncovered)
      verify::warn_of_uncovered(subject.program(), subject.model(), diagnostics);
    if (is_checked && !arguments.smtlib.empty()) {
      const std::size_t count = verify::export_obligations(subject.program(), subject.model(),
                                                           arguments.gate.only, arguments.smtlib);
      text += fmt::format("{} obligations written to {}\n", count, arguments.smtlib.string());
    }
    report = prove(arguments, subject, diagnostics);
    if (is_checked && arguments.trusted)
      trusted = verify::trusted_base(subject.program(), subject.model());
    if (trusted) text += trusted_list(sources, *trusted);
    is_reported = is_checked;
  }
  if (!arguments.sarif.empty()) replace_file(arguments.sarif, sarif(sources, diagnostics));
  const auto render = [&] {
    if (arguments.json) return json(sources, report, trusted, diagnostics);
    return (arguments.github ? github_annotations(sources, diagnostics) : "") + text +
           (is_reported ? conclusion(arguments, sources, report) : "");
  };
  std::string output = render();
  if (!has_failed(arguments, compilation) && mark_as_cached(report))
    remember_run(arguments, sources, {diagnostics.render(sources), render()});
  return output;
}

}  // namespace skerry::cli
