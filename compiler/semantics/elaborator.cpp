#include "compiler/semantics/elaborator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/lexer.hpp"

namespace skerry::semantics {

using dsl::Builtin;
using dsl::find;
using dsl::Node;

namespace {

constexpr std::size_t max_steps = 1'000'000;
constexpr std::size_t max_depth = 4 * dsl::max_nesting;
constexpr unsigned max_iterations = 4096;

bool is_number(const Value& value) { return value.kind == Kind::Int || value.kind == Kind::Real; }

Shape shape_of(const ExprGraph& graph, const Value& value) {
  const bool has_width = value.kind == Kind::Bits || value.kind == Kind::Real;
  Shape shape = {value.kind, has_width ? graph.width(value.expr) : 0, value.sort, value.names};
  for (const Value& field : value.fields) shape.fields.push_back(shape_of(graph, field));
  return shape;
}

}  // namespace

// Counts one step of work, and undoes the bindings made during it.
class Elaborator::Frame {
 public:
  Frame(Elaborator& owner, Location location)
      : owner_(owner), size_(owner.scope_.size()), start_(owner.scope_start_) {
    if (++owner.steps_ > max_steps || owner.depth_ >= max_depth) {
      throw Mistake{location, fmt::format("expanding this exceeds the limit of {} steps or {} "
                                          "levels",
                                          max_steps, max_depth)};
    }
    ++owner.depth_;
  }
  ~Frame() {
    --owner_.depth_;
    owner_.scope_.resize(size_);
    owner_.scope_start_ = start_;
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  void hide_outer_names() { owner_.scope_start_ = size_; }

 private:
  Elaborator& owner_;
  std::size_t size_;
  std::size_t start_;
};

void Elaborator::expected(std::string_view what, const Value& found, Location location) const {
  throw Mistake{location,
                fmt::format("expected {}, but found {}", what, describe(program_, graph_, found))};
}

Value Elaborator::elaborate(const Node& node) {
  const Frame frame(*this, node.location);
  Value value = dispatch(node);
  const bool is_held_wide = value.kind == Kind::Int && is_exact(graph_.width(value.expr));
  return is_held_wide ? make_number(value.expr) : value;
}

// A variable of `with`. It takes its width from its first use.
Value Elaborator::unknown(Location location) {
  if (!hooks.unknown) throw Mistake{location, "only a spec may leave a value open; use 'any'"};
  Value value = Value::literal([this, location, made = ExprId()](unsigned width) mutable {
    if (!made) made = hooks.unknown(width);
    return at_width(Value::bits(made), width, location);
  });
  value.is_unknown = true;
  return value;
}

// What a spec's `match` or `switch` gives for a case that it leaves out.
Value Elaborator::unspecified(const Value& like, Location location) {
  if (is_number(like))
    return make_number(hooks.unknown(std::max(integer_width, graph_.width(like.expr))));
  if (like.at_width) return unknown(location);
  return like.map([&](ExprId leaf) { return hooks.unknown(graph_.width(leaf)); });
}

ExprId Elaborator::cite(const Node& node) {
  std::vector<Value> arguments;
  arguments.reserve(node.children.size());
  for (const Node& child : node.children) arguments.push_back(elaborate(child));
  // What the cited lemma cites in turn served its own proof, and is of no use here.
  auto outer = std::exchange(hooks.cite, nullptr);
  const Value instance = call(*find(program_.lemmas, node.text), node, arguments, true);
  hooks.cite = std::move(outer);
  return truth(instance, node.location);
}

Value Elaborator::with_citations(const Node& node) {
  for (std::size_t i = 0; hooks.cite && i + 1 < node.children.size(); ++i) {
    const ExprId instance = cite(node.children[i]);
    hooks.cite(node.children[i].text, instance);
  }
  return elaborate(node.children.back());
}

Value Elaborator::dispatch(const Node& node) {
  switch (node.kind) {
    case Node::Kind::Name: return variable(node);
    case Node::Kind::Constant: return constant(node);
    case Node::Kind::Integer: return integer(integer_of(node));
    case Node::Kind::Bits: return Value::bits(graph_.constant(bits_of(node), width_of_bits(node)));
    case Node::Kind::Apply: return apply(node);
    case Node::Kind::Lambda: return {.kind = Kind::Macro, .macro = &node};
    case Node::Kind::Fold: return fold(node);
    case Node::Kind::Match: return arms(node, elaborate(node.children[0]));
    case Node::Kind::Switch: {
      std::vector<ExprId> tested;
      return cases(node, elaborate(node.children[0]), 1, tested);
    }
    case Node::Kind::Let:
      for (const Node& binding : std::span(node.children).first(node.children.size() - 1)) {
        bind(binding.text, elaborate(binding.children[0]));
      }
      return elaborate(node.children.back());
    case Node::Kind::With:
      for (const Node& name : std::span(node.children).first(node.children.size() - 1)) {
        bind(name.text, unknown(name.location));
      }
      return elaborate(node.children.back());
    case Node::Kind::Struct: {
      Value record = {.kind = Kind::Record};
      for (const Node& field : node.children) {
        record.names.push_back(field.text);
        record.fields.push_back(elaborate(field.children[0]));
      }
      return record;
    }
    default: throw Mistake{node.location, fmt::format("'{}' has no meaning here", node.text)};
  }
}

Value Elaborator::variable(const Node& node) {
  for (std::size_t i = scope_.size(); i-- > scope_start_;) {
    if (scope_[i].first == node.text) return scope_[i].second;
  }
  if (node.is("true") || node.is("false")) return Value::boolean(graph_.truth(node.is("true")));
  if (hooks.read_state && find(program_.states, node.text)) return hooks.read_state(node.text);
  throw Mistake{node.location, fmt::format("'{}' has no value here", node.text)};
}

Value Elaborator::constant(const Node& node) {
  const dsl::Constant& constant = program_.constants[find(program_.constant_names, node.text)];
  if (constant.type) return Value::of_type(constant.type);
  if (constant.model == nullptr) {
    throw Mistake{node.location, fmt::format("'{}' has no model", node.text)};
  }
  return conform(elaborate(*constant.model), shape(constant.sort), node.location);
}

Value Elaborator::apply(const Node& node) {
  if (node.text == "using") return with_citations(node);
  const bool is_helper = resolves_to_helper(program_, node);
  const dsl::FunctionSyntax* function = is_helper ? find(program_.functions, node.text) : nullptr;
  const dsl::BuiltinInfo* info =
      is_helper && function == nullptr ? dsl::find_builtin(node.text) : nullptr;
  if (info != nullptr) {
    switch (info->builtin) {
      case Builtin::If: return conditional(node);
      case Builtin::And:
      case Builtin::Or:
      case Builtin::Implies: return connective(node, info->builtin);
      case Builtin::Any: return any(node);
      case Builtin::As:
        return conform(elaborate(node.children[0]), shape(node.children[1]), node.location);
      default: break;
    }
  }
  std::vector<Value> arguments;
  arguments.reserve(node.children.size());
  for (const Node& child : node.children) arguments.push_back(elaborate(child));
  if (info != nullptr) return builtin(info->builtin, arguments, node.location);
  if (function != nullptr) return call(*function, node, arguments);
  return apply_named(node, std::move(arguments));
}

Value Elaborator::apply_named(const Node& node, std::vector<Value> arguments) {
  const std::string_view head = node.text;
  if (const dsl::TermId id = find(program_.term_names, head)) {
    const dsl::Term& term = program_.terms[id];
    if (term.op && hooks.call_operator) return hooks.call_operator(node, arguments);
    if (term.variant) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        arguments[i] = conform(arguments[i], shape(term.parameters[i]), node.location);
      }
      return variant(id, std::move(arguments));
    }
  }
  if (head.ends_with('!')) return expand(node, arguments);
  const Value& subject = arguments.at(0);
  if (head.ends_with('?')) {
    return Value::boolean(is_variant(subject, head.substr(0, head.size() - 1), node.location));
  }
  if (const dsl::ClassId id = find(program_.class_names, head)) {
    if (subject.kind != Kind::Type) expected("a type", subject, node.location);
    const std::vector<dsl::TypeId>& members = program_.classes[id].members;
    return Value::boolean(graph_.truth(std::ranges::binary_search(members, subject.type)));
  }
  const auto field = std::ranges::find(subject.names, head.substr(1));
  if (field == subject.names.end()) {
    expected(fmt::format("a struct with the field '{}'", head.substr(1)), subject, node.location);
  }
  return subject.fields[field - subject.names.begin()];
}

