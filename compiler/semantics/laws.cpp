#include "compiler/semantics/laws.hpp"

#include <fmt/format.h>

#include "compiler/semantics/elaborator.hpp"
#include "compiler/semantics/path.hpp"
#include "support/choices.hpp"

namespace skerry::semantics {
namespace {

Behaviour behaviour_of(Path& path, const Meaning& meaning, std::span<const Value> arguments,
                       Side side, ExprId& requirement) {
  Path::Yield yield = path.perform(meaning, arguments, side);
  Behaviour behaviour = path.behaviour(side);
  behaviour.results = std::move(yield.results);
  behaviour.poison = yield.poison;
  requirement = yield.requirement;
  return behaviour;
}

// A pattern may match the swapped node in place of the real one, so the swap must refine it, and
// the other way round when the swap is undone.
Obligation commutation(const dsl::Program& program, const Meanings& meanings,
                       const Meaning& meaning, const dsl::Operator::Commutation& swap,
                       ExprGraph& graph) {
  const dsl::Operator& op = program.operators[meaning.op];
  Path path(program, graph);
  Obligation obligation;
  std::vector<Value> arguments;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const dsl::Operator::Parameter& parameter = op.parameters[i];
    Value& argument = arguments.emplace_back(meaning.arguments[i]);
    if (argument.kind == Kind::Type) continue;
    const Shape shape =
        parameter.type ? meanings.shape(meaning.type(*parameter.type))
                       : Elaborator(program, graph).shape(program.terms[op.term].parameters[i]);
    argument = path.fresh(Path::Origin::Input, shape);
    argument.poison =
        meanings.has_poison(op.ir) ? path.fresh(Path::Origin::Input, 1) : graph.truth(false);
    obligation.inputs.emplace_back(parameter.name.text, argument);
  }
  std::vector<Value> swapped = arguments;
  std::swap(swapped[swap.left], swapped[swap.right]);
  Copier copy = with_defaults(meaning, graph, [&](const Meaning::Input& input, ExprId) {
    return arguments[input.index].leaves()[input.leaf];
  });
  for (const auto& [index, value] : meaning.swapped) swapped[index] = value.map(std::ref(copy));

  ExprId given;
  ExprId needed;
  obligation.left = behaviour_of(path, meaning, arguments, Side::Left, given);
  obligation.right = behaviour_of(path, meaning, swapped, Side::Right, needed);
  obligation.claims = refines(graph, obligation.left, obligation.right);
  obligation.claims.push_back({needed, "what the operator requires does not survive the swap"});
  const auto query = [&](const std::vector<Claim>& claims, Side chooser, Side other) {
    Query out = {graph.both(path.assumption(), given), conjunction(graph, claims),
                 path.choices(chooser)};
    for (const Choice& choice : path.choices(other)) out.candidates.push_back(choice.variable);
    return out;
  };
  obligation.refinement = query(obligation.claims, Side::Left, Side::Right);
  obligation.side_conditions.push_back(
      query(refines(graph, obligation.right, obligation.left), Side::Right, Side::Left));
  obligation.side_conditions.back().failure = "the swap is only a refinement";
  obligation.types = describe_types(program, meaning.op, meaning.types);
  obligation.limits = path.limits();
  if (!op.has_meaning())
    obligation.meaningless = Mistake{swap.location, "the operator has no meaning"};
  return obligation;
}

// A lemma at one choice of its types.
Obligation lemma_at(const dsl::Program& program, const dsl::FunctionSyntax& lemma, Choices& choices,
                    Expansion& expansion) {
  ExprGraph& graph = expansion.graph;
  Path path(program, graph);
  Elaborator elaborator(program, graph);
  ExprId facts = graph.truth(true);
  elaborator.hooks.cite = [&](std::string_view name, ExprId instance) {
    expansion.lemmas.insert(name);
    facts = graph.both(facts, instance);
  };
  Obligation obligation;
  for (const dsl::Node& parameter : lemma.parameters) {
    const dsl::Node& model = parameter.children[0];
    if (const dsl::ClassId id = find(program.class_names, model.text)) {
      const std::vector<dsl::TypeId>& members = program.classes[id].members;
      const dsl::TypeId type = members[choices.choose(members.size())];
      elaborator.bind(parameter.text, Value::of_type(type));
      obligation.types += fmt::format("{}{} = {}", obligation.types.empty() ? "" : ", ",
                                      parameter.text, program.types[type].name.text);
      continue;
    }
    const Shape shape = elaborator.shape(model).closed();
    if (!shape.is_complete()) {
      throw Mistake{model.location, "a lemma is proved for all values, so this needs a width"};
    }
    obligation.inputs.emplace_back(parameter.text, path.fresh(Path::Origin::Input, shape));
    elaborator.bind(parameter.text, obligation.inputs.back().second);
  }
  obligation.refinement = {path.assumption(), elaborator.condition(lemma.body)};
  obligation.refinement.failure = "it is false";
  obligation.refinement.facts = facts;
  obligation.limits = path.limits();
  return obligation;
}

}  // namespace

std::vector<Law> state_laws(const dsl::Program& program, const Meanings& meanings,
                            Diagnostics& diagnostics) {
  std::vector<Law> laws;
  for (const dsl::OperatorId id : program.operators.ids()) {
    const auto& swap = program.operators[id].commutation;
    if (!swap) continue;
    Expansion& expansion = laws.emplace_back(Law{{program.name(id), swap->location}}).expansion;
    for (const Meaning& meaning : meanings.of(id)) {
      expansion.obligations.push_back(
          commutation(program, meanings, meaning, *swap, expansion.graph));
    }
  }
  for (const dsl::FunctionSyntax& lemma : program.syntax.lemmas) {
    Expansion& expansion = laws.emplace_back(Law{lemma.name, true}).expansion;
    Choices choices;
    try {
      do {
        if (expansion.obligations.size() == max_paths) {
          throw Mistake{lemma.name.location,
                        fmt::format("this lemma has more than {} choices of types", max_paths)};
        }
        expansion.obligations.push_back(lemma_at(program, lemma, choices, expansion));
      } while (choices.advance());
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
  return laws;
}

}  // namespace skerry::semantics
