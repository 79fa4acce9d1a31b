// A decision tree as nested `switch` and `if` statements.
//
// A binding becomes a local where a test first needs it, and later steps of that block reuse it.
// Parts of a large tree become functions of their own, which take the locals that they use: that
// keeps C++ compilers fast and stack frames small. Locals are not `const`, for GCC would then keep
// an aggregate in memory.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/emit/formula.hpp"
#include "compiler/emit/unit.hpp"

namespace skerry::emit {
namespace {

using dsl::Sort;
using match::Arm;
using match::Binding;
using match::BindingId;
using match::Step;
using match::Test;
using Kind = Binding::Kind;

// In steps and arms.
constexpr std::size_t max_function_weight = 400;
constexpr std::size_t lightest_part = 2;  // An arm that only fires a rule.
constexpr unsigned max_function_depth = 24;
constexpr std::size_t max_fan_out = 64;
constexpr std::size_t max_handed_down = 8;

class MatcherWriter {
 public:
  MatcherWriter(Unit& unit, const match::DecisionTree& tree)
      : unit_(unit),
        program_(unit.program),
        names_(unit.names),
        tree_(tree),
        rows_(tree.rows),
        term_(program_.terms[rows_.term]),
        result_(names_.result_type(rows_.term)),
        owners_(rows_.bindings.size(), 0),
        switched_(rows_.bindings.size(), 0) {}

  void write(Writer& out) {
    Function root;
    functions_.push_back(&root);
    for (const BindingId id : rows_.bindings.ids()) {
      if (rows_.bindings[id].kind == Kind::Argument) owners_[id] = 1;
    }
    if (!steps(tree_.root)) {
      if (term_.is_multi || term_.is_partial) {
        root.out.line("return {};", term_.is_multi ? "true" : "std::nullopt");
      } else {
        root.out.line("skerry_1::no_rule(ctx, {});", string_literal(term_.name.text));
      }
    }
    out.line("// {}", unit_.place(term_.name.location));
    out.open("{}", term_signature(unit_, rows_.term, false));
    if (term_.is_multi)
      out.line("[[maybe_unused]] const auto yield = skerry_1::receiver<{}>(_f0);", result_);
    if (parts_ > 0 && !term_.is_multi) out.line("{} found;", found_type());
    out.append(root.out.text());
    out.close("}\n");
  }

 private:
  struct Function {
    Writer out;
    std::set<BindingId> borrowed;  // Locals of its callers.
    std::vector<BindingId> locals;
    std::vector<BindingId> tried;  // Calls whose results, absent or not, are in scope.
    unsigned depth = 0;
  };

  Writer& out() { return functions_.back()->out; }

  std::string found_type() const {
    return fmt::format("std::optional<{}>", names_.type(term_.result));
  }

  // Bindings.

  std::string local_name(BindingId id) const {
    const Binding& binding = rows_.bindings[id];
    return binding.kind == Kind::Argument ? fmt::format("_a{}", binding.index)
                                          : fmt::format("_v{}", id.index());
  }

  std::string declare(BindingId id, std::size_t owner) {
    owners_[id] = owner;
    functions_[owner - 1]->locals.push_back(id);
    return local_name(id);
  }

  // A part of a value is taken in the outermost function that can take it. Then only the part is
  // handed down, and the whole need not have an address.
  void define(BindingId id) {
    const Binding& binding = rows_.bindings[id];
    const bool is_part = binding.kind == Kind::Field || binding.kind == Kind::Part;
    std::size_t owner = functions_.size();
    if (is_part) {
      const BindingId whole = binding.inputs[0];
      if (owners_[whole] == 0 && rows_.bindings[whole].kind != Kind::Constant) define(whole);
      const std::size_t outermost = std::max(owners_[whole], switched_[whole]);
      if (owners_[whole] != 0 && outermost < owner &&
          functions_[outermost]->borrowed.size() < max_handed_down)
        owner = outermost;
    }
    const auto outer = functions_.begin() + static_cast<std::ptrdiff_t>(owner);
    const std::vector inner(outer, functions_.end());
    functions_.resize(owner);
    const std::string text = compute(binding);
    out().line("{} {} = {};", is_part ? "const auto&" : local_type(binding), declare(id, owner),
               text);
    functions_.insert(functions_.end(), inner.begin(), inner.end());
  }

