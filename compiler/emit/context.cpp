// What the embedder must supply: as a concept, and as a skeleton to fill in.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "compiler/emit/unit.hpp"
#include "dsl/analysis.hpp"

namespace skerry::emit {
namespace {

using dsl::Role;
using dsl::Sort;

// One member function of the context. Its types are written with the context as `C`.
struct Member {
  std::string name;
  std::string result;
  std::vector<std::string> parameters;

  friend auto operator<=>(const Member&, const Member&) = default;
};

class Members {
 public:
  explicit Members(const Unit& unit)
      : program_(unit.program), names_(unit.names), demands_(demands_of(program_)) {
    for (const dsl::IrId ir : program_.irs.ids()) add_ir(ir);
    for (const dsl::TermId term : demands_.roles) add_role(term);
    for (const dsl::TermId term : demands_.constructors) add_constructor(term);
    for (const dsl::TermId term : demands_.extractors) add_extractor(term);
  }

  const std::vector<Member>& all() const { return members_; }
  const Demands& demands() const { return demands_; }

 private:
  void add(Member member) {
    if (seen_.insert(member).second) members_.push_back(std::move(member));
  }

  std::string passed(dsl::SortId sort) const {
    std::string text = names_.parameter(sort, "");
    text.pop_back();
    return text;
  }

  std::vector<std::string> parameters(const dsl::Term& term) const {
    std::vector<std::string> types;
    types.reserve(term.parameters.size());
    for (const dsl::SortId sort : term.parameters) types.push_back(passed(sort));
    return types;
  }

  void add_ir(dsl::IrId id) {
    const dsl::Ir& ir = program_.irs[id];
    const std::string& value = names_.type(ir.value_sort);
    const std::string& type = names_.type(ir.type_sort);
    const std::string handle = passed(ir.value_sort);
    if (demands_.matched.contains(id) || demands_.typed.contains(id)) add({"type", type, {handle}});
    if (demands_.matched.contains(id)) {
      add({"nodes", "", {handle}});
      add({"opcode", names_.opcode_type(id), {node_of(value)}});
      add({"operand", value, {node_of(value), "std::size_t"}});
      add({"immediate", "Immediate", {node_of(value), "std::size_t"}});
    }
    if (demands_.compared.contains(id)) add({"same", "bool", {handle, handle}});
    if (demands_.built.contains(id)) {
      add({"make",
           value,
           {names_.opcode_type(id), type, fmt::format("std::span<const {}>", value),
            "std::span<const Immediate>"}});
    }
  }

  static std::string node_of(std::string_view value) {
    return fmt::format("skerry_1::NodeOf<C, {}>", value);
  }

  void add_role(dsl::TermId id) {
    const dsl::Term& term = program_.terms[id];
    const std::string& value = names_.type(term.result);
    if (term.role == Role::Registers) add({"registers", value, parameters(term)});
    if (term.role == Role::Result) add({"result", value, {passed(term.result), "std::size_t"}});
    if (term.role == Role::Results)
      add({"results", value, {fmt::format("std::span<const {}>", value)}});
    if (term.role == Role::Sink) {
      add({"sinkable", "bool", parameters(term)});
      add({"sink", "void", parameters(term)});
    }
  }

  void add_constructor(dsl::TermId id) {
    const dsl::Term& term = program_.terms[id];
    Member member = {names_.member(term.extern_constructor.value_or(term.name).text),
                     names_.result_type(id), parameters(term)};
    if (term.is_multi)
      member.parameters.push_back(fmt::format("Yield<{}>", std::exchange(member.result, "bool")));
    add(std::move(member));
  }

  void add_extractor(dsl::TermId id) {
    const dsl::Term& term = program_.terms[id];
    Member member = {names_.member(term.extern_extractor.value_or(term.name).text),
                     names_.parts_type(id),
                     {passed(term.result)}};
    if (term.is_multi) {
      member.parameters.push_back(fmt::format("Yield<{}>", std::exchange(member.result, "bool")));
    } else if (!term.is_infallible) {
      member.result =
          term.parameters.empty() ? "bool" : fmt::format("std::optional<{}>", member.result);
    } else if (term.parameters.empty()) {
      return;
    }
    add(std::move(member));
  }

  const dsl::Program& program_;
  const Names& names_;
  Demands demands_;
  std::vector<Member> members_;
  std::set<Member> seen_;
};

void add_pattern_demands(const dsl::Program& program, const dsl::Pattern& pattern,
                         Demands& demands) {
  const Sort& sort = program.sorts[pattern.sort];
  if (pattern.constant && !program.constants[pattern.constant].type)
    demands.constants.insert(pattern.constant);
  if (pattern.kind == dsl::Pattern::Kind::Equal && sort.kind == Sort::Kind::Value)
    demands.compared.insert(sort.ir);
  if (!pattern.term) return;
  const dsl::Term& term = program.terms[pattern.term];
  if (term.op) demands.matched.insert(sort.ir);
  if (term.role == Role::Typed) demands.typed.insert(sort.ir);
  if (term.is_builtin()) demands.roles.insert(pattern.term);
  if (term.extern_extractor) demands.extractors.insert(pattern.term);
}

class SkeletonWriter {
 public:
  SkeletonWriter(const Unit& unit, Writer& out)
      : unit_(unit), names_(unit.names), out_(out), members_(unit) {}

