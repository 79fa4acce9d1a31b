// Files to checked program: the front end's entry point.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "dsl/program.hpp"
#include "support/diagnostics.hpp"

namespace skerry::dsl {

inline constexpr std::size_t max_import_depth = 200;

// One name for a file, however it is reached.
std::filesystem::path identity_of(const std::filesystem::path& path);
// The file that `(import NAME)` reads.
std::filesystem::path library_file(const std::filesystem::path& libraries, std::string_view name);

// Changes to a program that are in no file.
struct Amendments {
  std::map<std::filesystem::path, std::string> texts{};  // For the files of these identities.
  std::function<void(Program&, Diagnostics&)> before_check{};
};

// Reads the files and all that they import, each once, and checks them into `program`. Its sources
// are always valid; the rest only if no error was reported. Throws `Failure` if one of `files`
// cannot be read.
void load(std::span<const std::filesystem::path> files, const std::filesystem::path& libraries,
          Program& program, Diagnostics& diagnostics, const Amendments& amendments = {});

// Only reads and parses them, and leaves out each definition that is ill formed.
Diagnostics read_sources(std::span<const std::filesystem::path> files,
                         const std::filesystem::path& libraries, Program& program,
                         const Amendments& amendments = {});

}  // namespace skerry::dsl
