// A proof assumes that an extern keeps its spec. Each test here draws inputs, calls the extern
// where its `require` allows, and runs the spec, compiled to C++, on what comes back:
//
//   draw and read the inputs -> before_f -> ctx.f(...) -> read the outputs -> after_f
//
// A spec has a meaning only at fixed types and variants, so `before_f` and `after_f` have one
// branch for each choice of those. Generated locals have names such as `_t1`, which none of the
// user's can have.
#include "compiler/emit/spec_tests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/emit/formula.hpp"
#include "compiler/emit/pasted.hpp"
#include "compiler/emit/spec_sorts.hpp"

namespace skerry::emit {
namespace {

using dsl::SortId;
using semantics::ExprId;

constexpr std::size_t max_cases = 4096;
constexpr std::size_t max_constants = 64;

// A function or a constant of the context.
struct Extern {
  struct Slot {
    std::string_view name;  // In the spec.
    SortId sort;
  };

  dsl::Name name;
  std::string member;
  std::vector<Slot> inputs{};
  std::vector<Slot> outputs{};
  const dsl::Term* term = nullptr;
  const dsl::Constant* constant = nullptr;
  bool is_extractor = false;

  bool can_fail() const {
    return term != nullptr && (is_extractor ? !term->is_infallible : term->is_partial);
  }
};

Extern extern_of(const Unit& unit, dsl::TermId id, bool is_extractor) {
  const dsl::Term& term = unit.program.terms[id];
  const auto& member = is_extractor ? term.extern_extractor : term.extern_constructor;
  Extern made = {.name = term.name,
                 .member = unit.names.member(member.value_or(term.name).text),
                 .outputs = {{"result", term.result}},
                 .term = &term,
                 .is_extractor = is_extractor};
  if (term.spec == nullptr) return made;
  made.name.location = term.spec->words[0].location;
  for (std::size_t i = 0; i < term.parameters.size(); ++i)
    made.inputs.push_back({term.spec->words[i + 1].text, term.parameters[i]});
  if (is_extractor) std::swap(made.inputs, made.outputs);
  return made;
}

std::vector<Extern> used_externs(const Unit& unit) {
  const Demands demands = demands_of(unit.program);
  std::vector<Extern> all;
  for (const dsl::TermId id : unit.program.terms.ids()) {
    if (demands.constructors.contains(id)) all.push_back(extern_of(unit, id, false));
    if (demands.extractors.contains(id)) all.push_back(extern_of(unit, id, true));
  }
  for (const dsl::ConstantId id : demands.constants) {
    const dsl::Constant& constant = unit.program.constants[id];
    all.push_back({.name = constant.name,
                   .member = unit.names.member(constant.name.text),
                   .outputs = {{"result", constant.sort}},
                   .constant = &constant});
  }
  return all;
}

// Writes `before_f` and `after_f`. Throws a `Mistake` if there is nothing that they could check.
class SpecWriter {
 public:
  SpecWriter(const Unit& unit, const Extern& subject) : unit_(unit), subject_(subject) {}

  void write(std::string_view name, bool is_after, Writer& out) {
    out.open("inline skerry_1::spec::Verdict {}(const skerry_1::spec::Record& _r1)", name);
    std::optional<Mistake> first;
    std::size_t count = 0;
    std::size_t written = 0;
    Choices choices;
    do {
      if (++count > max_cases)
        refuse(fmt::format("it has over {} choices of types and variants", max_cases));
      try {
        Case chosen(unit_, choices);
        if (write_case(chosen, is_after, out)) ++written;
      } catch (const Mistake& mistake) {
        if (!first) first = mistake;
      }
    } while (choices.advance());
    if (written == 0 && first) throw *first;
    if (is_after && !has_promise_) refuse("its spec promises nothing");
    out.line("return {{}};");
    out.close("}\n");
  }

  const std::set<std::string>& constants() const { return constants_; }

 private:
  [[noreturn]] void refuse(std::string why) const {
    throw Mistake{subject_.name.location, std::move(why)};
  }

