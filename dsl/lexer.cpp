#include "dsl/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "dsl/syntax.hpp"

namespace skerry::dsl {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool ends_word(char c) { return is_blank(c) || c == '(' || c == ')' || c == ';' || c == '@'; }

bool is_identifier_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '.' ||
         c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

// The first character of a word that a word processor or a web page left there: a space or a mark
// that is not ASCII. Taken for a letter, it would join two words into one name. 0 if there is none.
char32_t stray_character(std::string_view word) {
  for (std::size_t i = 0; i + 1 < word.size(); ++i) {
    const auto byte = [&](std::size_t at) -> char32_t {
      return i + at < word.size() ? static_cast<unsigned char>(word[i + at]) : 0;
    };
    if (byte(0) == 0xc2 && (byte(1) == 0xa0 || byte(1) == 0xad)) return byte(1);
    if (byte(0) < 0xe2 || byte(0) > 0xef) continue;
    const char32_t code = (byte(0) & 0xf) << 12 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
    if (code <= 0x206f || code == 0x2212 || code == 0x3000 || code == 0xfeff) return code;
  }
  return 0;
}

std::optional<Literal> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  unsigned radix = 10;
  if (text.size() >= 2 && text[0] == '0') {
    const char marker = static_cast<char>(text[1] | 0x20);
    if (marker == 'x') radix = 16;
    if (marker == 'o') radix = 8;
    if (marker == 'b') radix = 2;
  }
  const std::optional<U128> magnitude = parse_digits(text.substr(radix == 10 ? 0 : 2), radix);
  if (!magnitude) return std::nullopt;
  return Literal{*magnitude, negative && *magnitude != 0};
}

std::optional<U128> parse_bits(std::string_view text) {
  if (text.find('_') != std::string_view::npos) return std::nullopt;
  return parse_digits(text.substr(2), text[1] == 'x' ? 16 : 2);
}

}  // namespace

bool is_identifier(std::string_view word) {
  return !word.empty() && word[0] != '.' && !is_digit(word[0]) &&
         std::ranges::all_of(word, is_identifier_part);
}

Literal integer_of(const Node& node) { return parse_integer(node.text).value_or(Literal{}); }
U128 bits_of(const Node& node) { return parse_bits(node.text).value_or(0); }
unsigned width_of_bits(const Node& node) {
  return (node.text.size() - 2) * (node.text[1] == 'x' ? 4 : 1);
}

Lexer::Lexer(const Sources& sources, FileId file, Diagnostics& diagnostics)
    : file_(file), text_(sources.text(file)), diagnostics_(diagnostics) {
  if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos) {
    diagnostics_.error({file_, static_cast<std::uint32_t>(zero), 1},
                       "this is a binary file, not rules: it holds a zero byte");
    at_ = text_.size();
  }
}

std::span<const Token> Lexer::next_definition() {
  for (tokens_.clear(); at_ < text_.size(); tokens_.clear()) {
    try {
      if (!skip_blanks()) break;
      read_definition();
      return tokens_;
    } catch (const Mistake& mistake) {
      diagnostics_.report(mistake);
      resume_after(mistake.location.offset);
    }
  }
  return {};
}

std::span<const Token> Lexer::whole_term() {
  try {
    if (!skip_blanks()) throw Mistake{span_from(at_), "expected a term"};
    if (text_[at_] == '(' || text_[at_] == ')') {
      read_definition();
    } else {
      tokens_.push_back(read_token());
    }
    if (skip_blanks()) throw Mistake{read_token().location, "the term has ended before this"};
    return tokens_;
  } catch (const Mistake& mistake) {
    diagnostics_.report(mistake);
    return {};
  }
}

std::vector<Token> Lexer::all_tokens(std::vector<Location>& comments) {
  comments_ = &comments;
  std::vector<Token> tokens;
  while (skip_blanks()) {
    const std::size_t start = at_;
    try {
      tokens.push_back(read_token());
    } catch (const Mistake&) {
      tokens.push_back({Token::Kind::Symbol, span_from(start), text_.substr(start, at_ - start)});
    }
  }
  comments_ = nullptr;
  return tokens;
}

