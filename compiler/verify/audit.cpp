#include "compiler/verify/audit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/theory.hpp"

#include "compiler/semantics/executor.hpp"
#include "compiler/verify/examiner.hpp"
#include "support/files.hpp"

namespace skerry::verify {
namespace {

using dsl::RuleId;
using semantics::Expansion;
using semantics::Obligation;

bool is_lowering(const dsl::Term& term) {
  return term.role == dsl::Role::Rewrite && term.result != term.parameters[0];
}

bool has_registers(const dsl::Program& program, const semantics::Meaning& meaning) {
  const auto is_held = [&](const semantics::Value& value) {
    return value.kind == semantics::Kind::Type || !value.type ||
           !program.types[value.type].registers.empty();
  };
  return std::ranges::all_of(meaning.arguments, is_held) &&
         std::ranges::all_of(meaning.results, is_held);
}

// The types and immediates of an input that no rule is sure to match, if there is one.
std::optional<std::string> find_gap(const dsl::Program& program, const semantics::Model& model,
                                    dsl::TermId term, const semantics::Meaning& meaning) {
  Expansion expansion;
  semantics::Exploration exploration = {program, model.meanings, model.annotations, expansion};
  do {
    expansion.obligations = {semantics::Executor(exploration).cover(term, meaning)};
    rely_on_priorities(program, model, expansion);
    const Obligation& gap = expansion.obligations[0];
    Prover prover(expansion.graph, default_budget);
    const Verdict verdict = prover.prove(gap.refinement, gap);
    if (verdict.kind == Verdict::Kind::Holds) continue;
    std::vector<std::string> parts;
    if (!gap.types.empty()) parts.push_back(gap.types);
    if (verdict.kind == Verdict::Kind::Fails && gap.refinement.facts) {
      const Assignment least = prover.shrink(gap.refinement, verdict.counterexample);
      for (const auto& [name, value] :
           describe_inputs(program, expansion.graph, gap, gap.refinement, least))
        parts.push_back(fmt::format("{} = {}", name, value));
    }
    return fmt::to_string(fmt::join(parts, ", "));
  } while (exploration.choices.advance());
  return std::nullopt;
}

std::string file_stem(std::string_view name) {
  std::string stem(name.substr(0, 80));
  std::ranges::replace_if(
      stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; }, '_');
  return stem;
}

// What the annotations say of the host, and no proof checks.
void add_promises(const dsl::Program& program, std::vector<Trusted>& list) {
  const auto add = [&](std::string_view kind, const dsl::Name& name, const char* remark) {
    list.push_back({kind, std::string(name.text), name.location, remark});
  };
  for (const dsl::FormSyntax& form : program.syntax.forms) {
    const std::string_view keyword = form.keyword.text;
    if (keyword == "represent") add(keyword, form.words[0], "");
    if (keyword == "instantiate") add(keyword, form.words[0], "it is used at no other widths");
    if (keyword == "state") add(keyword, form.words[0], "unless modified, it has its default");
  }
  for (const dsl::Constant& constant : program.constants) {
    if (constant.model != nullptr) add("constant", constant.name, "it has its model's value");
  }
  for (const dsl::Term& term : program.terms) {
    if (term.role == dsl::Role::Sink) add("sink", term.name, "one use, and no effect in between");
    if (is_lowering(term)) {
      for (const dsl::OperatorId id : program.irs[program.sorts[term.parameters[0]].ir].operators) {
        const dsl::Operator& op = program.operators[id];
        if (!op.has_meaning())
          add("unstated", program.terms[op.term].name, "it has no meaning, so the host lowers it");
      }
    }
    if (term.has_rules && term.spec != nullptr &&
        std::ranges::count(term.spec->parts, "require", &dsl::Node::text) > 0) {
      add("require", term.spec->words[0], "the host's own calls meet it");
    }
  }
}

}  // namespace

