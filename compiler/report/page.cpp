// All that the page says is in its HTML. Its script only hides rows and reorders them.
#include "compiler/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/report/verdicts.hpp"
#include "dsl/outline.hpp"
#include "support/embedded.hpp"

namespace skerry {
extern const std::span<const EmbeddedFile> page_assets;
}  // namespace skerry

namespace skerry::report {
namespace {

using dsl::Form;
using verify::Outcome;
using verify::State;

constexpr std::size_t max_types_shown = 40;
constexpr std::size_t max_diagnostics_shown = 1000;

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : valid_utf8(text)) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(c));
    } else if (c != '\r') {
      out += c >= 0 && c < ' ' && c != '\n' && c != '\t' ? '?' : c;
    }
  }
  return out;
}

std::string_view asset(std::string_view name) {
  return std::ranges::find(page_assets, name, &EmbeddedFile::name)->text;
}

std::string row_of(std::string_view name, std::string_view value) {
  return fmt::format("<tr><th>{}<td>{}", escaped(name), escaped(value));
}

std::string listed(std::span<const std::string> types) {
  const std::size_t shown = std::min(types.size(), max_types_shown);
  return fmt::format(
      "{}{}", fmt::join(types.first(shown), "; "),
      shown < types.size() ? fmt::format("; and {} more", types.size() - shown) : "");
}

std::string table_of(const verify::Counterexample& found) {
  std::string out = "<table class=counterexample><caption>Counterexample</caption>";
  for (const verify::Valuation* part : {&found.inputs, &found.subterms}) {
    for (const auto& [name, value] : *part) out += row_of(name, value);
  }
  if (!found.left.empty()) out += row_of("left", found.left) + row_of("right", found.right);
  if (!found.holds_at.empty()) out += row_of("it holds at", listed(found.holds_at));
  return out + "</table>";
}

class Writer {
 public:
  explicit Writer(const Page& page)
      : page_(page), program_(page.program), sources_(page.program.sources) {
    for (const dsl::Rule& rule : program_.rules)
      syntaxes_.emplace(std::pair(rule.location, rule.name), rule.syntax);
  }

