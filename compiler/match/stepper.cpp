#include "compiler/match/stepper.hpp"

#include <algorithm>

namespace skerry::match {

unsigned Stepper::own_cost(const Datum& node) const {
  const dsl::OperatorId id = node.term ? program_.terms[node.term].op : dsl::OperatorId();
  if (!id) return 0;
  const dsl::Operator& op = program_.operators[id];
  for (const semantics::Meaning& meaning : model_.meanings.of(id)) {
    const auto agrees = [&](const dsl::Operator::Parameter& parameter, DatumId argument) {
      return !parameter.type || meaning.type(*parameter.type) == data_[argument].type;
    };
    if (std::ranges::equal(op.parameters, node.arguments, agrees)) return meaning.cost;
  }
  return 1;
}

Stepper::Weight Stepper::weigh(DatumId value) {
  if (const auto found = weights_.find(value); found != weights_.end()) return found->second;
  Weight whole = {static_cast<double>(own_cost(data_[value]))};
  for (const DatumId argument : data_[value].arguments) {
    const Weight part = weigh(argument);
    whole = {whole.cost + part.cost, whole.size + part.size};
  }
  return weights_[value] = whole;
}

void Stepper::list_values(DatumId value, std::set<DatumId>& listed,
                          std::vector<DatumId>& out) const {
  if (!listed.insert(value).second) return;
  for (const DatumId argument : data_[value].arguments) list_values(argument, listed, out);
  if (data_[value].sort == program_.terms[term_].result) out.push_back(value);
}

const std::vector<Interpreter::Result>& Stepper::results(DatumId value) {
  if (const auto found = results_.find(value); found != results_.end()) return found->second;
  std::vector<Interpreter::Result> all = interpreter_.call(term_, {&value, 1});
  const auto key = [&](const Interpreter::Result& r) {
    return std::tuple(cost(r.value), r.rule, r.value);
  };
  std::ranges::sort(all, {}, key);
  all.erase(std::ranges::unique(all, {}, key).begin(), all.end());
  return results_[value] = std::move(all);
}

DatumId Stepper::replace(DatumId within, std::map<DatumId, DatumId>& done) {
  if (const auto found = done.find(within); found != done.end()) return found->second;
  std::vector<DatumId> arguments = data_[within].arguments;
  for (DatumId& argument : arguments) argument = replace(argument, done);
  return done[within] = arguments == data_[within].arguments
                            ? within
                            : data_.apply(data_[within].term, std::move(arguments));
}

std::optional<Stepper::Step> Stepper::find() {
  std::set<DatumId> listed;
  std::vector<DatumId> values;
  list_values(current_, listed, values);
  for (const bool must_gain : {true, false}) {
    for (const DatumId value : values) {
      const std::vector<Interpreter::Result>& all = results(value);
      for (std::size_t i = 0; i < all.size(); ++i) {
        if (must_gain && cost(all[i].value) >= cost(value)) break;
        std::map<DatumId, DatumId> done = {{value, all[i].value}};
        if (seen_.contains(replace(current_, done))) continue;
        Step step = {all[i].rule, value, all[i].value, all};
        step.others.erase(step.others.begin() + static_cast<std::ptrdiff_t>(i));
        return step;
      }
    }
  }
  return std::nullopt;
}

void Stepper::take(const Step& step) {
  std::map<DatumId, DatumId> done = {{step.from, step.to}};
  current_ = replace(current_, done);
  seen_.insert(current_);
}

}  // namespace skerry::match
