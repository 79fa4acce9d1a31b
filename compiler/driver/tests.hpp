// The `(test ...)` forms, run on the decision trees.
#pragma once

#include "compiler/driver/compilation.hpp"
#include "compiler/match/interpreter.hpp"

namespace skerry::driver {

struct TestRun {
  std::size_t failed = 0;
  // The rules that give a test's expected result, and those of other terms that fire on the way.
  std::set<const dsl::RuleSyntax*> tested;
  std::map<const dsl::RuleSyntax*, std::size_t> firings;
};

// The scope of one test's input, with a leaf for each of its names.
match::Interpreter::Scope scope_of(const Compilation& compilation, std::size_t test,
                                   match::Data& data);

// Each failure is also an error.
TestRun run_tests(const Compilation& compilation, Diagnostics& diagnostics);

}  // namespace skerry::driver