  // Returns false if `require` rules the case out.
  bool write_case(Case& chosen, bool is_after, Writer& out) {
    const std::array<ExprId, 3> roots = clauses(chosen, is_after);
    const semantics::ExprGraph& graph = chosen.graph;
    for (const ExprId id : graph.cone(roots)) {
      if (semantics::is_exact(graph.width(id)))
        refuse("its spec computes with reals, or with integers of over 512 bits");
      if (graph.is_constant(id) && graph.width(id) > 1 && constants_.size() < max_constants)
        constants_.insert(number_text(static_cast<U128>(graph.value(id))));
    }
    const bool is_allowed = !graph.is(roots[0], 0);
    const bool is_idle = graph.is(roots[1], is_after ? 1 : 0) && graph.is(roots[2], 1);
    has_promise_ = has_promise_ || (is_allowed && !is_idle);
    out.open("if (_r1.is({{{}}}))", fmt::join(chosen.cases, ", "));
    const auto variable = [&](ExprId id) {
      return fmt::format("{}(_r1.words[{}])", word_type(graph.width(id)), graph[id].parameter);
    };
    FormulaWriter formula(graph, roots, variable, out);
    std::vector<std::string> texts;
    for (const ExprId root : roots) texts.push_back(formula.text(root));
    out.line("return {{true, {}}};", comma_list(texts));
    out.close();
    return is_allowed;
  }

  // The fields of a `Verdict`.
  std::array<ExprId, 3> clauses(Case& chosen, bool is_after) const {
    semantics::Elaborator& elaborator = chosen.elaborator;
    const auto leave_open = [this](auto) -> ExprId { refuse("its spec leaves a value open"); };
    elaborator.hooks.unknown = leave_open;
    elaborator.hooks.choose = leave_open;
    elaborator.hooks.read_state = [this](std::string_view) -> semantics::Value {
      refuse("its spec reads state");
    };
    const ExprId yes = chosen.graph.truth(true);
    const ExprId no = chosen.graph.truth(false);
    if (const dsl::Constant* constant = subject_.constant) {
      if (!is_after) return {yes, no, yes};
      const semantics::Value actual = chosen.next(constant->sort);
      const Location location = constant->model->location;
      return {yes, yes, elaborator.equal(actual, elaborator.elaborate(*constant->model), location)};
    }
    for (const Extern::Slot& slot : subject_.inputs)
      elaborator.bind(slot.name, chosen.next(slot.sort));
    for (const Extern::Slot& slot : subject_.outputs) {
      if (is_after) elaborator.bind(slot.name, chosen.next(slot.sort));
    }
    bool is_whole = true;
    const ExprId required = all_of("require", chosen, is_after, is_whole);
    if (chosen.graph.is(required, 0)) return {no, yes, yes};
    const ExprId matched = all_of("match", chosen, is_after, is_whole);
    if (is_after) return {required, matched, all_of("provide", chosen, true, is_whole)};
    const bool has_match =
        std::ranges::count(subject_.term->spec->parts, "match", &dsl::Node::text) > 0;
    return {required, has_match && is_whole ? matched : no, yes};
  }

  // Before the call, a condition that names an output is left out, and `is_whole` is cleared.
  ExprId all_of(std::string_view kind, Case& chosen, bool is_after, bool& is_whole) const {
    ExprId all = chosen.graph.truth(true);
    for (const dsl::Node& clause : subject_.term->spec->parts) {
      if (clause.text != kind) continue;
      for (const dsl::Node& condition : clause.children) {
        if (!is_after && names_an_output(condition)) {
          is_whole = false;
        } else if (!chosen.graph.is(all, 0)) {
          all = chosen.graph.both(all, chosen.elaborator.condition(condition));
        }
      }
    }
    return all;
  }

  bool names_an_output(const dsl::Node& condition) const {
    bool found = false;
    dsl::walk(condition, [&](const dsl::Node& node) {
      for (const Extern::Slot& slot : subject_.outputs) found = found || node.is(slot.name);
    });
    return found;
  }

  const Unit& unit_;
  const Extern& subject_;
  std::set<std::string> constants_;
  bool has_promise_ = false;
};

class TestWriter {
 public:
  explicit TestWriter(Unit& unit) : unit_(unit), sorts_(unit, functions_) {}

  SpecTests write() {
    const std::vector<Extern> externs = used_externs(unit_);
    for (const Extern& subject : externs) add(subject);
    summary_ += fmt::format("{} extern{}: {} tested, {} only with a helper, {} not tested\n",
                            externs.size(), externs.size() == 1 ? "" : "s",
                            externs.size() - helped_ - untested_, helped_, untested_);
    return {header(), std::move(summary_)};
  }

 private:
  // What a test asks of the helper: the names of members, each at a sort.
  using Needs = std::set<std::pair<std::string_view, SortId>>;

