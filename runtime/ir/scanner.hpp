// The words of CLIF text. Every method first skips blanks and comments, and fails with a `Mistake`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/ir/function.hpp"
#include "support/integer.hpp"
#include "support/source.hpp"

namespace skerry::ir {

// Thrown at something that CLIF has and this IR lacks.
struct Lacking {
  Location location;
  std::string reason;
};

// `v7`, `block2`, `ss0`.
struct Numbered {
  std::uint32_t number = 0;
  Location location;
};

class Scanner {
 public:
  // Reads the part `range` of a file, whose whole text is `text`.
  Scanner(std::string_view text, Location range)
      : text_(text.substr(0, range.offset + range.length)), file_(range.file), at_(range.offset) {}

  bool at_end();
  // Whether the next word is on the line of the last.
  bool on_same_line();
  // Of the next word or sign.
  Location here();
  // From `start` to the end of the last thing read.
  Location since(Location start) const;

  // Letters, digits and underscores. Empty if something else is next.
  std::string_view peek_word();
  std::string_view word(std::string_view what);
  bool sees(std::string_view sign);
  // `text` is a whole word, or a sign.
  bool accept(std::string_view text);
  void expect(std::string_view text);

  bool sees_numbered(std::string_view prefix);
  Numbered numbered(std::string_view prefix);
  Type type();
  // The text of a number, whose type may not be known yet.
  std::string_view number();
  U128 literal(Type type);
  std::string symbol();

  void skip_line();
  // Moves to the first line after `start` that begins with the word.
  void resume_at(Location start, std::string_view keyword);

  [[noreturn]] void expected(std::string_view what);

 private:
  void skip_blanks();
  std::string_view take(std::size_t length);
  std::string quoted();

  std::string_view text_;
  FileId file_;
  std::uint32_t at_;
  std::uint32_t last_end_ = 0;
};

}  // namespace skerry::ir
