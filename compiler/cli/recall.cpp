#include "compiler/cli/recall.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "compiler/driver/compilation.hpp"
#include "compiler/verify/cache.hpp"
#include "compiler/verify/solver.hpp"
#include "dsl/loader.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

namespace fs = std::filesystem;

// Where a run with these arguments is kept. Empty if it writes files, or if it reads a stream,
// which cannot be read twice.
fs::path entry_path(const Arguments& arguments) {
  std::error_code error;
  const auto is_file = [&](const fs::path& path) { return fs::is_regular_file(path, error); };
  if (arguments.command != "verify" || arguments.gate.cache.empty() || !arguments.sarif.empty() ||
      !arguments.smtlib.empty() || !std::ranges::all_of(arguments.files, is_file))
    return {};
  std::string text = fs::current_path(error).string();
  for (const std::string& word : arguments.words) text += fmt::format("\n{} {}", word.size(), word);
  return arguments.gate.cache / ("run" + verify::digest(text));
}

// A hash of all that decides a run, and of what it printed. No rebuilt or replaced program has the
// same inode and time of change.
std::string seal(const fs::path& path, const Sources& sources, std::string_view body) {
  struct stat self = {};
  if (stat("/proc/self/exe", &self) != 0) throw Failure("this program cannot be identified");
  std::string text = fmt::format("{} {} {} {} {} {} {}\n", path.filename().string(), self.st_dev,
                                 self.st_ino, self.st_size, self.st_ctim.tv_sec,
                                 self.st_ctim.tv_nsec, verify::Solver::version());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string_view name = sources.path(FileId(i));
    const std::string_view source = sources.text(FileId(i));
    text += fmt::format("{} {} {} {}", name.size(), name, source.size(), source);
  }
  return verify::digest(text.append(body));
}

}  // namespace

std::optional<Printed> recall_run(const Arguments& arguments) {
  const fs::path path = entry_path(arguments);
  std::error_code error;
  if (path.empty() || !fs::is_regular_file(path, error)) return std::nullopt;
  try {
    const std::string entry = read_file(path);
    const std::size_t line = entry.find('\n');
    if (line == std::string::npos) return std::nullopt;
    dsl::Program program;
    if (dsl::read_sources(arguments.files, driver::library_directory(), program).has_errors())
      return std::nullopt;
    const std::string body = entry.substr(line + 1);
    if (entry.substr(0, line) != seal(path, program.sources, body)) return std::nullopt;
    const std::size_t start = body.find('\n') + 1;
    const std::size_t length = std::stoul(body);
    return Printed{body.substr(start, length), body.substr(start + length)};
  } catch (const Failure&) {
    return std::nullopt;
  }
}

void remember_run(const Arguments& arguments, const Sources& sources, const Printed& printed) {
  const fs::path path = entry_path(arguments);
  if (path.empty()) return;
  const std::string body =
      fmt::format("{}\n{}{}", printed.errors.size(), printed.errors, printed.output);
  try {
    replace_file(path, fmt::format("{}\n{}", seal(path, sources, body), body));
  } catch (const Failure&) {
    return;  // The proofs themselves are kept, or else that has been reported.
  }
}

}  // namespace skerry::cli
