// The stages that every command starts with.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "compiler/match/tree.hpp"

namespace skerry::cli {

// Where the shipped libraries are: beside this program, wherever it has been moved.
std::filesystem::path library_directory();
// Where proofs are kept, by the environment. Empty if it names no place.
std::filesystem::path default_cache();

struct Compilation {
  // Parses, checks sorts and types, checks for overlap, and builds the decision trees. It stops
  // after the first stage that reports an error.
  Compilation(std::span<const std::filesystem::path> files, const std::filesystem::path& libraries,
              const semantics::Model::Options& options);

  dsl::Program program;
  Diagnostics diagnostics;
  std::unique_ptr<semantics::Model> model;
  match::Forest forest;
  std::string closing_remark;  // For standard error, after the diagnostics.
};

}  // namespace skerry::cli
