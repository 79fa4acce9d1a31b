#include "compiler/synth/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/synth/constants.hpp"
#include "support/threads.hpp"

namespace skerry::synth {
namespace {

using semantics::Op;

// Stands for any immediate. It has no pattern that a short sequence could use, so whatever lowers
// it is likely to lower them all.
constexpr U128 odd_number = U128{0x9e3779b97f4a7c15} << 64 | 0xb7e151628aed2a6b;

std::string name_of(const dsl::Program& program, dsl::TermId id) {
  return id ? std::string(program.terms[id].name.text) : "";
}

std::string unused_name(const dsl::Program& program, std::string name) {
  while (program.term_names.contains(name)) name += '_';
  return name;
}

// Gives each type that has no registers the narrowest type that holds it.
void choose_holders(const Language& language, dsl::IrId source, Bridge& bridge) {
  const dsl::Program& program = language.program;
  const std::vector<TypeId>& types = program.irs[source].types;
  const bool is_declared =
      std::ranges::any_of(types, [&](TypeId t) { return !program.types[t].registers.empty(); });
  const auto is_bits = [&](TypeId t) {
    return language.meanings.shape(t).kind == semantics::Kind::Bits;
  };
  for (const TypeId type : types) {
    const std::vector<TypeId>& registers = program.types[type].registers;
    if (registers.size() == 1 && program.types[registers[0]].ir == bridge.target)
      bridge.holders[type] = registers[0];
    if (is_declared || !is_bits(type) || language.bits(type) == 0) continue;
    TypeId best;
    for (const TypeId other : program.irs[bridge.target].types) {
      if (is_bits(other) && language.bits(other) >= language.bits(type) &&
          (!best || language.bits(other) < language.bits(best))) {
        best = other;
      }
    }
    if (!best) continue;
    bridge.holders[type] = best;
    bridge.host.declarations +=
        fmt::format("(represent {} {})\n", language.name(type), language.name(best));
  }
}

// What one source operator asks of the target, part by part: its results, and then when it traps.
class Problem {
 public:
  Problem(const Language& language, const Bridge& bridge, const Term& source, bool has_status,
          bool has_checks, ExprGraph& graph, const Denoter::Immediates& hook = {})
      : target(language, graph, has_status),
        language_(language),
        bridge_(bridge),
        source_(source),
        has_status_(has_status),
        has_checks_(has_checks),
        graph_(graph),
        left_(language, graph, language.has_status(source)) {
    const ExprId never = graph.truth(false);
    const bool has_poison = has_status && language.meanings.has_poison(language.op(source).ir);
    for (const Term& operand : source.children) {
      const Term& held =
          variables.emplace_back(Term::variable(operand.index, bridge.holders.at(operand.type)));
      const unsigned width = language.bits(held.type);
      const ExprId raw = graph.variable(operand.index, width + (has_poison ? 1 : 0));
      const ExprId poison = has_poison ? graph.extract(raw, width, 1) : never;
      words.push_back(target.with_status(graph.extract(raw, 0, width), poison, never, never));
      left_words_.push_back(left_.with_status(graph.extract(raw, 0, language.bits(operand.type)),
                                              poison, never, never));
    }
    target.variable = [this](const Term& variable) { return words[variable.index]; };
    left_.variable = [this](const Term& variable) { return left_words_[variable.index]; };
    target.immediate = left_.immediate = hook;
  }

  std::size_t results() const { return language_.meaning(source_).results.size(); }
  // None for the check.
  TypeId type(unsigned part) const {
    return part < results() ? bridge_.holders.at(language_.meaning(source_).results[part].type)
                            : TypeId();
  }
  ExprId exists() { return left_.take_requirement(); }

  Demand demand(unsigned part) {
    const ExprId word = left_(source_, Denoter::Choose::Default, part < results() ? part : 0);
    const ExprId traps = left_.status_is(word, Status::Trapped);
    const ExprId is_undefined = left_.status_is(word, Status::Undefined);
    if (part == results()) return {graph_.negate(is_undefined), traps};
    const ExprId poison = left_.status_is(word, Status::Poison);
    const unsigned own = language_.bits(language_.meaning(source_).results[part].type);
    const unsigned width = language_.bits(type(part));
    const ExprId value = graph_.convert(Op::ZeroExt, graph_.extract(word, 0, own), width);
    // Where a check has trapped, the rest is never run.
    const ExprId is_free = has_checks_ ? graph_.either(is_undefined, traps) : is_undefined;
    const ExprId wanted =
        target.with_status(value, poison, graph_.both(traps, graph_.negate(is_free)), is_free);
    const auto constant = [&](const semantics::Wide& number) {
      return graph_.constant(number, graph_.width(wanted));
    };
    ExprId mask = constant(bits::ones<semantics::Wide>(own) | ~bits::ones<semantics::Wide>(width));
    mask = has_status_ ? graph_.both(mask, target.demand(wanted).mask)
                       : graph_.make(Op::If, graph_.either(is_free, poison), constant(0), mask);
    return {mask, graph_.both(wanted, mask)};
  }