  std::string write() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (!program_.imported.contains(FileId(i))) names.push_back(file_name(FileId(i)));
    }
    const std::string title = escaped(fmt::to_string(fmt::join(names, ", ")));
    std::string out = fmt::format(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<title>{0}: Skerry's report</title>\n<style>\n{1}</style>\n"
        "<header><h1>{0}</h1>\n{2}</header>\n<main>\n",
        title, asset("page.css"), verdict());
    // A failed proof has its place among the rules, so the errors lead only if there are no rules.
    if (page_.verdicts) out += rules(*page_.verdicts);
    out += diagnostics();
    if (page_.verdicts) out += trusted();
    return out +
           fmt::format("</main>\n<footer>Skerry {}, with {}</footer>\n<script>\n{}</script>\n",
                       page_.version, escaped(verify::Solver::version()), asset("page.js"));
  }

 private:
  // A shipped library goes by its own name, wherever it is installed.
  std::string file_name(FileId file) const {
    const std::string path = project_path(sources_, file);
    const std::filesystem::path whole = path;
    return whole.is_absolute() ? (whole.parent_path().filename() / whole.filename()).string()
                               : path;
  }

  std::string place(Location at) const {
    return escaped(fmt::format("{}:{}", file_name(at.file), sources_.position(at).line));
  }

  std::string verdict() const {
    if (!page_.verdicts)
      return "<p class=\"verdict failed\">The rules have errors, so nothing was proved.</p>\n";
    const verify::Report& report = *page_.verdicts;
    std::string out = fmt::format(
        "<p class=\"verdict {}\">{}. {} of {} tests pass.</p>\n<nav><a href=#rules>Rules</a> "
        "<a href=#diagnostics>Diagnostics</a> <a href=#trusted>Trusted base</a></nav>\n",
        page_.diagnostics.has_errors() ? "failed" : "passed", count_states(report),
        program_.tests.size() - page_.failed_tests, program_.tests.size());
    for (const std::vector<std::string>& list : {skips(report), page_.caveats}) {
      for (const std::string& line : list) out += fmt::format("<p>{}</p>\n", escaped(line));
    }
    return out;
  }

  // The text of a form, moved to the left margin.
  std::string text_of(const Form& form) const {
    const std::size_t margin = sources_.position(form.location).column - 1;
    std::string out;
    std::size_t skipped = margin;
    for (const char c : sources_.text(form.location)) {
      if (skipped < margin && (c == ' ' || c == '\t')) {
        ++skipped;
        continue;
      }
      skipped = c == '\n' ? 0 : margin;
      out += c;
    }
    return out;
  }

  // What a `for` has put for its variables, in the row whose first word is `entry`.
  std::string bindings(const Form& repetition, std::string_view entry) const {
    const Form& names = repetition.parts[1];
    for (const Form& row : repetition.parts[2].parts) {
      const std::string_view text = sources_.text(row.location);
      if (std::less()(entry.data(), text.data()) ||
          !std::less()(entry.data(), text.data() + text.size()))
        continue;
      if (!names.is_list()) return fmt::format(";; {} = {}\n", names.word, text_of(row));
      std::string out;
      for (std::size_t i = 0; i < std::min(names.parts.size(), row.parts.size()); ++i)
        out += fmt::format(";; {} = {}\n", names.parts[i].word, text_of(row.parts[i]));
      return out;
    }
    return "";
  }

  std::string source_of(Location at, const dsl::RuleSyntax* syntax) {
    const dsl::Outline& outline = outlines_.try_emplace(at.file, sources_, at.file).first->second;
    std::string out;
    std::size_t depth = 0;
    for (const Form* form : outline.path_to(at.offset)) {
      if (form->head() != "for" || form->parts.size() < 3) return out + text_of(*form);
      if (syntax != nullptr && depth < syntax->row.size())
        out += bindings(*form, syntax->row[depth++]);
    }
    return out;
  }

  std::string facts_of(const Outcome& outcome, std::string_view kind) const {
    std::string out = "<table>";
    if (outcome.state != State::Proved)
      out += row_of("why", (outcome.state == State::Assumed ? "" : "it ") + outcome.reason);
    if (outcome.is_helper) {
      out += row_of("proof", "as a part of the rules that call it");
    } else if (outcome.state <= State::Assumed && kind.empty()) {
      out += row_of("relation", outcome.is_equality ? "equality" : "refinement");
    }
    if (!outcome.types.empty()) out += row_of("types", listed(outcome.types));
    if (outcome.obligations > 0) out += row_of("paths", std::to_string(outcome.obligations));
    for (const Diagnostic::Note& note : outcome.notes)
      out += fmt::format("<tr><th>{}<td>{}", place(note.location), escaped(note.message));
    return out + "</table>" + (outcome.counterexample ? table_of(*outcome.counterexample) : "");
  }

  // `kind` is empty for a rule.
  std::string entry(const Outcome& outcome, std::string_view kind) {
    const auto known = syntaxes_.find({outcome.location, outcome.name});
    const dsl::RuleSyntax* syntax = known == syntaxes_.end() ? nullptr : known->second;
    const auto count = [&](const auto& counts, const auto& key) {
      const auto found = counts.find(key);
      return kind.empty() ? std::to_string(found == counts.end() ? 0 : found->second) : "";
    };
    const std::string in_tests = count(page_.firings_in_tests, syntax);
    const std::string in_host = page_.firings ? count(*page_.firings, outcome.name) : "";
    const std::string time = outcome.is_helper   ? ""
                             : outcome.is_cached ? "cached"
                                                 : fmt::format("{:.1f} ms", 1000 * outcome.seconds);
    return fmt::format(
        "<details data-state={0} data-file=\"{1}\" data-time={2:.4f} data-fired=\"{3}\"{4}>"
        "<summary><span class=\"state {0}\">{0}</span><b>{5}{6}</b><span class=place>{7}</span>"
        "<span>{8}</span><span>{9}</span>{10}</summary><pre>{11}</pre>{12}</details>\n",
        name_of(outcome.state), escaped(file_name(outcome.location.file)), outcome.seconds,
        page_.firings ? in_host : in_tests, outcome.state > State::Assumed ? " open" : "",
        escaped(outcome.name), kind.empty() ? "" : fmt::format(" <i>{}</i>", kind),
        place(outcome.location), time, in_tests,
        page_.firings ? fmt::format("<span>{}</span>", in_host) : "",
        escaped(source_of(outcome.location, syntax)), facts_of(outcome, kind));
  }

  std::string rules(const verify::Report& report) {
    std::vector<std::pair<const Outcome*, std::string_view>> all;
    for (const Outcome& outcome : report.rules) all.emplace_back(&outcome, "");
    for (const Outcome& outcome : report.lemmas) all.emplace_back(&outcome, "lemma");
    for (const Outcome& outcome : report.laws) all.emplace_back(&outcome, "commutes");
    std::ranges::stable_sort(all, std::greater(), [](const auto& e) { return e.first->state; });
    std::string out = fmt::format(
        "<section id=rules{}><h2>Rules</h2>\n{}<div class=heading><span>state</span><b>name</b>"
        "<span class=place>place</span><span>proof</span><span>in tests</span>{}</div>\n"
        "<div id=list>\n",
        page_.firings ? " class=counted" : "", asset("controls.html"),
        page_.firings ? "<span>fired</span>" : "");
    for (const auto& [outcome, kind] : all) out += entry(*outcome, kind);
    return out + "</div></section>\n";
  }

  std::string diagnostics() const {
    std::vector<Diagnostic> all = page_.diagnostics.all();
    const auto key = [](const Diagnostic& d) {
      return std::tie(d.severity, d.location, d.message);
    };
    std::ranges::sort(all, {}, key);
    all.erase(std::ranges::unique(all, {}, key).begin(), all.end());
    std::string out = "<section id=diagnostics><h2>Diagnostics</h2>\n<table>\n";
    for (const Diagnostic& d : std::span(all).first(std::min(all.size(), max_diagnostics_shown))) {
      out += fmt::format("<tr><td><span class=\"state {0}\">{0}</span><td class=place>{1}<td>{2}\n",
                         name_of(d.severity), place(d.location), escaped(d.message));
    }
    out += all.empty() ? "</table><p>There are none.</p>" : "</table>";
    if (all.size() > max_diagnostics_shown)
      out += fmt::format("<p>{} more are not shown.</p>", all.size() - max_diagnostics_shown);
    return out + "</section>\n";
  }

  std::string trusted() const {
    std::string out =
        "<section id=trusted><h2>Trusted base</h2>\n"
        "<p>The proofs rest on Z3, on Skerry, and on these.</p>\n<table>\n";
    for (const verify::Trusted& part : page_.trusted) {
      out += fmt::format("<tr><td>{}<td><b>{}</b><td class=place>{}<td>{}\n", part.kind,
                         escaped(part.name), place(part.location), escaped(part.remark));
    }
    return out + "</table></section>\n";
  }

  const Page& page_;
  const dsl::Program& program_;
  const Sources& sources_;
  std::map<std::pair<Location, std::string_view>, const dsl::RuleSyntax*> syntaxes_;
  std::map<FileId, dsl::Outline> outlines_;
};

}  // namespace

std::string html(const Page& page) { return Writer(page).write(); }

}  // namespace skerry::report
