// Each rule's right side, as one function of the variables that it uses.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/emit/unit.hpp"
#include "dsl/analysis.hpp"

namespace skerry::emit {
namespace {

using dsl::Expression;
using dsl::Role;
using Parameter = dsl::Operator::Parameter;

class RightSideWriter {
 public:
  RightSideWriter(Unit& unit, dsl::RuleId id)
      : unit_(unit),
        program_(unit.program),
        names_(unit.names),
        id_(id),
        rule_(program_.rules[id]),
        term_(program_.terms[rule_.term]),
        scope_(&unit.names.global),
        variables_(rule_.variables.size()) {}

  RightSide write() {
    made_.name = unit_.names.global.add(fmt::format("rule_{}", rule_.name));
    const auto [entry, added] = unit_.table_index.try_emplace(rule_.syntax, unit_.table.size());
    if (added) unit_.table.push_back(id_);
    if (term_.is_multi && term_.role == Role::Rewrite) {
      const std::string hook = fmt::format("ctx.admits(rule_table[{}], {})", entry->second,
                                           !unit_.options.is_refinement[id_]);
      body_.line("if constexpr (requires {{ {0}; }}) {{ if (!{0}) return true; }}", hook);
    }
    // An analysis runs inside the guards of other rules, and builds nothing.
    if (!analysis_of(program_, term_.result))
      body_.line("skerry_1::on_rule(ctx, rule_table[{}]);", entry->second);
    const std::string result =
        term_.is_multi ? value(rule_.result) : expression(rule_.result, true);
    if (!term_.is_multi) {
      body_.line("return {};", result);
    } else if (term_.role == Role::Rewrite) {
      const auto& expansion = unit_.model.expansions[id_];
      body_.line("return yield({{{}, {}}});", result,
                 unit_.options.is_refinement[id_] || !expansion || expansion->replaces);
    } else {
      body_.line("return yield({});", result);
    }
    for (; open_loops_ > 0; --open_loops_) body_.close("});");
    write_function();
    return std::move(made_);
  }

 private:
  // A node is made with only one of its operator's types.
  std::string attribute(dsl::SortId sort) const {
    return program_.sorts[sort].kind == dsl::Sort::Kind::Type ? "[[maybe_unused]] " : "";
  }

  void write_function() {
    const bool is_analysis = analysis_of(program_, term_.result).has_value();
    std::vector<std::string> parameters = {is_analysis ? "[[maybe_unused]] C& ctx" : "C& ctx"};
    for (const dsl::VariableId id : made_.parameters) {
      const dsl::SortId sort = rule_.variables[id].sort;
      parameters.push_back(attribute(sort) + names_.parameter(sort, variables_[id]));
    }
    const std::string result = names_.result_type(rule_.term);
    if (term_.is_multi) parameters.emplace_back("const auto& yield");
    Writer& out = unit_.functions;
    out.line("// {}: {}", unit_.place(rule_.location),
             comment_text(program_.sources.text(rule_.syntax->left.location)));
    Writer function;
    function.open("template <class C>\n{} {}({})", term_.is_multi ? "bool" : result, made_.name,
                  comma_list(parameters));
    function.append(body_.text());
    function.close();
    if (unit_.options.line_directives) {
      const std::string directive =
          fmt::format("#line {} {}", program_.sources.position(rule_.location).line,
                      string_literal(program_.sources.path(rule_.location.file)));
      for (std::string_view rest = function.text(); !rest.empty();
           rest.remove_prefix(rest.find('\n') + 1))
        out.line("{}\n{}", directive, rest.substr(0, rest.find('\n')));
      out.line("{}", resume_lines);
    } else {
      out.append(function.text());
    }
    out.blank();
  }

  // Whether the C++ for an expression mentions a variable.
  bool reads(const Expression& source, dsl::VariableId id) {
    bool found = false;
    dsl::walk(source, [&](const Expression& part) {
      found = found || (part.kind == Expression::Kind::Variable && part.variable == id);
      if (!part.site) return;
      site(part.site, [&](dsl::VariableId input) {
        found = found || input == id;
        return std::string();
      });
    });
    return found;
  }

  const std::string& variable(dsl::VariableId id) {
    if (variables_[id].empty()) {
      const std::string_view name = rule_.variables[id].name.text;
      variables_[id] = scope_.add(name.empty() ? "type" : name);
      made_.parameters.push_back(id);
    }
    return variables_[id];
  }

  std::string temporary() { return scope_.add(fmt::format("t{}", temporaries_++)); }

  // C++ does not order a call's arguments, so each call is a statement of its own.
  std::string value(const Expression& source) { return expression(source, false); }

  // A tail is returned, so it may be a call, and may be absent.
  std::string expression(const Expression& source, bool is_tail) {
    switch (source.kind) {
      case Expression::Kind::Variable: return variable(source.variable);
      case Expression::Kind::Constant: return names_.constant(source.constant);
      case Expression::Kind::Site:
        return site(source.site, [&](dsl::VariableId id) { return variable(id); });
      case Expression::Kind::Call: return call(source, is_tail);
      case Expression::Kind::Let: {
        std::string bound = value(source.children[0]);
        if (!reads(source.children[1], source.variable))
          body_.line("static_cast<void>({});", bound);
        variables_[source.variable] = std::move(bound);
        return expression(source.children[1], is_tail);
      }
      default: return names_.literal(source.sort, source.literal);
    }
  }

