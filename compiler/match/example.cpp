#include "compiler/match/example.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::match {
namespace {

using Kind = Binding::Kind;

// The variant or operator that a `Case` test asks for, if it is one.
dsl::TermId case_term(const dsl::Program& program, const Rows& rows, const Test& test) {
  const Binding& subject = rows.bindings[test.bindings[0]];
  const dsl::Sort& sort = program.sorts[subject.sort];
  const auto ordinal = static_cast<std::size_t>(test.value);
  if (subject.kind == Kind::Opcode)
    return program.operators[program.irs[sort.ir].operators[ordinal]].term;
  return sort.variants.empty() ? dsl::TermId() : sort.variants[ordinal];
}

class Writer {
 public:
  Writer(const dsl::Program& program, const Rows& rows, std::span<const Test> tests)
      : program_(program), rows_(rows), tests_(tests) {
    std::vector<BindingId> open;
    for (const Test& test : tests)
      open.insert(open.end(), test.bindings.begin(), test.bindings.end());
    while (!open.empty()) {
      const BindingId id = open.back();
      open.pop_back();
      const Few<BindingId>& inputs = rows.bindings[id].inputs;
      if (tested_.insert(id).second) open.insert(open.end(), inputs.begin(), inputs.end());
    }
  }

  std::string call() const {
    return list(rows_.term, [&](std::size_t i) { return child({}, Kind::Argument, {}, i); });
  }

 private:
  std::string list(dsl::TermId id, const std::function<BindingId(std::size_t)>& part) const {
    const dsl::Term& term = program_.terms[id];
    std::string out = fmt::format("({}", term.name.text);
    for (std::size_t i = 0; i < term.parameters.size(); ++i) out += " " + show(part(i));
    return out + ")";
  }

  BindingId child(BindingId parent, Kind kind, dsl::TermId term, std::size_t index) const {
    for (const BindingId id : tested_) {
      const Binding& binding = rows_.bindings[id];
      if (binding.kind == kind && binding.term == term && binding.index == index &&
          (binding.inputs.empty() ? BindingId() : binding.inputs[0]) == parent) {
        return id;
      }
    }
    return {};
  }

  const Test* find(Test::Kind kind, BindingId subject) const {
    const auto found = std::ranges::find_if(
        tests_, [&](const Test& test) { return test.kind == kind && test.bindings[0] == subject; });
    return found == tests_.end() ? nullptr : &*found;
  }

  std::string show_node(BindingId value) const {
    const BindingId node = child(value, Kind::Node, {}, 0);
    const Test* test = node ? find(Test::Kind::Case, child(node, Kind::Opcode, {}, 0)) : nullptr;
    if (test == nullptr) return "";
    const dsl::TermId term = case_term(program_, rows_, *test);
    const dsl::Operator& op = program_.operators[program_.terms[term].op];
    return list(term, [&](std::size_t i) {
      using ParameterKind = dsl::Operator::Parameter::Kind;
      const ParameterKind kind = op.parameters[i].kind;
      if (kind != ParameterKind::Type) {
        return child(node, kind == ParameterKind::Operand ? Kind::Operand : Kind::Immediate, term,
                     i);
      }
      return op.parameters[i].type == op.node_type ? child(value, Kind::TypeOf, {}, 0)
                                                   : BindingId();
    });
  }

  std::string show_value(BindingId id) const {
    const dsl::Sort& sort = program_.sorts[rows_.bindings[id].sort];
    const auto fields = [&](dsl::TermId term) {
      return list(term, [&](std::size_t i) { return child(id, Kind::Field, term, i); });
    };
    if (sort.kind == dsl::Sort::Kind::Struct) return fields(sort.variants[0]);
    if (const Test* test = find(Test::Kind::Case, id)) {
      const dsl::TermId term = case_term(program_, rows_, *test);
      return term ? fields(term) : case_label(program_, rows_, *test);
    }
    if (const Test* test = find(Test::Kind::TypeIn, id)) {
      const auto ordinal =
          static_cast<unsigned>(std::countr_zero(static_cast<std::uint64_t>(test->value)));
      return case_label(program_, rows_, {Test::Kind::Case, {id}, ordinal});
    }
    if (const Test* test = find(Test::Kind::Constant, id)) {
      const Binding& constant = rows_.bindings[test->bindings[1]];
      if (constant.kind == Kind::Literal)
        return fmt::format("{}{}", constant.index != 0 ? "-" : "", constant.number);
      return std::string(program_.constants[dsl::ConstantId(constant.index)].name.text);
    }
    const BindingId extended = child(id, Kind::Signed, {}, 0);
    return extended ? show_value(extended) : show_node(id);
  }

  std::string show(BindingId id) const {
    if (!id) return "_";
    std::vector<std::string> parts;
    if (std::string value = show_value(id); !value.empty()) parts.push_back(std::move(value));
    for (const BindingId other : tested_) {
      const Binding& extract = rows_.bindings[other];
      if (extract.kind != Kind::Extract || extract.inputs[0] != id) continue;
      parts.push_back(list(extract.term, [&](std::size_t i) {
        return extract.sort ? other : child(other, Kind::Part, extract.term, i);
      }));
    }
    if (parts.size() > 1) return fmt::format("(and {})", fmt::join(parts, " "));
    if (!parts.empty()) return parts[0];
    for (const Test& test : tests_) {
      if (test.kind != Test::Kind::Equal || std::ranges::count(test.bindings, id) == 0) continue;
      const std::string other = show_value(test.bindings[test.bindings[0] == id ? 1 : 0]);
      return other.empty() ? fmt::format("x{}", test.bindings[0].index()) : other;
    }
    return "_";
  }

  const dsl::Program& program_;
  const Rows& rows_;
  std::span<const Test> tests_;
  std::set<BindingId> tested_;
};

}  // namespace

std::string case_label(const dsl::Program& program, const Rows& rows, const Test& test) {
  if (const dsl::TermId term = case_term(program, rows, test))
    return std::string(program.terms[term].name.text);
  const Binding& subject = rows.bindings[test.bindings[0]];
  const dsl::Sort& sort = program.sorts[subject.sort];
  if (sort.kind == dsl::Sort::Kind::Bool) return test.value != 0 ? "true" : "false";
  if (sort.kind == dsl::Sort::Kind::Type) {
    if (test.value == 0) return "_";
    return std::string(
        program.types[program.irs[sort.ir].types[static_cast<std::size_t>(test.value) - 1]]
            .name.text);
  }
  if (subject.kind == Kind::Signed) return signed_decimal(test.value, 128);
  return sort.is_signed ? signed_decimal(test.value, sort.width) : fmt::to_string(test.value);
}

std::string example_input(const dsl::Program& program, const Rows& rows,
                          std::span<const Test> tests) {
  return Writer(program, rows, tests).call();
}

}  // namespace skerry::match
