#include "compiler/emit/spec_sorts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::emit {
namespace {

using dsl::Sort;
using dsl::SortId;
using semantics::Kind;
using semantics::Shape;
using semantics::Value;

constexpr unsigned max_depth = 64;
constexpr unsigned max_values = 4096;

// What a spec sees of a sort.
enum class View : std::uint8_t { Type, Value, Number, PlainEnum, Variants, Model, Nothing };

// 0 unless the sort is a C++ integer or a bool.
unsigned number_width(const Unit& unit, SortId id) {
  return unit.names.type(id) == "bool" ? 1 : unit.program.sorts[id].width;
}

Shape shape_of(const Unit& unit, SortId id) {
  semantics::ExprGraph graph;
  return semantics::Elaborator(unit.program, graph).shape(id);
}

// A tested integer fits a signed word, so C++ can compute with it.
unsigned word_width(const Shape& leaf) { return leaf.kind == Kind::Int ? 128 : leaf.width; }

View view_of(const Unit& unit, SortId id) {
  const Sort& sort = unit.program.sorts[id];
  if (sort.kind == Sort::Kind::Type) return View::Type;
  if (sort.kind == Sort::Kind::Value) return View::Value;
  if (sort.model == nullptr && (sort.has_fields || sort.kind == Sort::Kind::Struct))
    return View::Variants;
  const Shape shape = shape_of(unit, id);
  if (shape.kind == Kind::Opaque) return View::Nothing;
  if (shape.kind == Kind::Enum && shape.sort == id) return View::PlainEnum;
  const unsigned width = number_width(unit, id);
  const bool is_itself = shape.kind == Kind::Int ? width > 1 && width < 128 : shape.width == width;
  return width != 0 && is_itself ? View::Number : View::Model;
}

// The width of each leaf, if a word can hold them all.
std::optional<std::vector<unsigned>> word_widths(const Shape& shape) {
  std::vector<unsigned> widths;
  make_value(shape, [&](const Shape& leaf) {
    widths.push_back(word_width(leaf));
    return semantics::ExprId();
  });
  if (std::ranges::any_of(widths, [](unsigned width) { return width == 0 || width > 128; }))
    return std::nullopt;
  return widths;
}

Mistake refusal(const dsl::Name& name, std::string_view why) {
  return {name.location, fmt::format("'{}' {}", name.text, why)};
}

Mistake too_wide(const dsl::Name& name) {
  return refusal(name,
                 "has a model that holds a real, or a bit-vector of open width or over 128 bits");
}

void check_sort(const Unit& unit, SortId id, unsigned depth) {
  const Sort& sort = unit.program.sorts[id];
  if (depth > max_depth) throw refusal(sort.name, fmt::format("is nested over {} deep", max_depth));
  const bool is_empty = sort.ir ? unit.program.irs[sort.ir].types.empty()
                                : sort.kind == Sort::Kind::Enum && sort.variants.empty();
  if (is_empty && !sort.is_extern) throw refusal(sort.name, "has no values");
}

constexpr std::string_view trial = "[[maybe_unused]] skerry_1::spec::Trial<C, _h1>& _t1";

}  // namespace

std::string SortFunctions::draw_variant(dsl::TermId variant, Function& function, unsigned depth) {
  std::vector<std::string> fields;
  for (const SortId sort : unit_.program.terms[variant].parameters) {
    const Function& field = draw(sort, depth + 1);
    function.helped.insert(field.helped.begin(), field.helped.end());
    fields.push_back(field.name + "(_t1)");
  }
  return unit_.names.make(variant, fields);
}

const SortFunctions::Function& SortFunctions::draw(SortId id, unsigned depth) {
  if (const auto found = draws_.find(id); found != draws_.end()) return found->second;
  check_sort(unit_, id, depth);
  const Sort& sort = unit_.program.sorts[id];
  const std::string& type = unit_.names.type(id);
  Function function = {unit_.names.global.add(fmt::format("draw_{}", sort.name.text)), {}};
  std::vector<std::string> ways;
  if (sort.kind == Sort::Kind::Type) {
    for (const dsl::TypeId member : unit_.program.irs[sort.ir].types)
      ways.push_back(unit_.names.type_value(member));
  } else if (const unsigned width = number_width(unit_, id); width != 0) {
    ways.push_back(unit_.names.from_word(id, fmt::format("_t1.source.bits({})", width)));
  } else if (sort.variants.empty()) {
    function.helped.insert(id);
    ways.push_back(
        fmt::format("_t1.helper.sample(_t1.ctx, std::type_identity<{}>(), _t1.source)", type));
  }
  for (const dsl::TermId variant : sort.variants)
    ways.push_back(draw_variant(variant, function, depth));

  out_.open("template <class C, class _h1>\n{} {}({})", type, function.name, trial);
  if (ways.size() > 1) out_.line("const std::size_t _i1 = _t1.source.below({});", ways.size());
  for (std::size_t i = 0; i + 1 < ways.size(); ++i)
    out_.line("if (_i1 == {}) return {};", i, ways[i]);
  out_.line("return {};", ways.back());
  out_.close("}\n");
  return draws_[id] = std::move(function);
}

