// Definitions, references and renaming.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/compilation.hpp"
#include "compiler/lsp/features.hpp"
#include "dsl/builtins.hpp"
#include "dsl/parser.hpp"
#include "support/files.hpp"

namespace skerry::lsp {
namespace {

// One thing, as one program knows it.
struct Target {
  Files program;
  View& view;
  std::set<SymbolId> symbols;
};

std::vector<Target> targets(const Cursor& cursor, Workspace* workspace) {
  std::vector<Target> found = {{cursor.program, cursor.view, cursor.symbols()}};
  if (workspace == nullptr || found[0].symbols.empty()) return found;
  const Symbol& symbol = cursor.view.index.symbols[*found[0].symbols.begin()];
  if (symbol.kind == Symbol::Kind::Variable) return found;
  const Path& home = cursor.view.layout.path(symbol.location.file);
  for (const Files& files : workspace->programs_using(home)) {
    if (files == cursor.program) continue;
    View& view = workspace->view(files);
    Location at = symbol.location;
    at.file = view.layout.find(home);
    found.push_back({files, view, view.index.symbols_of(at)});
  }
  return found;
}

std::set<Place> mentions(std::span<const Target> all, bool with_definitions) {
  std::set<Place> places;
  for (const auto& [program, view, symbols] : all) {
    for (const auto& [at, id] : view.index.mentions) {
      if (symbols.contains(id) && (with_definitions || at != view.index.symbols[id].location))
        places.insert(view.layout.place(at));
    }
  }
  return places;
}

void check_spelling(const Symbol& symbol, const std::string& name) {
  const bool is_constant = symbol.kind == Symbol::Kind::Constant;
  if (!dsl::is_identifier(name) || name.starts_with('$') != is_constant) {
    throw Failure(
        fmt::format("'{}' cannot be the name: it takes letters, digits, '_' and '.', and "
                    "must {}start with '$'",
                    name, is_constant ? "" : "not "));
  }
  if (name == "_" || name == "true" || name == "false" || name == "result" ||
      (symbol.kind != Symbol::Kind::Variable &&
       (dsl::find_builtin(name) != nullptr || std::ranges::count(dsl::keywords(false), name) > 0)))
    throw Failure(fmt::format("'{}' is built in", name));
}

bool has_word(const dsl::Form& form, std::string_view word) {
  return form.word == word || std::ranges::any_of(form.parts, [&](const dsl::Form& part) {
           return has_word(part, word);
         });
}

// Neither may the new name be defined already, nor may a variable of that name capture it.
void check_free(const Target& target, const std::string& name) {
  View& view = target.view;
  if (view.syntax_errors.has_errors()) {
    const Location at = view.syntax_errors.all()[0].location;
    throw Failure(fmt::format("mend the error at {}:{} first, since a use there would be missed",
                              view.program.sources.path(at.file),
                              view.program.sources.position(at).line));
  }
  for (const auto& [at, id] : view.index.mentions) {
    const dsl::Form* form = target.symbols.contains(id) ? view.layout.definition(at) : nullptr;
    if (form != nullptr && has_word(*form, name)) {
      throw Failure(fmt::format("'{}' is in use at {}:{}", name, view.program.sources.path(at.file),
                                view.program.sources.position(form->location).line));
    }
  }
  for (const SymbolId id : target.symbols) {
    const Symbol::Kind kind = view.index.symbols[id].kind;
    for (const Symbol& other : view.index.symbols) {
      if (other.name == name && other.kind == kind && kind != Symbol::Kind::Variable)
        throw Failure(fmt::format("'{}' is defined already", name));
    }
  }
}

std::vector<std::string> complaints(const Files& files, const dsl::Amendments& amendments) {
  dsl::Program program;
  Diagnostics diagnostics;
  dsl::load(files, driver::library_directory(), program, diagnostics, amendments);
  std::vector<std::string> messages;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (!diagnostic.is_minor) messages.push_back(diagnostic.message);
  }
  return messages;
}

// The index and the checker each resolve names, so the checker has the last word.
void check_result(const Target& target, const Workspace& workspace, const std::set<Place>& places,
                  const std::string& name) {
  const dsl::Amendments before = {workspace.texts()};
  dsl::Amendments after = before;
  Layout& layout = target.view.layout;
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    const FileId file = layout.find(place->path);
    if (!file) continue;
    std::string& text =
        after.texts.try_emplace(place->path, layout.sources.text(file)).first->second;
    const std::uint32_t start = layout.lines(file).offset(place->range.start);
    text.replace(start, layout.lines(file).offset(place->range.end) - start, name);
  }
  const std::vector<std::string> old = complaints(target.program, before);
  const std::vector<std::string> all = complaints(target.program, after);
  if (all.size() <= old.size()) return;
  throw Failure("that would break the rules: " + *std::ranges::mismatch(old, all).in2);
}

}  // namespace

std::set<SymbolId> Cursor::symbols() const {
  const Index& index = view.index;
  if (const std::optional<Location> name = index.name_at(file, offset))
    return index.symbols_of(*name);
  const std::vector<const dsl::Form*> around = forms();
  std::set<SymbolId> guesses;
  const auto is_here = [&](const Diagnostic& error) {
    return view.layout.definition(error.location) == around[0];
  };
  if (around.empty() || std::ranges::none_of(view.syntax_errors.all(), is_here)) return guesses;
  for (const SymbolId id : index.symbols.ids()) {
    const Symbol& symbol = index.symbols[id];
    if (symbol.kind != Symbol::Kind::Variable && symbol.name == around.back()->word)
      guesses.insert(id);
  }
  return guesses;
}

std::vector<Place> definitions(const Cursor& cursor) {
  Layout& layout = cursor.view.layout;
  if (const std::vector<const dsl::Form*> forms = cursor.forms(); !forms.empty()) {
    const std::optional<Path> target = import_target(layout.path(cursor.file), *forms[0]);
    if (target && layout.find(*target)) return {{*target, {}}};
  }
  std::set<Place> places;
  for (const SymbolId id : cursor.symbols())
    places.insert(layout.place(cursor.view.index.symbols[id].location));
  return {places.begin(), places.end()};
}

std::set<Place> references(const Cursor& cursor, Workspace* everywhere, bool with_definitions) {
  return mentions(targets(cursor, everywhere), with_definitions);
}

std::set<Place> rename(const Cursor& cursor, Workspace& workspace, const std::string& name) {
  const std::vector<Target> all = targets(cursor, &workspace);
  if (all[0].symbols.empty()) throw Failure("there is no name here that the rules define");
  const Symbol& symbol = cursor.view.index.symbols[*all[0].symbols.begin()];
  if (cursor.view.program.sources.text(symbol.location) == name) return {};
  check_spelling(symbol, name);
  std::set<Place> places = mentions(all, true);
  for (const Place& place : places) {
    if (!workspace.owns(place.path))
      throw Failure(fmt::format("'{}' belongs to a library of Skerry's", symbol.name));
  }
  for (const Target& target : all) check_free(target, name);
  for (const Target& target : all) check_result(target, workspace, places, name);
  return places;
}

}  // namespace skerry::lsp
