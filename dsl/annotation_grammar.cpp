// ISLE's compiler parses annotations, and does not check them. Our grammar for them is wider than
// its own, so this tells a mistake that it would pass over from one that it would refuse.
#include <algorithm>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"
#include "dsl/lexer.hpp"

namespace skerry::dsl {
namespace {

using Kind = Node::Kind;

bool is_model(const Node& node) {
  const std::vector<Node>& parts = node.children;
  if (node.kind == Kind::Struct)
    return std::ranges::all_of(parts,
                               [](const Node& field) { return is_model(field.children[0]); });
  if (node.is_apply("bv")) {
    return parts.empty() ||
           (parts.size() == 1 && parts[0].kind == Kind::Integer && !integer_of(parts[0]).negative);
  }
  if (node.is_apply("named"))
    return parts.size() == 1 && parts[0].children.empty() && is_identifier(parts[0].text);
  return node.is("Bool") || node.is("Int") || node.is("Unit") || node.is("_") || node.is("!");
}

bool is_call(const Node& node) {
  const std::string_view head = node.text;
  const std::string_view stem = head.substr(0, head.size() - 1);
  if (head.ends_with('?')) return node.children.size() == 1 && is_identifier(stem);
  if (head.ends_with('!')) return is_identifier(stem);
  if (head.starts_with(':')) return node.children.size() == 1 && is_identifier(head.substr(1));
  const std::size_t dot = head.find('.');
  return find_builtin(head) != nullptr ||
         (dot != std::string_view::npos && is_identifier(head.substr(0, dot)) &&
          is_identifier(head.substr(dot + 1)));
}

bool is_expression(const Node& node) {
  const std::vector<Node>& parts = node.children;
  if (node.kind == Kind::Name) return is_identifier(node.text);
  if (node.is_apply("as"))
    return parts.size() == 2 && is_expression(parts[0]) && is_model(parts[1]);
  return node.kind != Kind::String && node.kind != Kind::Fold &&
         (node.kind != Kind::Apply || is_call(node)) && std::ranges::all_of(parts, is_expression);
}

bool is_clause(const Node& clause) {
  const std::string_view head = clause.text;
  if (head == "signature") return std::ranges::all_of(clause.children, is_clause);
  if (head == "modifies" || head == "tag") {
    return std::ranges::all_of(clause.children, [](const Node& word) {
      return word.kind != Kind::Apply && is_identifier(word.text);
    });
  }
  const bool holds_models = head == "type" || head == "args" || head == "ret";
  return std::ranges::all_of(clause.children, holds_models ? is_model : is_expression);
}

}  // namespace

bool is_isle_annotation(const FormSyntax& form) {
  return std::ranges::all_of(form.parts, form.keyword.text == "macro" ? is_expression : is_clause);
}

}  // namespace skerry::dsl
