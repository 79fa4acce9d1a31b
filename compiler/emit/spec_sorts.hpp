// How the tests of externs draw a value of each sort, and how they read one for its spec.
//
// Reading appends to a `Record`: a *case* for each type or variant in the value, and a *word* for
// each number. `Case` takes the same steps at compile time, with a variable for each word.
#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/emit/unit.hpp"
#include "compiler/semantics/elaborator.hpp"
#include "support/choices.hpp"

namespace skerry::emit {

// Each member throws a `Mistake` for a sort that tests cannot handle.
class SortFunctions {
 public:
  struct Function {
    std::string name;
    std::set<dsl::SortId> helped;  // The sorts at which it asks the embedder's helper.
  };

  SortFunctions(Unit& unit, Writer& out) : unit_(unit), out_(out) {}

  // These write the function when it is first asked for.
  const Function& draw(dsl::SortId id, unsigned depth = 0);
  const Function& read(dsl::SortId id, unsigned depth = 0);

 private:
  std::string draw_variant(dsl::TermId variant, Function& function, unsigned depth);
  void read_variant(dsl::TermId variant, Function& function, unsigned depth, Writer& out);
  void read_typed(dsl::SortId id, Writer& out) const;

  Unit& unit_;
  Writer& out_;
  std::map<dsl::SortId, Function> draws_;
  std::map<dsl::SortId, Function> reads_;
};

// One path through the types and variants that a record can hold.
class Case {
 public:
  Case(const Unit& unit, Choices& choices);

  // The next value of the record. Variables are numbered as its words are.
  semantics::Value next(dsl::SortId id);

  semantics::ExprGraph graph;
  semantics::Elaborator elaborator;
  std::vector<unsigned> cases;

 private:
  semantics::Value words(const semantics::Shape& shape, const dsl::Name& owner);

  const Unit& unit_;
  Choices& choices_;
  unsigned words_ = 0;
  unsigned values_ = 0;
};

}  // namespace skerry::emit
