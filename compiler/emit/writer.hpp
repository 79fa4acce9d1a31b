// Indented text, and users' text made safe for C++.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace skerry::emit {

class Writer {
 public:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    write(format, fmt::make_format_args(arguments...));
  }
  // A line that ends in `{`, after which lines are indented until `close`.
  template <class... Arguments>
  void open(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    write(format, fmt::make_format_args(arguments...));
    text_.back() = ' ';
    text_ += "{\n";
    ++depth_;
  }
  void close(std::string_view closer = "}");
  void blank() { text_ += '\n'; }
  // Whole lines, indented to the present depth.
  void append(std::string_view lines);

  const std::string& text() const { return text_; }
  std::string take() && { return std::move(text_); }

 private:
  void write(fmt::string_view format, fmt::format_args arguments);

  std::string text_;
  std::size_t depth_ = 0;
};

std::string string_literal(std::string_view text);
// On one line, and cut to a length that suits a comment.
std::string comment_text(std::string_view text);
std::string comma_list(const std::vector<std::string>& items);

}  // namespace skerry::emit
