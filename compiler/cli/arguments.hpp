// The command line of `skerry`.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/cli/extract.hpp"
#include "compiler/cli/saturate.hpp"
#include "compiler/cli/synthesize.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::cli {

struct Arguments {
  std::vector<std::string> words;  // As they were given.
  std::string command;
  std::vector<std::filesystem::path> files;
  bool deny_warnings = false;
  semantics::Model::Options model;
  verify::Options gate;
  ExtractArguments extract;
  SaturateArguments saturate;
  SynthesisArguments synthesis;

  // For `verify`.
  bool json = false;
  bool github = false;
  bool trusted = false;
  bool uncovered = false;
  std::filesystem::path sarif;
  std::filesystem::path smtlib;

  // For `test`.
  bool untested = false;

  // For `try`.
  std::string term;
  std::vector<std::string> why_not;
  std::vector<std::string> affirmed;
  unsigned steps = 100;

  // For `fmt`.
  bool only_checks = false;

  // For `report`.
  std::vector<std::string> firings;

  // For `gen`.
  std::filesystem::path output;
  std::filesystem::path depfile;
  std::filesystem::path depfile_target;
  std::string name_space = "rules";
  std::vector<std::string> includes;
  std::filesystem::path base;
  std::string base_namespace;
  std::string dot;
  bool no_verify = false;
  bool line_directives = false;
  bool skeleton = false;
  bool spec_tests = false;
  bool evaluator = false;
};

// Returns nothing once it has printed the help or the version. Throws `Failure` for wrong usage.
std::optional<Arguments> parse_arguments(std::span<char*> words);

}  // namespace skerry::cli
