// The commands.
#pragma once

#include <string>

#include "compiler/cli/arguments.hpp"
#include "compiler/driver/compilation.hpp"
#include "compiler/verify/audit.hpp"

namespace skerry::cli {

using driver::Compilation;

// These load no program, and return the exit status.
int format_files(const Arguments& arguments);
int start_project(const Arguments& arguments);

// Each of these adds its own diagnostics to the compilation's, and returns what to print on
// standard output after them. Only the first two are given a compilation that has errors.
std::string verify_rules(const Arguments& arguments, Compilation& compilation);
std::string write_report(const Arguments& arguments, Compilation& compilation);
std::string generate(const Arguments& arguments, Compilation& compilation);
std::string run_tests(const Arguments& arguments, Compilation& compilation);
std::string try_term(const Arguments& arguments, Compilation& compilation);
std::string run_saturation(const Arguments& arguments, Compilation& compilation);
std::string prove_theorems(const Arguments& arguments, Compilation& compilation);
std::string synthesize(const Arguments& arguments, Compilation& compilation);

// Adds the term of `skerry try` to the program, as its last test.
void add_term_to_try(const Arguments& arguments, dsl::Program& program, Diagnostics& diagnostics);

// Runs the proof gate, and says so if its proofs could not be kept.
verify::Report prove(const Arguments& arguments, Compilation& compilation);

// All that `verify` finds out.
struct Verification {
  verify::Report report;
  std::optional<std::vector<verify::Trusted>> trusted;
  std::string remarks;
  bool has_run = false;  // It does not if the program has errors.
};
Verification run_verification(const Arguments& arguments, Compilation& compilation);

// Whether the diagnostics so far make the exit status 1.
bool has_failed(const Arguments& arguments, const Compilation& compilation);

}  // namespace skerry::cli
