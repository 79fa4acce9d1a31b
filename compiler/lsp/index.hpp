// Which word of a program names what. It is made from the syntax alone, so errors do not stop it.
#pragma once

#include <set>
#include <string>

#include "compiler/lsp/text.hpp"
#include "dsl/program.hpp"

namespace skerry::lsp {

using SymbolId = Id<struct SymbolTag>;

struct Symbol {
  enum class Kind : std::uint8_t {
    Term,
    Sort,
    Class,
    Constant,
    Function,
    Lemma,
    Macro,
    State,
    Rule,
    Theory,  // A set, a term, a sketch, a goal, a theorem or a form.
    Variable,
  };
  Kind kind = Kind::Term;
  std::string name;
  Location location;
  SymbolId owner{};  // The enum of a variant, whose name starts with the enum's.
};

struct Index {
  // The program must not have been checked yet, since that adds to its syntax.
  Index(const dsl::Program& program, Layout& layout);

  // The word, or the part of one, that names something at this offset.
  std::optional<Location> name_at(FileId file, std::uint32_t offset) const;
  // A word of a `for` may name several things, and those then share their name. This gives them
  // all.
  std::set<SymbolId> symbols_of(Location name) const;

  Store<SymbolId, Symbol> symbols;
  std::set<std::pair<Location, SymbolId>> mentions;  // Definitions too.
};

}  // namespace skerry::lsp