  std::string use(BindingId id) {
    const Binding& binding = rows_.bindings[id];
    if (binding.kind == Kind::Literal)
      return names_.literal(binding.sort, {binding.number, binding.index != 0});
    if (binding.kind == Kind::Constant) return names_.constant(dsl::ConstantId(binding.index));
    if (binding.kind == Kind::Type) return names_.type_value(dsl::TypeId(binding.index));
    if (owners_[id] == 0) define(id);
    for (std::size_t level = owners_[id]; level < functions_.size(); ++level)
      functions_[level]->borrowed.insert(id);
    return local_name(id);
  }

  std::string local_type(const Binding& binding) const {
    if (binding.kind == Kind::Opcode) return names_.opcode_type(program_.sorts[binding.sort].ir);
    return binding.kind == Kind::Extract ? names_.parts_type(binding.term)
                                         : names_.type(binding.sort);
  }

  std::vector<std::string> use_all(const match::Few<BindingId>& ids) {
    std::vector<std::string> texts;
    for (const BindingId id : ids) texts.push_back(use(id));
    return texts;
  }

  std::string field(const Binding& binding) {
    const std::string whole = use(binding.inputs[0]);
    const std::string& name = names_.field(binding.term, binding.index);
    if (program_.result_sort(binding.term).kind == Sort::Kind::Struct)
      return fmt::format("{}.{}", whole, name);
    return fmt::format("skerry_1::held<{}>({}.value).{}", variant_index(binding.term), whole, name);
  }

  std::string variant_index(dsl::TermId variant) const {
    const dsl::Term& term = program_.terms[variant];
    if (!names_.is_hosted(term.result)) return std::to_string(term.variant.value_or(0));
    return fmt::format("skerry_1::index_of<{}, {}>", names_.type(term.result),
                       names_.variant_type(variant));
  }

  std::string compute(const Binding& binding) {
    const auto input = [&](std::size_t i) { return use(binding.inputs[i]); };
    const auto position = [&] {
      return program_.operators[program_.terms[binding.term].op].parameters[binding.index].position;
    };
    switch (binding.kind) {
      case Kind::Field: return field(binding);
      case Kind::Make: return names_.make(binding.term, use_all(binding.inputs));
      case Kind::Extract: {
        const dsl::Term& term = program_.terms[binding.term];
        return fmt::format("ctx.{}({})",
                           names_.member(term.extern_extractor.value_or(term.name).text), input(0));
      }
      case Kind::Part: return fmt::format("std::get<{}>({})", binding.index, input(0));
      case Kind::Call: return constructor_call(unit_, binding.term, use_all(binding.inputs));
      case Kind::Node: return fmt::format("ctx.nodes({})", input(0));
      case Kind::Opcode: return fmt::format("ctx.opcode({})", input(0));
      case Kind::Operand: return fmt::format("ctx.operand({}, {})", input(0), position());
      case Kind::Immediate:
        return names_.from_word(binding.sort,
                                fmt::format("ctx.immediate({}, {})", input(0), position()));
      case Kind::Swapped: return swap_function(unit_, binding.term, binding.index).call(input);
      case Kind::Signed: {
        const std::vector<std::string> inputs = use_all(binding.inputs);
        return fmt::format("bits::as_signed({}, width_of({}))", inputs[0], inputs[1]);
      }
      case Kind::TypeOf: return fmt::format("ctx.type({})", input(0));
      case Kind::Sinkable: return fmt::format("ctx.sinkable({})", input(0));
      default:
        return site_function(unit_, binding.rule, dsl::SiteId(binding.index),
                             binding.kind == Kind::Defined)
            .call(input);
    }
  }

  // Tests.

  std::string case_value(const Test& test) const {
    const Binding& subject = rows_.bindings[test.bindings[0]];
    const Sort& sort = program_.sorts[subject.sort];
    const auto ordinal = static_cast<unsigned>(test.value);
    if (subject.kind == Kind::Opcode)
      return names_.opcode(program_.irs[sort.ir].operators[ordinal]);
    if (sort.kind == Sort::Kind::Type) return names_.type_value(sort.ir, ordinal);
    if (sort.has_fields) return variant_index(sort.variants[ordinal]);
    if (sort.kind == Sort::Kind::Enum) return names_.make(sort.variants[ordinal], {});
    if (sort.kind == Sort::Kind::Bits)
      return number_text(low_bits(test.value, names_.immediate_width()));
    return sort.is_signed || sort.width == 0 ? names_.literal(subject.sort, {test.value, false})
                                             : number_text(test.value);
  }

