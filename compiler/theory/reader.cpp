#include "compiler/theory/reader.hpp"

#include <fmt/format.h>

#include "compiler/semantics/evaluator.hpp"
#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"
#include "dsl/lexer.hpp"

namespace skerry::theory {
namespace {

using dsl::Node;
using dsl::TypeId;
using saturate::Sketch;
using Parameter = dsl::Operator::Parameter;

bool is_hole(const Node& node) { return node.is("?") || node.is("_"); }

// What `reference` stands for, if that is known.
TypeId resolve(const std::optional<dsl::TypeReference>& reference, std::span<const TypeId> types) {
  if (!reference) return {};
  return reference->fixed ? reference->fixed : types[reference->variable];
}

bool meets_requirement(const semantics::Meaning& meaning, const dsl::Operator& op,
                       std::span<const U128> immediates) {
  semantics::Evaluator evaluator(meaning.graph, {&meaning.requirement, 1});
  semantics::Assignment assignment;
  for (const semantics::ExprId variable : evaluator.variables()) {
    const Parameter& parameter =
        op.parameters[meaning.inputs[meaning.graph[variable].parameter].index];
    if (parameter.kind != Parameter::Kind::Immediate) return true;
    assignment[variable] = immediates[parameter.position];
  }
  evaluator.run(assignment);
  return static_cast<U128>(evaluator[meaning.requirement]) != 0;
}

}  // namespace

void Reader::define(const dsl::FormSyntax& form) {
  const dsl::Name& name = form.words[0];
  if (definitions_.contains(name.text))
    throw Mistake{name.location, fmt::format("'{}' is defined twice", name.text)};
  // It would be taken for a leaf.
  dsl::walk(form.parts[0], [&](const Node& part) {
    if (part.kind != Node::Kind::Name || definitions_.contains(part.text)) return;
    for (const dsl::FormSyntax& other : program_.syntax.forms) {
      if (is_definition(other) && other.words[0].text == part.text)
        throw Mistake{part.location, fmt::format("'{}' is used before it is defined", part.text)};
    }
  });
  Definition made;
  if (form.keyword.text == "term") made.term = terms(std::array{form.parts.data()})[0].term;
  made.sketch = sketch(form.parts[0]);
  definitions_.emplace(name.text, std::move(made));
}

TypeId Reader::type_named(const Node& node) const {
  const dsl::ConstantId id = find(program_.constant_names, node.text);
  if (id && program_.constants[id].type) return program_.constants[id].type;
  Suggestion suggestion(node.text);
  for (const dsl::Type& type : program_.types) suggestion.offer(type.name.text);
  throw Mistake{node.location,
                fmt::format("expected a type or '_', not '{}'{}", node.text, suggestion.text())};
}

dsl::OperatorId Reader::operator_named(const Node& node) const {
  const dsl::TermId term = find(program_.term_names, node.text);
  if (node.kind != Node::Kind::Apply || !term || !program_.terms[term].op) {
    if (node.children.empty() && node.kind != Node::Kind::Apply) {
      throw Mistake{
          node.location,
          fmt::format("expected a term, not '{}'; a number is an operator's immediate", node.text)};
    }
    Suggestion suggestion(node.text);
    for (const dsl::OperatorId id : program_.operators.ids()) suggestion.offer(program_.name(id));
    throw Mistake{node.location,
                  fmt::format("'{}' is not an operator{}", node.text, suggestion.text())};
  }
  const dsl::OperatorId id = program_.terms[term].op;
  const dsl::Operator& op = program_.operators[id];
  if (op.is_skeleton || op.is_variadic || op.results.size() != 1) {
    throw Mistake{node.location,
                  fmt::format("'{}' cannot be in an e-graph, which takes only operators that have "
                              "one result, a fixed number of operands and no effects",
                              node.text)};
  }
  if (id.index() >= saturate::leaf_opcode)
    throw Mistake{node.location, "saturation takes only the first 65,535 operators"};
  dsl::expect_arguments(node, op.parameters.size(), op.parameters.size());
  return id;
}

// What the arguments say of the operator's type variables.
std::vector<TypeId> Reader::stated_types(const Node& node, const dsl::Operator& op) {
  std::vector<TypeId> types(op.variables.size());
  for (const Parameter::Kind kind : {Parameter::Kind::Type, Parameter::Kind::Operand}) {
    for (std::size_t i = 0; i < op.parameters.size(); ++i) {
      const Parameter& parameter = op.parameters[i];
      const Node& child = node.children[i];
      if (parameter.kind != kind || resolve(parameter.type, types) || child.is("_")) continue;
      types[parameter.type.value_or(dsl::TypeReference()).variable] =
          kind == Parameter::Kind::Type ? type_named(child) : peek(child);
    }
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i] && op.variables[i].members.size() == 1) types[i] = op.variables[i].members[0];
  }
  return types;
}

