// What an editor asks about a place in a file.
#pragma once

#include "compiler/lsp/workspace.hpp"

namespace skerry::lsp {

struct Cursor {
  Files program;
  View& view;
  FileId file;
  std::uint32_t offset;

  std::vector<const dsl::Form*> forms() const { return view.layout.outline(file).path_to(offset); }
  // What the word here names. In a definition that does not parse, that is a guess from the name.
  std::set<SymbolId> symbols() const;
};

// navigation.cpp.
std::vector<Place> definitions(const Cursor& cursor);
// Within this program, or also within each other one of the workspace.
std::set<Place> references(const Cursor& cursor, Workspace* everywhere, bool with_definitions);
// The places to write `name`. Throws `Failure` if that would not keep the meaning.
std::set<Place> rename(const Cursor& cursor, Workspace& workspace, const std::string& name);

// hover.cpp. These give Markdown, or nothing.
std::string hover(const Cursor& cursor);
std::string code_block(std::string_view text, std::string_view language);
// The first line of its definition.
std::string signature(View& view, const Symbol& symbol);

// completion.cpp.
struct Completion {
  std::string name;
  std::optional<Symbol::Kind> kind;  // None for a keyword.
  std::string detail{};
};
struct Completions {
  Range range;  // What a choice replaces.
  std::vector<Completion> items{};
};
Completions complete(const Cursor& cursor);

}  // namespace skerry::lsp
