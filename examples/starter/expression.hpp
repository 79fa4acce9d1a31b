// The compiler's own tree, and its text: numbers, the variables a to z, and (OPERATOR OPERAND...).
#pragma once

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "simplify.rules.hpp"

struct Expression {
  rules::Opcode opcode;
  std::int64_t number;  // A literal's value, or a variable's letter.
  std::vector<Expression> operands;
};

inline Expression read(std::istream& in, unsigned depth) {
  if (depth > 1000) throw std::runtime_error("an expression may nest 1000 levels at most");
  const int next = (in >> std::ws).peek();
  if (next >= 'a' && next <= 'z') return {rules::Opcode::var, in.get(), {}};
  if (std::int64_t number = 0; next != '(' && in >> number) return {rules::Opcode::lit, number, {}};
  std::string name;
  if (next != '(' || !(in.ignore() >> name))
    throw std::runtime_error("expected a number, a letter or '('");
  for (const auto& op : rules::operators(rules::Opcode())) {
    const auto is_operand = [](const auto& p) { return p.kind == decltype(p.kind)::Operand; };
    if (op.name != name || !std::ranges::all_of(op.parameters, is_operand)) continue;
    Expression node = {
        static_cast<rules::Opcode>(&op - rules::operators(rules::Opcode()).data()), 0, {}};
    while (node.operands.size() < op.parameters.size())
      node.operands.push_back(read(in, depth + 1));
    if ((in >> std::ws).get() != ')') throw std::runtime_error("expected ')' to end " + name);
    return node;
  }
  throw std::runtime_error("unknown operator '" + name + "'");
}

inline Expression parse(const std::string& text) {
  std::istringstream in(text);
  Expression expression = read(in, 0);
  if (char more = 0; in >> more) throw std::runtime_error("there is text after the expression");
  return expression;
}

inline std::string print(const Expression& node) {
  if (node.opcode == rules::Opcode::lit) return std::to_string(node.number);
  if (node.opcode == rules::Opcode::var) return {static_cast<char>(node.number)};
  std::string text = "(" + std::string(info(node.opcode).name);
  for (const Expression& operand : node.operands) text.append(" ").append(print(operand));
  return text + ")";
}
