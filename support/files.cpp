#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/terminal.hpp"

namespace skerry {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw Failure(fmt::format("cannot {} '{}': {}", action, path.string(),
                            std::generic_category().message(error)));
}

// Returns 0, or the number of the error.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(written);
  }
  return 0;
}

int write_path(const fs::path& path, int flags, std::string_view contents) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (descriptor < 0) return errno;
  const int error = write_all(descriptor, contents);
  return ::close(descriptor) != 0 && error == 0 ? errno : error;
}

}  // namespace

std::string read_file(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("read", path, errno);
  std::string contents;
  std::array<char, 1 << 16> buffer;
  int error = 0;
  struct stat status{};
  bool too_large =
      ::fstat(descriptor, &status) == 0 && static_cast<std::size_t>(status.st_size) > max_file_size;
  if (!too_large) contents.reserve(status.st_size);
  while (error == 0 && !too_large) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count > 0) contents.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) error = errno;
    too_large = contents.size() > max_file_size;
  }
  ::close(descriptor);
  if (error != 0) fail("read", path, error);
  if (too_large) {
    throw Failure(fmt::format("cannot read '{}': it is larger than the limit of {} MiB",
                              path.string(), max_file_size >> 20));
  }
  return contents;
}

void replace_file(const fs::path& path, std::string_view contents) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  // A device or a pipe must not be replaced by a regular file.
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (const int error = write_path(path, 0, contents)) fail("write", path, error);
    return;
  }
  const bool exists = fs::exists(status);
  if (exists && fs::file_size(path, ignored) == contents.size() && read_file(path) == contents) {
    return;
  }
  // Renaming over a symbolic link would replace the link, not the file that it names.
  const fs::path target = exists ? fs::canonical(path) : path;
  static std::atomic<unsigned> serial = 0;
  const fs::path temporary =
      target.parent_path() / fmt::format(".skerry-{}-{}.tmp", ::getpid(), serial++);
  int error = write_path(temporary, O_CREAT | O_TRUNC, contents);
  if (error == 0 && exists) fs::permissions(temporary, status.permissions(), ignored);
  if (error == 0 && ::rename(temporary.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    fs::remove(temporary, ignored);
    fail("write", path, error);
  }
}

void write_output(std::string_view text) {
  if (const int error = write_all(STDOUT_FILENO, text)) {
    throw Failure("cannot write to standard output: " + std::generic_category().message(error));
  }
}

void write_error(std::string_view text) {
  static const bool has_colour = wants_colour();
  write_all(STDERR_FILENO, has_colour ? coloured(text) : text);
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = (fs::temp_directory_path() / "skerry-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail("create", name, errno);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace skerry