  std::string site(dsl::SiteId id, const std::function<std::string(dsl::VariableId)>& name) {
    std::vector<dsl::VariableId> inputs;
    for (const std::size_t slot : match::deciding_slots(unit_.model.instances[id_], id))
      inputs.push_back(rule_.slots[slot]);
    std::ranges::copy_if(
        rule_.sites[id].inputs, std::back_inserter(inputs),
        [&](dsl::VariableId input) { return !program_.sorts[rule_.variables[input].sort].ir; });
    return site_function(unit_, id_, id, false).call([&](std::size_t i) {
      return name(inputs[i]);
    });
  }

  std::string node_type(const dsl::Operator& op, const std::vector<std::string>& arguments) const {
    if (!op.node_type) return names_.type_value(op.ir, 0);
    if (op.node_type->fixed) return names_.type_value(op.node_type->fixed);
    for (const Parameter::Kind kind : {Parameter::Kind::Type, Parameter::Kind::Operand}) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (op.parameters[i].kind != kind || op.parameters[i].type != op.node_type) continue;
        return kind == Parameter::Kind::Type ? arguments[i]
                                             : fmt::format("ctx.type({})", arguments[i]);
      }
    }
    throw Mistake{program_.terms[op.term].name.location,
                  "the type of this operator's result must be a parameter, or an operand's"};
  }

  static std::string list(std::string_view type, const std::vector<std::string>& items) {
    if (items.empty()) return fmt::format("std::span<const {}>()", type);
    return fmt::format("std::array<{}, {}>{{{}}}", type, items.size(), comma_list(items));
  }

  std::string make_node(const dsl::Term& term, const std::vector<std::string>& arguments) const {
    const dsl::Operator& op = program_.operators[term.op];
    std::vector<std::string> operands;
    std::vector<std::string> immediates;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (op.parameters[i].kind == Parameter::Kind::Operand) operands.push_back(arguments[i]);
      if (op.parameters[i].kind == Parameter::Kind::Immediate) {
        immediates.push_back(names_.to_word(term.parameters[i], "Immediate", arguments[i]));
      }
    }
    return fmt::format("ctx.make({}, {}, {}, {})", names_.opcode(term.op), node_type(op, arguments),
                       list(names_.type(term.result), operands), list("Immediate", immediates));
  }

  std::string call_text(dsl::TermId id, std::vector<std::string> arguments) const {
    const dsl::Term& term = program_.terms[id];
    if (term.op) return make_node(term, arguments);
    if (term.role == Role::Registers) return fmt::format("ctx.registers({})", arguments[0]);
    if (term.role == Role::Result)
      return fmt::format("ctx.result({}, {})", arguments[1], arguments[0]);
    if (term.role == Role::Results)
      return fmt::format("ctx.results({})", list(names_.type(term.result), arguments));
    return constructor_call(unit_, id, std::move(arguments));
  }

  std::string call(const Expression& source, bool is_tail) {
    const dsl::Term& term = program_.terms[source.term];
    if (term.role == Role::Subsume || term.role == Role::Typed)
      return expression(source.children.back(), is_tail);
    std::vector<std::string> arguments;
    arguments.reserve(source.children.size());
    for (const Expression& child : source.children) arguments.push_back(value(child));
    if (term.variant) return names_.make(source.term, arguments);
    std::string text = call_text(source.term, std::move(arguments));
    if (is_tail) return text;
    std::string name = temporary();
    if (term.is_multi) {
      text.pop_back();
      body_.open("return {}{}[&]([[maybe_unused]] const {}& {})", text,
                 text.ends_with('(') ? "" : ", ", names_.result_type(source.term), name);
      ++open_loops_;
      return term.role == Role::Rewrite ? name + ".value" : name;
    }
    body_.line("{}const {} {} = {};", attribute(term.result), names_.result_type(source.term), name,
               text);
    if (!term.is_partial) return name;
    body_.line("if (!{}) return std::nullopt;", name);
    return fmt::format("(*{})", name);
  }

  Unit& unit_;
  const dsl::Program& program_;
  const Names& names_;
  dsl::RuleId id_;
  const dsl::Rule& rule_;
  const dsl::Term& term_;
  Scope scope_;
  Store<dsl::VariableId, std::string> variables_;
  Writer body_;
  RightSide made_;
  unsigned temporaries_ = 0;
  unsigned open_loops_ = 0;
};

}  // namespace

std::string constructor_call(const Unit& unit, dsl::TermId id, std::vector<std::string> arguments) {
  const dsl::Term& term = unit.program.terms[id];
  if (is_fact_reader(unit.program, id))
    return fmt::format("::{}::{}::read(ctx, {})", unit.options.name_space, unit.names.name(id),
                       arguments[0]);
  if (term.extern_constructor) {
    return fmt::format("ctx.{}({})", unit.names.member(term.extern_constructor->text),
                       comma_list(arguments));
  }
  arguments.insert(arguments.begin(), "ctx");
  // A multi term is compiled once for each type of callable, so all rules give it the same one.
  const std::string callable =
      term.is_multi ? fmt::format(", Yield<{}>", unit.names.result_type(id)) : "";
  // Qualified, so that no function of an argument's namespace is found.
  return fmt::format("::{}::{}<C{}>({})", unit.options.name_space, unit.names.name(id), callable,
                     comma_list(arguments));
}

RightSide write_right_side(Unit& unit, dsl::RuleId rule) {
  return RightSideWriter(unit, rule).write();
}

}  // namespace skerry::emit
