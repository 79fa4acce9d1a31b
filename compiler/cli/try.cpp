// `skerry try`.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/cli/commands.hpp"
#include "compiler/driver/tests.hpp"
#include "compiler/match/stepper.hpp"
#include "compiler/match/why_not.hpp"
#include "dsl/parser.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"

namespace skerry::cli {
namespace {

using dsl::Node;
using match::DatumId;
using match::Interpreter;
using Values = std::vector<DatumId>;

// The term to give a bare value to: the one rewrite that has rules, or else the only one.
std::string_view usual_rewrite(const dsl::Syntax& syntax,
                               const std::set<std::string_view>& have_rules, Location location) {
  std::vector<std::string_view> names;
  for (const dsl::FormSyntax& form : syntax.forms) {
    for (const Node& clause : form.parts) {
      if (form.keyword.text == "attr" && clause.is_apply("role") && clause.children.size() == 1 &&
          clause.children[0].is("rewrite"))
        names.push_back(form.words[0].text);
    }
  }
  if (names.size() > 1) std::erase_if(names, [&](auto name) { return !have_rules.contains(name); });
  if (names.size() == 1) return names[0];
  throw Mistake{location, names.empty() ? "this must call a term that has rules"
                                        : fmt::format("say which term to call: ({} ...)",
                                                      fmt::join(names, " ...) or ("))};
}

class Trial {
 public:
  Trial(const Arguments& arguments, const Compilation& compilation)
      : arguments_(arguments),
        compilation_(compilation),
        program_(compilation.program),
        data_(program_),
        interpreter_(program_, *compilation.model, compilation.forest, data_,
                     std::bind_front(&Trial::stand_in, this)) {
    interpreter_.on_call = [this](dsl::TermId term, std::span<const DatumId> given) {
      calls_[term].emplace(given.begin(), given.end());
    };
    interpreter_.on_result = [this](const Interpreter::Result& r) { fired_.push_back(r); };
  }

  std::string run() {
    check_names();
    Interpreter::Scope scope = scope_of(compilation_, program_.tests.size() - 1, data_);
    const dsl::Expression& call = scope.rule.result;
    const dsl::Term& term = program_.terms[call.term];
    Values given;
    for (const dsl::Expression& argument : call.children) {
      const Values values = interpreter_.evaluate(scope, argument);
      if (values.empty()) throw Mistake{argument.location, "this has no value"};
      given.push_back(values[0]);
    }
    const bool repeats =
        term.role == dsl::Role::Rewrite && given.size() == 1 && term.parameters[0] == term.result;
    std::string text = repeats ? step_through(call.term, given[0]) : call_once(call.term, given);
    interpreter_.on_call = nullptr;
    interpreter_.on_result = nullptr;
    for (const std::string& name : arguments_.why_not) text += explain(name);
    return text;
  }

  std::string remark() const {
    if (unanswered_.empty()) return "";
    return fmt::format(
        "only the host can run {}; each was taken to say no, or left as it is (see "
        "--yes)\n",
        fmt::join(unanswered_, ", "));
  }

 private:
  void check_names() const {
    for (const std::string& name : arguments_.affirmed) {
      const dsl::TermId id = find(program_.term_names, name);
      if (!id || !(program_.terms[id].extern_constructor || program_.terms[id].extern_extractor))
        throw Failure(fmt::format("--yes needs an extern term, and '{}' is not one", name));
    }
    for (const std::string& name : arguments_.why_not) {
      if (!rules_named(name).empty()) continue;
      Suggestion suggestion(name);
      for (const dsl::Rule& rule : program_.rules) suggestion.offer(rule.name);
      throw Failure(fmt::format("no rule is named '{}'{}", name, suggestion.text()));
    }
  }

  std::map<dsl::TermId, std::vector<dsl::RuleId>> rules_named(const std::string& name) const {
    std::map<dsl::TermId, std::vector<dsl::RuleId>> found;
    for (const dsl::RuleId id : program_.rules.ids()) {
      if (verify::is_selected({name}, program_.rules[id].name))
        found[program_.rules[id].term].push_back(id);
    }
    return found;
  }

  std::vector<Values> stand_in(dsl::TermId id, bool is_extractor, std::span<const DatumId> given) {
    const dsl::Term& term = program_.terms[id];
    const bool is_affirmed = std::ranges::count(arguments_.affirmed, term.name.text) > 0;
    if (!is_affirmed) unanswered_.insert(term.name.text);
    const bool can_fail = term.is_multi || (is_extractor ? !term.is_infallible : term.is_partial);
    if (can_fail && !is_affirmed) return {};
    if (!is_extractor && term.result == program_.bool_sort)
      return {{data_.number(term.result, is_affirmed ? 1 : 0)}};
    // A call can stand for its result only where nothing will ask for its fields, type or bits.
    const dsl::Sort& sort = program_.sorts[term.result];
    const bool is_opaque = sort.kind == dsl::Sort::Kind::Primitive && sort.width == 0;
    if (!is_extractor && !sort.has_fields && (is_opaque || program_.irs.empty()))
      return {{data_.apply(id, {given.begin(), given.end()})}};
    if (is_extractor && term.parameters.empty()) return {Values()};
    throw Mistake{term.name.location,
                  fmt::format("'{}' is extern, so only its host can run it", term.name.text)};
  }

