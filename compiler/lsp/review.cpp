// Reading and sort-checking a large program takes some 30 ms, and typing all its rules twenty times
// that. So the edited rules are typed by themselves first, and they are proved first too.
//
// The compiler stops after the first stage that finds an error, which suits a build. An editor
// needs the rest of the file looked at while one rule is half written. So a definition that has an
// error is *set aside*: its text is replaced by spaces, and the program is read again.
#include "compiler/lsp/review.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/subject.hpp"
#include "compiler/driver/tests.hpp"
#include "compiler/match/loops.hpp"
#include "support/files.hpp"

namespace skerry::lsp {
namespace {

using dsl::Form;
using verify::Outcome;

constexpr unsigned max_rounds = 4;
constexpr std::size_t max_findings = 1000;  // Of one stage in one round.
constexpr std::size_t definitions_at_once = 24;

// Whether the form defines no name that others need.
bool is_rule_or_test(const Form& form) {
  if (form.head() != "for")
    return form.head() == "rule" || form.head() == "axiom" || form.head() == "test";
  return form.parts.size() > 3 && std::ranges::all_of(form.rest().subspan(2), is_rule_or_test);
}

// The names that may seem wrong only because the form is missing: the term of a rule, and any word
// of another definition.
void add_missed_names(const Form& form, std::set<std::string, std::less<>>& names) {
  if (!form.is_list()) {
    names.emplace(form.word);
  } else if (form.head() != "for" && is_rule_or_test(form)) {
    const auto left = std::ranges::find_if(form.parts, &Form::is_list);
    if (left != form.parts.end()) names.emplace(left->head());
  } else {
    for (const Form& part : form.parts) add_missed_names(part, names);
  }
}

std::string message_of(const Diagnostic& diagnostic) {
  std::string text = diagnostic.message;
  for (std::string_view rest = diagnostic.detail; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    text.append("\n").append(line.substr(std::min(line.find_first_not_of(' '), line.size())));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return text;
}

std::string detail_of(const Outcome& outcome) {
  if (outcome.state == verify::State::Assumed)
    return fmt::format("{} is assumed: {}", outcome.name, outcome.reason);
  if (outcome.state != verify::State::Proved) return outcome.name + " " + outcome.reason;
  if (outcome.is_helper) return outcome.name + " is proved, in the rules that call it";
  const std::size_t shown = std::min<std::size_t>(outcome.types.size(), 8);
  return fmt::format("{} is proved{}{}{}{}", outcome.name,
                     outcome.is_equality ? "" : ", as a refinement,", shown == 0 ? "" : " at ",
                     fmt::join(std::span(outcome.types).first(shown), "; "),
                     shown < outcome.types.size() ? "; ..." : "");
}

// "proved", or for the rows of a `for`, "1 refuted, 3 proved".
std::string label_of(std::span<const Outcome* const> outcomes) {
  if (outcomes.size() == 1) return std::string(name_of(outcomes[0]->state));
  std::map<verify::State, unsigned, std::greater<>> counts;
  for (const Outcome* outcome : outcomes) ++counts[outcome->state];
  std::string text;
  for (const auto& [state, count] : counts)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name_of(state));
  return text;
}

class Review {
 public:
  Review(const Job& job, const verify::Options& gate,
         const std::function<void(const Update&)>& tell)
      : job_(job), gate_(gate), tell_(tell), amendments_{job.open} {}

  void run() {
    for (const auto step : {&Review::check_edits, &Review::check_and_prove}) {
      Next next = Next::Again;
      for (unsigned round = 0; round < max_rounds && next == Next::Again; ++round)
        next = (this->*step)();
      if (next != Next::GoOn) return;
    }
  }

 private:
  enum class Next : std::uint8_t { GoOn, Again, Stop };

