#include "support/source.hpp"

#include <algorithm>

#include "support/lines.hpp"

namespace skerry {
namespace {

void append_utf8(std::string& out, char32_t code) {
  const int trailing = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  const unsigned lead = trailing == 0 ? 0 : 0xff80U >> trailing;
  out += static_cast<char>(lead | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  }
}

std::string from_utf16(std::string_view text, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto high = static_cast<unsigned char>(text[at + (big_endian ? 0 : 1)]);
    const auto low = static_cast<unsigned char>(text[at + (big_endian ? 1 : 0)]);
    return high << 8 | low;
  };
  std::string out;
  for (std::size_t at = 2; at + 1 < text.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xfc00) == 0xd800 && at + 3 < text.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(out, code);
  }
  return out;
}

// The length of the UTF-8 sequence that starts `text`, or 0 if there is none.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  const std::size_t length = 2 + int{byte(0) >= 0xe0} + int{byte(0) >= 0xf0};
  if (text.size() < length) return 0;
  char32_t code = byte(0) & (0x7f >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    if (length == 0) append_utf8(out, static_cast<unsigned char>(text[0]));
    out += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

FileId Sources::add(std::string path, std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  } else if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    text = from_utf16(text, text[0] == '\xfe');
  }
  std::vector<std::uint32_t> starts = line_starts(text);
  files_.push_back({std::move(path), std::move(text), std::move(starts)});
  return FileId(files_.size() - 1);
}

Position Sources::position(Location location) const {
  const File& file = files_[location.file.index()];
  const auto next = std::ranges::upper_bound(file.line_starts, location.offset);
  std::string_view before = text({location.file, next[-1], location.offset - next[-1]});
  unsigned column = 1;
  for (; !before.empty(); ++column) {
    before.remove_prefix(std::max<std::size_t>(sequence_length(before), 1));
  }
  return {static_cast<unsigned>(next - file.line_starts.begin()), column};
}

Location Sources::line(Location location) const {
  const File& file = files_[location.file.index()];
  const std::uint32_t start = std::ranges::upper_bound(file.line_starts, location.offset)[-1];
  const std::size_t end = std::min(file.text.find_first_of("\r\n", start), file.text.size());
  return {location.file, start, static_cast<std::uint32_t>(end - start)};
}

}  // namespace skerry
