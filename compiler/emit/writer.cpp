#include "compiler/emit/writer.hpp"

#include <fmt/format.h>

namespace skerry::emit {

void Writer::write(fmt::string_view format, fmt::format_args arguments) {
  text_.append(2 * depth_, ' ');
  fmt::vformat_to(std::back_inserter(text_), format, arguments);
  text_ += '\n';
}

void Writer::close(std::string_view closer) {
  --depth_;
  text_.append(2 * depth_, ' ').append(closer) += '\n';
}

void Writer::append(std::string_view lines) {
  while (depth_ > 0 && !lines.empty()) {
    const std::size_t length = lines.find('\n') + 1;
    text_.append(length > 1 ? 2 * depth_ : 0, ' ').append(lines.substr(0, length));
    lines.remove_prefix(length);
  }
  text_ += lines;
}

std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      out += fmt::format("\\{:03o}", byte);
      continue;
    }
    if (c == '"' || c == '\\' || c == '?') out += '\\';
    out += c;
  }
  return out + '"';
}

std::string comment_text(std::string_view text) {
  constexpr std::size_t most = 160;
  std::string out;
  bool is_in_comment = false;
  for (char c : text) {
    if (c == ';' || c == '\n' || c == '\r') is_in_comment = c == ';';
    if (is_in_comment) continue;
    if (c == '\n' || c == '\r' || c == '\t') c = ' ';
    // A backslash, or a trigraph for one, would join the next line to the comment.
    if (c < ' ' || c > '~' || c == '\\' || (c == '?' && out.ends_with('?'))) c = '_';
    if (c != ' ' || !out.ends_with(' ')) out += c;
    if (out.size() == most) return out + "...";
  }
  return out;
}

std::string comma_list(const std::vector<std::string>& items) {
  return fmt::to_string(fmt::join(items, ", "));
}

}  // namespace skerry::emit