// The type of a term, if the term itself says what that is.
TypeId Reader::peek(const Node& node) {
  if (node.kind == Node::Kind::Name) {
    const auto defined = definitions_.find(node.text);
    if (defined != definitions_.end() && defined->second.term)
      return language_.type(*defined->second.term);
    return leaves_.contains(node.text) ? leaves_[node.text] : TypeId();
  }
  if (node.is_apply("typed")) {
    dsl::expect_arguments(node, 2, 2);
    return node.children[0].is("_") ? peek(node.children[1]) : type_named(node.children[0]);
  }
  if (const auto known = peeked_.find(&node); known != peeked_.end()) return known->second;
  const dsl::Operator& op = program_.operators[operator_named(node)];
  return peeked_[&node] = resolve(op.results[0], stated_types(node, op));
}

std::vector<Written> Reader::terms(std::span<const Node* const> nodes) {
  leaves_.clear();
  peeked_.clear();
  TypeId type;
  for (const Node* node : nodes) type = type ? type : peek(*node);
  std::vector<Written> all;
  for (const Node* node : nodes) {
    all.push_back({term(*node, type), node->location});
    type = language_.type(all.back().term);
  }
  return all;
}

TermId Reader::term(const Node& node, TypeId expected) {
  TermId made{};
  if (node.is_apply("typed")) {
    const TypeId stated = peek(node);
    made = term(node.children[1], stated ? stated : expected);
  } else {
    made = node.kind == Node::Kind::Name ? leaf(node, expected) : apply(node, expected);
  }
  if (!expected || language_.type(made) == expected) return made;
  throw Mistake{node.location,
                fmt::format("expected {}, but this is {}", program_.types[expected].name.text,
                            program_.types[language_.type(made)].name.text)};
}

TermId Reader::leaf(const Node& node, TypeId expected) {
  const auto defined = definitions_.find(node.text);
  if (defined != definitions_.end() && defined->second.term) return *defined->second.term;
  if (defined != definitions_.end() || is_hole(node))
    throw Mistake{node.location, fmt::format("'{}' is a sketch, not a term", node.text)};
  if (!dsl::is_identifier(node.text))
    throw Mistake{node.location, fmt::format("'{}' cannot name a leaf", node.text)};
  const dsl::TermId twin = find(program_.term_names, node.text);
  if (twin && program_.terms[twin].op && program_.terms[twin].parameters.empty())
    throw Mistake{node.location, fmt::format("'{0}' is an operator; write ({0})", node.text)};
  if (!expected && program_.types.size() == 1) expected = TypeId(0);
  if (!expected && !leaves_.contains(node.text)) {
    throw Mistake{
        node.location,
        fmt::format("nothing here says what type '{0}' has; write (typed TYPE {0})", node.text)};
  }
  return language_.terms.leaf(node.text,
                              code_of(leaves_.emplace(node.text, expected).first->second));
}

TermId Reader::apply(const Node& node, TypeId expected) {
  const dsl::OperatorId id = operator_named(node);
  const dsl::Operator& op = program_.operators[id];
  std::vector<TypeId> types = stated_types(node, op);
  if (!resolve(op.results[0], types)) types[op.results[0].variable] = expected;
  std::vector<TermId> operands;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const auto& reference = op.parameters[i].type;
    if (op.parameters[i].kind != Parameter::Kind::Operand || !reference) continue;
    operands.push_back(term(node.children[i], resolve(reference, types)));
    if (!reference->fixed) types[reference->variable] = language_.type(operands.back());
  }
  if (std::ranges::count(types, TypeId()) > 0)
    throw Mistake{node.location, "nothing here says what type this has; name it"};
  const semantics::Meaning* meaning = language_.model.meanings.find(id, types);
  if (meaning == nullptr) {
    throw Mistake{node.location, fmt::format("'{}' does not exist at {}", node.text,
                                             semantics::describe_types(program_, id, types))};
  }
  std::vector<U128> immediates;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    if (op.parameters[i].kind != Parameter::Kind::Immediate) continue;
    immediates.push_back(immediate(node.children[i], program_.terms[op.term].parameters[i],
                                   resolve(op.parameters[i].type, types)));
  }
  if (!meets_requirement(*meaning, op, immediates))
    throw Mistake{node.location, fmt::format("what '{}' requires does not hold", node.text)};
  const SymbolId symbol = language_.terms.symbol<U128>(
      id.index(), code_of(resolve(op.results[0], types)), operands.size(), immediates);
  return language_.terms.make(symbol, operands);
}