  void add(const Extern& subject) {
    const bool has_twin = subject.is_extractor && subject.term->extern_constructor;
    const std::string name =
        tests_.add(fmt::format("{}{}", subject.name.text, has_twin ? "_extractor" : ""));
    std::string body;
    try {
      body = fmt::format("auto&& ctx = _m1(); auto _h1 = _h0; {}::{}(ctx, _h1);", inner_,
                         write_test(subject, name));
    } catch (const Mistake& mistake) {
      ++untested_;
      remark(subject, "is not tested: " + mistake.message);
      body = fmt::format("skerry_1::spec::skip({});", string_literal(mistake.message));
    }
    registrations_.line("skerry_1::spec::add_test(_s1, \"{}\", {}, [=] {{ {} }});", name,
                        place(subject), body);
  }

  void remark(const Extern& subject, std::string_view text) {
    const Sources& sources = unit_.program.sources;
    summary_ += fmt::format("{}:{}: '{}' {}\n", sources.path(subject.name.location.file),
                            sources.position(subject.name.location).line, subject.name.text, text);
  }

  std::string place(const Extern& subject) const {
    return fmt::format("{}, {}", string_literal(unit_.file_name(subject.name.location.file)),
                       unit_.program.sources.position(subject.name.location).line);
  }

  static void check(const Extern& subject) {
    const auto refuse = [&](const char* why) { throw Mistake{subject.name.location, why}; };
    if (subject.constant != nullptr) {
      if (subject.constant->model == nullptr) refuse("it has no model");
    } else if (subject.term->spec == nullptr) {
      refuse("it has no spec");
    } else if (std::ranges::count(subject.term->spec->parts, "modifies", &dsl::Node::text) > 0) {
      refuse("its spec modifies state");
    } else if (subject.outputs.empty() && !subject.can_fail() && !subject.term->is_multi) {
      refuse("it cannot fail and has no parts, so the context has no function for it");
    }
  }

  // Returns the name of the function.
  std::string write_test(const Extern& subject, const std::string& name) {
    check(subject);
    Needs needs;
    Writer once;
    write_call(subject, needs, once);
    Scope& scope = unit_.names.global;
    const std::string before = scope.add("before_" + name);
    const std::string after = scope.add("after_" + name);
    std::string test = scope.add("test_" + name);
    Writer out;
    SpecWriter spec(unit_, subject);
    spec.write(before, false, out);
    spec.write(after, true, out);

    out.open(
        "template <class C, class _h1>\nvoid {}([[maybe_unused]] C& ctx, [[maybe_unused]] _h1& "
        "_h2)",
        test);
    std::vector<std::string> wanted;
    for (const auto& [member, sort] : needs) {
      wanted.push_back(fmt::format("'{}' for {}", member, unit_.program.sorts[sort].name.text));
      out.line("if constexpr (!skerry_1::spec::can_{}<C, _h1, {}>) skerry_1::spec::skip({}); else",
               member, unit_.names.type(sort),
               string_literal("the helper has no " + wanted.back()));
    }
    out.open("/* Draws each input, and judges each result. */");
    out.line("skerry_1::spec::Trial<C, _h1> _t1(ctx, _h2, {{{}, {{{}}}, {}, {}}});", place(subject),
             fmt::join(spec.constants(), ", "), before, after);
    out.open("_t1.run([&]");
    out.append(once.text());
    out.close("});");
    out.close();
    out.close("}\n");
    functions_.append(out.text());
    if (!needs.empty()) {
      ++helped_;
      remark(subject, "is tested only with a helper that has " + comma_list(wanted));
    }
    return test;
  }

  void write_reads(const std::vector<Extern::Slot>& slots, const std::vector<std::string>& values,
                   Needs& needs, Writer& out) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const SortFunctions::Function& read = sorts_.read(slots[i].sort);
      for (const SortId sort : read.helped) needs.emplace("model", sort);
      if (i > 0) out.line("_t1.record.say(\", \");");
      out.line("{}(_t1, {});", read.name, values[i]);
    }
  }

