// Splits a file into definitions, each a flat list of tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "support/diagnostics.hpp"

namespace skerry::dsl {

// Every later stage recurses over nesting, so it is capped here.
inline constexpr std::size_t max_nesting = 2000;

bool is_identifier(std::string_view word);

struct Token {
  enum class Kind : std::uint8_t {
    Open,
    Close,
    At,
    Integer,
    Bits,
    String,
    Constant,  // An identifier that starts with `$`.
    Symbol,    // A word that is no identifier, such as `<=`.
    Name,
  };
  Kind kind = Kind::Name;
  Location location;
  std::string_view text;
};

class Lexer {
 public:
  Lexer(const Sources& sources, FileId file, Diagnostics& diagnostics);

  // The next well-formed list, from its `(` to its `)`. Empty at the end of the file. Whatever is
  // not well formed is reported and skipped.
  std::span<const Token> next_definition();
  // The one word or list that the file is. Empty if it is not, which is reported.
  std::span<const Token> whole_term();
  // Every token of the file, however ill formed the whole. A word that is wrong counts as a symbol.
  std::vector<Token> all_tokens(std::vector<Location>& comments);

 private:
  void read_definition();
  bool skip_blanks();
  void skip_block_comment();
  Token read_token();
  Token::Kind read_string();
  Token::Kind read_word();
  void resume_after(std::size_t start);
  Location span_from(std::size_t start) const;

  FileId file_;
  std::string_view text_;
  Diagnostics& diagnostics_;
  std::size_t at_ = 0;
  bool reached_end_unclosed_ = false;
  std::vector<Token> tokens_;
  std::vector<Location>* comments_ = nullptr;
};

}  // namespace skerry::dsl