void Lexer::read_definition() {
  const Token first = read_token();
  if (first.kind == Token::Kind::Close) throw Mistake{first.location, "this ')' closes nothing"};
  if (first.kind != Token::Kind::Open) {
    throw Mistake{first.location, "expected '(' to start a definition"};
  }
  tokens_.push_back(first);
  std::size_t chain = 0;  // `a @ b @ c` nests without parentheses.
  std::vector<std::size_t> depths = {1};
  while (!depths.empty()) {
    // Once a list has run to the end of the file, a `(` in the first column is taken to start a
    // definition. Otherwise each of many unclosed lists would be read to the end.
    const bool more = skip_blanks();
    if (!more || (reached_end_unclosed_ && text_[at_] == '(' && text_[at_ - 1] == '\n')) {
      reached_end_unclosed_ = true;
      throw Mistake{first.location, "this '(' is never closed"};
    }
    const Token token = read_token();
    if (token.kind == Token::Kind::At) {
      ++chain;
    } else if (token.kind == Token::Kind::Open) {
      depths.push_back(depths.back() + chain + 1);
      chain = 0;
    } else if (token.kind == Token::Kind::Close) {
      depths.pop_back();
      chain = 0;
    } else if (tokens_.back().kind != Token::Kind::At) {
      chain = 0;
    }
    if (!depths.empty() && depths.back() + chain > max_nesting) {
      throw Mistake{token.location,
                    fmt::format("nesting is deeper than the limit of {}", max_nesting)};
    }
    tokens_.push_back(token);
  }
}

// Goes on at the next `(` in the first column, which most likely starts a definition.
void Lexer::resume_after(std::size_t start) {
  const std::size_t next = text_.find("\n(", start);
  at_ = next == std::string_view::npos ? text_.size() : next + 1;
}

// Returns whether a token follows.
bool Lexer::skip_blanks() {
  while (at_ < text_.size()) {
    if (is_blank(text_[at_])) {
      ++at_;
      continue;
    }
    const std::size_t start = at_;
    if (text_[at_] == ';') {
      while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') ++at_;
    } else if (text_.substr(at_, 2) == "(;") {
      skip_block_comment();
    } else {
      return true;
    }
    if (comments_ != nullptr) comments_->push_back(span_from(start));
  }
  return false;
}

void Lexer::skip_block_comment() {
  const auto start = static_cast<std::uint32_t>(at_);
  std::size_t depth = 0;
  do {
    if (at_ >= text_.size()) {
      diagnostics_.error({file_, start, 2}, "this block comment is never closed");
      return;
    }
    const std::string_view pair = text_.substr(at_, 2);
    if (pair == "(;") ++depth;
    if (pair == ";)") --depth;
    at_ += pair == "(;" || pair == ";)" ? 2 : 1;
  } while (depth > 0);
}

Token Lexer::read_token() {
  const std::size_t start = at_++;
  Token::Kind kind = Token::Kind::Name;
  switch (text_[start]) {
    case '(': kind = Token::Kind::Open; break;
    case ')': kind = Token::Kind::Close; break;
    case '@': kind = Token::Kind::At; break;
    case '"': kind = read_string(); break;
    default: kind = read_word();
  }
  return {kind, span_from(start), text_.substr(start, at_ - start)};
}

Token::Kind Lexer::read_string() {
  const std::size_t start = at_ - 1;
  at_ = std::min(text_.find_first_of("\"\r\n", at_), text_.size());
  if (at_ == text_.size() || text_[at_] != '"') {
    throw Mistake{span_from(start), "this string is not closed on its line"};
  }
  ++at_;
  return Token::Kind::String;
}

Token::Kind Lexer::read_word() {
  const std::size_t start = at_ - 1;
  while (at_ < text_.size() && !ends_word(text_[at_])) ++at_;
  const std::string_view word = text_.substr(start, at_ - start);
  if (const char32_t code = stray_character(word)) {
    throw Mistake{
        span_from(start),
        fmt::format("this holds U+{:04X}, a typographic space or mark; delete it, or type "
                    "the plain one",
                    std::uint32_t{code})};
  }
  if (is_digit(word[0]) || (word[0] == '-' && word.size() > 1)) {
    if (parse_integer(word)) return Token::Kind::Integer;
    throw Mistake{span_from(start), "this is not an integer of at most 128 bits"};
  }
  if (word.starts_with("#x") || word.starts_with("#b")) {
    if (parse_bits(word) && word.size() <= 2 + (word[1] == 'x' ? 32 : 128)) {
      return Token::Kind::Bits;
    }
    throw Mistake{span_from(start), "this is not a bit-vector of at most 128 bits"};
  }
  if (!is_identifier(word)) return Token::Kind::Symbol;
  return word[0] == '$' ? Token::Kind::Constant : Token::Kind::Name;
}

Location Lexer::span_from(std::size_t start) const {
  return {file_, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(at_ - start)};
}

}  // namespace skerry::dsl
