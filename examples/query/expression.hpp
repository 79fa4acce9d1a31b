// The engine's side: a schema, a tree of nodes, a parser and a printer.
#pragma once

#include <algorithm>
#include <charconv>
#include <iterator>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "simplify.rules.hpp"

using sql::Opcode, sql::Type;

struct Expression {
  Opcode opcode;
  Type type;
  std::int64_t number;  // A literal's value, or a column's index.
  std::vector<std::unique_ptr<Expression>> operands;
};
using Tree = std::unique_ptr<Expression>;

struct Column {
  std::string_view name;
  Type type;
  bool is_nullable;
};
constexpr Column schema[] = {{"id", Type::Number, false},
                             {"price", Type::Number, true},
                             {"paid", Type::Truth, false},
                             {"shipped", Type::Truth, true}};

struct Infix {
  std::string_view word;
  Opcode opcode;
  int precedence;
};
constexpr Infix infixes[] = {{"OR", Opcode::Or, 1},         {"AND", Opcode::And, 2},
                             {"ISNULL", Opcode::IsNull, 4}, {"=", Opcode::Eq, 5},
                             {"<>", Opcode::Ne, 5},         {"<", Opcode::Lt, 5},
                             {"<=", Opcode::Le, 5},         {"+", Opcode::Add, 6},
                             {"-", Opcode::Sub, 6},         {"*", Opcode::Mul, 7}};

inline Tree leaf(Opcode opcode, Type type, std::int64_t number = 0) {
  return std::make_unique<Expression>(Expression{opcode, type, number, {}});
}

// Checks the operands against the generated table of signatures. A NULL takes any type.
inline Tree node(Opcode opcode, Tree first, Tree second = nullptr) {
  const auto& signature = sql::info(opcode).signatures[0];
  Tree made = leaf(opcode, signature.type);
  made->operands.push_back(std::move(first));
  if (second) made->operands.push_back(std::move(second));
  for (const Tree& operand : made->operands) {
    if (operand->opcode == Opcode::Null) operand->type = signature.operands[0];
    if (operand->type != signature.operands[0] && opcode != Opcode::IsNull)
      throw std::runtime_error("wrong type for " + std::string(sql::info(opcode).name));
  }
  return made;
}

class Parser {
 public:
  explicit Parser(const std::string& text) {
    std::stringstream spaced;
    for (const char c : text) c == '(' || c == ')' ? spaced << ' ' << c << ' ' : spaced << c;
    words_.assign(std::istream_iterator<std::string>(spaced), {});
    if (words_.size() > 2000) throw std::runtime_error("more than 2000 words");
    words_.emplace_back();
  }

  Tree parse(std::string_view closer = "") {
    Tree tree = expression(0);
    if (words_[next_++] != closer) unexpected();
    return tree;
  }

 private:
  Tree expression(int floor) {
    for (Tree left = primary();;) {
      const Infix* infix = std::ranges::find(infixes, words_[next_], &Infix::word);
      if (infix == std::end(infixes) || infix->precedence <= floor) return left;
      ++next_;
      Tree right = infix->opcode == Opcode::IsNull ? nullptr : expression(infix->precedence);
      left = node(infix->opcode, std::move(left), std::move(right));
    }
  }

  Tree primary() {
    const std::string_view word = words_[next_++];
    if (word == "(") return parse(")");
    if (word == "NOT") return node(Opcode::Not, expression(3));
    if (word == "NULL") return leaf(Opcode::Null, Type::Truth);
    if (word == "TRUE" || word == "FALSE")
      return leaf(Opcode::Boolean, Type::Truth, word == "TRUE");
    const Column* column = std::ranges::find(schema, word, &Column::name);
    if (column != std::end(schema)) return leaf(Opcode::Column, column->type, column - schema);
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || end != word.data() + word.size()) unexpected();
    return leaf(Opcode::Integer, Type::Number, number);
  }

  [[noreturn]] void unexpected() const {
    const std::string& word = words_[next_ - 1];
    throw std::runtime_error(word.empty() ? "unexpected end" : "unexpected '" + word + "'");
  }

  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

inline std::string print(const Expression& e) {
  const auto operand = [&](std::size_t i) {
    const std::string text = print(*e.operands[i]);
    return e.operands[i]->operands.empty() ? text : "(" + text + ")";
  };
  switch (e.opcode) {
    case Opcode::Column: return std::string(schema[e.number].name);
    case Opcode::Boolean: return e.number != 0 ? "TRUE" : "FALSE";
    case Opcode::Integer: return std::to_string(e.number);
    case Opcode::Null: return "NULL";
    case Opcode::Not: return "NOT " + operand(0);
    case Opcode::IsNull: return operand(0) + " ISNULL";
    default:
      const std::string word(std::ranges::find(infixes, e.opcode, &Infix::opcode)->word);
      return operand(0) + " " + word + " " + operand(1);
  }
}
