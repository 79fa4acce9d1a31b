// Simplifies each argument as an SQL expression, and names the rules that fire.
#include <iostream>
#include <skerry/tree.hpp>

#include "expression.hpp"

struct Adaptor {
  using Tree = std::unique_ptr<Expression>;
  using Opcode = sql::Opcode;
  using Type = sql::Type;
  using Immediate = sql::Immediate;

  Opcode opcode(const Tree& tree) { return tree->opcode; }
  Type type(const Tree& tree) { return tree->type; }
  std::size_t arity(const Tree& tree) { return tree->operands.size(); }
  Tree& operand(Tree& tree, std::size_t i) { return tree->operands[i]; }
  Immediate immediate(const Tree& tree, std::size_t /*i*/) { return tree->number; }
  Tree make(Opcode opcode, Type type, std::span<Tree> operands, std::span<const Immediate> words) {
    Tree made = leaf(opcode, type, words.empty() ? 0 : static_cast<std::int64_t>(words[0]));
    std::ranges::move(operands, std::back_inserter(made->operands));
    return made;
  }
};

struct Simplifier : skerry::tree::Rewriter<Adaptor> {
  bool never_null(Value value) const {
    const Expression& e = **tree(value);
    if (e.opcode == Opcode::Column) return !schema[e.number].is_nullable;
    return e.opcode == Opcode::Integer || e.opcode == Opcode::Boolean;
  }

  void on_rule(const sql::RuleInfo& rule) const { std::cout << "-- " << rule.name << '\n'; }
};
static_assert(sql::Context<Simplifier>);

int main(int count, char** arguments) try {
  if (count < 2) throw std::runtime_error("give an expression, such as 'paid AND 1 < 2'");
  Simplifier simplifier;
  for (const char* text : std::span(arguments + 1, count - 1)) {
    Tree tree = Parser(text).parse();
    const auto report = simplifier.rewrite(
        tree, 10'000, [&](auto value, auto yield) { sql::simplify(simplifier, value, yield); });
    std::cout << (report.is_out_of_fuel ? "-- out of fuel\n" : "") << print(*tree) << '\n';
  }
} catch (const std::runtime_error& error) {
  std::cerr << "query: " << error.what() << '\n';
  return 1;
}
