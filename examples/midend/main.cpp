// Builds a function, and optimises it with this project's own rules.
#include <iostream>
#include <skerry/aegraph.hpp>

#include "mine.rules.hpp"

int main() {
  using namespace skerry::ir;
  constexpr Type word = Type::I32;

  Function function;
  function.name = "sum";
  function.signature = {.parameters = {{word}, {word}}, .results = {{word}}};
  const BlockId entry = function.add_block();
  const ValueId x = function.add_parameter(entry, word);
  const ValueId y = function.add_parameter(entry, word);
  const ValueId one = function.append(entry, Opcode::iconst, word, {}, {1});
  const ValueId both = function.append(entry, Opcode::band, word, {x, y});
  const ValueId carries = function.append(entry, Opcode::ishl, word, {both, one});
  const ValueId either = function.append(entry, Opcode::bxor, word, {x, y});
  const ValueId sum = function.append(entry, Opcode::iadd, word, {either, carries});
  function.append(entry, Opcode::return_, Type::None, {sum});
  expect_valid(function, "this program");

  skerry::aegraph::Options options;
  options.rules = [](skerry::aegraph::Rewriter& rewriter, auto value, auto yield) {
    return mine::simplify(rewriter, value, yield);
  };
  std::cout << print(skerry::aegraph::optimize(function, options));
}