  Next check_edits() {
    dsl::Program program;
    Diagnostics found;
    dsl::load(job_.files, driver::library_directory(), program, found, amendments_);
    Layout layout(program.sources);
    const bool has_parsed = !program.sorts.empty();
    tell_(gather(Stage::Sorts, has_parsed, layout, found));
    if (found.has_errors()) return set_aside(layout, found, has_parsed);
    if (job_.edited.empty()) return Next::GoOn;
    const auto focus = [&](Location at) { return is_edited(layout, at); };
    semantics::Model model(
        program, {.wants_proofs = false, .threads = gate_.threads, .focus = focus}, found);
    verify::check_right_sides(program, model, found);
    tell_(gather(Stage::Types, false, layout, found));
    return set_aside(layout, found, true) == Next::Stop ? Next::Stop : Next::GoOn;
  }

  Next check_and_prove() {
    const semantics::Model::Options options = {.threads = gate_.threads};
    driver::Compilation compilation(job_.files, driver::library_directory(), options, amendments_);
    Diagnostics& found = compilation.diagnostics;
    Layout layout(compilation.program.sources);
    std::optional<driver::Subject> subject;
    if (!found.has_errors()) compilation.check_theory();
    if (!found.has_errors()) subject.emplace(compilation, job_.files, options, amendments_);
    tell_(gather(Stage::Types, false, layout, found));
    if (found.has_errors()) return set_aside(layout, found, true);

    const std::vector<std::set<Location>> batches = plan_proofs(layout, *subject);
    if (!batches[0].empty()) prove(layout, *subject, batches[0]);
    // With a rule set aside, a test may fail for want of it.
    if (missed_names_.empty()) driver::run_tests(compilation, found);
    match::warn_of_loops(compilation.program, *compilation.model, compilation.forest, found);
    tell_(gather(Stage::Types, true, layout, found));
    for (const std::set<Location>& batch : std::span(batches).subspan(1))
      prove(layout, *subject, batch);
    return Next::GoOn;
  }

  bool is_edited(Layout& layout, Location at) const {
    const Path& path = layout.path(at.file);
    if (std::ranges::count(job_.edited, path, &Place::path) == 0) return false;
    const Range lines = extent(layout, at);
    return std::ranges::any_of(job_.edited, [&](const Place& edit) {
      return edit.path == path && edit.range.shares_a_line_with(lines);
    });
  }

  static Range extent(Layout& layout, Location at) {
    const Form* form = layout.definition(at);
    return layout.place(form != nullptr ? form->location : at).range;
  }

  static Finding finding(Stage stage, Finding::Kind kind, Layout& layout, Location at) {
    return {stage, kind, layout.place(at), extent(layout, at), ""};
  }

  bool is_follow_on(const Sources& sources, const Diagnostic& diagnostic) const {
    if (missed_names_.empty()) return false;
    const std::string_view word = sources.text(diagnostic.location);
    return diagnostic.is_minor || missed_names_.contains(word) ||
           missed_names_.contains(word.substr(0, word.find('.')));
  }

  // Those diagnostics that have not been told yet.
  Update gather(Stage stage, bool ends_stage, Layout& layout, const Diagnostics& found) {
    Update update = {stage, ends_stage};
    for (const Diagnostic& diagnostic : found.all()) {
      const Location at = diagnostic.location;
      const Path& path = layout.path(at.file);
      const bool is_error = diagnostic.severity == Severity::Error;
      if (update.findings.size() >= max_findings * (is_error ? 2 : 1) ||
          (!is_error && !job_.open.contains(path)) || is_follow_on(layout.sources, diagnostic) ||
          !told_.emplace(path, at.offset, diagnostic.message).second)
        continue;
      const Finding::Kind kind = is_error              ? Finding::Kind::Error
                                 : diagnostic.is_minor ? Finding::Kind::Unused
                                                       : Finding::Kind::Warning;
      Finding& added = update.findings.emplace_back(finding(stage, kind, layout, at));
      added.message = message_of(diagnostic);
      for (const Diagnostic::Note& note : diagnostic.notes)
        added.notes.emplace_back(layout.place(note.location), note.message);
    }
    return update;
  }

  void blank(Layout& layout, const Form& form) {
    const FileId file = form.location.file;
    std::string& text =
        amendments_.texts.try_emplace(layout.path(file), layout.sources.text(file)).first->second;
    std::replace_if(
        text.begin() + form.location.offset, text.begin() + form.end(),
        [](char c) { return c != '\n' && c != '\r'; }, ' ');
    add_missed_names(form, missed_names_);
  }

