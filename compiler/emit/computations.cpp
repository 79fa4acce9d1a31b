// Sites and swaps as C++ functions: a `switch` on the types, over the very graphs that were proved.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/emit/formula.hpp"
#include "compiler/emit/unit.hpp"

namespace skerry::emit {
namespace {

using semantics::ExprId;

// `key_of` packs this many types into one number.
constexpr std::size_t max_deciding_types = 10;

struct Argument {
  std::string_view name;
  dsl::SortId sort;
};

// The code at one choice of the type arguments.
struct Variant {
  std::vector<dsl::TypeId> types;
  const semantics::ExprGraph* graph;
  semantics::Value value;
  std::function<std::size_t(unsigned)> argument_of;  // From the number of a variable.
};

class ComputationWriter {
 public:
  ComputationWriter(Unit& unit, std::vector<Argument> arguments, dsl::SortId result)
      : unit_(unit), arguments_(std::move(arguments)), result_(result) {
    // A formula's own constants are `t0`, `t1` and so on.
    Scope scope(&unit.names.global);
    for (const Argument& argument : arguments_) {
      const bool clashes = argument.name.size() > 1 && argument.name[0] == 't' &&
                           std::isdigit(argument.name[1]) != 0;
      parameters_.push_back(scope.add(
          argument.name.empty() ? "type" : fmt::format("{}{}", argument.name, clashes ? "_" : "")));
    }
    made_.takes.resize(arguments_.size());
  }

  Computation write(std::string_view name, Location location,
                    const std::vector<Variant>& variants) {
    std::vector<std::pair<std::string, std::set<std::string>>> bodies;  // Each with its labels.
    for (const Variant& variant : variants) {
      const std::string body = write_body(variant);
      auto same = std::ranges::find(bodies, body, [](const auto& entry) { return entry.first; });
      if (same == bodies.end()) same = bodies.insert(same, {body, {}});
      same->second.insert(label(variant, location));
    }
    const Variant& first = variants.at(0);
    if (first.value.kind == semantics::Kind::Type && is_shortcut(variants, bodies.size()))
      return made_;
    if (bodies.size() > 1) std::fill_n(made_.takes.begin(), first.types.size(), true);
    made_.name = "detail::" + unit_.names.global.add(name);
    write_function(location, first.types.size(), bodies);
    return made_;
  }

 private:
  bool is_shortcut(const std::vector<Variant>& variants, std::size_t distinct) {
    if (distinct == 1) made_.constant = unit_.names.type_value(variants[0].value.type);
    made_.is_identity =
        distinct > 1 && variants[0].types.size() == 1 &&
        std::ranges::all_of(variants, [](const Variant& v) { return v.types[0] == v.value.type; });
    if (made_.is_identity) made_.takes[0] = true;
    return distinct == 1 || made_.is_identity;
  }

  std::string label(const Variant& variant, Location location) const {
    if (variant.types.size() > max_deciding_types) {
      throw Mistake{location, fmt::format("this depends on more than the limit of {} types",
                                          max_deciding_types)};
    }
    std::vector<std::string> types;
    for (std::size_t i = 0; i < variant.types.size(); ++i) {
      const dsl::TypeId type = variant.types[i];
      types.push_back(type ? unit_.names.type_value(type)
                           : unit_.names.type_value(unit_.program.sorts[arguments_[i].sort].ir, 0));
    }
    return key(types);
  }

  static std::string key(const std::vector<std::string>& types) {
    return types.size() == 1 ? types[0] : fmt::format("skerry_1::key_of({})", comma_list(types));
  }

  std::string read_argument(std::size_t index, unsigned width) {
    made_.takes[index] = true;
    const dsl::SortId sort = arguments_[index].sort;
    const std::string_view word = word_type(width);
    if (sort != unit_.program.bits_sort) return unit_.names.to_word(sort, word, parameters_[index]);
    // The proof is about the bits of the type, whatever the host left above them.
    const unsigned held = unit_.names.immediate_width();
    const std::string bits = width == held ? parameters_[index]
                                           : fmt::format("({} & {})", parameters_[index],
                                                         number_text(low_bits(~U128{0}, width)));
    return convert_word(word_type(held), word, bits);
  }

  std::string write_body(const Variant& variant) {
    Writer out;
    if (variant.value.kind == semantics::Kind::Type) {
      out.line("return {};", unit_.names.type_value(variant.value.type));
      return out.text();
    }
    const semantics::ExprGraph& graph = *variant.graph;
    FormulaWriter formula(
        graph, {&variant.value.expr, 1},
        [&](ExprId id) {
          return read_argument(variant.argument_of(graph[id].parameter), graph.width(id));
        },
        out);
    const std::string text = formula.text(variant.value.expr);
    const bool is_exact = result_ == unit_.program.bool_sort || result_ == unit_.program.bits_sort;
    out.line("return {};", is_exact ? text : unit_.names.from_word(result_, text));
    return out.text();
  }

