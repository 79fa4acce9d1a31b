// `skerry test`.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/cli/commands.hpp"
#include "compiler/match/interpreter.hpp"
#include "compiler/match/samples.hpp"

namespace skerry::cli {
namespace {

using match::Datum;
using match::DatumId;

using Tested = std::set<const dsl::RuleSyntax*>;

// Throws a `Mistake` if the test fails. It tests the rules that give the expected result, and those
// of other terms that fire on the way.
void run_test(const Compilation& compilation, const dsl::Test& test,
              const semantics::TestTypes& types, Tested& tested) {
  const dsl::Rule& input = test.input;
  match::Data data(compilation.program);
  match::Interpreter interpreter(compilation.program, *compilation.model, compilation.forest, data);
  match::Interpreter::Scope scope = {input, Store<dsl::VariableId, DatumId>(input.variables.size()),
                                     &types.sites};
  for (const dsl::VariableId id : input.variables.ids()) {
    const dsl::Variable& variable = input.variables[id];
    scope.variables[id] =
        data.add({Datum::Kind::Leaf, variable.sort, 0, types.leaves[id], {}, variable.name.text});
  }
  std::vector<match::Interpreter::Result> fired;
  interpreter.on_result = [&](const match::Interpreter::Result& result) {
    fired.push_back(result);
  };
  const std::vector<DatumId> results = interpreter.evaluate(scope, input.result);
  interpreter.on_result = nullptr;
  std::vector<DatumId> expected;
  if (test.expected) expected = interpreter.evaluate(scope, *test.expected);
  if (test.expected ? std::ranges::find_first_of(results, expected) != results.end()
                    : results.empty()) {
    for (const auto& [value, id, effects] : fired) {
      const dsl::Rule& rule = compilation.program.rules[id];
      const bool is_own = rule.term == input.result.term;
      if (is_own ? std::ranges::count(expected, value) > 0 : test.expected.has_value())
        tested.insert(rule.syntax);
    }
    return;
  }
  const auto show = [&](const std::vector<DatumId>& list) {
    std::string text;
    for (const DatumId id : list) text += (text.empty() ? "" : " and ") + data.show(id);
    return text.empty() ? "no result" : text;
  };
  throw Mistake{input.location,
                fmt::format("this test expects {}, but gives {}", show(expected), show(results))};
}

std::size_t report_untested(Compilation& compilation, Tested& tested) {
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
  Tested tested;
  const std::vector<dsl::Test>& tests = compilation.program.tests;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    try {
      run_test(compilation, tests[i], compilation.model->tests[i], tested);
    } catch (const Mistake& mistake) {
      ++failed;
      Diagnostic& error = compilation.diagnostics.error(tests[i].input.location, mistake.message);
      if (mistake.location != error.location) error.note(mistake.location, "it is declared here");
    }
  }
  std::string text = fmt::format("{} passed, {} failed", tests.size() - failed, failed);
  if (arguments.untested)
    text += fmt::format(", {} rules untested", report_untested(compilation, tested));
  return text + "\n";
}

}  // namespace skerry::cli