  // Writes `_y1`, which judges one result. Returns the type of that result.
  std::string write_judge(const Extern& subject, Needs& needs, Writer& out) {
    std::vector<std::string> types;
    std::vector<std::string> parts;
    for (const Extern::Slot& slot : subject.outputs) {
      types.push_back(unit_.names.type(slot.sort));
      parts.push_back(fmt::format("std::get<{}>(_o1)", parts.size()));
    }
    if (parts.size() == 1) parts = {"_o1"};
    std::string type =
        parts.size() == 1 ? types[0] : fmt::format("std::tuple<{}>", comma_list(types));
    out.open("const auto _y1 = [&]([[maybe_unused]] const {}& _o1)", type);
    out.line("_t1.record.say(\" {}\");", parts.empty()             ? "matched"
                                         : subject.term != nullptr ? "gave "
                                                                   : "is ");
    write_reads(subject.outputs, parts, needs, out);
    out.line("return _t1.judge();");
    out.close("};");
    return type;
  }

  void write_call(const Extern& subject, Needs& needs, Writer& out) {
    std::vector<std::string> arguments;
    for (const Extern::Slot& slot : subject.inputs) {
      const SortFunctions::Function& draw = sorts_.draw(slot.sort);
      for (const SortId sort : draw.helped) needs.emplace("sample", sort);
      arguments.push_back(fmt::format("_v{}", arguments.size() + 1));
      out.line("const auto {} = {}(_t1);", arguments.back(), draw.name);
    }
    const bool is_function = subject.term != nullptr;
    out.line("_t1.record.say(\"{}{}\");", subject.member, is_function ? "(" : "");
    write_reads(subject.inputs, arguments, needs, out);
    if (is_function) out.line("_t1.record.say(\")\");");
    out.line("if (!_t1.begin()) return;");
    const std::string type = write_judge(subject, needs, out);
    const bool is_multi = is_function && subject.term->is_multi;
    if (is_multi) arguments.push_back(fmt::format("Yield<{}>(_y1)", type));
    const std::string call = is_function
                                 ? fmt::format("ctx.{}({})", subject.member, comma_list(arguments))
                                 : "C::" + subject.member;
    if (is_multi) {
      out.line("static_cast<void>({});", call);
    } else if (!subject.can_fail()) {
      out.line("_y1({});", call);
    } else if (subject.outputs.empty()) {
      out.line("if ({}) _y1({{}});", call);
    } else {
      out.line("if (const std::optional<{}> _o2 = {}) _y1(*_o2);", type, call);
    }
    out.line("_t1.end();");
  }

  std::string header() const {
    Writer out;
    out.line(
        "// Generated by Skerry. Do not edit.\n// Tests of the externs. Include it after the "
        "matchers.\n#pragma once\n");
    for (const std::string& include : unit_.options.includes)
      out.line("#include \"{}\"\n", include);
    write_primitives(out);
    write_pasted(
        "SKERRY_SPEC_HARNESS_1",
        {"gtest/gtest.h", "algorithm", "functional", "map", "random", "ranges", "string", "vector"},
        spec_harness_text, out);
    hide_macros(unit_.names, out);
    out.line("namespace {} {{\nnamespace {} {{\n", unit_.options.name_space, inner_);
    out.line("namespace bits = skerry_1::bits;\nusing bits::U128, bits::U64, bits::Wide;\n");
    out.append(functions_.text());
    out.line("}}  // namespace {}\n", inner_);
    out.line(
        "// Takes the name of a suite, a function that makes a context, and perhaps a helper.");
    out.line("template <class _m0, class _h2 = skerry_1::spec::NoHelper>");
    out.line("  requires Context<std::remove_reference_t<std::invoke_result_t<const _m0&>>>");
    out.open(
        "bool {}([[maybe_unused]] const char* _s1, [[maybe_unused]] _m0 _m1, [[maybe_unused]] _h2 "
        "_h0 = {{}})",
        entry_);
    out.append(registrations_.text());
    out.line("return true;");
    out.close("}\n");
    out.line("}}  // namespace {}", unit_.options.name_space);
    restore_macros(unit_.names, out);
    return std::move(out).take();
  }

  Unit& unit_;
  std::string entry_ = unit_.names.global.add("register_spec_tests");
  std::string inner_ = unit_.names.global.add("spec_tests");
  Writer functions_;
  Writer registrations_;
  SortFunctions sorts_;
  Scope tests_;
  std::string summary_;
  std::size_t helped_ = 0;
  std::size_t untested_ = 0;
};

}  // namespace

SpecTests spec_tests(const dsl::Program& program, const semantics::Model& model,
                     const Options& options) {
  Unit unit = {program, model, options, Names(program, model.meanings)};
  return TestWriter(unit).write();
}

}  // namespace skerry::emit