Value Elaborator::variant(dsl::TermId term_id, std::vector<Value> fields) {
  const dsl::Term& term = program_.terms[term_id];
  if (shape(term.result).kind == Kind::Enum) {
    return {.kind = Kind::Enum,
            .expr = graph_.constant(term.variant.value_or(0), enum_width),
            .sort = term.result};
  }
  return {.kind = Kind::Record,
          .sort = term.result,
          .variant = term_id,
          .names = term.field_names,
          .fields = std::move(fields)};
}

Value Elaborator::call(const dsl::FunctionSyntax& function, const Node& node, Arguments arguments,
                       bool is_lemma) {
  Frame frame(*this, node.location);
  frame.hide_outer_names();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Node& model = function.parameters[i].children[0];
    const Location location = node.children[i].location;
    const Value argument =
        conform(arguments[i], is_lemma ? shape(model).closed() : shape(model), location);
    if (const dsl::ClassId id = find(program_.class_names, model.text);
        id && !std::ranges::binary_search(program_.classes[id].members, argument.type)) {
      throw Mistake{location,
                    fmt::format("'{}' needs a type of the class {}, and {} is not one", node.text,
                                model.text, program_.types[argument.type].name.text)};
    }
    bind(function.parameters[i].text, argument);
  }
  return conform(elaborate(function.body), shape(function.result), function.body.location);
}

