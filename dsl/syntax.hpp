// The syntax tree. Names are views of the source text, and nothing is resolved yet.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "support/integer.hpp"
#include "support/source.hpp"

namespace skerry::dsl {

struct Name {
  std::string_view text;
  Location location;
};

// An integer literal of up to 128 bits, and its sign.
struct Literal {
  U128 magnitude = 0;
  bool negative = false;

  U128 bits(unsigned width) const { return low_bits(negative ? -magnitude : magnitude, width); }
  // A literal may be written signed or unsigned.
  bool fits(unsigned width) const {
    return negative ? width > 128 || magnitude <= U128{1} << (width - 1)
                    : magnitude == low_bits(magnitude, width);
  }
};

// A pattern, an expression, a specification or a model.
struct Node {
  enum class Kind : std::uint8_t {
    Name,      // A variable, `_`, `true` or `false`.
    Constant,  // `$NAME`.
    Integer,
    Bits,     // `#x` and `#b` literals.
    String,   // The text is without its quotes.
    Apply,    // `(text children...)`.
    At,       // `text @ child`.
    Binding,  // Names its last child. In a rule's `let`, the first child is the sort.
    Let,      // Bindings, then the body.
    Eval,     // One specification.
    With,     // Names, then the body.
    Lambda,   // Names, then the body.
    Struct,   // Bindings.
    Switch,   // The subject, then each case and its value.
    Match,    // The subject, then arms.
    Arm,      // The text is the variant. Names, then the body.
    Fold,     // The counter's name, the count, the accumulator's binding, the body.
  };

  Kind kind = Kind::Name;
  Location location;  // From the first token to the last.
  std::string_view text;
  std::vector<Node> children;

  bool is(std::string_view name) const { return kind == Kind::Name && text == name; }
  bool is_apply(std::string_view head) const { return kind == Kind::Apply && text == head; }
};

// The lexer has checked the text of every literal, so these cannot fail.
Literal integer_of(const Node& node);
U128 bits_of(const Node& node);
unsigned width_of_bits(const Node& node);

struct FieldSyntax {
  std::optional<Name> name;
  Name sort;
};

struct VariantSyntax {
  Name name;
  std::vector<FieldSyntax> fields;
};

struct TypeSyntax {
  enum class Kind : std::uint8_t { Primitive, Enum, Struct };
  Name name;
  Kind kind = Kind::Primitive;
  std::vector<Name> modifiers;
  Name host;                            // Of a primitive.
  std::vector<VariantSyntax> variants;  // A struct has one.
};

struct DeclarationSyntax {
  Name name;
  std::vector<Name> modifiers;
  std::vector<Name> parameters;
  Name result;
};

struct ExtractorSyntax {
  Name name;
  std::vector<Name> parameters;
  Node body;
};

// `if-let`, and `if` and `where` in terms of it.
struct GuardSyntax {
  enum class Kind : std::uint8_t { IfLet, If, Where };
  Kind kind = Kind::IfLet;
  Node pattern;
  Node value;
};

struct RuleSyntax {
  Location location;
  std::optional<Name> name;
  std::vector<std::string_view> row;  // What the enclosing `for` forms put for their variables.
  std::optional<Node> priority;
  Node left;
  std::vector<GuardSyntax> guards;
  std::vector<Node> citations;  // The arguments of `using`.
  std::optional<Name> assumption;
  Node right;
};

struct OperatorSyntax {
  Name name;
  std::vector<Node> parameters;
  std::vector<Name> results;
  std::vector<Node> clauses;
};

struct FunctionSyntax {
  Name name;
  std::vector<Node> parameters;
  Node result;
  Node body;
};

struct TestSyntax {
  Location location;
  Node input;
  std::optional<Node> expected;
};

// Any other definition: a keyword, then words, then clauses or a body.
struct FormSyntax {
  Name keyword;
  std::vector<Name> words;
  std::vector<Node> parts;
};

struct ImportSyntax {
  Name target;
  bool is_path = false;
};

// The definitions of all files, in the order in which they were read.
struct Syntax {
  std::vector<TypeSyntax> types;
  std::vector<DeclarationSyntax> declarations;
  std::vector<ExtractorSyntax> extractors;
  std::vector<RuleSyntax> rules;
  std::vector<OperatorSyntax> operators;
  std::vector<FunctionSyntax> functions;
  std::vector<FunctionSyntax> lemmas;  // These have no `result`.
  std::vector<TestSyntax> tests;
  std::vector<FormSyntax> forms;
};

}  // namespace skerry::dsl
