#include "compiler/verify/counterexample.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::verify {
namespace {

using semantics::Behaviour;
using semantics::ExprId;
using semantics::Kind;
using semantics::Value;
using semantics::Wide;

class Printer {
 public:
  Printer(const dsl::Program& program, const semantics::ExprGraph& graph,
          const semantics::Assignment& assignment)
      : program_(program), graph_(graph), assignment_(assignment) {}

  Wide number(ExprId id) const { return evaluate(graph_, id, assignment_); }
  bool holds(ExprId id) const { return id && number(id); }
  std::string hexadecimal(ExprId id) const {
    return semantics::hexadecimal(number(id), graph_.width(id));
  }

  std::string show(const Value& value) const {
    if (holds(value.poison)) return "poison";
    if (value.kind == Kind::Bool) return holds(value.expr) ? "true" : "false";
    if (value.kind == Kind::Enum) {
      const std::vector<dsl::TermId>& variants = program_.sorts[value.sort].variants;
      return std::string(
          program_.terms[variants[bits::small(number(value.expr)) % variants.size()]].name.text);
    }
    if (value.kind == Kind::Bits) {
      const unsigned width = graph_.width(value.expr);
      if (width > 128 || width == 1) return hexadecimal(value.expr);
      return fmt::format("{} ({})", hexadecimal(value.expr),
                         signed_decimal(U128(number(value.expr)), width));
    }
    if (value.kind != Kind::Record) return "?";
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < value.fields.size(); ++i) {
      const std::string field = show(value.fields[i]);
      fields.push_back(value.names.empty() ? field : fmt::format("{}: {}", value.names[i], field));
    }
    return fmt::format("{}{{{}}}", value.variant ? program_.terms[value.variant].name.text : "",
                       fmt::join(fields, ", "));
  }

  std::string show(const Behaviour& behaviour) const {
    if (holds(behaviour.is_undefined)) return "undefined behaviour";
    std::vector<std::string> parts;
    for (const Behaviour::Access& access : behaviour.accesses) {
      if (!holds(access.is_reached)) continue;
      parts.push_back(fmt::format("{} {} at {}", access.is_store ? "stores" : "loads",
                                  hexadecimal(access.value), hexadecimal(access.address)));
    }
    const auto exit = static_cast<bits::U64>(number(behaviour.exit));
    if (exit == Behaviour::traps) parts.emplace_back("traps");
    if (exit >= Behaviour::jumps)
      parts.push_back(fmt::format("jumps to label {}", exit - Behaviour::jumps));
    for (const Value& result : behaviour.results) {
      if (exit == Behaviour::goes_on)
        parts.push_back(holds(behaviour.poison) ? "poison" : show(result));
    }
    return parts.empty() ? "goes on" : fmt::to_string(fmt::join(parts, ", "));
  }

 private:
  const dsl::Program& program_;
  const semantics::ExprGraph& graph_;
  const semantics::Assignment& assignment_;
};

}  // namespace

Counterexample explain(const dsl::Program& program, const semantics::ExprGraph& graph,
                       const semantics::Obligation& obligation, const semantics::Query& query,
                       const semantics::Assignment& assignment) {
  const Printer printer(program, graph, assignment);
  Counterexample out = {obligation.types, query.failure, {}, {}, {}};
  for (const auto& [name, value] : obligation.inputs) {
    if (value.kind == Kind::Opaque || (name == "result" && !query.failure.empty())) continue;
    std::string text = printer.show(value);
    // Types that the rule does not name can differ from one operand to the next.
    if (value.type &&
        obligation.types.find(program.types[value.type].name.text) == std::string::npos) {
      text += fmt::format(" : {}", program.types[value.type].name.text);
    }
    out.inputs.emplace_back(name, std::move(text));
  }
  if (!query.failure.empty()) return out;
  for (const semantics::Claim& claim : obligation.claims) {
    if (out.reason.empty() && !printer.holds(claim.holds)) out.reason = claim.failure;
  }
  out.left = printer.show(obligation.left);
  out.right = printer.show(obligation.right);
  if (out.left == "goes on" && out.right == out.left) out.left = out.right = "";
  return out;
}

std::string Counterexample::table() const {
  std::vector<std::pair<std::string, std::string>> rows = inputs;
  if (!left.empty()) rows.insert(rows.end(), {{"left", left}, {"right", right}});
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string out;
  for (const auto& [name, value] : rows)
    out += fmt::format("        {:<{}} = {}\n", name, width, value);
  return out;
}

}  // namespace skerry::verify