Value Elaborator::expand(const Node& node, Arguments arguments) {
  const Node name = {
      Node::Kind::Name, node.location, node.text.substr(0, node.text.size() - 1), {}};
  if (const dsl::FormSyntax* form = find(program_.macros, name.text)) {
    for (std::size_t i = 0; i < arguments.size(); ++i) bind(form->words[i + 1].text, arguments[i]);
    return elaborate(form->parts[0]);
  }
  const Value value = variable(name);
  if (value.macro == nullptr || value.macro->children.size() != arguments.size() + 1) {
    expected(fmt::format("a macro of {} arguments", arguments.size()), value, node.location);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i)
    bind(value.macro->children[i].text, arguments[i]);
  return elaborate(value.macro->children.back());
}

Value Elaborator::conditional(const Node& node) {
  const ExprId test = condition(node.children[0]);
  if (graph_.is_constant(test)) return elaborate(node.children[graph_.is(test, 1) ? 1 : 2]);
  const Value when_true = elaborate(node.children[1]);
  return select(test, when_true, elaborate(node.children[2]), node.location);
}

// Stops once the types alone decide it, so that a later operand may rely on an earlier one.
Value Elaborator::connective(const Node& node, Builtin builtin) {
  const bool is_and = builtin == Builtin::And;
  ExprId result = condition(node.children[0]);
  if (builtin == Builtin::Implies) result = graph_.negate(result);
  for (const Node& operand : std::span(node.children).subspan(1)) {
    if (graph_.is(result, is_and ? 0 : 1)) break;
    result = graph_.make(is_and ? Op::And : Op::Or, result, condition(operand));
  }
  return Value::boolean(result);
}

Value Elaborator::cases(const Node& node, const Value& subject, std::size_t index,
                        std::vector<ExprId>& tested) {
  const Frame frame(*this, node.location);
  if (index == node.children.size()) {
    throw Mistake{node.location, "this switch leaves a case out; end it with (_ VALUE)"};
  }
  const Node& label = node.children[index];
  const Node& body = node.children[index + 1];
  if (label.is("_")) return elaborate(body);
  const Value compared = elaborate(label);
  const ExprId test = equal(subject, compared, label.location);
  const bool falls_out = index + 2 == node.children.size() && hooks.unknown;
  if (graph_.is(test, 0) && falls_out) return unspecified(elaborate(body), node.location);
  if (graph_.is(test, 0)) return cases(node, subject, index + 2, tested);
  if (subject.kind == Kind::Enum && graph_.is_constant(compared.expr) &&
      std::ranges::find(tested, compared.expr) == tested.end()) {
    tested.push_back(compared.expr);
    if (tested.size() == program_.sorts[subject.sort].variants.size()) return elaborate(body);
  }
  Value value = elaborate(body);
  if (graph_.is(test, 1)) return value;
  if (falls_out) return select(test, value, unspecified(value, node.location), node.location);
  return select(test, value, cases(node, subject, index + 2, tested), node.location);
}

ExprId Elaborator::is_variant(const Value& value, std::string_view name, Location location) {
  if (!value.sort) expected("a value of an enum", value, location);
  const dsl::Sort& sort = program_.sorts[value.sort];
  const dsl::TermId term = find(program_.term_names, fmt::format("{}.{}", sort.name.text, name));
  if (!term || !program_.terms[term].variant) {
    throw Mistake{location, fmt::format("{} has no variant '{}'", sort.name.text, name)};
  }
  if (value.kind == Kind::Record) return graph_.truth(value.variant == term);
  return graph_.equal(value.expr, variant(term, {}).expr);
}

