// Places as an editor counts them: lines from 0, and within a line, UTF-16 units from 0.
#pragma once

#include <filesystem>
#include <map>

#include "dsl/outline.hpp"

namespace skerry::lsp {

using Path = std::filesystem::path;  // Always a `dsl::identity_of`.

struct Point {
  unsigned line = 0;
  unsigned character = 0;

  friend auto operator<=>(const Point&, const Point&) = default;
};

struct Range {
  Point start;
  Point end;

  bool shares_a_line_with(const Range& other) const {
    return start.line <= other.end.line && other.start.line <= end.line;
  }
  friend auto operator<=>(const Range&, const Range&) = default;
};

struct Place {
  Path path;
  Range range;

  friend auto operator<=>(const Place&, const Place&) = default;
};

class Lines {
 public:
  explicit Lines(std::string_view text);

  Point point(std::size_t offset) const;
  // A point past the end of its line, or of the text, stands for that end.
  std::uint32_t offset(Point point) const;

 private:
  std::string_view text_;
  std::vector<std::uint32_t> starts_;
};

// The paths, lines and outlines of some sources, each worked out when it is first wanted.
class Layout {
 public:
  explicit Layout(const Sources& sources) : sources(sources) {}

  const Path& path(FileId file);
  // None if no source has this path.
  FileId find(const Path& wanted);
  const Lines& lines(FileId file);
  const dsl::Outline& outline(FileId file);
  Place place(Location location);
  // The outermost form around a location. Null if there is none.
  const dsl::Form* definition(Location location);

  const Sources& sources;

 private:
  std::map<FileId, Path> paths_;
  std::map<FileId, Lines> lines_;
  std::map<FileId, dsl::Outline> outlines_;
};

}  // namespace skerry::lsp