  Next set_aside(Layout& layout, const Diagnostics& found, bool has_parsed) {
    std::set<const Form*> done;
    for (const Diagnostic& diagnostic : found.all()) {
      if (diagnostic.severity != Severity::Error) continue;
      const Form* form = layout.definition(diagnostic.location);
      if (form == nullptr || form->head() == "import" || (has_parsed && !is_rule_or_test(*form)))
        return Next::Stop;
      // After a mistake, the lexer passes over all up to the next list in the first column.
      const std::vector<Form>& all = layout.outline(form->location.file).forms;
      do {
        if (!done.insert(form).second) break;
        blank(layout, *form);
      } while (!has_parsed && ++form != all.data() + all.size() &&
               (!form->is_list() || layout.sources.position(form->location).column > 1));
    }
    return found.has_errors() ? Next::Again : Next::GoOn;
  }

  // The places of what is to be proved, in batches. The first is what was edited.
  std::vector<std::set<Location>> plan_proofs(Layout& layout, const driver::Subject& subject) {
    std::set<Location> places;
    for (const dsl::Rule& rule : subject.program().rules) places.insert(rule.location);
    for (const semantics::Law& law : subject.model().laws) places.insert(law.name.location);
    std::vector<std::set<Location>> batches(2);
    Update waiting = {Stage::Proofs};
    const Form* last = nullptr;
    std::size_t definitions = 0;
    for (const Location at : places) {
      if (!job_.open.contains(layout.path(at.file))) continue;
      const Form* form = layout.definition(at);
      if (std::exchange(last, form) != form && ++definitions % definitions_at_once == 0)
        batches.emplace_back();
      (is_edited(layout, at) ? batches.front() : batches.back()).insert(at);
      waiting.findings.push_back(finding(Stage::Proofs, Finding::Kind::Verdict, layout, at));
      waiting.findings.back().message = "proving";
      waiting.findings.back().is_stale = true;
    }
    tell_(waiting);
    return batches;
  }

  void prove(Layout& layout, const driver::Subject& subject, const std::set<Location>& batch) {
    verify::Options options = gate_;
    options.focus = [&](Location at) { return batch.contains(at); };
    Diagnostics found;
    const verify::Report report = run_gate(subject.program(), subject.model(), options, found);
    Update update = gather(Stage::Proofs, false, layout, found);
    std::map<Location, std::vector<const Outcome*>> by_place;
    for (const std::vector<Outcome>* outcomes : {&report.rules, &report.lemmas, &report.laws}) {
      for (const Outcome& outcome : *outcomes) by_place[outcome.location].push_back(&outcome);
    }
    for (const auto& [at, outcomes] : by_place) {
      Finding& verdict =
          update.findings.emplace_back(finding(Stage::Proofs, Finding::Kind::Verdict, layout, at));
      verdict.message = label_of(outcomes);
      for (const Outcome* outcome : outcomes) verdict.detail += detail_of(*outcome) + "\n";
    }
    tell_(update);
  }

  const Job& job_;
  const verify::Options& gate_;
  const std::function<void(const Update&)>& tell_;
  dsl::Amendments amendments_;
  std::set<std::string, std::less<>> missed_names_;
  std::set<std::tuple<Path, std::uint32_t, std::string>> told_;
};

}  // namespace

void review(const Job& job, const verify::Options& gate,
            const std::function<void(const Update&)>& tell) {
  try {
    Review(job, gate, tell).run();
  } catch (const Failure& failure) {
    Update update;
    for (const auto& entry : job.open) {
      if (std::ranges::count(job.files, entry.first) == 0 && job.open.size() > 1) continue;
      update.findings.push_back(
          {Stage::Sorts, Finding::Kind::Error, {entry.first, {}}, {}, failure.what()});
    }
    tell(update);
  }
  for (const Stage stage : {Stage::Sorts, Stage::Types, Stage::Proofs}) tell({stage, true});
}

}  // namespace skerry::lsp
