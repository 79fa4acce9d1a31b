// Simplifies each argument, such as "(add (mul x 8) 0)", and names the rules that fire.
#include <iostream>
#include <skerry/tree.hpp>

#include "expression.hpp"

// How the matcher reads and builds nodes. It does not change when ir.rules gains an operator.
struct Adaptor {
  using Tree = Expression;
  using Opcode = rules::Opcode;
  using Type = rules::Type;
  using Immediate = rules::Immediate;

  Opcode opcode(const Tree& node) { return node.opcode; }
  Type type(const Tree& /*node*/) { return Type::I64; }
  std::size_t arity(const Tree& node) { return node.operands.size(); }
  Tree& operand(Tree& node, std::size_t i) { return node.operands[i]; }
  Immediate immediate(const Tree& node, std::size_t /*i*/) { return node.number; }
  Tree make(Opcode opcode, Type /*type*/, std::span<Tree> operands,
            std::span<const Immediate> immediates) {
    return {opcode,
            immediates.empty() ? 0 : static_cast<std::int64_t>(immediates[0]),
            {std::move_iterator(operands.begin()), std::move_iterator(operands.end())}};
  }
};

// The externs of the rules, if they have any, are members of this.
struct Simplifier : skerry::tree::Rewriter<Adaptor> {
  void on_rule(const rules::RuleInfo& rule) const { std::cout << "; " << rule.name << '\n'; }
};
static_assert(rules::Context<Simplifier>);

int main(int count, char** arguments) try {
  if (count < 2) throw std::runtime_error("give an expression, such as '(add (mul x 8) 0)'");
  Simplifier simplifier;
  const auto match = [&](auto value, auto yield) { rules::simplify(simplifier, value, yield); };
  for (const char* text : std::span(arguments + 1, count - 1)) {
    Expression expression = parse(text);
    if (simplifier.rewrite(expression, 10'000, match).is_out_of_fuel) std::cout << "; no fuel\n";
    std::cout << print(expression) << '\n';
  }
} catch (const std::runtime_error& error) {
  std::cerr << "simplifier: " << error.what() << '\n';
  return 1;
}
