#include "compiler/match/loops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "compiler/match/interpreter.hpp"

namespace skerry::match {
namespace {

using dsl::Pattern;
using dsl::RuleId;
using Parameter = dsl::Operator::Parameter;

constexpr unsigned max_tries = 24;
constexpr std::size_t max_chain = 40;
constexpr std::size_t max_terms = 400;

// An input that has the shape of a rule's pattern, with small constants.
class Builder {
 public:
  Builder(const dsl::Program& program, const semantics::Model& model, const dsl::Rule& rule,
          const semantics::Instance& instance, Data& data, std::mt19937& random)
      : program_(program),
        model_(model),
        data_(data),
        random_(random),
        types_(rule.variables.size()),
        variables_(rule.variables.size()) {
    for (std::size_t i = 0; i < instance.size(); ++i) types_[rule.slots[i]] = instance[i];
  }

  // None if the pattern needs the host.
  DatumId build(const Pattern& pattern, dsl::TypeId type) {
    switch (pattern.kind) {
      case Pattern::Kind::Term: return apply(pattern, type);
      case Pattern::Kind::Equal: return variables_[pattern.variable];
      case Pattern::Kind::Constant: return data_.constant(pattern.constant);
      case Pattern::Kind::Boolean:
      case Pattern::Kind::Integer: return number(pattern.sort, pattern.literal.bits(128), type);
      default: break;
    }
    DatumId made = pattern.children.empty() ? anything(pattern, type) : DatumId();
    for (const Pattern& child : pattern.children) {
      const DatumId part = build(child, type);
      if (!made || child.kind == Pattern::Kind::Term) made = part;
    }
    if (pattern.kind == Pattern::Kind::Bind) variables_[pattern.variable] = made;
    return made;
  }

 private:
  DatumId number(dsl::SortId sort, U128 value, dsl::TypeId type) {
    const unsigned width = type ? model_.meanings.shape(type).width : program_.sorts[sort].width;
    return data_.number(sort, low_bits(value, std::max(width, 1U)), type);
  }

  DatumId anything(const Pattern& pattern, dsl::TypeId type) {
    const dsl::Sort& sort = program_.sorts[pattern.sort];
    if (sort.kind == dsl::Sort::Kind::Type) return type ? data_.type(type) : DatumId();
    if (sort.kind == dsl::Sort::Kind::Value) {
      constexpr std::string_view names = "abcdefghijklmnopqrstuvwxyz";
      const std::string_view name = names.substr(leaves_++ % names.size(), 1);
      return data_.add({Datum::Kind::Leaf, pattern.sort, 0, type, {}, name});
    }
    if (sort.has_fields) return {};
    if (!sort.variants.empty())
      return data_.apply(sort.variants[random_() % sort.variants.size()], {});
    constexpr std::array values = {0, 1, 2, 3, 4, 5, 7, 8, 16, 255, -1, -2, -8};
    return number(pattern.sort, static_cast<U128>(values[random_() % values.size()]), type);
  }

  DatumId apply(const Pattern& pattern, dsl::TypeId type) {
    const dsl::Term& term = program_.terms[pattern.term];
    if (term.role == dsl::Role::Typed)
      return build(pattern.children[0], type) ? build(pattern.children[1], type) : DatumId();
    if (!term.op && !term.variant) return {};
    std::vector<DatumId> arguments;
    for (std::size_t i = 0; i < pattern.children.size(); ++i) {
      const Parameter* parameter = term.op ? &program_.operators[term.op].parameters[i] : nullptr;
      dsl::TypeId wanted;
      if (parameter != nullptr && parameter->type) {
        const dsl::VariableId slot(pattern.variable.index() + parameter->type->variable);
        wanted = parameter->type->fixed ? parameter->type->fixed : types_[slot];
      }
      arguments.push_back(build(pattern.children[i], wanted));
      if (!arguments.back()) return {};
    }
    return data_.apply(pattern.term, std::move(arguments));
  }

  const dsl::Program& program_;
  const semantics::Model& model_;
  Data& data_;
  std::mt19937& random_;
  Store<dsl::VariableId, dsl::TypeId> types_;
  Store<dsl::VariableId, DatumId> variables_;
  std::size_t leaves_ = 0;
};

// A depth-first search through all that a term is rewritten to, and the new parts of those.
class Search {
 public:
  struct Step {
    DatumId from;
    RuleId rule;
    DatumId to;
  };

