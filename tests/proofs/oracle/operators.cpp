#include "tests/proofs/oracle/operators.hpp"

#include "compiler/semantics/elaborator.hpp"
#include "support/files.hpp"

namespace skerry::oracle {
namespace {

using semantics::Value;
using InputKind = Meaning::Input::Kind;

ExprId add_input(Meaning& meaning, InputKind kind, unsigned width) {
  const auto number = static_cast<unsigned>(meaning.inputs.size());
  meaning.inputs.push_back({kind, number});
  meaning.requirement = meaning.graph.truth(true);
  return meaning.graph.variable(number, width);
}

const dsl::Node& defined_result(const dsl::Term& term) {
  const dsl::Node* equation = term.spec ? &term.spec->parts.back().children.back() : nullptr;
  if (equation == nullptr || !equation->is_apply("=") || !equation->children[0].is("result"))
    throw Failure(std::string(term.name.text) + " needs a spec that defines its result");
  return equation->children[1];
}

}  // namespace

const Meaning& Operators::registers(dsl::TypeId type) {
  Meaning& meaning = registers_[type];
  if (!meaning.inputs.empty()) return meaning;
  const ExprId value = add_input(meaning, InputKind::Argument, model_.meanings.shape(type).width);
  const ExprId all =
      meaning.graph.make(semantics::Op::Concat, add_input(meaning, InputKind::Choice, 64), value);
  unsigned low = 0;
  for (const dsl::TypeId held : program_.types[type].registers) {
    const unsigned width = model_.meanings.shape(held).width;
    meaning.results.push_back({.expr = meaning.graph.extract(all, low, width), .type = held});
    low += width;
  }
  return meaning;
}

const Meaning& Operators::composed(dsl::TermId extractor) {
  Meaning& meaning = composed_[extractor];
  if (!meaning.inputs.empty()) return meaning;
  const dsl::Term& term = program_.terms[extractor];
  const dsl::Node& definition = defined_result(term);
  semantics::Elaborator elaborator(program_, meaning.graph);
  for (std::size_t i = 0; i < term.parameters.size(); ++i) {
    const unsigned width = program_.sorts[term.parameters[i]].width;
    elaborator.bind(term.spec->words[i + 1].text,
                    Value::bits(add_input(meaning, InputKind::Argument, width)));
  }
  meaning.results = {elaborator.elaborate(definition)};
  return meaning;
}

const Meaning& Operators::constructed(dsl::TermId constructor,
                                      const std::vector<dsl::TypeId>& types) {
  Meaning& meaning = constructed_[{constructor, types}];
  if (!meaning.inputs.empty()) return meaning;
  const dsl::Term& term = program_.terms[constructor];
  const dsl::Node& definition = defined_result(term);
  semantics::Elaborator elaborator(program_, meaning.graph);
  for (unsigned i = 0; i < types.size(); ++i) {
    Value argument = Value::of_type(types[i]);
    if (program_.sorts[term.parameters[i]].kind != dsl::Sort::Kind::Type) {
      const unsigned width = types[i] ? model_.meanings.shape(types[i]).width : 1;
      const ExprId input = add_input(meaning, InputKind::Argument, width);
      meaning.inputs.back().index = i;
      argument = types[i] ? Value::bits(input) : Value::boolean(input);
    }
    elaborator.bind(term.spec->words[i + 1].text, argument);
  }
  meaning.results = {elaborator.elaborate(definition)};
  meaning.results[0].type = types.at(0);
  return meaning;
}

Formula& Operators::formula(const Meaning& meaning) {
  return formulas_.try_emplace(&meaning, meaning).first->second;
}

Formula& Operators::formula(const semantics::SiteCode& code) {
  const std::array roots = {code.is_defined, code.value.expr};
  return formulas_.try_emplace(&code, code.graph, roots).first->second;
}

}  // namespace skerry::oracle
