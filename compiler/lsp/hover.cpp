// A name's type and meaning are in its definition, so that is what is shown.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/lsp/features.hpp"
#include "dsl/builtins.hpp"

namespace skerry::lsp {
namespace {

using dsl::Form;

constexpr std::size_t max_lines = 30;
constexpr std::size_t max_symbols = 3;

// With the comments that stand directly above it.
std::string text_of(Layout& layout, const Form& form) {
  const std::string_view text = layout.sources.text(form.location.file);
  const std::vector<Location>& comments = layout.outline(form.location.file).comments;
  std::uint32_t start = form.location.offset;
  for (auto next = std::ranges::lower_bound(comments, form.location); next != comments.begin();) {
    const Location comment = *--next;
    const std::size_t end = comment.offset + comment.length;
    const std::string_view gap = text.substr(end, start - end);
    if ((gap != "\n" && gap != "\r\n") || layout.sources.position(comment).column > 1) break;
    start = comment.offset;
  }
  std::string out;
  std::size_t lines = 0;
  for (const char c : text.substr(start, form.end() - start)) {
    if (c == '\n' && ++lines == max_lines) return out + "\n...";
    if (c != '\r') out += c;
  }
  return out;
}

// The forms that say what a symbol is: its definition, and for a term its spec and its externs.
std::string meaning_of(View& view, SymbolId id) {
  const Symbol& symbol = view.index.symbols[id];
  const Form* own = view.layout.definition(symbol.location);
  std::string text = own == nullptr ? "" : text_of(view.layout, *own);
  for (const auto& [at, mentioned] : view.index.mentions) {
    if (mentioned != id) continue;
    const std::vector<const Form*> forms = view.layout.outline(at.file).path_to(at.offset);
    if (forms.empty() || forms[0] == own) continue;
    const std::string_view head = forms[0]->head();
    const bool is_subject =
        forms.size() == 3 && forms[1] == &forms[0]->parts[1] && forms[2] == forms[1]->parts.data();
    if (((head == "spec" || head == "extractor") && is_subject) ||
        (forms.size() == 2 && (head == "attr" || head == "model" ||
                               (head == "extern" && symbol.kind == Symbol::Kind::Term))))
      text += "\n" + text_of(view.layout, *forms[0]);
  }
  return text;
}

std::string variable(View& view, const Symbol& symbol) {
  const dsl::Program& program = view.checked();
  for (const dsl::Rule& rule : program.rules) {
    for (const dsl::Variable& bound : rule.variables) {
      if (bound.name.location != symbol.location) continue;
      const dsl::Sort& sort = program.sorts[bound.sort];
      return fmt::format("{} : {}", symbol.name,
                         sort.kind == dsl::Sort::Kind::Bits ? "an immediate, as wide as its type"
                                                            : sort.name.text);
    }
  }
  // Any other is best told by the list that binds it, such as `(x ty)`.
  const std::vector<const Form*> forms =
      view.layout.outline(symbol.location.file).path_to(symbol.location.offset);
  if (forms.size() < 2) return symbol.name;
  return text_of(view.layout, *forms[forms.size() - 2]);
}

std::string builtin(std::string_view word) {
  const dsl::BuiltinInfo* info = dsl::find_builtin(word);
  if (info == nullptr) return "";
  std::string count = std::to_string(info->least);
  if (info->most != info->least)
    count += info->most == dsl::any_number ? " or more" : fmt::format(" to {}", info->most);
  return fmt::format("`{}` is built into the specification language. Its arguments: {}.", word,
                     count);
}

}  // namespace

// The fence is longer than any run of backquotes in the text, so the text stays text.
std::string code_block(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}{1}\n{2}\n{0}\n", fence, language, text);
}

std::string signature(View& view, const Symbol& symbol) {
  const Sources& sources = view.program.sources;
  std::string_view line = sources.text(sources.line(symbol.location));
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return std::string(line.substr(0, 200));
}

std::string hover(const Cursor& cursor) {
  std::set<std::string> parts;
  const std::set<SymbolId> symbols = cursor.symbols();
  for (const SymbolId id : symbols) {
    const Symbol& symbol = cursor.view.index.symbols[id];
    if (parts.size() == max_symbols) break;
    const bool is_variable = symbol.kind == Symbol::Kind::Variable;
    // The rule is in plain sight, and its verdict is added by the server.
    if (symbol.location == cursor.view.index.name_at(cursor.file, cursor.offset) &&
        symbol.kind == Symbol::Kind::Rule)
      continue;
    parts.insert(code_block(
        is_variable ? variable(cursor.view, symbol) : meaning_of(cursor.view, id), "skerry"));
  }
  const std::vector<const Form*> forms = cursor.forms();
  if (symbols.empty() && !forms.empty()) return builtin(forms.back()->word);
  return fmt::to_string(fmt::join(parts, ""));
}

}  // namespace skerry::lsp
