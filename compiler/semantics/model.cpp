#include "compiler/semantics/model.hpp"

#include <fmt/format.h>

#include "support/threads.hpp"

namespace skerry::semantics {
namespace {

using dsl::RuleId;

std::unique_ptr<Expansion> expand(const dsl::Program& program, const Meanings& meanings, RuleId id,
                                  bool wants_proof) {
  auto expansion = std::make_unique<Expansion>();
  Exploration exploration = {program, meanings, *expansion, wants_proof};
  try {
    std::size_t paths = 0;
    do {
      if (++paths > max_paths) {
        throw Mistake{program.rules[id].location,
                      fmt::format("this rule's types and helpers exceed the limit of {} paths; "
                                  "name its types, or give a helper a spec",
                                  max_paths)};
      }
      Executor(exploration).run(id);
    } while (exploration.choices.advance());
  } catch (const Mistake& mistake) {
    expansion->mistakes.push_back(mistake);
  }
  return expansion;
}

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

std::vector<Law> state_laws(const dsl::Program& program, const Meanings& meanings) {
  std::vector<Law> laws;
  for (const dsl::OperatorId id : program.operators.ids()) {
    const auto& swap = program.operators[id].commutation;
    if (!swap) continue;
    Expansion& expansion = laws.emplace_back(Law{id, {}}).expansion;
    for (const Meaning& meaning : meanings.of(id)) {
      expansion.obligations.push_back(
          commutation(program, meanings, meaning, *swap, expansion.graph));
    }
  }
  return laws;
}

bool touches_ir(const dsl::Program& program, const dsl::Rule& rule) {
  bool found = has_types(rule);
  dsl::walk_expressions(rule, [&](const dsl::Expression& expression) {
    found = found || program.sorts[expression.sort].ir;
  });
  return found;
}

void gather_instances(const dsl::Program& program, Model& model, Diagnostics& diagnostics) {
  std::map<RuleId, Mistake> rejections;
  for (const auto& expansion : model.expansions) {
    if (!expansion) continue;
    rejections.insert(expansion->rejections.begin(), expansion->rejections.end());
    for (const Mistake& mistake : expansion->mistakes) diagnostics.report(mistake);
    try {
      for (const auto& [id, instances] : expansion->instances) {
        for (const auto& [instance, code] : instances) {
          merge(program.rules[id], model.instances[id], instance, code);
        }
      }
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
  for (const auto& expansion : model.expansions) {
    if (!expansion) continue;
    for (const Obligation& obligation : expansion->obligations) {
      for (const RuleId id : obligation.rules) rejections.erase(id);
    }
  }
  // A left side that is ill typed at every type is a mistake, not a rule that does not apply.
  for (const auto& [id, mistake] : rejections) {
    if (model.instances[id].empty()) diagnostics.report(mistake);
  }
}

}  // namespace

Model::Model(const dsl::Program& program, const Options& options, Diagnostics& diagnostics)
    : meanings(program, diagnostics),
      instances(program.rules.size()),
      is_helper(program.terms.size(), false) {
  expansions.resize(program.rules.size());
  if (diagnostics.has_errors()) return;
  const auto expand_all = [&](bool wants_proof, const auto& is_wanted) {
    std::vector<RuleId> wanted;
    std::ranges::copy_if(program.rules.ids(), std::back_inserter(wanted), [&](RuleId id) {
      return !expansions[id] && is_wanted(program.rules[id]);
    });
    parallel_for(wanted.size(), options.threads, [&](std::size_t i) {
      expansions[wanted[i]] = expand(program, meanings, wanted[i], wants_proof);
    });
  };
  expand_all(true, [&](const dsl::Rule& rule) {
    return has_goal(program.terms[rule.term]) &&
           (options.wants_proofs || touches_ir(program, rule));
  });
  for (const auto& expansion : expansions) {
    if (!expansion) continue;
    for (const dsl::TermId helper : expansion->helpers) is_helper[helper] = true;
  }
  expand_all(false, [&](const dsl::Rule& rule) {
    return !is_helper[rule.term] && touches_ir(program, rule);
  });
  gather_instances(program, *this, diagnostics);
  if (options.wants_proofs) laws = state_laws(program, meanings);

  for (const dsl::Test& test : program.tests) {
    Expansion scratch;
    Exploration exploration = {program, meanings, scratch, false};
    try {
      tests.push_back(Executor(exploration).run(test));
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
}

}  // namespace skerry::semantics
