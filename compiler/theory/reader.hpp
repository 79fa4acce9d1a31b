// Terms and sketches, from their syntax. Everything here throws a `Mistake`.
#pragma once

#include <map>

#include "compiler/theory/language.hpp"
#include "skerry/saturate/sketch.hpp"

namespace skerry::theory {

// A term, and where it is written.
struct Written {
  TermId term;
  Location location;
};

inline bool is_definition(const dsl::FormSyntax& form) {
  return form.keyword.text == "term" || form.keyword.text == "sketch";
}

class Reader {
 public:
  explicit Reader(Language& language) : language_(language), program_(language.program) {}

  // Takes in a `term` or a `sketch` form, whose name later terms and sketches may use.
  void define(const dsl::FormSyntax& form);

  // Terms of one type, in which a leaf has the same type throughout.
  std::vector<Written> terms(std::span<const dsl::Node* const> nodes);
  saturate::Sketch sketch(const dsl::Node& node);

 private:
  struct Definition {
    std::optional<TermId> term;
    saturate::Sketch sketch;
  };

  dsl::TypeId type_named(const dsl::Node& node) const;
  dsl::OperatorId operator_named(const dsl::Node& node) const;
  std::vector<dsl::TypeId> stated_types(const dsl::Node& node, const dsl::Operator& op);
  dsl::TypeId peek(const dsl::Node& node);
  TermId term(const dsl::Node& node, dsl::TypeId expected);
  TermId leaf(const dsl::Node& node, dsl::TypeId expected);
  TermId apply(const dsl::Node& node, dsl::TypeId expected);
  U128 immediate(const dsl::Node& node, dsl::SortId id, dsl::TypeId type) const;
  saturate::Sketch node_sketch(const dsl::Node& node);

  Language& language_;
  const dsl::Program& program_;
  std::map<std::string_view, Definition> definitions_;
  std::map<std::string_view, dsl::TypeId> leaves_;
  std::map<const dsl::Node*, dsl::TypeId> peeked_;
};

}  // namespace skerry::theory
