// The options of `skerry synth` and `skerry superopt`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace skerry::cli {

struct SynthesisArguments {
  std::string task;          // "rewrites", "lowering", "mine" or "superopt".
  std::string command_line;  // For the head of a file of rules.
  std::optional<unsigned> size;
  unsigned width = 0;
  unsigned widest = 128;
  unsigned arguments = 3;
  unsigned limit = 2000;
  unsigned least_firings = 1;
  // Each of these is a list, with commas.
  std::string types;
  std::string operators;
  std::string without;
  std::string only;
  std::optional<std::string> constants;
  std::string term;
  std::vector<std::string> corpus;
  std::filesystem::path journal;
  bool generalises = false;
};

}  // namespace skerry::cli
