// Each operator's meaning as C++, for an IR's interpreter.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/emit/formula.hpp"
#include "compiler/emit/unit.hpp"
#include "compiler/semantics/site.hpp"

namespace skerry::emit {
namespace {

using semantics::Event;
using semantics::ExprId;
using semantics::Meaning;

constexpr std::string_view parameters =
    "[[maybe_unused]] std::span<const U128> operands, [[maybe_unused]] std::span<const Immediate> "
    "immediates, "
    "[[maybe_unused]] std::span<U128> results, [[maybe_unused]] Memory& memory";

// Whether everything that the operator takes and gives fits one `U128`.
bool can_evaluate(const dsl::Operator& op, const Meaning& meaning) {
  const auto fits = [&](ExprId id) { return !id || meaning.graph.width(id) <= 128; };
  const auto is_word = [&](const semantics::Value& value) {
    return value.fields.empty() && fits(value.expr);
  };
  return op.has_meaning() && meaning.writes.empty() &&
         std::ranges::all_of(meaning.arguments, is_word) &&
         std::ranges::all_of(meaning.results, is_word) &&
         std::ranges::all_of(
             meaning.events,
             [&](const Event& event) { return fits(event.target) && fits(event.value); }) &&
         std::ranges::count(meaning.inputs, Meaning::Input::Kind::State, &Meaning::Input::kind) ==
             0;
}

void refuse_unbounded(const dsl::Program& program, const Meaning& meaning) {
  std::vector<ExprId> roots = {meaning.poison};
  for (const auto* values : {&meaning.arguments, &meaning.results}) {
    for (const semantics::Value& value : *values)
      std::ranges::copy(value.leaves(), std::back_inserter(roots));
  }
  for (const Event& event : meaning.events)
    roots.insert(roots.end(), {event.condition, event.target, event.value});
  for (const Meaning::Input& input : meaning.inputs) roots.push_back(input.fallback);
  std::erase(roots, ExprId());
  if (!is_unbounded(meaning.graph, roots)) return;
  const std::string types = semantics::describe_types(program, meaning.op, meaning.types);
  throw Mistake{program.terms[program.operators[meaning.op].term].name.location,
                fmt::format("--evaluator cannot run '{}'{}{}: it works on Int or Real, which have "
                            "no bounds",
                            program.name(meaning.op), types.empty() ? "" : " at ", types)};
}

void write_event(const Event& event, const semantics::ExprGraph& graph, FormulaWriter& formula,
                 Writer& out) {
  if (event.kind == Event::Kind::Load || event.kind == Event::Kind::Store) {
    const std::string address = formula.text_as(event.target, "U128");
    const unsigned width = graph.width(event.value);
    if (event.kind == Event::Kind::Store) {
      const std::string value = formula.text_as(event.value, "U128");
      out.line("if (!memory.store({}, {}, {})) return {{Outcome::Kind::Trap}};", address, width,
               value);
    } else {
      out.line("U128 loaded{} = 0;", graph[event.value].parameter);
      out.line("if (!memory.load({}, {}, loaded{})) return {{Outcome::Kind::Trap}};", address,
               width, graph[event.value].parameter);
    }
    return;
  }
  std::string outcome = event.kind == Event::Kind::Trap ? "Trap" : "Undefined";
  if (event.kind == Event::Kind::Jump)
    outcome = fmt::format("Jump, static_cast<std::uint32_t>({})", formula.text(event.target));
  const std::string condition = formula.text(event.condition);
  out.line("if ({}) return {{Outcome::Kind::{}}};", condition, outcome);
}

void write_meaning(const dsl::Operator& op, const Meaning& meaning, Writer& out) {
  semantics::ExprGraph graph;
  semantics::Copier copy = with_defaults(meaning, graph, [&](const Meaning::Input&, ExprId id) {
    return graph.make(meaning.graph[id]);
  });
  std::vector<ExprId> roots = {copy(meaning.poison)};
  for (const semantics::Value& result : meaning.results) roots.push_back(copy(result.expr));
  std::vector<Event> events;
  for (const Event& event : meaning.events) {
    events.push_back({event.kind, copy(event.condition), copy(event.target), copy(event.value)});
    if (event.kind < Event::Kind::Load) roots.push_back(events.back().condition);
    if (event.target) roots.push_back(events.back().target);
    if (event.kind == Event::Kind::Store) roots.push_back(events.back().value);
  }
  FormulaWriter formula(
      graph, roots,
      [&](ExprId id) {
        const Meaning::Input& input = meaning.inputs[graph[id].parameter];
        std::string source = fmt::format("loaded{}", graph[id].parameter);
        if (input.kind == Meaning::Input::Kind::Argument) {
          const dsl::Operator::Parameter& parameter = op.parameters[input.index];
          const bool is_operand = parameter.kind == dsl::Operator::Parameter::Kind::Operand;
          source =
              fmt::format("{}[{}]", is_operand ? "operands" : "immediates", parameter.position);
        }
        return fmt::format("{}({})", word_type(graph.width(id)), source);
      },
      out);
  for (const Event& event : events) write_event(event, graph, formula, out);
  if (!graph.is(roots[0], 0)) {
    const std::string is_poison = formula.text(roots[0]);
    out.line("if ({}) return {{Outcome::Kind::Poison}};", is_poison);
  }
  for (std::size_t i = 0; i < meaning.results.size(); ++i) {
    const std::string value = formula.text(roots[i + 1]);
    out.line("results[{}] = {};", i, value);
  }
  out.line("return {{}};");
}

}  // namespace

void write_evaluator(Unit& unit, Writer& out) {
  for (const dsl::IrId ir : unit.program.irs.ids()) {
    Writer dispatch;
    out.line("namespace detail {{\nusing skerry_1::Outcome;\n");
    for (const dsl::OperatorId id : unit.program.irs[ir].operators) {
      const dsl::Operator& op = unit.program.operators[id];
      const std::string name =
          unit.names.global.add(fmt::format("evaluate_{}", unit.program.name(id)));
      dispatch.line("case {}: return detail::{}(signature, operands, immediates, results, memory);",
                    unit.names.opcode(id), name);
      out.open("template <class Memory>\nOutcome {}(std::size_t signature, {})", name, parameters);
      out.open("switch (signature)");
      const auto meanings = unit.model.meanings.of(id);
      for (std::size_t i = 0; i < meanings.size(); ++i) {
        refuse_unbounded(unit.program, meanings[i]);
        if (!can_evaluate(op, meanings[i])) continue;
        out.line("// {}",
                 comment_text(semantics::describe_types(unit.program, id, meanings[i].types)));
        out.open("case {}:", i);
        write_meaning(op, meanings[i], out);
        out.close();
      }
      out.line("default: return {{Outcome::Kind::NoMeaning}};");
      out.close();
      out.close("}\n");
    }
    out.line("}}  // namespace detail\n");
    out.line(
        "// Runs an operator at `info(opcode).signatures[signature]`. Values are zero-extended. "
        "`memory` has");
    out.line(
        "// `bool load(U128 address, unsigned bits, U128& value)` and `bool store(address, bits, "
        "value)`.");
    out.open(
        "template <class Memory>\nskerry_1::Outcome evaluate({} opcode, [[maybe_unused]] "
        "std::size_t signature, {})",
        unit.names.opcode_type(ir), parameters);
    out.open("switch (opcode)");
    out.append(dispatch.text());
    out.line("default: return {{skerry_1::Outcome::Kind::NoMeaning}};");
    out.close();
    out.close("}\n");
  }
}

}  // namespace skerry::emit