  std::string case_subject(BindingId id) {
    const bool has_fields = program_.sorts[rows_.bindings[id].sort].has_fields;
    return has_fields ? use(id) + ".value.index()" : use(id);
  }

  std::string type_in(BindingId type, std::uint64_t mask) {
    std::vector<std::string> members;
    for (; mask != 0; mask &= mask - 1) {
      members.push_back(
          names_.type_value(program_.sorts[rows_.bindings[type].sort].ir, std::countr_zero(mask)));
    }
    if (members.size() == 1) return fmt::format("{} == {}", use(type), members[0]);
    return fmt::format("skerry_1::is_in({}, skerry_1::set_of({}))", use(type), comma_list(members));
  }

  std::string types_condition(const Test& test) {
    std::map<std::vector<unsigned>, std::uint64_t> last_by_prefix;
    for (const std::vector<unsigned>& tuple : test.tuples) {
      last_by_prefix[{tuple.begin(), tuple.end() - 1}] |= std::uint64_t{1} << tuple.back();
    }
    std::string text;
    for (const auto& [prefix, mask] : last_by_prefix) {
      text += text.empty() ? "(" : " || (";
      for (std::size_t i = 0; i < prefix.size(); ++i)
        text += type_in(test.bindings[i], std::uint64_t{1} << prefix[i]) + " && ";
      text += type_in(test.bindings.back(), mask) + ")";
    }
    return text;
  }

  std::string condition(const Test& test) {
    const BindingId subject = test.bindings[0];
    if (test.kind == Test::Kind::TypeIn)
      return type_in(subject, static_cast<std::uint64_t>(test.value));
    if (test.kind == Test::Kind::Types) return types_condition(test);
    const Sort& sort = program_.sorts[rows_.bindings[subject].sort];
    if (test.kind == Test::Kind::Case) {
      if (sort.kind == Sort::Kind::Bool) return (test.value != 0 ? "" : "!") + use(subject);
      return fmt::format("{} == {}", case_subject(subject), case_value(test));
    }
    const std::vector<std::string> sides = use_all(test.bindings);
    return fmt::format(
        fmt::runtime(sort.kind == Sort::Kind::Value ? "ctx.same({}, {})" : "{} == {}"), sides[0],
        sides[1]);
  }

  // Steps. Those that return a bool say whether control cannot fall out of what they wrote.

  std::size_t weight(const Arm& arm) {
    const auto [entry, added] = weights_.try_emplace(&arm, 1);
    if (!added) return entry->second;
    std::size_t total = 1;
    for (const Step& step : arm.body) total += weight(step);
    return weights_[&arm] = total;
  }

  std::size_t weight(const Step& step) {
    std::size_t total = 1;
    for (const Arm& arm : step.arms) total += weight(arm);
    return total;
  }

  template <class Item>
  std::size_t weight(std::span<const Item> items) {
    std::size_t total = 0;
    for (const Item& item : items) total += weight(item);
    return total;
  }

  // Runs of items that each fit a function. There are few enough for their calls to fit one too.
  template <class Item>
  std::vector<std::span<const Item>> runs(std::span<const Item> items) {
    const std::size_t room = std::max(max_function_weight, weight(items) / (max_fan_out / 2));
    std::vector<std::span<const Item>> found;
    while (!items.empty()) {
      std::size_t count = 1;
      for (std::size_t total = weight(items[0]);
           count < items.size() && total + weight(items[count]) <= room; ++count) {
        total += weight(items[count]);
      }
      found.push_back(items.first(count));
      items = items.subspan(count);
    }
    return found;
  }

  bool steps(std::span<const Step> list) {
    if (list.size() > 1 && weight(list) > max_function_weight) {
      for (const std::span<const Step> run : runs(list)) outline([&] { return steps(run); });
      return false;
    }
    return std::ranges::any_of(list, [&](const Step& step) {
      if (step.arms.empty()) return fire(rows_.rows[step.row]);
      branch(step.arms);
      return false;
    });
  }

