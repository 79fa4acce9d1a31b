// A program's operators as the symbols of an e-graph, and terms over them as text.
#pragma once

#include <functional>
#include <string>

#include "compiler/semantics/model.hpp"
#include "skerry/saturate/terms.hpp"

namespace skerry::theory {

using saturate::Symbol;
using saturate::SymbolId;
using saturate::TermId;

// A symbol's opcode is the index of its operator, and its type is this code.
inline std::uint32_t code_of(dsl::TypeId type) { return type ? type.index() + 1 : 0; }
inline dsl::TypeId type_of(std::uint32_t code) {
  return code == 0 ? dsl::TypeId() : dsl::TypeId(code - 1);
}

// A term of more nodes than this, counted as a tree, is not written out.
inline constexpr double max_shown_size = 1e6;

class Language {
 public:
  Language(const dsl::Program& program, const semantics::Model& model)
      : program(program), model(model) {}

  const Symbol& head(TermId term) const { return terms[terms.head(term)]; }
  dsl::TypeId type(TermId term) const { return type_of(head(term).type); }
  // Null for a leaf.
  const dsl::Operator* operator_of(const Symbol& symbol) const;
  // What a node's type variables stand for, given the type of each of its operands.
  std::vector<dsl::TypeId> variables(const Symbol& symbol,
                                     const std::function<dsl::TypeId(std::size_t)>& operand) const;
  std::vector<dsl::TypeId> variables(TermId term) const;

  // A leaf's name, or an operator's with its immediates.
  std::string label(const Symbol& symbol) const;
  // In the syntax of rules, such that it can be read again.
  std::string show(TermId term) const;

  const dsl::Program& program;
  const semantics::Model& model;
  saturate::Terms terms;

 private:
  std::string immediate(const Symbol& symbol, std::size_t parameter) const;
};

}  // namespace skerry::theory
