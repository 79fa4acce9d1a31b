// Where a line ends is the author's choice, and the formatter keeps it. It sets the indentation and
// the spaces, and ends a line itself only before a part that would not fit.
//
// That is why it is idempotent. On a second run each line end that it made is the author's, and any
// part that it left in place still fits, because no line end was put into that part's first line.
#include "dsl/formatter.hpp"

#include <algorithm>

#include "dsl/outline.hpp"

namespace skerry::dsl {
namespace {

constexpr std::size_t step = 2;

// The parts of a list line up under its first argument. In these, the parts from some place on are
// a body instead, which is indented by one step.
std::size_t first_of_body(const Form& list) {
  const auto is = [&](auto... heads) { return ((list.head() == heads) || ...); };
  if (is("for", "fold", "lemma", "analysis", "merge")) return 3;
  if (is("let", "with", "match", "switch", "type", "extractor")) return 2;
  return is("term", "sketch", "goal", "theorem", "proof") ? 2 : SIZE_MAX;
}

// How many levels of lists, from this part down, are plain lists and not calls.
unsigned levels_of_data(const Form& list, std::size_t index) {
  const Form& part = list.parts[index];
  if (list.head() == "decl") return 1;
  if (list.head() != "for" || index > 2 || !part.is_list()) return 0;
  return index == 2 && list.parts[1].is_list() ? 2 : 1;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

std::size_t line_ends_in(std::string_view space) {
  return std::max(std::ranges::count(space, '\n'), std::ranges::count(space, '\r'));
}

class Formatter {
 public:
  Formatter(const Sources& sources, FileId file)
      : sources_(sources),
        text_(sources.text(file)),
        outline_(sources, file),
        comments_(outline_.comments) {
    const std::size_t first = text_.find_first_of("\r\n");
    if (first != std::string_view::npos && text_.substr(first, 2) == "\r\n") line_end_ = "\r\n";
  }

  std::string run() {
    for (const Form& form : outline_.forms) {
      write_comments(form.location.offset, 0);
      end_line(form.location.offset, 0);
      write_form(form, 0, 0);
    }
    write_comments(text_.size(), 0);
    return out_.empty() ? "" : out_.append(line_end_);
  }

 private:
  std::string_view between(std::size_t from, std::size_t to) const {
    return text_.substr(from, to - from);
  }

  void write(std::string_view text) {
    out_ += text;
    column_ += width_of(text);
  }

  // One empty line is kept, of any number.
  void end_line(std::size_t next, std::size_t indent) {
    if (out_.empty()) return;
    if (line_ends_in(between(at_, next)) > 1) out_ += line_end_;
    out_.append(line_end_).append(indent, ' ');
    column_ = indent;
  }

  void write_comment(std::string_view comment) {
    for (std::size_t end = 0; end != std::string_view::npos;) {
      end = comment.find_first_of("\r\n");
      const std::string_view line = comment.substr(0, end);
      write(line.substr(0, line.find_last_not_of(" \t\f") + 1));
      if (end == std::string_view::npos) return;
      out_ += line_end_;
      column_ = 0;
      comment.remove_prefix(end + (comment.substr(end, 2) == "\r\n" ? 2 : 1));
    }
  }

  // Writes those before `next`. Returns the last one's text, if there was any.
  std::string_view write_comments(std::size_t next, std::size_t indent) {
    // Where a comment after code starts, in the source and here. Those right under it stay there.
    unsigned given_margin = 0;
    std::size_t margin = 0;
    std::string_view last;
    for (; !comments_.empty() && comments_[0].offset < next; comments_ = comments_.subspan(1)) {
      const Location comment = comments_[0];
      const std::string_view space = between(at_, comment.offset);
      last = sources_.text(comment);
      const unsigned column = last[0] == ';' ? sources_.position(comment).column : 0;
      if (line_ends_in(space) == 0 && !out_.empty()) {
        write(std::string(std::max<std::size_t>(space.size(), 1), ' '));
        given_margin = column;
        margin = column_;
      } else {
        if (column != given_margin || line_ends_in(space) > 1) given_margin = 0;
        end_line(comment.offset, given_margin != 0 ? margin : indent);
      }
      write_comment(last);
      at_ = comment.offset + comment.length;
    }
    return last;
  }

  // Adds the width of a form, up to its first comment or line end. Returns whether it has neither.
  bool measure(const Form& form, std::size_t& width) const {
    width += form.is_list() ? 1 : width_of(form.word);
    if (!form.is_list()) return true;
    std::size_t end = form.location.offset + 1;
    for (const Form& part : form.parts) {
      const bool is_first = &part == form.parts.data();
      if (width > line_width ||
          between(end, part.location.offset).find_first_of(is_first ? ";" : ";\r\n") !=
              std::string::npos)
        return false;
      width += is_first ? 0 : 1;
      if (!measure(part, width)) return false;
      end = part.end();
    }
    if (between(end, form.end()).find(';') != std::string_view::npos) return false;
    ++width;
    return true;
  }

  bool fits(const Form& form, std::size_t closers) const {
    std::size_t width = column_ + 1;
    if (measure(form, width)) width += closers;
    return width <= line_width;
  }

  // `closers` is how many `)` follow it directly.
  void write_form(const Form& form, std::size_t closers, unsigned data_levels) {
    at_ = form.is_list() ? form.location.offset + 1 : form.end();
    write(form.is_list() ? "(" : form.word);
    if (!form.is_list()) return;
    const std::size_t inside = column_;
    const bool is_call = data_levels == 0 && !form.head().empty();
    const std::size_t body = is_call ? first_of_body(form) : SIZE_MAX;
    std::size_t indent = inside;
    for (std::size_t i = 0; i < form.parts.size(); ++i) {
      const Form& part = form.parts[i];
      const std::size_t after = i + 1 == form.parts.size() ? closers + 1 : 0;
      if (is_call && (i == 1 || i == body)) indent = inside - 1 + step;
      const bool may_move = i > (is_call ? 1 : 0) && indent < column_ && part.word != "@" &&
                            form.parts[i - 1].word != "@";
      const bool is_on_same_line = separate(part, i == 0, indent, may_move ? &after : nullptr);
      if (is_call && i == 1 && is_on_same_line) indent = column_;
      write_form(part, after, data_levels > 0 ? data_levels - 1 : levels_of_data(form, i));
    }
    if (write_comments(form.end(), indent).starts_with(';')) end_line(at_, indent);
    write(")");
    at_ = form.end();
  }

  // Writes what goes before a part, which may move down only if its closers are given. Returns
  // whether it stays on the line.
  bool separate(const Form& part, bool is_first, std::size_t indent, const std::size_t* closers) {
    const std::size_t next = part.location.offset;
    if (write_comments(next, indent).empty() && is_first) return true;
    if (line_ends_in(between(at_, next)) > 0 || (closers != nullptr && !fits(part, *closers))) {
      end_line(next, indent);
      return false;
    }
    write(" ");
    return true;
  }

  const Sources& sources_;
  std::string_view text_;
  Outline outline_;
  std::span<const Location> comments_;  // Those still to write.
  std::string_view line_end_ = "\n";
  std::size_t at_ = 0;  // In the source, after the last thing written.
  std::size_t column_ = 0;
  std::string out_;
};

}  // namespace

std::optional<std::string> formatted(const Sources& sources, FileId file,
                                     Diagnostics& diagnostics) {
  const std::size_t earlier = diagnostics.all().size();
  for (Lexer lexer(sources, file, diagnostics); !lexer.next_definition().empty();) continue;
  if (diagnostics.all().size() > earlier) return std::nullopt;
  return Formatter(sources, file).run();
}

}  // namespace skerry::dsl
