#include "support/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace skerry {
namespace {

constexpr std::uint32_t context_bytes = 120;
constexpr std::string_view underline_margin = "      | ";

// Source text is not trusted to be harmless on a terminal.
std::string printable(std::string_view text) {
  std::string out = valid_utf8(text);
  std::ranges::replace_if(
      out, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; }, '?');
  return out;
}

// As many of `fill` as `text` has characters. Tabs stay, so that the result lines up under it.
std::string underline(std::string_view text, char fill) {
  std::string out;
  for (const char c : printable(text)) {
    if ((c & 0xc0) != 0x80) out += c == '\t' ? c : fill;
  }
  return out;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct Label {
  std::string_view text;
  std::string_view colour;
};
constexpr std::array<Label, 3> labels = {
    {{": error:", "1;31"}, {": warning:", "1;35"}, {": note:", "1;36"}}};

std::string coloured_line(std::string_view line) {
  if (line.starts_with(underline_margin))
    return fmt::format("{}\033[1;32m{}\033[0m", underline_margin,
                       line.substr(underline_margin.size()));
  const Label& first =
      *std::ranges::min_element(labels, {}, [&](const Label& l) { return line.find(l.text); });
  const std::size_t at = line.find(first.text);
  // Quoted source and the details under it are indented, and may say anything.
  if (line.starts_with(' ') || at == std::string_view::npos) return std::string(line);
  return fmt::format("\033[1m{}:\033[0m \033[{}m{}\033[0m{}", line.substr(0, at), first.colour,
                     first.text.substr(2), line.substr(at + first.text.size()));
}

}  // namespace

std::string quote_source(const Sources& sources, Location at, std::string_view label,
                         std::string_view message) {
  const Position position = sources.position(at);
  const Location line = sources.line(at);
  const std::string_view text = sources.text(line);
  const std::uint32_t column = std::min(at.offset - line.offset, line.length);
  const std::uint32_t first = column > context_bytes ? column - context_bytes : 0;
  const std::string_view before = text.substr(first, column - first);
  const std::string_view rest = text.substr(column, context_bytes);
  std::string marks = underline(rest.substr(0, at.length), '~');
  marks.resize(std::max<std::size_t>(marks.size(), 1));
  marks[0] = '^';
  return fmt::format("{}:{}:{}: {}: {}\n{:>5} | {}{}\n      | {}{}\n", sources.path(at.file),
                     position.line, position.column, label, printable(message), position.line,
                     printable(before), printable(rest), underline(before, ' '), marks);
}

bool wants_colour() {
  if (!variable("NO_COLOR").empty()) return false;
  if (!variable("CLICOLOR_FORCE").empty() && variable("CLICOLOR_FORCE") != "0") return true;
  return isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb";
}

std::string coloured(std::string_view text) {
  std::string out;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    out += coloured_line(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return out.append(text);
}

}  // namespace skerry