// An immediate that is as wide as a type has 128 bits, if that type is not given.
U128 Reader::immediate(const Node& node, dsl::SortId id, TypeId type) const {
  const dsl::Sort& sort = program_.sorts[id];
  if (sort.kind == dsl::Sort::Kind::Bool && (node.is("true") || node.is("false")))
    return node.is("true") ? 1 : 0;
  const dsl::TermId variant = find(program_.term_names, node.text);
  if (variant && program_.terms[variant].result == id && node.children.empty()) {
    if (const std::optional<unsigned> ordinal = program_.terms[variant].variant) return *ordinal;
  }
  const bool is_bits = sort.kind == dsl::Sort::Kind::Bits;
  if (node.kind != Node::Kind::Integer || (!is_bits && sort.width == 0) ||
      sort.kind == dsl::Sort::Kind::Bool) {
    throw Mistake{node.location, fmt::format("expected {}, but found '{}'",
                                             is_bits ? "a number" : sort.name.text, node.text)};
  }
  unsigned width = is_bits ? 128 : sort.width;
  if (type) width = language_.model.meanings.shape(type).width;
  const dsl::Literal literal = integer_of(node);
  if (literal.fits(width)) return literal.bits(width);
  throw Mistake{node.location, fmt::format("this number does not fit in {} bits", width)};
}

Sketch Reader::sketch(const Node& node) {
  if (is_hole(node)) return {};
  if (node.kind == Node::Kind::Name) {
    const auto defined = definitions_.find(node.text);
    if (defined != definitions_.end()) return defined->second.sketch;
    return Sketch::node([name = node.text](const Symbol& s) { return s.name == name; }, {});
  }
  // As in a pattern, an operator keeps its name.
  const dsl::TermId named = find(program_.term_names, node.text);
  if (named && program_.terms[named].op) return node_sketch(node);
  if (node.is_apply("contains")) {
    dsl::expect_arguments(node, 1, 1);
    return Sketch::contains(sketch(node.children[0]));
  }
  if (node.is_apply("typed")) {
    dsl::expect_arguments(node, 2, 2);
    const Sketch inner = sketch(node.children[1]);
    return is_hole(node.children[0]) ? inner : inner.typed(code_of(type_named(node.children[0])));
  }
  if (!node.is_apply("or")) return node_sketch(node);
  dsl::expect_arguments(node, 1, dsl::any_number);
  std::vector<Sketch> choices;
  choices.reserve(node.children.size());
  for (const Node& child : node.children) choices.push_back(sketch(child));
  return Sketch::either(std::move(choices));
}

Sketch Reader::node_sketch(const Node& node) {
  const dsl::OperatorId id = operator_named(node);
  const dsl::Operator& op = program_.operators[id];
  std::vector<TypeId> types(op.variables.size());
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const auto& reference = op.parameters[i].type;
    if (op.parameters[i].kind == Parameter::Kind::Type && reference && !is_hole(node.children[i]))
      types[reference->variable] = type_named(node.children[i]);
  }
  std::vector<Sketch> operands;
  std::vector<std::pair<const Parameter*, U128>> immediates;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    const Node& child = node.children[i];
    const TypeId type = resolve(parameter.type, types);
    if (parameter.kind == Parameter::Kind::Operand) {
      const bool is_implied = !type || parameter.type == op.node_type || parameter.type->fixed;
      operands.push_back(is_implied ? sketch(child) : sketch(child).typed(code_of(type)));
    } else if (parameter.kind == Parameter::Kind::Immediate && !is_hole(child)) {
      immediates.emplace_back(&parameter,
                              immediate(child, program_.terms[op.term].parameters[i], type));
    }
  }
  const auto accepts = [&op, &meanings = language_.model.meanings, id, immediates,
                        type = resolve(op.results[0], types)](const Symbol& symbol) {
    if (symbol.opcode != id.index() || (type && symbol.type != code_of(type))) return false;
    return std::ranges::all_of(immediates, [&](const auto& entry) {
      const U128 held = symbol.immediates[entry.first->position];
      if (held == entry.second || entry.first->type != op.node_type) return held == entry.second;
      const unsigned width = meanings.shape(type_of(symbol.type)).width;
      return bits::sign_ext(held, width, 128) == entry.second;
    });
  };
  return Sketch::node(accepts, std::move(operands));
}

}  // namespace skerry::theory
