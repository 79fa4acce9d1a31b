#include "compiler/driver/tests.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::driver {
namespace {

using match::Datum;
using match::DatumId;

// Throws a `Mistake` if the test fails.
void run_test(const Compilation& compilation, std::size_t index, TestRun& run) {
  const dsl::Test& test = compilation.program.tests[index];
  const dsl::Rule& input = test.input;
  match::Data data(compilation.program);
  match::Interpreter interpreter(compilation.program, *compilation.model, compilation.forest, data);
  match::Interpreter::Scope scope = scope_of(compilation, index, data);
  std::vector<match::Interpreter::Result> fired;
  interpreter.on_result = [&](const match::Interpreter::Result& result) {
    fired.push_back(result);
    ++run.firings[compilation.program.rules[result.rule].syntax];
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
        run.tested.insert(rule.syntax);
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

}  // namespace

match::Interpreter::Scope scope_of(const Compilation& compilation, std::size_t test,
                                   match::Data& data) {
  const dsl::Rule& input = compilation.program.tests[test].input;
  const semantics::TestTypes& types = compilation.model->tests[test];
  match::Interpreter::Scope scope = {input, Store<dsl::VariableId, DatumId>(input.variables.size()),
                                     &types.sites};
  for (const dsl::VariableId id : input.variables.ids()) {
    const dsl::Variable& variable = input.variables[id];
    scope.variables[id] =
        data.add({Datum::Kind::Leaf, variable.sort, 0, types.leaves[id], {}, variable.name.text});
  }
  return scope;
}

TestRun run_tests(const Compilation& compilation, Diagnostics& diagnostics) {
  TestRun run;
  const std::vector<dsl::Test>& tests = compilation.program.tests;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    try {
      run_test(compilation, i, run);
    } catch (const Mistake& mistake) {
      ++run.failed;
      Diagnostic& error = diagnostics.error(tests[i].input.location, mistake.message);
      if (mistake.location != error.location) error.note(mistake.location, "it is declared here");
    }
  }
  return run;
}

}  // namespace skerry::driver