std::vector<Trusted> trusted_base(const dsl::Program& program, const semantics::Model& model) {
  std::set<dsl::TermId> terms;
  std::vector<Trusted> list;
  for (const auto& [type, reason] : approximations_of(program))
    list.push_back({"approximation", std::string(program.types[type].name.text), reason.location,
                    std::string(reason.text)});
  for (const RuleId id : program.rules.ids()) {
    const dsl::Rule& rule = program.rules[id];
    const Expansion* expansion = model.expansions[id].get();
    if (expansion != nullptr) terms.insert(expansion->trusted.begin(), expansion->trusted.end());
    if (id.index() > 0 && program.rules[RuleId(id.index() - 1)].syntax == rule.syntax) continue;
    const std::string name(rule.name);
    if (const auto& reason = rule.syntax->assumption)
      list.push_back({is_axiom(program, rule) ? "axiom" : "assumption", name, rule.location,
                      std::string(reason->text)});
    if (model.annotations.has_priority(rule))
      list.push_back({"priority", name, rule.location, "its specs say exactly when it matches"});
    if (expansion != nullptr && expansion->guesses_widths) {
      list.push_back(
          {"widths", name, rule.location,
           fmt::format("an open width is one of {}", fmt::join(model.annotations.widths(), ", "))});
    }
  }
  for (const dsl::TermId id : terms) {
    const dsl::Term& term = program.terms[id];
    if (term.op ? !program.operators[term.op].has_meaning() : term.spec == nullptr) continue;
    list.push_back({term.op ? "meaning" : "extern", std::string(term.name.text),
                    term.op ? term.name.location : term.spec->words[0].location});
  }
  add_promises(program, list);
  std::ranges::stable_sort(list, {},
                           [](const Trusted& t) { return std::pair(t.kind, t.location); });
  return list;
}

void warn_of_uncovered(const dsl::Program& program, const semantics::Model& model,
                       Diagnostics& diagnostics) {
  for (const dsl::TermId id : program.terms.ids()) {
    const dsl::Term& term = program.terms[id];
    if (!is_lowering(term)) continue;
    for (const dsl::OperatorId op : program.irs[program.sorts[term.parameters[0]].ir].operators) {
      // What has no meaning cannot be lowered by a proved rule, so it is the host's.
      const dsl::Operator& declared = program.operators[op];
      if (!declared.has_meaning() || (declared.results.empty() && !declared.is_skeleton)) continue;
      std::vector<std::string> gaps;
      for (const semantics::Meaning& meaning : model.meanings.of(op)) {
        if (!has_registers(program, meaning)) continue;
        if (std::optional<std::string> gap = find_gap(program, model, id, meaning))
          gaps.push_back(std::move(*gap));
      }
      if (gaps.empty()) continue;
      Diagnostic& warning = diagnostics.warning(
          program.terms[program.operators[op].term].name.location,
          fmt::format("no rule of '{}' is sure to match '{}'", term.name.text, program.name(op)));
      for (const std::string& gap : gaps) {
        if (!gap.empty()) warning.detail += fmt::format("        at {}\n", gap);
      }
    }
  }
}

std::size_t export_obligations(const dsl::Program& program, const semantics::Model& model,
                               const std::vector<std::string>& only,
                               const std::filesystem::path& directory) {
  std::error_code reported_below;
  std::filesystem::create_directories(directory, reported_below);
  std::size_t count = 0;
  const auto write = [&](std::string_view name, Expansion expansion) {
    rely_on_priorities(program, model, expansion);
    Prover prover(expansion.graph, default_budget);
    for (const Obligation& obligation : expansion.obligations) {
      if (obligation.meaningless || obligation.ill_typed) continue;
      for (const semantics::Query* query : obligation.queries()) {
        replace_file(directory / fmt::format("{:05}-{}.smt2", ++count, file_stem(name)),
                     fmt::format("; {}{}\n{}", name, at(obligation), prover.script(*query)));
      }
    }
  };
  for (const RuleId id : program.rules.ids()) {
    const dsl::Rule& rule = program.rules[id];
    if (semantics::Model::has_goal(program, rule.term) && is_selected(only, program, rule))
      write(rule.name, *model.expansions[id]);
  }
  for (const semantics::Law& law : model.laws) {
    if (is_selected(only, law.name.text)) write(law.name.text, law.expansion);
  }
  return count;
}

}  // namespace skerry::verify
