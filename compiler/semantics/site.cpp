#include "compiler/semantics/site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/elaborator.hpp"

namespace skerry::semantics {
namespace {

using dsl::Sort;
using Parameter = dsl::Operator::Parameter;

bool accepts(const dsl::Operator& op, const Meaning& meaning, const ExprGraph& graph,
             std::span<const Value> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& formal = meaning.arguments[i];
    const Value& actual = arguments[i];
    if (op.parameters[i].kind == Parameter::Kind::Type) {
      if (actual.kind != Kind::Type || actual.type != formal.type) return false;
    } else if (actual.kind == Kind::Bits && formal.kind == Kind::Bits) {
      if (graph.width(actual.expr) != meaning.graph.width(formal.expr)) return false;
    }
  }
  return true;
}

// Inside `eval`, an operator's name denotes its meaning.
Value call_operator(const dsl::Program& program, const Meanings& meanings, Elaborator& elaborator,
                    SiteCode& code, const dsl::Node& node, std::span<const Value> arguments) {
  const dsl::Term& term = program.terms[find(program.term_names, node.text)];
  const dsl::Operator& op = program.operators[term.op];
  const auto refuse = [&](std::string_view why) {
    throw Mistake{node.location, fmt::format("'{}' {}", node.text, why)};
  };
  if (!op.has_meaning() || op.results.size() != 1) refuse("needs one result and a meaning here");
  const auto candidates = meanings.of(term.op);
  const auto meaning = std::ranges::find_if(
      candidates, [&](const Meaning& m) { return accepts(op, m, code.graph, arguments); });
  if (meaning == candidates.end()) refuse("does not exist at these types and widths");

  std::vector<std::vector<ExprId>> leaves;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& type = op.parameters[i].type;
    const bool is_typed = type && op.parameters[i].kind != Parameter::Kind::Type;
    const Shape shape =
        is_typed ? meanings.shape(meaning->type(*type)) : elaborator.shape(term.parameters[i]);
    leaves.push_back(elaborator.conform(arguments[i], shape, node.children[i].location).leaves());
  }
  Copier copy = with_defaults(*meaning, code.graph, [&](const Meaning::Input& input, ExprId) {
    if (input.kind != Meaning::Input::Kind::Argument) refuse("reads state, so it is no constant");
    return leaves[input.index][input.leaf];
  });
  ExprGraph& graph = code.graph;
  code.is_defined = graph.both(code.is_defined, copy(meaning->requirement));
  code.is_defined = graph.both(code.is_defined, graph.negate(copy(meaning->poison)));
  for (const Event& event : meaning->events) {
    if (event.kind > Event::Kind::Trap) refuse("jumps or touches memory, so it is no constant");
    code.is_defined = graph.both(code.is_defined, graph.negate(copy(event.condition)));
  }
  return meaning->results[0].map(std::ref(copy));
}

}  // namespace

Copier with_defaults(const Meaning& meaning, ExprGraph& graph,
                     const std::function<ExprId(const Meaning::Input&, ExprId)>& other) {
  return {meaning.graph, graph, [&meaning, &graph, other](ExprId id) -> ExprId {
            if (meaning.graph[id].op != Op::Variable) return {};
            const Meaning::Input& input = meaning.inputs[meaning.graph[id].parameter];
            if (input.kind == Meaning::Input::Kind::Poison) return graph.truth(false);
            if (input.kind != Meaning::Input::Kind::Choice) return other(input, id);
            return with_defaults(meaning, graph, other)(input.fallback);
          }};
}

SiteCode elaborate_site(const dsl::Program& program, const Meanings& meanings,
                        const dsl::Rule& rule, dsl::SiteId id, SiteKey key) {
  const dsl::Site& site = rule.sites[id];
  SiteCode code;
  code.key = std::move(key);
  code.is_defined = code.graph.truth(true);
  if (site.body == nullptr) {
    code.value = Value::of_type(code.key.back());
    return code;
  }
  Elaborator elaborator(program, code.graph);
  elaborator.hooks.call_operator = [&](const dsl::Node& node, std::span<const Value> arguments) {
    return call_operator(program, meanings, elaborator, code, node, arguments);
  };
  const auto scalar_shape = [&](dsl::SortId sort, dsl::TypeId type, Location location) {
    Shape shape = sort == program.bits_sort && type ? meanings.shape(type) : elaborator.shape(sort);
    const bool is_word = shape.width != 0 && shape.width <= 128 &&
                         (shape.kind != Kind::Bits || type || program.sorts[sort].width != 0);
    if (!is_word && shape.kind != Kind::Type) {
      throw Mistake{location, fmt::format("'where' and 'eval' work on types, bools, integers and "
                                          "enums without fields, not on {}",
                                          program.sorts[sort].name.text)};
    }
    const unsigned held = program.sorts[sort].width;
    if (shape.kind == Kind::Bits && held != 0 && held != shape.width) {
      throw Mistake{location, fmt::format("{} has {} bits, but its model has {}",
                                          program.sorts[sort].name.text, held, shape.width)};
    }
    return shape;
  };
  for (unsigned i = 0; i < site.inputs.size(); ++i) {
    const dsl::Variable& variable = rule.variables[site.inputs[i]];
    const Sort::Kind kind = program.sorts[variable.sort].kind;
    if (kind == Sort::Kind::Type || kind == Sort::Kind::Value) {
      if (!code.key[i])
        throw Mistake{site.location, fmt::format("'{}' has no type", variable.name.text)};
      elaborator.bind(variable.name.text, Value::of_type(code.key[i]));
      continue;
    }
    const Shape shape = scalar_shape(variable.sort, code.key[i], site.location);
    elaborator.bind(variable.name.text, make_value(shape, [&](const Shape& leaf) {
                      return code.graph.variable(i, leaf.width);
                    }));
  }
  const Shape result = scalar_shape(site.sort, code.key.back(), site.location);
  code.value = elaborator.conform(elaborator.elaborate(*site.body), result, site.location);
  for (const ExprId part :
       code.graph.cone({{code.is_defined, code.value.expr ? code.value.expr : code.is_defined}})) {
    if (is_exact(code.graph.width(part)))
      throw Mistake{site.location,
                    "the compiler cannot compute with reals, or with a type's integers"};
  }
  if (result.kind == Kind::Type &&
      program.types[code.value.type].ir != program.sorts[site.sort].ir) {
    throw Mistake{site.location, "this is a type of another IR"};
  }
  return code;
}

}  // namespace skerry::semantics
