// `skerry test`.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/cli/commands.hpp"
#include "compiler/match/interpreter.hpp"

namespace skerry::cli {
namespace {

using match::Datum;
using match::DatumId;

// Throws a `Mistake` if the test fails.
void run_test(const Compilation& compilation, const dsl::Test& test,
              const semantics::TestTypes& types) {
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
  const std::vector<DatumId> results = interpreter.evaluate(scope, input.result);
  std::vector<DatumId> expected;
  if (test.expected) expected = interpreter.evaluate(scope, *test.expected);
  if (test.expected ? std::ranges::find_first_of(results, expected) != results.end()
                    : results.empty())
    return;
  const auto show = [&](const std::vector<DatumId>& list) {
    std::string text;
    for (const DatumId id : list) text += (text.empty() ? "" : " and ") + data.show(id);
    return text.empty() ? "no result" : text;
  };
  throw Mistake{input.location,
                fmt::format("this test expects {}, but gives {}", show(expected), show(results))};
}

}  // namespace

std::string run_tests(Compilation& compilation) {
  const std::vector<dsl::Test>& tests = compilation.program.tests;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    try {
      run_test(compilation, tests[i], compilation.model->tests[i]);
    } catch (const Mistake& mistake) {
      ++failed;
      Diagnostic& error = compilation.diagnostics.error(tests[i].input.location, mistake.message);
      if (mistake.location != error.location) error.note(mistake.location, "it is declared here");
    }
  }
  return fmt::format("{} passed, {} failed\n", tests.size() - failed, failed);
}

}  // namespace skerry::cli
