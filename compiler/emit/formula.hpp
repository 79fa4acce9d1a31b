// The expression form as C++.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "compiler/emit/names.hpp"
#include "compiler/emit/writer.hpp"

namespace skerry::emit {

// `bool`, `U64`, `U128` or `Wide`: what holds a value of this width.
std::string_view word_type(unsigned width);

// `text`, of the type `from`, as a value of `to`.
std::string convert_word(std::string_view from, std::string_view to, std::string text);

// Whether any of the roots depends on an unbounded integer or a real, which no word holds.
bool is_unbounded(const semantics::ExprGraph& graph, std::span<const semantics::ExprId> roots);

class FormulaWriter {
 public:
  // `variable` gives C++ for a variable, of its word type. `roots` are all that will be asked for.
  FormulaWriter(const semantics::ExprGraph& graph, std::span<const semantics::ExprId> roots,
                std::function<std::string(semantics::ExprId)> variable, Writer& out);

  // C++ for an expression, of its word type. What it shares with others is first written to `out`,
  // as constants named `t0`, `t1` and so on.
  std::string text(semantics::ExprId id);
  std::string text_as(semantics::ExprId id, std::string_view word);

 private:
  std::string constant(semantics::ExprId id, std::string_view word) const;
  std::string operation(const semantics::Expr& expr);

  const semantics::ExprGraph& graph_;
  std::function<std::string(semantics::ExprId)> variable_;
  Writer& out_;
  std::map<semantics::ExprId, unsigned> uses_;
  std::map<semantics::ExprId, std::string> named_;
};

}  // namespace skerry::emit