void SortFunctions::read_variant(dsl::TermId variant, Function& function, unsigned depth,
                                 Writer& out) {
  const dsl::Term& term = unit_.program.terms[variant];
  if (unit_.program.result_sort(variant).kind == Sort::Kind::Struct) {
    out.open("if ([[maybe_unused]] const auto* _p1 = std::addressof(_v1); true)");
  } else {
    out.open("if ([[maybe_unused]] const auto* _p1 = std::get_if<{}>(&_v1.value))",
             unit_.names.variant_type(variant));
  }
  out.line("_t1.record.add_case({}, {});", term.variant.value_or(0),
           string_literal(fmt::format("{}(", term.name.text)));
  for (std::size_t i = 0; i < term.parameters.size(); ++i) {
    const Function& field = read(term.parameters[i], depth + 1);
    function.helped.insert(field.helped.begin(), field.helped.end());
    if (i > 0) out.line("_t1.record.say(\", \");");
    out.line("{}(_t1, _p1->{});", field.name, unit_.names.field(variant, i));
  }
  out.line("return _t1.record.say(\")\");");
  out.close();
}

// A type, or a value of one. No case is compiled for a value whose type the rules do not know.
void SortFunctions::read_typed(SortId id, Writer& out) const {
  const Sort& sort = unit_.program.sorts[id];
  const bool is_value = sort.kind == Sort::Kind::Value;
  for (const dsl::TypeId member : unit_.program.irs[sort.ir].types) {
    const dsl::Type& type = unit_.program.types[member];
    out.open("if ({} == {})", is_value ? "_t1.ctx.type(_v1)" : "_v1",
             unit_.names.type_value(member));
    out.line("_t1.record.add_case({}, {});", type.ordinal, string_literal(type.name.text));
    const auto widths = word_widths(unit_.model.meanings.shape(member));
    if (is_value && widths) out.line("_t1.add_model(_v1, {{{}}});", fmt::join(*widths, ", "));
    out.line("return;");
    out.close();
  }
  out.line("_t1.record.{};", is_value ? "add_case(0, \"?\")" : "add_stranger()");
}

const SortFunctions::Function& SortFunctions::read(SortId id, unsigned depth) {
  if (const auto found = reads_.find(id); found != reads_.end()) return found->second;
  check_sort(unit_, id, depth);
  const Sort& sort = unit_.program.sorts[id];
  Function function = {unit_.names.global.add(fmt::format("read_{}", sort.name.text)), {}};
  const View view = view_of(unit_, id);
  if (view == View::Value || view == View::Model) function.helped.insert(id);
  Writer body;
  if (view == View::Type || view == View::Value) {
    read_typed(id, body);
  } else if (view == View::Number && unit_.names.type(id) == "bool") {
    body.line(R"(_t1.record.add_name(_v1, _v1 ? "true" : "false");)");
  } else if (view == View::Number) {
    body.line("_t1.record.add_number(static_cast<U128>(_v1), {}, {});",
              word_width(shape_of(unit_, id)), sort.is_signed);
  } else if (view == View::PlainEnum || view == View::Variants) {
    for (const dsl::TermId variant : sort.variants) {
      const dsl::Term& term = unit_.program.terms[variant];
      if (view == View::Variants) {
        read_variant(variant, function, depth, body);
      } else {
        body.line("if (_v1 == {}) return _t1.record.add_name({}, {});",
                  unit_.names.make(variant, {}), term.variant.value_or(0),
                  string_literal(term.name.text));
      }
    }
    body.line("_t1.record.add_stranger();");
  } else {
    body.line("_t1.record.say({});", string_literal(sort.name.text));
  }
  if (view == View::Model) {
    const auto widths = word_widths(shape_of(unit_, id));
    if (!widths) throw too_wide(sort.name);
    body.line("_t1.add_model(_v1, {{{}}});", fmt::join(*widths, ", "));
  }
  out_.open("template <class C, class _h1>\nvoid {}({}, [[maybe_unused]] const {}& _v1)",
            function.name, trial, unit_.names.type(id));
  out_.append(body.text());
  out_.close("}\n");
  return reads_[id] = std::move(function);
}

Case::Case(const Unit& unit, Choices& choices)
    : elaborator(unit.program, graph), unit_(unit), choices_(choices) {}

Value Case::words(const Shape& shape, const dsl::Name& owner) {
  if (!word_widths(shape)) throw too_wide(owner);
  return make_value(shape,
                    [&](const Shape& leaf) { return graph.variable(words_++, word_width(leaf)); });
}

Value Case::next(SortId id) {
  const dsl::Program& program = unit_.program;
  const Sort& sort = program.sorts[id];
  if (++values_ > max_values)
    throw refusal(sort.name, fmt::format("is in a value of over {} parts", max_values));
  const View view = view_of(unit_, id);
  if (view == View::Nothing) return {};
  if (view == View::Variants) {
    cases.push_back(choices_.choose(sort.variants.size()));
    const dsl::TermId variant = sort.variants[cases.back()];
    std::vector<Value> fields;
    for (const SortId field : program.terms[variant].parameters) fields.push_back(next(field));
    return elaborator.variant(variant, std::move(fields));
  }
  if (view != View::Type && view != View::Value) return words(elaborator.shape(id), sort.name);
  const std::vector<dsl::TypeId>& types = program.irs[sort.ir].types;
  const dsl::TypeId type = types[choices_.choose(types.size())];
  cases.push_back(program.types[type].ordinal);
  if (view == View::Type) return Value::of_type(type);
  Value value = words(unit_.model.meanings.shape(type), program.types[type].name);
  value.type = type;
  value.poison = graph.truth(false);
  return value;
}

}  // namespace skerry::emit