  // The body of an arm, after the line that opens it.
  bool body(const Arm& arm, bool is_outlined = false) {
    Function& function = *functions_.back();
    const std::size_t visible = function.locals.size();
    const std::size_t tried = function.tried.size();
    const Test& test = rows_.tests[arm.test];
    if (test.kind == Test::Kind::Case) switched_[test.bindings[0]] = functions_.size();
    bool ends = false;
    if (++function.depth > max_function_depth || is_outlined) {
      outline([&] { return steps(arm.body); });
    } else {
      ends = steps(arm.body);
    }
    --function.depth;
    function.tried.resize(tried);
    forget(visible);
    return ends;
  }

  void forget(std::size_t visible) {
    std::vector<BindingId>& locals = functions_.back()->locals;
    for (; locals.size() > visible; locals.pop_back()) owners_[locals.back()] = 0;
  }

  void branch(std::span<const Arm> arms) {
    const Test& first = rows_.tests[arms[0].test];
    const Sort* sort = first.kind == Test::Kind::Case
                           ? &program_.sorts[rows_.bindings[first.bindings[0]].sort]
                           : nullptr;
    if (first.kind == Test::Kind::Present) {
      present(arms[0]);
    } else if (arms.size() > 1 && sort != nullptr && sort->kind != Sort::Kind::Bool) {
      cases(arms);
    } else {
      for (const Arm& arm : arms) {
        const std::string text = condition(rows_.tests[arm.test]);
        out().open("if ({})", text);
        body(arm);
        out().close();
      }
    }
  }

  void cases(std::span<const Arm> arms) {
    const std::string subject = case_subject(rows_.tests[arms[0].test].bindings[0]);
    const bool is_heavy = weight(arms) > max_function_weight;
    const std::size_t share = std::max(lightest_part, max_function_weight / arms.size());
    out().open("switch ({})", subject);
    // A second jump is as hard to predict as the first, so only a very long switch is cut into
    // runs. Each run keeps its labels here.
    const bool is_long = arms.size() > max_function_weight;
    std::vector<std::span<const Arm>> groups = {arms};
    if (is_long) groups = runs(arms);
    for (const std::span<const Arm> group : groups) {
      if (is_long && group.size() > 1) {
        for (const Arm& arm : group.first(group.size() - 1))
          out().line("case {}:", case_value(rows_.tests[arm.test]));
        out().open("case {}:", case_value(rows_.tests[group.back().test]));
        outline([&] {
          cases(group);
          return false;
        });
        out().line("break;");
        out().close();
        continue;
      }
      for (const Arm& arm : group) {
        out().open("case {}:", case_value(rows_.tests[arm.test]));
        if (!body(arm, is_heavy && weight(arm) > share)) out().line("break;");
        out().close();
      }
    }
    out().line("default: break;");
    out().close();
  }

  void present(const Arm& arm) {
    const BindingId id = rows_.tests[arm.test].bindings[0];
    const Binding& binding = rows_.bindings[id];
    Function& function = *functions_.back();
    const bool is_tried = std::ranges::count(function.tried, id) > 0;
    std::string source = is_tried ? "" : compute(binding);
    const std::size_t visible = function.locals.size();
    const std::string name = declare(id, functions_.size());
    if (binding.kind == Kind::Node) {
      out().open("for (const auto& {} : {})", name, source);
      // A term with one result looks only at the first node of a value.
      if (!body(arm) && !term_.is_multi) out().line("break;");
      out().close();
    } else if (const dsl::Term& callee = program_.terms[binding.term]; callee.is_multi) {
      const bool is_call = binding.kind == Kind::Call;
      source.pop_back();
      out().open("if (!{}{}[&](const {}& {}_)", source, source.ends_with('(') ? "" : ", ",
                 is_call ? names_.result_type(binding.term) : local_type(binding), name);
      out().line("[[maybe_unused]] const auto& {0} = {0}_{1};", name,
                 is_call && callee.role == dsl::Role::Rewrite ? ".value" : "");
      body(arm);
      out().line("return true;");
      out().close("})) return false;");
    } else {
      if (binding.kind == Kind::Extract && callee.parameters.empty()) {
        out().open("if ({})", source);
      } else {
        if (!is_tried) {
          out().line("std::optional<{}> {}_ = {};", local_type(binding), name, source);
          function.tried.push_back(id);
        }
        out().open("if ({}_)", name);
        out().line("[[maybe_unused]] const auto& {0} = *{0}_;", name);
      }
      body(arm);
      out().close();
    }
    forget(visible);
  }

