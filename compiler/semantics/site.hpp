// The code of a rule's `where`, `eval`, typed literal or `_`, at one choice of types.
//
// A site is elaborated once. The proof and the generated C++ are both made from that one graph.
#pragma once

#include <span>
#include <vector>

#include "compiler/semantics/meaning.hpp"

namespace skerry::semantics {

// What a site's code depends on: the type of each input that has one, and then the result's.
using SiteKey = std::vector<dsl::TypeId>;

struct SiteCode {
  SiteKey key;
  ExprGraph graph;  // Variable `i` is the site's input `i`.
  Value value;
  ExprId is_defined;  // False where an operator that the site calls would trap.
};

// Throws a `Mistake` if the site is ill typed under this key.
SiteCode elaborate_site(const dsl::Program& program, const Meanings& meanings,
                        const dsl::Rule& rule, dsl::SiteId id, SiteKey key);

// An operator as evaluators run it: each choice takes its default, and no operand is poison.
// `other` supplies every other input.
Copier with_defaults(const Meaning& meaning, ExprGraph& graph,
                     const std::function<ExprId(const Meaning::Input&, ExprId)>& other);

}  // namespace skerry::semantics
