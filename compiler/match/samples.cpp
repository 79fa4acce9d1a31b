#include "compiler/match/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/match/interpreter.hpp"

namespace skerry::match {
namespace {

using dsl::Pattern;
using Parameter = dsl::Operator::Parameter;

constexpr unsigned max_tries = 2000;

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

// As `Data::show`, but a leaf is given its type where it first appears.
std::string show_typed(const dsl::Program& program, const Data& data, DatumId id,
                       std::set<DatumId>& named) {
  const Datum& datum = data[id];
  if (datum.kind == Datum::Kind::Leaf && named.insert(id).second) {
    const auto typed = std::ranges::find_if(program.terms, [&](const dsl::Term& term) {
      return term.role == dsl::Role::Typed && term.result == datum.sort;
    });
    if (typed != program.terms.end() && datum.type)
      return fmt::format("({} {} {})", typed->name.text, program.types[datum.type].name.text,
                         datum.name);
  }
  if (datum.kind != Datum::Kind::Apply) return data.show(id);
  std::string out = fmt::format("({}", program.terms[datum.term].name.text);
  for (const DatumId part : datum.arguments) out += " " + show_typed(program, data, part, named);
  return out + ")";
}

}  // namespace

DatumId sample_input(const dsl::Program& program, const semantics::Model& model, dsl::RuleId id,
                     Data& data, std::mt19937& random) {
  const dsl::Rule& rule = program.rules[id];
  const semantics::Instances& all = model.instances[id];
  const semantics::Instance instance =
      all.empty()
          ? semantics::Instance()
          : std::next(all.begin(), static_cast<std::ptrdiff_t>(random() % all.size()))->first;
  return Builder(program, model, rule, instance, data, random).build(rule.arguments[0], {});
}

std::string suggest_test(const dsl::Program& program, const semantics::Model& model,
                         const Forest& forest, dsl::RuleId id) {
  const dsl::Rule& rule = program.rules[id];
  std::mt19937 random(id.index());
  Data data(program);
  Interpreter interpreter(program, model, forest, data);
  for (unsigned i = 0; i < max_tries && rule.arguments.size() == 1; ++i) {
    const DatumId input = sample_input(program, model, id, data, random);
    if (!input) break;
    std::vector<Interpreter::Result> results;
    try {
      results = interpreter.call(rule.term, {&input, 1});
    } catch (const Mistake&) {
      break;  // Some rule needs the host.
    }
    const auto own = std::ranges::find(results, id, &Interpreter::Result::rule);
    if (own == results.end()) continue;
    std::set<DatumId> named;
    return fmt::format("(test ({} {}) {})", program.terms[rule.term].name.text,
                       show_typed(program, data, input, named), data.show(own->value));
  }
  return "";
}

}  // namespace skerry::match
