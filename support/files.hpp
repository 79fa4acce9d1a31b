// Reading and writing whole files, with failures that name their cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace skerry {

// Wrong usage or an I/O failure. Both programs print it and exit with status 2.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t max_file_size = std::size_t{256} << 20;

std::string read_file(const std::filesystem::path& path);

// Replaces the file atomically, and leaves it alone if it already holds `contents`.
void replace_file(const std::filesystem::path& path, std::string_view contents);

// Writes to standard output at once, so that a full disk or a closed pipe is a `Failure`.
void write_output(std::string_view text);

// Writes to standard error. Nothing is left to report a failure to.
void write_error(std::string_view text);

// A private directory that is removed with its contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace skerry