Value Elaborator::arms(const Node& node, const Value& subject) {
  std::vector<std::pair<ExprId, Value>> taken;
  bool is_complete = false;
  for (const Node& arm : std::span(node.children).subspan(1)) {
    const Frame frame(*this, arm.location);
    const ExprId test =
        arm.text == "_" ? graph_.truth(true) : is_variant(subject, arm.text, arm.location);
    if (graph_.is(test, 0) || std::ranges::count(taken | std::views::keys, test) > 0) continue;
    for (std::size_t i = 0; i + 1 < arm.children.size() && i < subject.fields.size(); ++i) {
      bind(arm.children[i].text, subject.fields[i]);
    }
    taken.emplace_back(test, elaborate(arm.children.back()));
    is_complete =
        graph_.is(test, 1) || taken.size() == program_.sorts[subject.sort].variants.size();
    if (is_complete) break;
  }
  if (!is_complete && hooks.unknown && !taken.empty()) {
    taken.emplace_back(graph_.truth(true), unspecified(taken.back().second, node.location));
  } else if (!is_complete) {
    throw Mistake{node.location, "this match leaves a variant out; end it with ((_) VALUE)"};
  }
  Value result = taken.back().second;
  for (const auto& [test, value] : taken | std::views::reverse | std::views::drop(1)) {
    result = select(test, value, result, node.location);
  }
  return result;
}

Value Elaborator::fold(const Node& node) {
  const unsigned count =
      number(elaborate(node.children[1]), max_iterations, node.children[1].location);
  Value accumulator = elaborate(node.children[2].children[0]);
  for (unsigned i = 0; i < count; ++i) {
    const Frame frame(*this, node.location);
    bind(node.children[0].text, integer({i, false}));
    bind(node.children[2].text, accumulator);
    accumulator = elaborate(node.children[3]);
  }
  return accumulator;
}

Value Elaborator::any(const Node& node) {
  const Shape wanted = shape(node.children[0]);
  if (!wanted.is_complete() || wanted.kind == Kind::Enum) {
    throw Mistake{node.location, "'any' needs a bool, a bit-vector of a known width or a struct"};
  }
  Value fallback =
      node.children.size() == 2
          ? conform(elaborate(node.children[1]), wanted, node.location)
          : make_value(wanted, [&](const Shape& leaf) { return graph_.constant(0, leaf.width); });
  fallback.poison = {};
  return hooks.choose ? fallback.map(hooks.choose) : fallback;
}

Value Elaborator::select(ExprId test, const Value& a, const Value& b, Location location) {
  Value out = {.kind = a.kind};
  if (is_flexible(a) && is_flexible(b)) {
    out.kind = Kind::Literal;
    out.at_width = std::make_shared<std::function<ExprId(unsigned)>>([=, this](unsigned width) {
      const ExprId first = at_width(a, width, location);
      return graph_.make(Op::If, test, first, at_width(b, width, location));
    });
  }
  if (is_number(a) && is_number(b)) {
    const auto [first, second] = widen_both(a, b, 0, location);
    out.kind = graph_.width(first) == real_width ? Kind::Real : Kind::Int;
    out.expr = graph_.make(Op::If, test, first, second);
  }
  if (out.at_width || out.expr) return out;
  if (is_flexible(a)) return select(test, conform(a, shape_of(graph_, b), location), b, location);
  if (a.kind == Kind::Record && a.names == b.names && a.variant == b.variant &&
      a.fields.size() == b.fields.size()) {
    out = {.kind = Kind::Record, .sort = a.sort, .variant = a.variant, .names = a.names};
    for (std::size_t i = 0; i < a.fields.size(); ++i) {
      out.fields.push_back(select(test, a.fields[i], b.fields[i], location));
    }
    return out;
  }
  const Value other = conform(b, shape_of(graph_, a), location);
  if (a.kind == Kind::Type && a.type == other.type) return a;
  if (!a.expr) throw Mistake{location, "the types alone must decide between these two values"};
  return {.kind = a.kind, .expr = graph_.make(Op::If, test, a.expr, other.expr), .sort = a.sort};
}

ExprId Elaborator::equal(const Value& a, const Value& b, Location location) {
  if (is_number(a) && is_number(b)) {
    const auto [first, second] = widen_both(a, b, 0, location);
    return graph_.equal(first, second);
  }
  if (is_flexible(a) && !is_flexible(b)) return equal(b, a, location);
  if (a.kind == Kind::Record && b.kind == Kind::Record && a.names == b.names &&
      a.fields.size() == b.fields.size()) {
    ExprId all = graph_.truth(a.variant == b.variant || !a.variant || !b.variant);
    for (std::size_t i = 0; i < a.fields.size() && !graph_.is(all, 0); ++i) {
      all = graph_.both(all, equal(a.fields[i], b.fields[i], location));
    }
    return all;
  }
  if (a.variant && b.variant && a.sort == b.sort) return graph_.truth(false);
  const Value other = conform(b, shape_of(graph_, a), location);
  if (a.kind == Kind::Type) return graph_.truth(a.type == other.type);
  if (a.kind == Kind::Record) return equal(a, other, location);
  if (!a.expr) expected("a value that can be compared", a, location);
  return graph_.equal(a.expr, other.expr);
}

