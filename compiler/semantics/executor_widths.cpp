// The widths of values whose model is `(bv)`.
//
// A term's `instantiate` lists its signatures, and each that suits the values at hand starts a
// path. Otherwise the term's spec may equate the value with one of a known width. Failing that,
// every width is tried. A path on which some spec is ill typed throws `WrongWidths`, and is
// dropped.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/semantics/executor.hpp"

namespace skerry::semantics {
namespace {

bool suits(const ExprGraph& graph, const Value& value, const Shape& shape) {
  if (value.kind == Kind::Bits && shape.kind == Kind::Bits)
    return shape.width == 0 || shape.width == graph.width(value.expr);
  return std::ranges::equal(value.fields, shape.fields,
                            [&](const Value& v, const Shape& s) { return suits(graph, v, s); }) ||
         value.fields.size() != shape.fields.size();
}

// Fills what `shape` leaves open from `given`.
void refine(Shape& shape, const Shape& given) {
  if (shape.kind == Kind::Opaque || (shape.kind == given.kind && shape.is_open())) {
    if (shape.kind != Kind::Record) shape = given.closed();
  }
  for (std::size_t i = 0; i < std::min(shape.fields.size(), given.fields.size()); ++i) {
    refine(shape.fields[i], given.fields[i]);
  }
}

}  // namespace

bool Executor::chooses_widths() const {
  return shared_.wants_proof && shared_.chooses_widths && !obligation_.meaningless;
}

unsigned Executor::choose_width() {
  const std::vector<unsigned>& widths = shared_.annotations.widths();
  shared_.expansion.guesses_widths = true;
  return widths_.emplace_back(widths[shared_.choices.choose(widths.size())]);
}

// An integer that is used as a width must be a constant on each path.
ExprId Executor::decide_width(ExprId number) {
  const ExprId known = path_.resolver()(number);
  if (graph_.is_constant(known) || !chooses_widths()) return known;
  const ExprId chosen = graph_.constant(choose_width(), graph_.width(known));
  return path_.unify(known, chosen) ? chosen : known;
}

Value Executor::fresh_value(const Shape& shape, Path::Origin origin) {
  if (shape.kind == Kind::Record) {
    Value record = {.kind = Kind::Record, .sort = shape.sort, .names = shape.names};
    for (const Shape& field : shape.fields) record.fields.push_back(fresh_value(field, origin));
    return record;
  }
  if (shape.is_open() && chooses_widths())
    return path_.fresh(origin, Shape{Kind::Bits, choose_width()});
  return shape.is_complete() ? path_.fresh(origin, shape) : Value();
}

// The shapes of a term's arguments and result, given those of `items` that are not null.
Annotations::Signature Executor::choose_signature(dsl::TermId id,
                                                  std::span<const Item* const> items,
                                                  Location location) {
  const dsl::Term& term = program_.terms[id];
  Annotations::Signature shapes;
  Elaborator elaborator(program_, graph_);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const dsl::SortId sort = i < term.parameters.size() ? term.parameters[i] : term.result;
    shapes.push_back(items[i] == nullptr ? elaborator.shape(sort) : Shape());
  }
  if (!chooses_widths()) return shapes;
  const std::vector<Annotations::Signature>* all = shared_.annotations.signatures(id);
  if (all == nullptr) {
    infer_widths(term, items, shapes);
    return shapes;
  }
  std::vector<const Annotations::Signature*> suitable;
  for (const Annotations::Signature& signature : *all) {
    if (std::ranges::equal(items, signature, [&](const Item* item, const Shape& shape) {
          return item == nullptr || suits(graph_, item->value, shape);
        })) {
      suitable.push_back(&signature);
    }
  }
  if (suitable.empty()) {
    throw WrongWidths({location, fmt::format("'{}' has no such signature", term.name.text)}, true);
  }
  const Annotations::Signature& chosen = *suitable[shared_.choices.choose(suitable.size())];
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i] != nullptr) continue;
    const bool was_open = shapes[i].is_open();
    refine(shapes[i], chosen[i]);
    if (was_open && !shapes[i].is_open()) widths_.push_back(shapes[i].width);
  }
  return shapes;
}

// Reads what the term provides, with each open value as a literal that notes the width it is given.
void Executor::infer_widths(const dsl::Term& term, std::span<const Item* const> items,
                            Annotations::Signature& shapes) {
  if (term.spec == nullptr || std::ranges::none_of(shapes, &Shape::is_open)) return;
  unsigned count = 0;
  const auto stand_in = [&](unsigned width) { return graph_.variable(~count++, width); };
  Elaborator elaborator(program_, graph_);
  elaborator.hooks.unknown = stand_in;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Value value = items[i] != nullptr ? items[i]->value : Value();
    if (shapes[i].is_open()) {
      value = Value::literal([&, i](unsigned width) { return stand_in(shapes[i].width = width); });
    } else if (shapes[i].is_complete()) {
      value = make_value(shapes[i], [&](const Shape& leaf) { return stand_in(leaf.width); });
    }
    Copier resolve = path_.resolver();
    elaborator.bind(i < term.parameters.size() ? term.spec->words[i + 1].text : "result",
                    value.map(std::ref(resolve)));
  }
  for (const dsl::Node& clause : term.spec->parts) {
    if (clause.text != "provide") continue;
    for (const dsl::Node& condition : clause.children) {
      try {
        elaborator.elaborate(condition);
      } catch (const Mistake&) {
        continue;  // This one needs the width first. It is elaborated again once that is chosen.
      }
    }
  }
}

// A term's arguments, then `whole`. Without that, the arguments of a rule's root.
std::vector<Executor::Item> Executor::make_parts(dsl::TermId id, const Item* whole,
                                                 Location location) {
  const dsl::Term& term = program_.terms[id];
  std::vector<const Item*> known(term.parameters.size(), nullptr);
  known.push_back(whole);
  const Annotations::Signature shapes = choose_signature(id, known, location);
  std::vector<Item> items;
  items.reserve(known.size());
  for (std::size_t i = 0; i < term.parameters.size(); ++i) {
    items.push_back(fresh(term.parameters[i], true, &shapes[i]));
  }
  if (whole != nullptr) items.push_back(*whole);
  if (whole == nullptr) root_result_ = shapes.back();
  return items;
}

Executor::Item Executor::make_result(dsl::TermId id, std::span<const Item> arguments,
                                     Location location) {
  std::vector<const Item*> known;
  known.reserve(arguments.size() + 1);
  for (const Item& argument : arguments) known.push_back(&argument);
  known.push_back(nullptr);
  return fresh(program_.terms[id].result, false, &choose_signature(id, known, location).back());
}

void Executor::check_root_result(const Item& result, Location location) const {
  if (suits(graph_, result.value, root_result_)) return;
  throw WrongWidths({location, "the result has another width than the left side"});
}

}  // namespace skerry::semantics
