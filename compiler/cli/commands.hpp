// Each command, given a compilation that has no errors. A command adds its own diagnostics to the
// compilation's, and returns what to print on standard output after them.
#pragma once

#include <string>

#include "compiler/cli/arguments.hpp"
#include "compiler/cli/compilation.hpp"

namespace skerry::cli {

std::string generate(const Arguments& arguments, Compilation& compilation);
std::string verify_rules(const Arguments& arguments, Compilation& compilation);
std::string run_tests(const Arguments& arguments, Compilation& compilation);
std::string run_saturation(const Arguments& arguments, Compilation& compilation);

// Reports each term, sketch, goal, theorem or proof that is ill formed.
void check_theory(Compilation& compilation);

// Runs the proof gate, and says so if its proofs could not be kept.
verify::Report prove(const Arguments& arguments, Compilation& compilation);

// Whether the diagnostics so far make the exit status 1.
bool has_failed(const Arguments& arguments, const Compilation& compilation);

}  // namespace skerry::cli
