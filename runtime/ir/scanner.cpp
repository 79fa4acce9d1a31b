#include "runtime/ir/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "runtime/ir/spelling.hpp"
#include "support/diagnostics.hpp"

namespace skerry::ir {
namespace {

constexpr std::string_view line_ends = "\r\n";

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

// The length of the start of `text` that is word characters or among `others`.
std::size_t run_length(std::string_view text, std::string_view others = "") {
  const auto continues = [&](char c) {
    return is_word_character(c) || others.find(c) != std::string_view::npos;
  };
  return std::ranges::find_if_not(text, continues) - text.begin();
}

bool is_lacking_type(std::string_view name) {
  const std::size_t cross = name.find('x');
  const std::string_view lane = name.substr(0, cross);
  return lane == "f16" || lane == "f128" || (cross != std::string_view::npos && find_type(lane));
}

}  // namespace

void Scanner::skip_blanks() {
  while (at_ < text_.size()) {
    if (text_[at_] == ';') {
      skip_line();
    } else if (std::isspace(static_cast<unsigned char>(text_[at_])) != 0) {
      ++at_;
    } else if (text_.substr(at_).starts_with("\xc2\xa0")) {
      at_ += 2;  // A no-break space, as in text from a web page.
    } else {
      return;
    }
  }
}

void Scanner::skip_line() { at_ = std::min(text_.find_first_of(line_ends, at_), text_.size()); }

void Scanner::resume_at(Location start, std::string_view keyword) {
  at_ = start.offset;
  do skip_line();
  while (!at_end() && peek_word() != keyword);
}

std::string_view Scanner::take(std::size_t length) {
  const std::string_view taken = text_.substr(at_, length);
  last_end_ = at_ += taken.size();
  return taken;
}

bool Scanner::at_end() {
  skip_blanks();
  return at_ == text_.size();
}

bool Scanner::on_same_line() {
  return !at_end() &&
         text_.substr(last_end_, at_ - last_end_).find_first_of(line_ends) == std::string::npos;
}

Location Scanner::here() {
  const auto length = static_cast<std::uint32_t>(peek_word().size());
  return {file_, at_, length};
}

Location Scanner::since(Location start) const {
  return {file_, start.offset, last_end_ - start.offset};
}

void Scanner::expected(std::string_view what) {
  // What is missing at the end of a line is shown there, and not on the next line.
  const bool is_cut_short = last_end_ != 0 && !on_same_line();
  throw Mistake{is_cut_short ? Location{file_, last_end_, 0} : here(),
                fmt::format("expected {}", what)};
}

std::string_view Scanner::peek_word() {
  skip_blanks();
  return text_.substr(at_, run_length(text_.substr(at_)));
}

std::string_view Scanner::word(std::string_view what) {
  const std::size_t length = peek_word().size();
  if (length == 0) expected(what);
  return take(length);
}

bool Scanner::sees(std::string_view sign) {
  skip_blanks();
  return text_.substr(at_).starts_with(sign);
}

bool Scanner::accept(std::string_view text) {
  if (is_word_character(text[0]) ? peek_word() != text : !sees(text)) return false;
  take(text.size());
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

bool Scanner::sees_numbered(std::string_view prefix) {
  const std::string_view next = peek_word();
  return next.size() > prefix.size() && next.starts_with(prefix) &&
         next.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

Numbered Scanner::numbered(std::string_view prefix) {
  if (!sees_numbered(prefix)) expected(fmt::format("a name such as {}0", prefix));
  const Location location = here();
  const std::optional<U128> value = parse_digits(take(location.length).substr(prefix.size()), 10);
  if (!value || *value >> 31 != 0) throw Mistake{location, "this number is not below 2^31"};
  return {static_cast<std::uint32_t>(*value), location};
}

Type Scanner::type() {
  const Location location = here();
  const std::string_view name = word("a type");
  if (const std::optional<Type> found = find_type(name)) return *found;
  if (is_lacking_type(name)) throw Lacking{location, fmt::format("it uses the type {}", name)};
  throw Mistake{location, fmt::format("unknown type '{}'", name)};
}

std::string_view Scanner::number() {
  const std::size_t sign = sees("-") || sees("+") ? 1 : 0;
  const std::string_view rest = text_.substr(at_);
  std::size_t length = sign + run_length(rest.substr(sign), ".:");
  if (length == sign) expected("a number");
  const bool is_hex = rest.substr(0, length).find_first_of("xX") != std::string_view::npos;
  const bool ends_in_exponent = std::tolower(rest[length - 1]) == (is_hex ? 'p' : 'e');
  if (ends_in_exponent && length < rest.size() && (rest[length] == '-' || rest[length] == '+'))
    length += 1 + run_length(rest.substr(length + 1));
  return take(length);
}

U128 Scanner::literal(Type type) {
  const Location start = here();
  const std::string_view text = number();
  return parse_literal(text, type, since(start));
}

std::string Scanner::quoted() {
  const Location start = here();
  const std::size_t end = text_.find_first_of("\"\r\n", at_ + 1);
  if (end == std::string_view::npos || text_[end] != '"')
    throw Mistake{start, "this name has no closing quote"};
  const std::string_view inside = take(end + 1 - at_).substr(1, end - start.offset - 1);
  std::string name;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    if (inside[i] != '\\') {
      name += inside[i];
      continue;
    }
    const std::optional<U128> byte = parse_digits(inside.substr(i + 1, 2), 16);
    if (!byte || *byte == 0 || i + 2 >= inside.size())
      throw Mistake{since(start), "a backslash needs two hexadecimal digits, other than 00"};
    name += static_cast<char>(*byte);
    i += 2;
  }
  if (name.empty()) throw Mistake{since(start), "this name is empty"};
  if (name.find('\0') != std::string::npos) throw Mistake{since(start), "this name has a NUL byte"};
  return name;
}

std::string Scanner::symbol() {
  if (sees_numbered("u")) {
    const std::uint32_t space = numbered("u").number;
    expect(":");
    return fmt::format("u{}:{}", space, numbered("").number);
  }
  if (!accept("%")) expected("a name such as %f");
  if (text_.substr(at_).starts_with('"')) return quoted();
  const std::string_view name = take(run_length(text_.substr(at_), ".$"));
  if (name.empty()) expected("a name after '%'");
  const auto libcall = std::ranges::find(libcalls(), name, &Libcall::name);
  return std::string(libcall == libcalls().end() ? name : libcall->symbol);
}

}  // namespace skerry::ir
