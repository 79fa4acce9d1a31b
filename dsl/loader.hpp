// Files to checked program: the front end's entry point.
#pragma once

#include <filesystem>
#include <span>

#include "dsl/program.hpp"
#include "support/diagnostics.hpp"

namespace skerry::dsl {

inline constexpr std::size_t max_import_depth = 200;

// Reads the files and all that they import, each once, and checks them into `program`. Its sources
// are always valid; the rest only if no error was reported. `(import NAME)` reads
// `libraries/NAME/NAME.rules`. Throws `Failure` if one of `files` cannot be read.
void load(std::span<const std::filesystem::path> files, const std::filesystem::path& libraries,
          Program& program, Diagnostics& diagnostics);

// Only reads and parses them. Returns whether they are well formed.
bool read_sources(std::span<const std::filesystem::path> files,
                  const std::filesystem::path& libraries, Program& program);

}  // namespace skerry::dsl
