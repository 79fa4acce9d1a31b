#include "compiler/emit/dot.hpp"

#include <fmt/format.h>

#include "compiler/emit/writer.hpp"
#include "compiler/match/example.hpp"

namespace skerry::emit {
namespace {

using match::Binding;
using match::BindingId;
using match::Test;
using Kind = Binding::Kind;

std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const char c : valid_utf8(text)) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : std::string(1, c);
  }
  return out + '"';
}

class DotWriter {
 public:
  DotWriter(const dsl::Program& program, const match::Rows& rows)
      : program_(program), rows_(rows) {}

  std::string write(const match::Block& root) {
    out_.open("digraph {}", quoted(program_.terms[rows_.term].name.text));
    out_.line("// A dashed edge leads to what is tried next.");
    out_.line("node [shape=box, style=rounded];");
    block(root);
    out_.close();
    return out_.text();
  }

 private:
  std::string describe(BindingId id, unsigned depth = 0) const {
    constexpr unsigned deepest = 12;
    if (depth > deepest) return "...";
    const Binding& binding = rows_.bindings[id];
    std::vector<std::string> inputs;
    for (const BindingId input : binding.inputs) inputs.push_back(describe(input, depth + 1));
    const dsl::Term* term = binding.term ? &program_.terms[binding.term] : nullptr;
    if (term != nullptr && term->op) {
      const std::string_view name =
          program_.operators[term->op].parameters[binding.index].name.text;
      return binding.kind == Kind::Swapped ? fmt::format("swapped {}", name)
                                           : fmt::format("{}.{}", inputs[0], name);
    }
    switch (binding.kind) {
      case Kind::Argument: return fmt::format("arg{}", binding.index);
      case Kind::Literal: return fmt::format("{}{}", binding.index != 0 ? "-" : "", binding.number);
      case Kind::Constant:
        return std::string(program_.constants[dsl::ConstantId(binding.index)].name.text);
      case Kind::Type: return std::string(program_.types[dsl::TypeId(binding.index)].name.text);
      case Kind::Field:
      case Kind::Part: return fmt::format("{}.{}", inputs[0], binding.index);
      case Kind::Opcode: return "opcode of " + inputs[0];
      case Kind::TypeOf: return "type of " + inputs[0];
      case Kind::Sinkable: return "can sink " + inputs[0];
      case Kind::Site:
      case Kind::Defined:
        return comment_text(program_.sources.text(
            program_.rules[binding.rule].sites[dsl::SiteId(binding.index)].location));
      default:
        return term == nullptr ? inputs[0]
                               : fmt::format("{}({})", term->name.text, comma_list(inputs));
    }
  }

  std::string answer(const Test& test) const {
    if (test.kind == Test::Kind::Case) return case_label(program_, rows_, test);
    if (test.kind == Test::Kind::Types) return "proved types";
    if (test.kind == Test::Kind::Present)
      return rows_.bindings[test.bindings[0]].kind == Kind::Node ? "node" : "matches";
    if (test.kind != Test::Kind::TypeIn) return "= " + describe(test.bindings[1]);
    std::vector<std::string> types;
    for (auto mask = static_cast<std::uint64_t>(test.value); mask != 0; mask &= mask - 1) {
      types.push_back(case_label(
          program_, rows_,
          {Test::Kind::Case, test.bindings, static_cast<unsigned>(std::countr_zero(mask))}));
    }
    return comma_list(types);
  }

  // Returns the number of the block's first node.
  unsigned block(const match::Block& steps) {
    const unsigned first = count_;
    unsigned previous = first;
    for (const match::Step& step : steps) {
      const unsigned node = count_++;
      if (node != first) out_.line("n{} -> n{} [style=dashed];", previous, node);
      previous = node;
      if (step.arms.empty()) {
        out_.line("n{} [label={}, style=filled];", node,
                  quoted(program_.rules[rows_.rows[step.row].rule].name));
        continue;
      }
      out_.line("n{} [label={}];", node,
                quoted(describe(rows_.tests[step.arms[0].test].bindings[0])));
      for (const match::Arm& arm : step.arms) {
        const unsigned target = block(arm.body);
        out_.line("n{} -> n{} [label={}];", node, target, quoted(answer(rows_.tests[arm.test])));
      }
    }
    return first;
  }

  const dsl::Program& program_;
  const match::Rows& rows_;
  Writer out_;
  unsigned count_ = 0;
};

}  // namespace

std::string dot(const dsl::Program& program, const match::DecisionTree& tree) {
  return DotWriter(program, tree.rows).write(tree.root);
}

}  // namespace skerry::emit
