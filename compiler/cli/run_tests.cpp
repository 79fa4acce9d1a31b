// `skerry test`.
#include <fmt/format.h>

#include "compiler/cli/commands.hpp"
#include "compiler/driver/tests.hpp"
#include "compiler/match/samples.hpp"

namespace skerry::cli {
namespace {

std::size_t report_untested(Compilation& compilation, std::set<const dsl::RuleSyntax*> tested) {
  const dsl::Program& program = compilation.program;
  std::size_t count = 0;
  for (const dsl::RuleId id : program.rules.ids()) {
    const dsl::Rule& rule = program.rules[id];
    if (!tested.insert(rule.syntax).second) continue;
    ++count;
    Diagnostic& error = compilation.diagnostics.error(
        rule.location, fmt::format("no test fires the rule '{}'", rule.name));
    const std::string example = suggest_test(program, *compilation.model, compilation.forest, id);
    if (!example.empty()) error.detail = fmt::format("        this would: {}\n", example);
  }
  return count;
}

}  // namespace

std::string run_tests(const Arguments& arguments, Compilation& compilation) {
  const driver::TestRun run = driver::run_tests(compilation, compilation.diagnostics);
  std::string text = fmt::format("{} passed, {} failed",
                                 compilation.program.tests.size() - run.failed, run.failed);
  if (arguments.untested)
    text += fmt::format(", {} rules untested", report_untested(compilation, run.tested));
  return text + "\n";
}

}  // namespace skerry::cli