  Search(Interpreter& interpreter, const Data& data, dsl::TermId term)
      : interpreter_(interpreter), data_(data), term_(term) {}

  // The steps that lead back to where they began, or a long chain, or nothing.
  std::vector<Step> from(DatumId start, RuleId first) {
    for (const DatumId part : data_[start].arguments) mark_as_seen(part);
    if (!rewrite(start, first)) chain_.clear();
    return chain_;
  }
  bool has_fired() const { return has_fired_; }

 private:
  void mark_as_seen(DatumId id) {
    if (!seen_.insert(id).second) return;
    for (const DatumId part : data_[id].arguments) mark_as_seen(part);
  }

  bool rewrite(DatumId id, RuleId only) {
    seen_.insert(id);
    for (const Interpreter::Result& result : interpreter_.call(term_, {&id, 1})) {
      if (only && result.rule != only) continue;
      has_fired_ = true;
      chain_.push_back({id, result.rule, result.value});
      if (chain_.size() == max_chain || visit(result.value)) return true;
      chain_.pop_back();
    }
    return false;
  }

  bool visit(DatumId id) {
    if (const auto again = std::ranges::find(chain_, id, &Step::from); again != chain_.end()) {
      chain_.erase(chain_.begin(), again);
      return true;
    }
    const Datum& datum = data_[id];
    if (datum.kind != Datum::Kind::Apply || seen_.contains(id) || seen_.size() > max_terms)
      return false;
    return std::ranges::any_of(datum.arguments, [&](DatumId part) { return visit(part); }) ||
           (datum.sort == data_[chain_[0].from].sort && rewrite(id, {}));
  }

  Interpreter& interpreter_;
  const Data& data_;
  dsl::TermId term_;
  std::vector<Step> chain_;
  std::set<DatumId> seen_;
  bool has_fired_ = false;
};

std::vector<Search::Step> find_chain(const dsl::Program& program, const semantics::Model& model,
                                     const Forest& forest, RuleId id, Data& data) {
  const dsl::Rule& rule = program.rules[id];
  std::mt19937 random(0);
  for (unsigned i = 0, fired = 0; i < max_tries && fired < 3; ++i) {
    const semantics::Instances& all = model.instances[id];
    const semantics::Instance instance =
        all.empty()
            ? semantics::Instance()
            : std::next(all.begin(), static_cast<std::ptrdiff_t>(random() % all.size()))->first;
    const DatumId start =
        Builder(program, model, rule, instance, data, random).build(rule.arguments[0], {});
    if (!start) break;
    Interpreter interpreter(program, model, forest, data);
    Search search(interpreter, data, rule.term);
    try {
      if (std::vector<Search::Step> chain = search.from(start, id); !chain.empty()) return chain;
    } catch (const Mistake&) {
      break;  // Some rule needs the host.
    }
    fired += search.has_fired() ? 1 : 0;
  }
  return {};
}

}  // namespace

void warn_of_loops(const dsl::Program& program, const semantics::Model& model, const Forest& forest,
                   Diagnostics& diagnostics) {
  std::set<const dsl::RuleSyntax*> blamed;
  for (const RuleId id : program.rules.ids()) {
    const dsl::Term& term = program.terms[program.rules[id].term];
    if (term.role != dsl::Role::Rewrite || term.parameters != std::vector{term.result}) continue;
    Data data(program);
    const std::vector<Search::Step> chain = find_chain(program, model, forest, id, data);
    if (chain.empty()) continue;
    const bool is_endless = chain.size() == max_chain;
    const dsl::Rule& rule = program.rules[chain[is_endless ? max_chain - 1 : 0].rule];
    if (blamed.contains(rule.syntax)) continue;
    for (const Search::Step& step : chain) blamed.insert(program.rules[step.rule].syntax);
    Diagnostic& warning = diagnostics.warning(
        rule.location,
        is_endless ? fmt::format("rule '{}' may rewrite without end: this goes on for {} steps",
                                 rule.name, max_chain)
                   : fmt::format("rule '{}' can loop", rule.name));
    for (const Search::Step& step : chain | std::views::take(is_endless ? 3 : max_chain)) {
      warning.detail +=
          fmt::format("        '{}' turns {} into {}\n", program.rules[step.rule].name,
                      data.show(step.from), data.show(step.to));
    }
  }
}

}  // namespace skerry::match