  std::string title(dsl::RuleId id) const {
    const dsl::Rule& rule = program_.rules[id];
    return fmt::format("{} ({}:{})", rule.name, program_.sources.path(rule.location.file),
                       program_.sources.position(rule.location).line);
  }

  std::string step_through(dsl::TermId term, DatumId start) {
    match::Stepper stepper(program_, *compilation_.model, data_, interpreter_, term, start);
    std::string text = data_.show(start) + "\n";
    std::pair<double, unsigned> cheapest = {stepper.cost(start), 0};
    unsigned count = 0;
    std::optional<match::Stepper::Step> step;
    while ((step = stepper.find()) && count < arguments_.steps) {
      const bool is_whole = step->from == stepper.current();
      stepper.take(*step);
      if (stepper.is_too_large()) return text + "; stopped: the next term is too large to show\n";
      text += fmt::format("; {}. {}\n", ++count, title(step->rule));
      if (!is_whole)
        text += fmt::format(";    {} => {}\n", data_.show(step->from), data_.show(step->to));
      for (const Interpreter::Result& other : step->others) {
        text += fmt::format(";    not taken: {} gives {}\n", program_.rules[other.rule].name,
                            data_.show(other.value));
      }
      text += data_.show(stepper.current()) + "\n";
      cheapest = std::min(cheapest, {stepper.cost(stepper.current()), count});
    }
    const double cost = stepper.cost(stepper.current());
    text += fmt::format("; {} after {} step{}; cost {} -> {}", step ? "stopped" : "nothing more",
                        count, count == 1 ? "" : "s", stepper.cost(start), cost);
    if (cheapest.first < cost)
      text += fmt::format(", and {} after step {}", cheapest.first, cheapest.second);
    return text + "\n";
  }

  // A helper's rule ends before the rule that calls it, so it is listed first.
  std::string call_once(dsl::TermId term, const Values& given) {
    fired_.clear();
    const std::vector<Interpreter::Result> results = interpreter_.call(term, given);
    std::string text = data_.show(data_.apply(term, given)) + "\n";
    for (std::size_t i = 0; i < fired_.size(); ++i) {
      text += fmt::format("; {}. {}\n;    => {}\n", i + 1, title(fired_[i].rule),
                          data_.show(fired_[i].value));
    }
    for (const Interpreter::Result& result : results) text += data_.show(result.value) + "\n";
    return results.empty() ? text + "; no rule matches\n" : text;
  }

  std::string explain(const std::string& name) {
    std::string text;
    for (const auto& [term, rules] : rules_named(name)) {
      const auto fired = std::ranges::find_first_of(fired_, rules, {}, &Interpreter::Result::rule);
      if (fired != fired_.end()) {
        text += fmt::format("; {} fires, and gives {}\n", program_.rules[fired->rule].name,
                            data_.show(fired->value));
        continue;
      }
      const std::vector<Values> calls(calls_[term].begin(), calls_[term].end());
      const match::Refusal refusal =
          why_not(program_, *compilation_.model, data_, interpreter_, rules, calls);
      text += fmt::format("; {} does not fire", name);
      if (!refusal.arguments.empty())
        text += "; it comes nearest on " + data_.show(data_.apply(term, refusal.arguments));
      text += "\n" + quote_source(program_.sources, refusal.location, "note", refusal.reason);
    }
    return text;
  }

  const Arguments& arguments_;
  const Compilation& compilation_;
  const dsl::Program& program_;
  match::Data data_;
  Interpreter interpreter_;
  std::map<dsl::TermId, std::set<Values>> calls_;
  std::vector<Interpreter::Result> fired_;
  std::set<std::string_view> unanswered_;
};

}  // namespace

void add_term_to_try(const Arguments& arguments, dsl::Program& program, Diagnostics& diagnostics) {
  const FileId file = program.sources.add("--term", arguments.term);
  std::optional<Node> input = dsl::parse_term(program.sources, file, diagnostics);
  if (!input) return;
  const Location location = input->location;
  std::set<std::string_view> have_rules;
  for (const dsl::RuleSyntax& rule : program.syntax.rules) have_rules.insert(rule.left.text);
  try {
    dsl::walk(*input, [](const Node& part) {
      if (part.kind != Node::Kind::Apply && part.kind > Node::Kind::Integer)
        throw Mistake{part.location, "expected a name, a type, an integer or a call"};
    });
    if (input->kind != Node::Kind::Apply || !have_rules.contains(input->text)) {
      const std::string_view rewrite = usual_rewrite(program.syntax, have_rules, location);
      if (!input->is_apply(rewrite)) input = Node{Node::Kind::Apply, location, rewrite, {*input}};
    }
    program.syntax.tests.push_back({location, std::move(*input), {}});
  } catch (const Mistake& mistake) {
    diagnostics.report(mistake);
  }
}

std::string try_term(const Arguments& arguments, Compilation& compilation) {
  Trial trial(arguments, compilation);
  std::string text = trial.run();
  compilation.closing_remark = trial.remark();
  return text;
}

}  // namespace skerry::cli
