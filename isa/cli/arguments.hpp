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
  std::filesystem::path output;  // "-" is standard output.
  const isa::Target* target = nullptr;
  bool optimise = true;
  std::vector<aegraph::Pass> passes = aegraph::default_passes();
  bool check_cfg = false;
  bool dot = false;
  bool strict = false;
  bool stats = false;
  bool interpret = false;
  bool assembly = false;
  std::vector<std::string> clang_flags;
  std::vector<std::string> linker_flags;
  std::vector<std::string> program_arguments;

  // The file's extension, such as ".clif".
  std::string kind() const;
};

// Empty if it printed help or the version. Throws `Failure`.
std::optional<Arguments> parse_arguments(std::span<char*> words);

}  // namespace skerry::cc
