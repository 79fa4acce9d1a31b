#include "compiler/verify/counterexample.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/exact.hpp"

namespace skerry::verify {
namespace {

using semantics::Behaviour;
using semantics::ExprId;
using semantics::Kind;
using semantics::Value;
using semantics::Wide;

constexpr std::size_t max_excerpt = 48;
constexpr std::size_t max_types_shown = 6;

class Printer {
 public:
  Printer(const dsl::Program& program, const semantics::ExprGraph& graph,
          const semantics::Assignment& assignment)
      : program_(program), graph_(graph), assignment_(assignment) {}

  // What the verdict depends on has been evaluated already. Anything else may be too large.
  Wide number(ExprId id) const {
    try {
      return evaluate(graph_, id, assignment_);
    } catch (const exact::TooLarge&) {
      return {};
    }
  }
  bool holds(ExprId id) const { return id && number(id); }
  std::string hexadecimal(ExprId id) const {
    return semantics::hexadecimal(number(id), graph_.width(id));
  }

  std::string show(const Value& value) const {
    if (holds(value.poison)) return "poison";
    if (value.kind == Kind::Bool) return holds(value.expr) ? "true" : "false";
    if (value.kind == Kind::Real) return exact::fraction_text(number(value.expr));
    if (value.kind == Kind::Int)
      return exact::decimal(bits::as_signed(number(value.expr), graph_.width(value.expr)));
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

// The source text on one line, with the middle of a long one left out.
std::string excerpt(std::string_view source) {
  std::string text;
  bool is_comment = false;
  for (const char c : valid_utf8(source)) {
    is_comment = c != '\n' && (is_comment || c == ';');
    const bool is_space = is_comment || std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : c;
  }
  if (text.size() <= max_excerpt) return text;
  return text.substr(0, text.rfind(' ', max_excerpt - 5)) + " ...)";
}

}  // namespace

Valuation describe_inputs(const dsl::Program& program, const semantics::ExprGraph& graph,
                          const semantics::Obligation& obligation, const semantics::Query& query,
                          const semantics::Assignment& assignment) {
  const Printer printer(program, graph, assignment);
  const semantics::Inputs& given = query.inputs ? *query.inputs : obligation.inputs;
  std::set<dsl::TypeId> types;
  for (const auto& input : given) {
    if (input.second.type) types.insert(input.second.type);
  }
  Valuation inputs;
  for (const auto& [name, value] : given) {
    if (value.kind == Kind::Opaque) continue;
    std::string text = printer.show(value);
    if (value.type &&
        (types.size() > 1 ||
         obligation.types.find(program.types[value.type].name.text) == std::string::npos)) {
      text += fmt::format(" : {}", program.types[value.type].name.text);
    }
    inputs.emplace_back(name, std::move(text));
  }
  return inputs;
}

Counterexample explain(const dsl::Program& program, const semantics::ExprGraph& graph,
                       const semantics::Obligation& obligation, const semantics::Query& query,
                       const semantics::Assignment& assignment) {
  const Printer printer(program, graph, assignment);
  Counterexample out = {obligation.types, query.failure,
                        describe_inputs(program, graph, obligation, query, assignment)};
  if (!query.failure.empty()) return out;
  for (const semantics::Claim& claim : obligation.claims) {
    if (out.reason.empty() && !printer.holds(claim.holds)) out.reason = claim.failure;
  }
  for (const auto& [location, value] : obligation.subterms) {
    const Valuation::value_type row = {excerpt(program.sources.text(location)),
                                       printer.show(value)};
    // A conversion that the checker put in has the place of what it converts.
    if (value.kind != Kind::Opaque && row.first.starts_with('(') &&
        std::ranges::count(out.subterms, row) == 0) {
      out.subterms.push_back(row);
    }
  }
  out.left = printer.show(obligation.left);
  out.right = printer.show(obligation.right);
  if (out.left == "goes on" && out.right == out.left) out.left = out.right = "";
  return out;
}

std::string Counterexample::table() const {
  Valuation rows = inputs;
  rows.insert(rows.end(), subterms.begin(), subterms.end());
  if (!left.empty()) rows.insert(rows.end(), {{"left", left}, {"right", right}});
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string out;
  for (const auto& [name, value] : rows)
    out += fmt::format("        {:<{}} = {}\n", name, width, value);
  if (holds_at.empty()) return out;
  const std::size_t shown = std::min(holds_at.size(), max_types_shown);
  const std::string more = fmt::format("; and {} more", holds_at.size() - shown);
  return out + fmt::format("        it holds at {}{}\n",
                           fmt::join(std::span(holds_at).first(shown), "; "),
                           shown < holds_at.size() ? more : "");
}

}  // namespace skerry::verify
