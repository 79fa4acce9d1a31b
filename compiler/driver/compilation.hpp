// The stages that every command starts with.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "compiler/match/tree.hpp"
#include "dsl/loader.hpp"

namespace skerry::driver {

// The folder that holds this program's `bin`, wherever it has been moved, and the libraries there.
std::filesystem::path installation();
std::filesystem::path library_directory();
// Where proofs are kept, by the environment. Empty if it names no place.
std::filesystem::path default_cache();

struct Compilation {
  // Parses, checks sorts and types, checks for overlap, and builds the decision trees. It stops
  // after the first stage that reports an error.
  Compilation(std::span<const std::filesystem::path> files, const std::filesystem::path& libraries,
              const semantics::Model::Options& options, const dsl::Amendments& amendments = {});

  // Reports each term, sketch, goal, theorem or proof that is ill formed.
  void check_theory();

  // Throws `Failure` if writing to `output` would replace one of the files that were read.
  void protect_sources(const std::filesystem::path& output) const;
  // None if it was not read.
  FileId find_source(const std::filesystem::path& path) const;

  dsl::Program program;
  Diagnostics diagnostics;
  std::unique_ptr<semantics::Model> model;
  match::Forest forest;
  std::string closing_remark;  // For standard error, after the diagnostics.
};

}  // namespace skerry::driver