  bool fire(const match::Row& row) {
    auto right = right_sides_.find(row.rule);
    if (right == right_sides_.end())
      right = right_sides_.emplace(row.rule, write_right_side(unit_, row.rule)).first;
    std::vector<std::string> arguments = {"ctx"};
    for (const dsl::VariableId id : right->second.parameters)
      arguments.push_back(use(row.variables[id]));
    for (const BindingId value : row.sunk) {
      const std::string name = use(value);
      out().line("ctx.sink({});", name);
    }
    if (term_.is_multi) arguments.emplace_back("yield");
    const std::string call =
        fmt::format("detail::{}<C>({})", right->second.name, comma_list(arguments));
    if (term_.is_multi) {
      out().line("if (!{}) return false;", call);
    } else if (functions_.size() == 1) {
      out().line("return {};", call);
    } else {
      out().line("return skerry_1::keep(found, {});", call);
    }
    return !term_.is_multi;
  }

  // Writes a part of the tree as a function, and calls it. For a multi term it returns false to
  // stop; for another, it returns whether a rule fired, and leaves the result in `found`.
  void outline(const std::function<bool()>& write_part) {
    Function part;
    functions_.push_back(&part);
    if (!write_part()) part.out.line("return {};", term_.is_multi);
    forget(0);
    functions_.pop_back();

    std::vector<std::string> parameters = {"[[maybe_unused]] C& ctx"};
    std::vector<std::string> arguments = {"ctx"};
    for (const BindingId id : part.borrowed) {
      const Binding& binding = rows_.bindings[id];
      arguments.push_back(local_name(id));
      const bool is_cheap =
          binding.sort && binding.kind != Kind::Node && binding.kind != Kind::Opcode;
      parameters.push_back(is_cheap ? names_.parameter(binding.sort, arguments.back())
                                    : "const auto& " + arguments.back());
    }
    if (term_.is_multi) {
      parameters.emplace_back("const auto& yield");
      arguments.emplace_back("yield");
    } else {
      parameters.push_back(found_type() + "& found");
      arguments.emplace_back("found");
    }
    const std::string name =
        unit_.names.global.add(fmt::format("{}_part{}", term_.name.text, ++parts_));
    unit_.functions.open("template <class C>\nbool {}({})", name, comma_list(parameters));
    unit_.functions.append(part.out.text());
    unit_.functions.close("}\n");
    const std::string call = fmt::format("detail::{}<C>({})", name, comma_list(arguments));
    if (term_.is_multi) {
      out().line("if (!{}) return false;", call);
    } else {
      const char* result = term_.is_partial ? "skerry_1::take(found)" : "*std::move(found)";
      out().line("if ({}) return {};", call, functions_.size() == 1 ? result : "true");
    }
  }

  Unit& unit_;
  const dsl::Program& program_;
  const Names& names_;
  const match::DecisionTree& tree_;
  const match::Rows& rows_;
  const dsl::Term& term_;
  std::string result_;
  std::vector<Function*> functions_;  // The one being written is last.
  Store<BindingId, std::size_t>
      owners_;  // How many functions were open when it was declared, or 0.
  Store<BindingId, std::size_t> switched_;  // Likewise, when its case was last tested.
  boost::unordered_flat_map<const Arm*, std::size_t> weights_;
  std::map<dsl::RuleId, RightSide> right_sides_;
  unsigned parts_ = 0;
};

}  // namespace

std::string term_signature(const Unit& unit, dsl::TermId id, bool is_first) {
  const dsl::Term& term = unit.program.terms[id];
  const std::string result = unit.names.result_type(id);
  std::vector<std::string> parameters = {"C& ctx"};
  for (std::size_t i = 0; i < term.parameters.size(); ++i) {
    parameters.push_back(unit.names.parameter(term.parameters[i], fmt::format("_a{}", i)));
  }
  std::string callable;
  if (term.is_multi) {
    parameters.emplace_back("_y0&& _f0");
    callable = fmt::format(", std::invocable<const {}&> _y0", result);
    if (is_first) callable += fmt::format(" = Yield<{}>", result);
  }
  return fmt::format("template <Context C{}>\n{} {}([[maybe_unused]] {})", callable,
                     term.is_multi ? "bool" : result, unit.names.name(id),
                     fmt::join(parameters, ", [[maybe_unused]] "));
}

void write_matcher(Unit& unit, const match::DecisionTree& tree, Writer& out) {
  MatcherWriter(unit, tree).write(out);
}

}  // namespace skerry::emit
