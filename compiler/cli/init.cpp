// `skerry init`.
#include <fmt/format.h>

#include "compiler/cli/commands.hpp"
#include "support/command_line.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"

namespace skerry {
extern const std::span<const EmbeddedFile> starter_files;
}  // namespace skerry

namespace skerry::cli {

namespace fs = std::filesystem;

int start_project(const Arguments& arguments) {
  const fs::path& folder = arguments.files[0];
  std::error_code error;
  for (const EmbeddedFile& file : starter_files) {
    const fs::path path = folder / file.name;
    if (fs::exists(fs::symlink_status(path, error)))
      throw Failure(fmt::format("'{}' exists already, so nothing was written", path.string()));
  }
  const bool is_new = fs::create_directories(folder, error);
  if (error) throw Failure(fmt::format("cannot create '{}': {}", folder.string(), error.message()));
  try {
    for (const EmbeddedFile& file : starter_files) replace_file(folder / file.name, file.text);
  } catch (const Failure&) {
    for (const EmbeddedFile& file : starter_files) fs::remove(folder / file.name, error);
    if (is_new) fs::remove(folder, error);
    throw;
  }
  write_output(
      fmt::format("To prove its rules, build it and test it:\n\n"
                  "  cd {}\n"
                  "  cmake -B build -DSkerry_ROOT={}\n"
                  "  cmake --build build\n"
                  "  ctest --test-dir build\n",
                  shell_word((folder.string().starts_with('-') ? "." / folder : folder).string()),
                  shell_word(driver::installation().string())));
  return 0;
}

}  // namespace skerry::cli
