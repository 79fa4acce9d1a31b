#include "compiler/semantics/model.hpp"

#include <fmt/format.h>

#include "compiler/semantics/executor.hpp"
#include "support/threads.hpp"

namespace skerry::semantics {
namespace {

using dsl::RuleId;

// Widths at which the left side matched, and no right side could be built.
void add_dead_ends(const dsl::Program& program, RuleId id, Exploration& exploration) {
  Expansion& expansion = exploration.expansion;
  for (auto& [start, obligation] : exploration.dead_ends) {
    if (!exploration.finished.contains(start) && !exploration.trusts_provides)
      expansion.obligations.push_back(std::move(obligation));
  }
  if (!expansion.obligations.empty() || !exploration.wrong_widths || expansion.is_skipped) return;
  Obligation& none = expansion.obligations.emplace_back();
  none.rules = {id};
  none.refinement = {expansion.graph.truth(true), expansion.graph.truth(true)};
  none.meaningless = {program.rules[id].location,
                      "it is well typed at no widths: " + exploration.wrong_widths->message};
}

std::unique_ptr<Expansion> expand(const dsl::Program& program, const Model& model,
                                  const Model::Options& options, RuleId id, bool wants_proof) {
  auto expansion = std::make_unique<Expansion>();
  Exploration exploration = {program,    model.meanings, model.annotations,
                             *expansion, wants_proof,    options.trusts_provides};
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
      // The verdict is settled, and without an IR the matcher needs no types from the other paths.
      if (program.irs.empty() && !expansion->obligations.empty() &&
          expansion->obligations.back().meaningless) {
        break;
      }
    } while (exploration.choices.advance());
  } catch (const Mistake& mistake) {
    expansion->mistakes.push_back(mistake);
  }
  add_dead_ends(program, id, exploration);
  return expansion;
}

bool touches_ir(const dsl::Program& program, const dsl::Rule& rule) {
  bool found = has_types(rule);
  dsl::walk_expressions(rule, [&](const dsl::Expression& expression) {
    found = found || program.sorts[expression.sort].ir;
  });
  return found;
}

void gather_instances(const dsl::Program& program, Model& model, bool is_whole,
                      Diagnostics& diagnostics) {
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
    // A rule of a helper may suit a caller that was not looked at.
    if (model.instances[id].empty() && (is_whole || model.expansions[id]))
      diagnostics.report(mistake);
  }
}

// A spec need not say what type its result has, so callers and rules must be seen to agree.
void check_typings(const dsl::Program& program, const Model& model, Diagnostics& diagnostics) {
  Typings taken;
  Typings given;
  for (const auto& expansion : model.expansions) {
    if (!expansion) continue;
    for (const auto& [key, types] : expansion->taken) taken[key].insert(types.begin(), types.end());
    for (const auto& [key, types] : expansion->given) given[key].insert(types.begin(), types.end());
  }
  const auto name = [&](dsl::TypeId type) {
    return type ? program.types[type].name.text : "nothing";
  };
  std::set<Location> reported;
  for (const auto& [key, calls] : taken) {
    for (const auto& [wanted, call] : calls) {
      for (const auto& [found, rule] : given[key]) {
        if (found == wanted || !reported.insert(call).second) continue;
        diagnostics
            .error(call, fmt::format("'{}' is taken to give {} here, but it may give {}",
                                     program.terms[key.first].name.text, name(wanted), name(found)))
            .note(rule, "as this does; a spec can provide (= (typeof result) TYPE)");
      }
    }
  }
}

}  // namespace

bool Model::has_goal(const dsl::Program& program, dsl::TermId id) {
  const dsl::Term& term = program.terms[id];
  return term.role == dsl::Role::Rewrite || term.spec != nullptr;
}

ExprId Model::is_outranked(const dsl::Program& program, const Query& query,
                           ExprGraph& graph) const {
  ExprId any = graph.truth(false);
  for (const Shadow& shadow : query.shadows) {
    // A rule fires only at the types at which it is proved.
    if (!has_types(program.rules[shadow.rule]) || instances[shadow.rule].contains(shadow.instance))
      any = graph.either(any, shadow.condition);
  }
  return any;
}

Model::Model(const dsl::Program& program, const Options& options, Diagnostics& diagnostics)
    : meanings(program, diagnostics),
      annotations(program, options.skipped_tags, diagnostics),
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
      expansions[wanted[i]] = expand(program, *this, options, wanted[i], wants_proof);
    });
  };
  const auto is_in_focus = [&](const dsl::Rule& rule) {
    return !options.focus || options.focus(rule.location);
  };
  expand_all(true, [&](const dsl::Rule& rule) {
    return has_goal(program, rule.term) && is_in_focus(rule) &&
           (options.wants_proofs || touches_ir(program, rule));
  });
  for (const auto& expansion : expansions) {
    if (!expansion) continue;
    for (const dsl::TermId helper : expansion->helpers) is_helper[helper] = true;
  }
  expand_all(false, [&](const dsl::Rule& rule) {
    return !options.focus && !is_helper[rule.term] && touches_ir(program, rule);
  });
  gather_instances(program, *this, !options.focus, diagnostics);
  check_typings(program, *this, diagnostics);
  if (options.wants_proofs) laws = state_laws(program, meanings, diagnostics);

  for (const dsl::Test& test : program.tests) {
    if (!is_in_focus(test.input)) continue;
    Expansion scratch;
    Exploration exploration = {program, meanings, annotations, scratch, false};
    try {
      tests.push_back(Executor(exploration).run(test));
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
}

}  // namespace skerry::semantics
