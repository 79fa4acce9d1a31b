#include "dsl/outline.hpp"

#include <algorithm>

namespace skerry::dsl {
namespace {

using Kind = Token::Kind;

// A list that the tokens leave open ends at `limit`.
Form take_form(std::span<const Token>& tokens, std::uint32_t limit, std::size_t depth) {
  const Token first = tokens.front();
  tokens = tokens.subspan(1);
  if (first.kind != Kind::Open) return {first.text, first.location, first.kind};
  if (depth >= max_nesting) return {first.text, first.location, Kind::Symbol};
  Form list = {"", first.location};
  while (!tokens.empty() && tokens.front().kind != Kind::Close)
    list.parts.push_back(take_form(tokens, limit, depth + 1));
  list.is_closed = !tokens.empty();
  list.location.length =
      (list.is_closed ? tokens.front().location.offset + 1 : limit) - first.location.offset;
  if (list.is_closed) tokens = tokens.subspan(1);
  return list;
}

}  // namespace

Form form_of(std::span<const Token> tokens) {
  const Location last = tokens.back().location;
  return take_form(tokens, last.offset + last.length, 0);
}

Outline::Outline(const Sources& sources, FileId file) {
  Diagnostics ignored;
  const std::vector<Token> all = Lexer(sources, file, ignored).all_tokens(comments);
  const std::string_view text = sources.text(file);
  std::span<const Token> tokens = all;
  while (!tokens.empty()) {
    std::span<const Token> rest = tokens;
    Form form = take_form(rest, text.size(), 0);
    if (!form.is_closed) break;
    forms.push_back(std::move(form));
    tokens = rest;
  }
  while (!tokens.empty()) {
    const auto next = std::find_if(tokens.begin() + 1, tokens.end(), [&](const Token& token) {
      return token.kind == Kind::Open && text[token.location.offset - 1] == '\n';
    });
    const std::uint32_t limit = next == tokens.end() ? text.size() : next->location.offset;
    for (std::span<const Token> part(tokens.begin(), next); !part.empty();)
      forms.push_back(take_form(part, limit, 0));
    tokens = {next, tokens.end()};
  }
}

std::vector<const Form*> Outline::path_to(std::uint32_t offset) const {
  std::vector<const Form*> path;
  for (const std::vector<Form>* level = &forms;; level = &path.back()->parts) {
    const auto after = std::ranges::upper_bound(*level, offset, {},
                                                [](const Form& f) { return f.location.offset; });
    if (after == level->begin()) return path;
    const Form& form = after[-1];
    const bool holds_its_end = !form.is_list() || !form.is_closed;
    if (offset >= form.end() + (holds_its_end ? 1 : 0)) return path;
    path.push_back(&form);
  }
}

}  // namespace skerry::dsl
