// A file as nested lists of words, with no grammar. Any text has one, however unfinished.
#pragma once

#include <span>
#include <vector>

#include "dsl/lexer.hpp"

namespace skerry::dsl {

struct Form {
  std::string_view word;  // Empty for a list.
  Location location;      // All of it.
  Token::Kind kind = Token::Kind::Open;
  bool is_closed = true;
  std::vector<Form> parts{};

  bool is_list() const { return word.empty(); }
  std::string_view head() const { return parts.empty() ? "" : parts[0].word; }
  std::span<const Form> rest() const { return std::span(parts).subspan(parts.empty() ? 0 : 1); }
  std::uint32_t end() const { return location.offset + location.length; }
};

// The first word or list of some tokens.
Form form_of(std::span<const Token> tokens);

struct Outline {
  // A list that is never closed runs up to the next `(` in the first column.
  Outline(const Sources& sources, FileId file);

  // The forms that hold this offset, outermost first. A word also holds the offset just past it.
  std::vector<const Form*> path_to(std::uint32_t offset) const;

  std::vector<Form> forms;
  std::vector<Location> comments;
};

}  // namespace skerry::dsl
