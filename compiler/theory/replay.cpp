#include "compiler/theory/replay.hpp"

#include <fmt/format.h>

#include "compiler/match/interpreter.hpp"
#include "skerry/saturate/check.hpp"

namespace skerry::theory {
namespace {

using match::DatumId;
using Parameter = dsl::Operator::Parameter;

class Replayer {
 public:
  Replayer(const Language& language, const match::Forest& forest)
      : language_(language),
        program_(language.program),
        data_(program_),
        interpreter_(program_, language.model, forest, data_) {}

  bool rewrites(const std::vector<dsl::RuleId>& rules, TermId from, TermId to) {
    const DatumId before = datum(from);
    const DatumId after = datum(to);
    const auto is_wanted = [&](const match::Interpreter::Result& result) {
      return result.value == after && std::ranges::count(rules, result.rule) > 0;
    };
    return std::ranges::any_of(rules, [&](dsl::RuleId id) {
      return std::ranges::any_of(interpreter_.call(program_.rules[id].term, {&before, 1}),
                                 is_wanted);
    });
  }

 private:
  DatumId datum(TermId term) {
    if (const auto known = data_of_.find(term); known != data_of_.end()) return known->second;
    const Symbol& symbol = language_.head(term);
    const dsl::Operator* op = language_.operator_of(symbol);
    if (op == nullptr) {
      const dsl::TypeId type = language_.type(term);
      const dsl::SortId sort = program_.irs[program_.types[type].ir].value_sort;
      return data_.add({match::Datum::Kind::Leaf, sort, 0, type, {}, symbol.name});
    }
    std::vector<DatumId> arguments;
    for (const Parameter& parameter : op->parameters) {
      const dsl::SortId sort = program_.terms[op->term].parameters[arguments.size()];
      if (parameter.kind == Parameter::Kind::Operand) {
        arguments.push_back(datum(language_.terms.operands(term)[parameter.position]));
      } else if (parameter.kind == Parameter::Kind::Immediate) {
        arguments.push_back(immediate(sort, symbol.immediates[parameter.position]));
      } else if (parameter.type) {
        arguments.push_back(data_.type(language_.variables(term)[parameter.type->variable]));
      }
    }
    return data_of_[term] = data_.apply(op->term, std::move(arguments));
  }

  DatumId immediate(dsl::SortId id, U128 bits) {
    const dsl::Sort& sort = program_.sorts[id];
    if (sort.kind != dsl::Sort::Kind::Enum) return data_.number(id, bits);
    return data_.apply(sort.variants[static_cast<std::size_t>(bits)], {});
  }

  const Language& language_;
  const dsl::Program& program_;
  match::Data data_;
  match::Interpreter interpreter_;
  std::map<TermId, DatumId> data_of_;
};

}  // namespace

void replay(const Language& language, const match::Forest& forest,
            const std::set<dsl::RuleId>& rules, const WrittenProof& proof) {
  // The alternatives of an `or` have one name, so a step's rule stands for a list of them.
  std::vector<std::vector<dsl::RuleId>> named;
  saturate::Explanation explanation = {proof.start.term, {}};
  for (const WrittenProof::Step& step : proof.steps) {
    explanation.steps.push_back(
        {static_cast<saturate::RuleId>(named.size()), step.is_backward, step.result.term});
    std::ranges::copy_if(rules, std::back_inserter(named.emplace_back()), [&](dsl::RuleId id) {
      return language.program.rules[id].name == step.rule.text;
    });
    if (named.back().empty()) {
      throw Mistake{step.rule.location,
                    fmt::format("'{}' is no equality that this proof may use", step.rule.text)};
    }
  }
  Replayer replayer(language, forest);
  const std::optional<std::size_t> wrong = saturate::first_wrong_step(
      language.terms, explanation, [&](saturate::RuleId rule, TermId from, TermId to) {
        return replayer.rewrites(named[saturate::index(rule)], from, to);
      });
  if (!wrong) return;
  const WrittenProof::Step& step = proof.steps[*wrong];
  const TermId before = *wrong == 0 ? proof.start.term : proof.steps[*wrong - 1].result.term;
  throw Mistake{step.result.location,
                fmt::format("step {} of '{}' is rejected: no use of '{}' turns {} into {}",
                            *wrong + 1, proof.name.text, step.rule.text,
                            language.show(step.is_backward ? step.result.term : before),
                            language.show(step.is_backward ? before : step.result.term))};
}

}  // namespace skerry::theory