Value Elaborator::conform(const Value& value, const Shape& wanted, Location location) {
  if (wanted.kind == Kind::Opaque) return value;
  if (wanted.kind == Kind::Bool && value.is_unknown) return Value::boolean(truth(value, location));
  if (is_exact(wanted.width) && (value.kind == Kind::Int || value.kind == wanted.kind)) {
    Value held = value;
    held.kind = wanted.kind;
    held.expr = widen_number(value, wanted.width, location);
    held.at_width = nullptr;
    return held;
  }
  if (wanted.kind == Kind::Bits && wanted.width != 0) {
    if (is_flexible(value)) return Value::bits(at_width(value, wanted.width, location));
    at_width(value, wanted.width, location);
  }
  if (value.kind != wanted.kind || (wanted.sort && value.sort != wanted.sort)) {
    ExprGraph scratch;
    const Value sample = {.kind = wanted.kind, .expr = scratch.truth(true), .sort = wanted.sort};
    expected(wanted.kind == Kind::Bits ? "a bit-vector" : describe(program_, scratch, sample),
             value, location);
  }
  if (wanted.kind != Kind::Record || wanted.sort) return value;
  Value out = value;
  out.names = wanted.names;
  for (std::size_t i = 0; i < wanted.names.size(); ++i) {
    const auto field = std::ranges::find(value.names, wanted.names[i]);
    if (field == value.names.end() || value.names.size() != wanted.names.size()) {
      throw Mistake{location, fmt::format("expected a struct with the fields {}",
                                          fmt::join(wanted.names, ", "))};
    }
    out.fields[i] = conform(value.fields[field - value.names.begin()], wanted.fields[i], location);
  }
  if (value.names.size() != wanted.names.size()) expected("an empty struct", value, location);
  return out;
}

Shape Elaborator::shape(dsl::TypeId type) {
  Frame frame(*this, program_.types[type].name.location);
  frame.hide_outer_names();
  return shape(*program_.types[type].model).closed();
}

Shape Elaborator::shape(dsl::SortId id) {
  const dsl::Sort& sort = program_.sorts[id];
  if (sort.kind == dsl::Sort::Kind::Bool) return {Kind::Bool, 1};
  if (sort.kind == dsl::Sort::Kind::Type) return {Kind::Type};
  if (sort.model != nullptr) {
    Frame frame(*this, sort.model->location);
    frame.hide_outer_names();
    return shape(*sort.model).closed();
  }
  if (sort.kind == dsl::Sort::Kind::Enum && !sort.has_fields && !sort.variants.empty() &&
      sort.variants.size() < (1U << enum_width)) {
    return {Kind::Enum, enum_width, id};
  }
  return sort.width != 0 ? Shape{Kind::Bits, sort.width} : Shape();
}

Shape Elaborator::shape(const Node& model) {
  if (model.is_apply("bv"))
    return {Kind::Bits, model.children.empty() ? 0 : width(model.children[0])};
  if (model.is_apply("named")) return shape(find(program_.sort_names, model.children[0].text));
  if (model.kind == Node::Kind::Struct) {
    Shape record = {Kind::Record};
    for (const Node& field : model.children) {
      record.names.push_back(field.text);
      record.fields.push_back(shape(field.children[0]));
    }
    return record;
  }
  const bool is_bound =
      std::ranges::count(std::span(scope_).subspan(scope_start_) | std::views::keys, model.text) >
      0;
  if (model.kind == Node::Kind::Name && !is_bound) return named_shape(model);
  const Value type = elaborate(model);
  if (type.kind != Kind::Type) expected("a model or a type", type, model.location);
  return shape(type.type);
}

Shape Elaborator::named_shape(const Node& model) {
  if (model.is("Bool")) return {Kind::Bool, 1};
  if (model.is("Int")) return {Kind::Int};
  if (model.is("Real")) return {Kind::Real, real_width};
  if (model.is("Unit")) return {Kind::Record};
  if (find(program_.class_names, model.text)) return {Kind::Type};
  const dsl::SortId sort = find(program_.sort_names, model.text);
  return sort ? shape(sort) : Shape();
}

}  // namespace skerry::semantics