  void write() {
    out_.line(
        "// A context for the rules of namespace {}. Give each type and function its real "
        "body.\n#pragma once\n",
        unit_.options.name_space);
    out_.line("#include <stdexcept>\n");
    for (const std::string& include : unit_.options.includes)
      out_.line("#include \"{}\"\n", include);
    hide_macros(names_, out_);
    out_.line("namespace {} {{\n", unit_.options.name_space);
    out_.open("struct Host");
    out_.line("using C = Host;\n");
    write_types();
    for (const dsl::ConstantId id : members_.demands().constants) {
      const dsl::Constant& constant = unit_.program.constants[id];
      out_.line("static inline const {} {}{{}};", qualified(names_.type(constant.sort)),
                names_.member(constant.name.text));
    }
    for (const Member& member : members_.all()) write_function(member);
    out_.close("};\n");
    out_.line("static_assert(Context<Host>);\n\n}}  // namespace {}", unit_.options.name_space);
    restore_macros(names_, out_);
  }

 private:
  void write_types() {
    std::set<std::string> written;
    for (const dsl::SortId id : unit_.program.sorts.ids()) {
      const Sort& sort = unit_.program.sorts[id];
      if (sort.is_extern) written.insert(names_.name(id));
    }
    for (const dsl::SortId id : unit_.program.sorts.ids()) {
      if (!names_.is_hosted(id) || !written.insert(names_.name(id)).second) continue;
      // Each is a type of its own, so that functions can be overloaded on them.
      out_.open("struct {}", names_.name(id));
      out_.line("skerry_1::I128 index;");
      out_.line("bool operator==(const {}&) const = default;", names_.name(id));
      out_.close("};");
    }
    for (const dsl::SortId id : names_.definition_order()) {
      if (unit_.program.sorts[id].is_extern) write_sort(unit_, id, "Host", out_);
    }
  }

  // A member of the skeleton may hide a generated type of the same name.
  std::string qualified(std::string_view type) const {
    std::string out;
    while (!type.empty()) {
      const auto is_word = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
      };
      const std::size_t length =
          std::max<std::size_t>(1, std::ranges::find_if_not(type, is_word) - type.begin());
      const std::string word(type.substr(0, length));
      if (!out.ends_with("::") && names_.global.contains(word))
        out += fmt::format("::{}::", unit_.options.name_space);
      out += word;
      type.remove_prefix(length);
    }
    boost::replace_all(out, "typename ", "");
    return out;
  }

  void write_function(Member member) {
    // The skeleton's nodes are its values.
    if (member.name == "nodes" && member.result.empty()) {
      const std::string_view value = member.parameters[0];
      member.result = fmt::format("std::span<{}>", value.substr(0, value.size() - 1));
    }
    for (std::string& parameter : member.parameters) {
      constexpr std::string_view node = "skerry_1::NodeOf<C, ";
      if (parameter.starts_with(node))
        parameter = parameter.substr(node.size(), parameter.size() - node.size() - 1);
    }
    out_.line("{} {}({}) {{ throw std::logic_error({}); }}", qualified(member.result), member.name,
              qualified(comma_list(member.parameters)),
              string_literal(member.name + " is not written yet"));
  }

  const Unit& unit_;
  const Names& names_;
  Writer& out_;
  Members members_;
};

}  // namespace

Demands demands_of(const dsl::Program& program) {
  Demands demands;
  for (const dsl::Rule& rule : program.rules) {
    dsl::walk_patterns(
        rule, [&](const dsl::Pattern& pattern) { add_pattern_demands(program, pattern, demands); });
    for (const dsl::Variable& variable : rule.variables) {
      if (variable.type) demands.typed.insert(program.sorts[variable.sort].ir);
    }
    dsl::walk_expressions(rule, [&](const dsl::Expression& expression) {
      if (expression.constant && !program.constants[expression.constant].type)
        demands.constants.insert(expression.constant);
      if (!expression.term) return;
      const dsl::Term& term = program.terms[expression.term];
      if (term.op) demands.built.insert(program.operators[term.op].ir);
      if (term.is_builtin()) demands.roles.insert(expression.term);
      if (term.extern_constructor && !is_fact_reader(program, expression.term))
        demands.constructors.insert(expression.term);
    });
  }
  return demands;
}

void write_concept(const Unit& unit, Writer& out) {
  const Members members(unit);
  out.line(
      "// What the rules need of the embedder. `skerry gen --skeleton` writes a type that has it "
      "all.");
  out.open("template <class C>\nconcept Context = requires(C& ctx)");
  out.line("ctx;");
  for (const dsl::ConstantId id : members.demands().constants) {
    out.line("{{ {} }} -> std::convertible_to<{}>;", unit.names.constant(id),
             unit.names.type(unit.program.constants[id].sort));
  }
  for (const Member& member : members.all()) {
    std::vector<std::string> arguments;
    arguments.reserve(member.parameters.size());
    for (const std::string& type : member.parameters)
      arguments.push_back(fmt::format("std::declval<{}>()", type));
    const std::string call = fmt::format("ctx.{}({})", member.name, comma_list(arguments));
    if (member.result.empty() || member.result == "void") {
      out.line("{};", call);
    } else {
      out.line("{{ {} }} -> skerry_1::gives<{}>;", call, member.result);
    }
  }
  out.close("};\n");
}

void write_skeleton(const Unit& unit, Writer& out) { SkeletonWriter(unit, out).write(); }

}  // namespace skerry::emit
