// `skerry report`.
#include <fmt/format.h>

#include <sstream>

#include "compiler/cli/commands.hpp"
#include "compiler/driver/tests.hpp"
#include "compiler/report/page.hpp"
#include "compiler/report/verdicts.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

// Lines of a count and a name are summed. Any other line is passed over, so that a whole log will
// do.
void read_firings(const std::string& path, std::map<std::string, std::uint64_t>& counts) {
  Sources sources;
  std::istringstream lines(std::string(sources.text(sources.add(path, read_file(path)))));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string count;
    std::string name;
    std::string more;
    if (!(words >> count >> name) || words >> more) continue;
    const std::optional<U128> number = parse_digits(count, 10);
    if (number && *number >> 64 == 0) counts[name] += static_cast<std::uint64_t>(*number);
  }
}

}  // namespace

std::string write_report(const Arguments& arguments, Compilation& compilation) {
  compilation.protect_sources(arguments.output);
  const dsl::Program& program = compilation.program;
  report::Page page = {program, compilation.diagnostics, SKERRY_VERSION};
  if (!arguments.firings.empty()) page.firings.emplace();
  for (const std::string& path : arguments.firings) read_firings(path, *page.firings);

  Verification done = run_verification(arguments, compilation);
  if (done.has_run) {
    const driver::TestRun run = driver::run_tests(compilation, compilation.diagnostics);
    page.failed_tests = run.failed;
    page.firings_in_tests = run.firings;
    page.trusted = std::move(*done.trusted);
    page.verdicts = std::move(done.report);
    compilation.closing_remark = report::summary(program.sources, *page.verdicts);
  }
  if (arguments.model.trusts_provides) page.caveats.emplace_back(report::provides_caveat);
  if (page.firings && page.verdicts) {
    std::map<std::string, std::uint64_t> strangers = *page.firings;
    for (const dsl::Rule& rule : program.rules) strangers.erase(std::string(rule.name));
    if (!strangers.empty()) {
      compilation.closing_remark += fmt::format(
          "skerry: warning: {} of the names in --firings are of no rule here, such as '{}'\n",
          strangers.size(), valid_utf8(strangers.begin()->first));
    }
  }
  std::string text = report::html(page);
  if (arguments.output == "-") return text;
  replace_file(arguments.output, text);
  return "";
}

}  // namespace skerry::cli