  Denoter target;
  std::vector<Term> variables;
  std::vector<ExprId> words;

 private:
  const Language& language_;
  const Bridge& bridge_;
  const Term& source_;
  bool has_status_;
  bool has_checks_;
  ExprGraph& graph_;
  Denoter left_;
  std::vector<ExprId> left_words_;
};

unsigned length_of(const Language& language, std::span<const Term> terms) {
  std::set<Term> operators;
  for (const Term& term : terms) {
    dsl::walk(term, [&](const Term& part) {
      if (part.op && (!part.is_constant() || language.cost(part) != 0)) operators.insert(part);
    });
  }
  return operators.size();
}

Alphabet alphabet_for(const Workshop& workshop, const Bridge& bridge, const LoweringTask& task,
                      const Term& source) {
  const Language& language = workshop.language();
  std::set<TypeId> held;
  for (const Term& operand : source.children) held.insert(bridge.holders.at(operand.type));
  for (const semantics::Value& result : language.meaning(source).results)
    held.insert(bridge.holders.at(result.type));
  Alphabet alphabet = {with_companions(language, {held.begin(), held.end()}),
                       [&task](const Term& term) { return task.is_target(term.op); },
                       task.constants, true};
  const bool may_trap = language.op(source).has_effect("traps");
  if (may_trap) alphabet.types.emplace_back();
  if (std::ranges::count(workshop.operators(alphabet), TypeId(), &Term::type) == 0) {
    std::erase(alphabet.types, TypeId());
    alphabet.needs_status = may_trap;
  }
  alphabet.allows = [&task, &language, lets_trap = alphabet.needs_status](const Term& term) {
    return task.is_target(term.op) &&
           (lets_trap || !term.type || !language.op(term).has_effect("traps"));
  };
  return alphabet;
}

Lowering lower(Workshop& workshop, const Bridge& bridge, const LoweringTask& task,
               const Term& source, const Effort& effort) {
  const Language& language = workshop.language();
  const Alphabet alphabet = alphabet_for(workshop, bridge, task, source);
  const bool has_status = workshop.has_status(alphabet);
  const bool has_checks = !alphabet.types.back();
  Lowering lowering = {.source = source, .complete_size = effort.size};
  Finding finding = {source, {}};
  for (unsigned part = 0; part < language.meaning(source).results.size() + (has_checks ? 1 : 0);
       ++part) {
    Goal goal;
    Problem problem(language, bridge, source, has_status, has_checks, goal.graph);
    goal.type = problem.type(part);
    goal.demand = problem.demand(part);
    goal.variables = problem.variables;
    goal.words = problem.words;
    goal.numbers = numbers_in(language, source);
    for (const Term& earlier : finding.right) {
      dsl::walk(earlier, [&](const Term& term) {
        if (term.op) goal.given.push_back(term);
      });
    }
    const unsigned used = std::min(length_of(language, finding.right), effort.size);
    Effort rest = effort;
    rest.size -= used;
    Answer answer = search(workshop, alphabet, goal, rest);
    lowering.complete_size = std::min(lowering.complete_size, used + answer.complete_size);
    lowering.undecided += answer.undecided;
    if (!answer.term) return lowering;
    finding.right.push_back(std::move(*answer.term));
  }
  const Claim claim = [&](const Finding& found, ExprGraph& graph, const Denoter::Immediates& hook,
                          Denoter::Choose choose) {
    Problem problem(language, bridge, found.left, has_status, has_checks, graph, hook);
    ExprId holds = graph.truth(true);
    for (unsigned part = 0; part < found.right.size(); ++part) {
      const Demand demand = problem.demand(part);
      holds = graph.both(holds,
                         problem.target.meets(problem.target(found.right[part], choose), demand));
    }
    return graph.implies(problem.exists(), graph.both(holds, problem.target.take_requirement()));
  };
  lowering.length = length_of(language, finding.right);
  lowering.cost = language.cost(finding.right);
  lowering.draft = generalise_constants(language, finding, claim, effort.budget);
  return lowering;
}

// A truth value counts as one of the types, and so does one that the operator cannot avoid.
bool is_wanted(const Language& language, const Bridge& bridge, const LoweringTask& task,
               const semantics::Meaning& meaning) {
  const dsl::Operator& op = language.program.operators[meaning.op];
  const std::vector<TypeId> all = with_companions(language, task.types);
  const auto is_given = [&](TypeId type) { return std::ranges::count(task.types, type) != 0; };
  for (std::size_t i = 0; i < meaning.types.size(); ++i) {
    const TypeId type = meaning.types[i];
    if (!is_given(type) && language.bits(type) != 1 &&
        std::ranges::any_of(op.variables[i].members, is_given))
      return false;
  }
  const auto is_held = [&](const semantics::Value& value) {
    return !value.type ||
           (bridge.holders.contains(value.type) && std::ranges::count(all, value.type) != 0);
  };
  const std::size_t results = meaning.results.size();
  return (results == 1 || (results == 2 && !bridge.host.results.empty())) &&
         std::ranges::all_of(meaning.arguments, is_held) &&
         std::ranges::all_of(meaning.results, is_held) && language.is_usable(meaning);
}

}  // namespace

Bridge make_bridge(const Language& language, dsl::IrId source, dsl::IrId target) {
  const dsl::Program& program = language.program;
  Bridge bridge = {target, {}, rewrite_host(language, source)};
  Host& host = bridge.host;
  host.results = name_of(program, language.with_role(dsl::Role::Results, target));
  host.subsume.clear();
  host.is_lowering = true;
  if (source == target) {
    for (const TypeId type : program.irs[source].types) bridge.holders[type] = type;
    return bridge;
  }
  const dsl::SortId from = program.irs[source].value_sort;
  const dsl::SortId to = program.irs[target].value_sort;
  host.result_sort = program.sorts[to].name.text;
  host.declarations.clear();
  choose_holders(language, source, bridge);
  const auto term_for = [&](dsl::Role role, std::string_view modifier, const std::string& name) {
    for (const dsl::Term& term : program.terms) {
      if (term.role == role && term.parameters == std::vector{from} && term.result == to)
        return std::pair(std::string(term.name.text), true);
    }
    const std::string made = unused_name(program, name);
    host.declarations += fmt::format("\n(decl {0}{1} ({2}) {3})\n(attr {1} (role {4}))\n", modifier,
                                     made, program.sorts[from].name.text, host.result_sort,
                                     role == dsl::Role::Rewrite ? "rewrite" : "registers");
    return std::pair(made, false);
  };
  host.term = term_for(dsl::Role::Rewrite, "partial ", "lower").first;
  const auto [registers, is_declared] = term_for(dsl::Role::Registers, "", "reg");
  const auto converts = [&, name = registers](const dsl::FormSyntax& form) {
    return form.keyword.text == "convert" && form.words.back().text == name;
  };
  if (!is_declared) {
    host.declarations += fmt::format("(convert {} {} {})\n", program.sorts[from].name.text,
                                     host.result_sort, registers);
  } else if (std::ranges::none_of(program.syntax.forms, converts)) {
    host.registers = registers;
  }
  return bridge;
}

std::vector<Lowering> find_lowerings(Workshop& workshop, const Bridge& bridge,
                                     const LoweringTask& task, const Effort& effort) {
  const Language& language = workshop.language();
  std::vector<Lowering> all;
  for (const OperatorId id :
       language.program.irs[language.program.types[task.types[0]].ir].operators) {
    const std::span<const semantics::Meaning> meanings = language.meanings.of(id);
    for (unsigned i = 0; task.is_source(id) && i < meanings.size(); ++i) {
      if (!is_wanted(language, bridge, task, meanings[i])) continue;
      const Term generic = language.generic(id, i);
      // A constant of a bool is lowered at both its values.
      const bool is_truth = generic.immediates.size() == 1 &&
                            language.formal(generic, 0).kind == semantics::Kind::Bool;
      const std::vector<U128> numbers =
          is_truth ? std::vector<U128>{0, 1} : std::vector{odd_number};
      std::vector<Term> sources = workshop.instances(generic, numbers);
      if (sources.empty()) sources = workshop.instances(generic, std::vector<U128>{3});
      for (Term& source : sources) all.push_back({std::move(source)});
    }
  }
  Effort each = effort;
  each.threads = all.size() == 1 ? effort.threads : 1;
  each.progress = {};
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(all.size(), effort.threads, [&](std::size_t i) {
    all[i] = lower(workshop, bridge, task, all[i].source, each);
    const std::scoped_lock lock(mutex);
    if (effort.progress) effort.progress("operators", ++done, all.size());
  });
  return all;
}

}  // namespace skerry::synth
