// The command line of `skerry-cc`.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/lower/target.hpp"
#include "runtime/aegraph/pipeline.hpp"

namespace skerry::cc {

struct Arguments {
  std::string command;
  std::filesystem::path file;
  std::filesystem::path output;       // "-" is standard output.
  std::optional<isa::Target> target;  // With its features. Parsing always sets it.
  bool optimise = true;
  std::vector<aegraph::Pass> passes = aegraph::default_passes();
  std::vector<std::filesystem::path> rules;
  bool check_cfg = false;
  bool dot = false;
  bool dot_aegraph = false;
  bool terms = false;
  bool trace = false;
  std::optional<std::size_t> fuel;
  std::size_t saturation_nodes = 0;  // For each block, or 0 without --saturate.
  bool strict = false;
  bool stats = false;
  bool interpret = false;
  bool assembly = false;
  std::vector<std::string> clang_flags;
  std::vector<std::string> linker_flags;
  std::vector<std::string> program_arguments;

  // The file's extension, such as ".clif".
  std::string kind() const;
  // Whether it is of a kind that goes through the rules.
  bool is_source() const;
};

// Empty if it printed help or the version. Throws `Failure`.
std::optional<Arguments> parse_arguments(std::span<char*> words);

// The same for options of `compile` alone. The caller gives the file and the output.
std::optional<Arguments> parse_compile_options(std::vector<std::string> words);
// How many values follow `--NAME`, if that is an option of `compile`.
std::optional<unsigned> values_of_option(const std::string& name);

}  // namespace skerry::cc
