#include "compiler/match/why_not.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/match/example.hpp"

namespace skerry::match {
namespace {

using Kind = Binding::Kind;

struct Explainer {
  const dsl::Program& program;
  const Data& data;
  const Rows& rows;

  std::string show(std::span<const DatumId> values, std::string_view separator) const {
    std::vector<std::string> texts;
    for (const DatumId value : values) texts.push_back(data.show(value));
    return fmt::to_string(fmt::join(texts, separator));
  }

  std::string of_site(const Binding& subject, std::span<const DatumId> found) const {
    const dsl::Rule& rule = program.rules[subject.rule];
    const dsl::Site& site = rule.sites[dsl::SiteId(subject.index)];
    std::string text = subject.kind == Kind::Defined    ? "this has no value"
                       : site.sort == program.bool_sort ? "this condition is false"
                                                        : "the value of this does not match";
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::string_view name = rule.variables[site.inputs[i]].name.text;
      text += fmt::format("{}{}{}{}", i == 0 ? ", with " : ", ", name, name.empty() ? "" : " = ",
                          data.show(found[i]));
    }
    return text;
  }

  std::string of_type(const Test& test, DatumId found) const {
    const std::uint64_t mask = test.kind == Test::Kind::TypeIn
                                   ? static_cast<std::uint64_t>(test.value)
                                   : std::uint64_t{1} << test.value;
    std::vector<std::string> types;
    for (std::uint64_t rest = mask; rest != 0; rest &= rest - 1) {
      const auto ordinal = static_cast<unsigned>(std::countr_zero(rest));
      types.push_back(case_label(program, rows, {Test::Kind::Case, test.bindings, ordinal}));
    }
    return fmt::format("the type is {}, and the rule applies only at {}", data.show(found),
                       fmt::join(types, ", "));
  }

  std::string reason(const Test& test, std::span<const DatumId> found) const {
    const Binding& subject = rows.bindings[test.bindings[0]];
    if (subject.kind == Kind::Site || subject.kind == Kind::Defined) return of_site(subject, found);
    if (test.kind == Test::Kind::Types)
      return "the rule does not apply at the types " + show(found, ", ");
    if (test.kind == Test::Kind::Equal)
      return fmt::format("this must be one value, but there are {}", show(found, " and "));
    if (test.kind == Test::Kind::Present && subject.kind == Kind::Call) {
      return fmt::format("({}{}{}) has no value", program.terms[subject.term].name.text,
                         found.empty() ? "" : " ", show(found, " "));
    }
    if (test.kind != Test::Kind::Present && test.kind != Test::Kind::Constant &&
        data[found[0]].kind == Datum::Kind::Type)
      return of_type(test, found[0]);
    if (subject.kind == Kind::Call) {
      return fmt::format("'{}' gives {}, which this does not match",
                         program.terms[subject.term].name.text, data.show(found[0]));
    }
    return "this does not match " + data.show(found[0]);
  }
};

}  // namespace

Refusal why_not(const dsl::Program& program, const semantics::Model& model, const Data& data,
                Interpreter& interpreter, std::span<const dsl::RuleId> rules,
                std::span<const std::vector<DatumId>> calls) {
  const dsl::Rule& rule = program.rules[rules[0]];
  const dsl::Term& term = program.terms[rule.term];
  if (calls.empty()) return {{}, rule.location, fmt::format("nothing calls '{}'", term.name.text)};
  Store<RowId, Origins> origins;
  const Rows rows = flatten(program, model, rule.term, &origins);
  Refusal nearest = {{}, rule.location, "it can match at no type"};
  std::optional<std::size_t> most;
  for (const RowId id : rows.rows.ids()) {
    const Row& row = rows.rows[id];
    if (std::ranges::count(rules, row.rule) == 0) continue;
    for (const std::vector<DatumId>& arguments : calls) {
      const std::optional<Interpreter::Miss> miss = interpreter.miss(rule.term, id, arguments);
      if (!miss) {
        const std::vector<Interpreter::Result> fired = interpreter.call(rule.term, arguments);
        if (term.is_multi || fired.empty() || fired[0].rule == row.rule)
          return {arguments, rule.result.location, "it matches, but this has no value"};
        const dsl::Rule& winner = program.rules[fired[0].rule];
        return {arguments, winner.location,
                fmt::format("it matches, but '{}' comes first, at the priority {} against {}",
                            winner.name, winner.priority, rule.priority)};
      }
      if (most && miss->passed <= *most) continue;
      most = miss->passed;
      const TestId test = row.tests[miss->passed];
      const Binding& subject = rows.bindings[rows.tests[test].bindings[0]];
      nearest = {arguments,
                 subject.kind == Kind::Site
                     ? program.rules[row.rule].sites[dsl::SiteId(subject.index)].location
                     : origins[id].at(test),
                 Explainer{program, data, rows}.reason(rows.tests[test], miss->found)};
    }
  }
  return nearest;
}

}  // namespace skerry::match