  void write_function(Location location, std::size_t type_count,
                      const std::vector<std::pair<std::string, std::set<std::string>>>& bodies) {
    std::vector<std::string> declared;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (made_.takes[i])
        declared.push_back(unit_.names.parameter(arguments_[i].sort, parameters_[i]));
    }
    Writer& out = unit_.computations;
    out.line("// {}: {}", unit_.place(location),
             comment_text(unit_.program.sources.text(location)));
    out.open("inline {} {}({})", unit_.names.type(result_),
             made_.name.substr(made_.name.rfind(':') + 1), comma_list(declared));
    if (bodies.size() == 1) {
      out.append(bodies[0].first);
    } else {
      out.open("switch ({})", key({parameters_.begin(),
                                   parameters_.begin() + static_cast<std::ptrdiff_t>(type_count)}));
      for (const auto& [body, labels] : bodies) {
        out.open("case {}:", fmt::to_string(fmt::join(labels, ": case ")));
        out.append(body);
        out.close();
      }
      out.line("default: return {{}};");
      out.close();
    }
    out.close("}\n");
  }

  Unit& unit_;
  std::vector<Argument> arguments_;
  dsl::SortId result_;
  std::vector<std::string> parameters_;
  Computation made_;
};

}  // namespace

std::string Computation::call(const std::function<std::string(std::size_t)>& argument) const {
  if (!constant.empty()) return constant;
  if (is_identity) return argument(0);
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < takes.size(); ++i) {
    if (takes[i]) arguments.push_back(argument(i));
  }
  return fmt::format("{}({})", name, comma_list(arguments));
}

const Computation& site_function(Unit& unit, dsl::RuleId rule_id, dsl::SiteId id,
                                 bool definedness) {
  const auto [entry, added] = unit.sites.try_emplace({rule_id, id, definedness});
  if (!added) return entry->second;
  const dsl::Program& program = unit.program;
  const dsl::Rule& rule = program.rules[rule_id];
  const dsl::Site& site = rule.sites[id];
  const semantics::Instances& instances = unit.model.instances[rule_id];
  const std::vector<std::size_t> slots = match::deciding_slots(instances, id);

  std::vector<Argument> arguments;
  const auto add_argument = [&](const dsl::Variable& variable) {
    if (unit.names.is_hosted(variable.sort)) {
      throw Mistake{site.location,
                    "'where' and 'eval' cannot use an extern enum: the host numbers its variants"};
    }
    arguments.push_back({variable.name.text, variable.sort});
  };
  for (const std::size_t slot : slots) add_argument(rule.variables[rule.slots[slot]]);
  std::vector<std::size_t> positions;
  for (const dsl::VariableId input : site.inputs) {
    positions.push_back(arguments.size());
    if (!program.sorts[rule.variables[input].sort].ir) add_argument(rule.variables[input]);
  }
  const dsl::SortId result = definedness ? program.bool_sort : site.sort;
  add_argument({{}, result, false, false, {}});
  arguments.pop_back();

  std::vector<Variant> variants;
  std::set<std::vector<dsl::TypeId>> seen;
  for (const auto& [instance, codes] : instances) {
    std::vector<dsl::TypeId> types;
    types.reserve(slots.size());
    for (const std::size_t slot : slots) types.push_back(instance[slot]);
    if (!seen.insert(types).second) continue;
    const semantics::SiteCode& code = *codes[id.index()];
    variants.push_back({types, &code.graph,
                        definedness ? semantics::Value::boolean(code.is_defined) : code.value,
                        [&](unsigned variable) { return positions[variable]; }});
  }
  const char* purpose = result == program.bool_sort ? "holds" : "computes";
  return entry->second =
             ComputationWriter(unit, std::move(arguments), result)
                 .write(fmt::format("{}_{}", rule.name, purpose), site.location, variants);
}

const Computation& swap_function(Unit& unit, dsl::TermId term_id, unsigned parameter) {
  const auto [entry, added] = unit.swaps.try_emplace({term_id, parameter});
  if (!added) return entry->second;
  const dsl::Term& term = unit.program.terms[term_id];
  const dsl::Operator& op = unit.program.operators[term.op];
  std::vector<Argument> arguments;
  arguments.reserve(op.variables.size() + op.parameters.size());
  for (const auto& variable : op.variables)
    arguments.push_back({variable.name.text, unit.program.irs[op.ir].type_sort});
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    if (op.parameters[i].kind == dsl::Operator::Parameter::Kind::Immediate) {
      arguments.push_back({op.parameters[i].name.text, term.parameters[i]});
    }
  }
  std::vector<Variant> variants;
  for (const semantics::Meaning& meaning : unit.model.meanings.of(term.op)) {
    const auto change =
        std::ranges::find(meaning.swapped, parameter, [](auto& pair) { return pair.first; });
    if (is_unbounded(meaning.graph, change->second.leaves())) {
      throw Mistake{op.commutation.value_or(dsl::Operator::Commutation()).location,
                    "a matcher cannot compute this swap: it works on Int or Real"};
    }
    variants.push_back({meaning.types, &meaning.graph, change->second, [&](unsigned variable) {
                          return op.variables.size() +
                                 op.parameters[meaning.inputs[variable].index].position;
                        }});
  }
  return entry->second =
             ComputationWriter(unit, std::move(arguments), term.parameters[parameter])
                 .write(fmt::format("{}_swapped", term.name.text), term.name.location, variants);
}

}  // namespace skerry::emit
