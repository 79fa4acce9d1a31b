#include "compiler/lsp/text.hpp"

#include <algorithm>

#include "dsl/loader.hpp"
#include "support/lines.hpp"

namespace skerry::lsp {
namespace {

// Those of a character are counted at its first byte.
unsigned units_of(unsigned char byte) { return (byte & 0xc0) == 0x80 ? 0 : byte >= 0xf0 ? 2 : 1; }

}  // namespace

Lines::Lines(std::string_view text) : text_(text), starts_(line_starts(text)) {}

Point Lines::point(std::size_t offset) const {
  const auto line = std::ranges::upper_bound(starts_, offset) - 1;
  Point out = {static_cast<unsigned>(line - starts_.begin())};
  for (const char byte : text_.substr(*line, offset - *line)) out.character += units_of(byte);
  return out;
}

std::uint32_t Lines::offset(Point point) const {
  if (point.line >= starts_.size()) return text_.size();
  std::uint32_t at = starts_[point.line];
  for (unsigned units = 0; at < text_.size() && text_[at] != '\n' && text_[at] != '\r'; ++at) {
    if (units >= point.character && units_of(text_[at]) > 0) break;
    units += units_of(text_[at]);
  }
  return at;
}

const Path& Layout::path(FileId file) {
  const auto [entry, added] = paths_.try_emplace(file);
  if (added) entry->second = dsl::identity_of(sources.path(file));
  return entry->second;
}

FileId Layout::find(const Path& wanted) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (path(FileId(i)) == wanted) return FileId(i);
  }
  return {};
}

const Lines& Layout::lines(FileId file) {
  return lines_.try_emplace(file, sources.text(file)).first->second;
}

const dsl::Outline& Layout::outline(FileId file) {
  return outlines_.try_emplace(file, sources, file).first->second;
}

Place Layout::place(Location location) {
  const Lines& all = lines(location.file);
  return {path(location.file),
          {all.point(location.offset), all.point(location.offset + location.length)}};
}

const dsl::Form* Layout::definition(Location location) {
  const std::vector<const dsl::Form*> forms = outline(location.file).path_to(location.offset);
  return forms.empty() ? nullptr : forms[0];
}

}  // namespace skerry::lsp
