// Source text, and places in it.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "support/id.hpp"

namespace skerry {

using FileId = Id<struct FileTag>;

struct Location {
  FileId file;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  friend auto operator<=>(const Location&, const Location&) = default;
};

struct Position {
  unsigned line = 0;    // From 1.
  unsigned column = 0;  // From 1, in characters.
};

// Owns the text of every file. Views of that text stay valid for as long as this object lives.
class Sources {
 public:
  // Drops a UTF-8 byte-order mark, and converts text that has a UTF-16 one.
  FileId add(std::string path, std::string text);

  std::size_t size() const { return files_.size(); }
  const std::string& path(FileId file) const { return files_[file.index()].path; }
  std::string_view text(FileId file) const { return files_[file.index()].text; }
  std::string_view text(Location location) const {
    return text(location.file).substr(location.offset, location.length);
  }
  Position position(Location location) const;
  // The line that holds `location`, without its line end.
  Location line(Location location) const;

 private:
  struct File {
    std::string path;
    std::string text;
    std::vector<std::uint32_t> line_starts;
  };
  std::deque<File> files_;
};

// `text` as valid UTF-8. A byte that is no part of a UTF-8 sequence is read as Latin-1.
std::string valid_utf8(std::string_view text);

}  // namespace skerry
