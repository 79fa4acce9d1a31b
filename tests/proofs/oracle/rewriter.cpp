#include "tests/proofs/oracle/rewriter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"

namespace skerry::oracle {

using dsl::Expression;
using dsl::Pattern;
using dsl::Role;
using dsl::RuleId;
using dsl::TypeId;
using semantics::Instance;
using SortKind = dsl::Sort::Kind;

struct Rewriter::Frame {
  Frame(const dsl::Program& program, RuleId of)
      : id(of), rule(program.rules[of]), variables(rule.variables.size()) {}

  RuleId id;
  const dsl::Rule& rule;
  Store<dsl::VariableId, Item> variables;
  const semantics::InstanceCode* sites = nullptr;
  const Instance* aim = nullptr;  // The types that growing operators are to have.
  unsigned sinks = 0;
};

Rewriter::Rewriter(const dsl::Program& program, const semantics::Model& model,
                   std::string_view subject)
    : program_(program), model_(model), subject_(subject), operators_(program, model) {
  for (const dsl::Term& term : program.terms) {
    std::vector<RuleId>& rules = by_priority_[by_priority_.add(term.rules)];
    std::ranges::sort(rules, std::greater(),
                      [&](RuleId id) { return std::pair(program.rules[id].priority, id); });
  }
}

// The input.

Item Rewriter::open_item(dsl::SortId id, TypeId type) {
  const dsl::Sort& sort = program_.sorts[id];
  if (sort.kind == SortKind::Type) return {type};
  Cell& cell = given_.cells.emplace_back();
  cell.variants = sort.variants.size();
  cell.width = type ? model_.meanings.shape(type).width : std::max(sort.width, 1U);
  if (sort.kind != SortKind::Value) return {type, &cell};
  return {type, nullptr, &given_.nodes.emplace_back(Node{.results = {{type, &cell}}})};
}

void Rewriter::open(Node& node, dsl::TermId id, const Meaning& meaning) {
  const dsl::Term& term = program_.terms[id];
  node.term = id;
  node.meaning = &meaning;
  for (std::size_t i = 0; i < term.parameters.size(); ++i) {
    const auto type = term.op ? program_.operators[term.op].parameters[i].type : std::nullopt;
    node.arguments.push_back(open_item(term.parameters[i], type ? meaning.type(*type) : TypeId()));
  }
  for (std::size_t i = node.results.size(); i < meaning.results.size(); ++i)
    node.results.push_back({meaning.results[i].type, &given_.cells.emplace_back()});
}

// Turns a leaf into the operator, or the extern's value, that a pattern looks for.
bool Rewriter::open(Frame& frame, const Pattern& pattern, Node& node) {
  const dsl::Term& term = program_.terms[pattern.term];
  if (!term.op) {
    const Meaning& meaning = operators_.composed(pattern.term);
    if (meaning.graph.width(meaning.results[0].expr) != node.results[0].cell->width) return false;
    open(node, pattern.term, meaning);
    return true;
  }
  const auto first = std::ranges::find(frame.rule.slots, pattern.variable);
  const std::span types =
      std::span(*frame.aim)
          .subspan(first == frame.rule.slots.end() ? 0 : first - frame.rule.slots.begin(),
                   program_.operators[term.op].variables.size());
  const Meaning& meaning = *model_.meanings.find(term.op, types);
  const bool is_root = node.results.empty();
  if (!is_root && (meaning.results.size() != 1 || meaning.results[0].type != node.results[0].type))
    return false;
  open(node, pattern.term, meaning);
  return true;
}

Step Rewriter::step(const Node& node) {
  Step made = {node.meaning, &operators_.formula(*node.meaning), {}, {}};
  made.arguments.reserve(node.arguments.size());
  for (const Item& argument : node.arguments) {
    const Cell* cell = argument.node != nullptr ? argument.node->results[0].cell : argument.cell;
    made.arguments.push_back(cell != nullptr ? &cell->value : nullptr);
  }
  for (const Item& result : node.results) made.results.push_back(&result.cell->value);
  return made;
}

void Rewriter::collect(Node& node, std::vector<const Node*>& seen) {
  if (std::ranges::count(seen, &node) > 0) return;
  seen.push_back(&node);
  for (const Item& argument : node.arguments) {
    if (argument.node != nullptr) collect(*argument.node, seen);
    if (argument.cell != nullptr && !argument.cell->is_pinned &&
        std::ranges::count(immediates_, argument.cell) == 0) {
      immediates_.push_back(argument.cell);
    }
  }
  if (node.meaning != nullptr) {
    left_.push_back(step(node));
    if (&node != input_.node && !node.meaning->events.empty()) ++effectful_operands_;
  } else {
    leaves_.push_back(node.results[0].cell);
  }
}

std::string Rewriter::show(const Item& item, bool with_values) const {
  if (item.cell != nullptr) {
    const bool is_shown = with_values || item.cell->is_pinned;
    return is_shown ? fmt::format("{:#x}", U128(item.cell->value)) : "_";
  }
  if (item.node == nullptr) return std::string(program_.types[item.type].name.text);
  if (item.node->meaning == nullptr) {
    const Item& leaf = item.node->results[0];
    return fmt::format("{}:{}", show(leaf, with_values), show({leaf.type}, with_values));
  }
  std::string text = fmt::format("({}", program_.terms[item.node->term].name.text);
  for (const Item& argument : item.node->arguments) text += " " + show(argument, with_values);
  return text + ")";
}

bool Rewriter::grow(RuleId root, const Instance& instance, std::mt19937_64& random) {
  given_ = {};
  answer_ = {.width = 1};
  input_ = {.node = &given_.nodes.emplace_back()};
  root_ = root;
  growth_ = &random;
  has_met_subject_ = false;
  registers_.clear();
  Frame frame(program_, root);
  frame.aim = &instance;
  const bool has_grown = match_left(frame, {&input_, 1}) && finish(frame);
  growth_ = nullptr;
  immediates_.clear();
  leaves_.clear();
  left_.clear();
  effectful_operands_ = 0;
  std::vector<const Node*> seen;
  if (has_grown) collect(*input_.node, seen);
  return has_grown && has_met_subject_;
}

bool Rewriter::rewrite() {
  made_.cells.clear();
  made_.nodes.clear();
  registers_.clear();
  right_.clear();
  has_met_subject_ = false;
  sunk_operands_ = 0;
  Frame frame(program_, root_);
  std::optional<Item> result;
  if (!program_.terms[frame.rule.term].is_multi) {
    result = call(frame.rule.term, {&input_, 1});
  } else if (match_left(frame, {&input_, 1})) {
    result = finish(frame);
  }
  output_ = result ? result->node : nullptr;
  return result && has_met_subject_ && sunk_operands_ == effectful_operands_;
}

// Patterns.

bool Rewriter::match_number(const Wide& wanted, Cell& cell) const {
  if (growth_ != nullptr && !std::exchange(cell.is_pinned, true)) cell.value = wanted;
  return cell.value == wanted;
}

bool Rewriter::match(Frame& frame, const Pattern& pattern, Item& item) {
  switch (pattern.kind) {
    case Pattern::Kind::Term: return match_term(frame, pattern, item);
    case Pattern::Kind::Constant: return item.type == program_.constants[pattern.constant].type;
    case Pattern::Kind::Boolean:
    case Pattern::Kind::Integer:
      return match_number(pattern.literal.bits(item.cell->width), *item.cell);
    case Pattern::Kind::Equal: {
      const Item& first = frame.variables[pattern.variable];
      if (growth_ != nullptr && item.type == first.type) item = first;
      if (item.cell != nullptr) return item.cell->value == first.cell->value;
      return item.node == first.node && item.type == first.type;
    }
    case Pattern::Kind::Bind: frame.variables[pattern.variable] = item; break;
    case Pattern::Kind::Class:
      if (std::ranges::count(program_.classes[pattern.type_class].members, item.type) == 0)
        return false;
      break;
    default: break;
  }
  return std::ranges::all_of(pattern.children,
                             [&](const Pattern& child) { return match(frame, child, item); });
}

bool Rewriter::match_term(Frame& frame, const Pattern& pattern, Item& item) {
  const dsl::Term& term = program_.terms[pattern.term];
  if (term.variant && item.node == nullptr) return match_number(*term.variant, *item.cell);
  if (term.variant) {
    return item.node->term == pattern.term &&
           std::ranges::equal(
               pattern.children, item.node->arguments,
               [&](const Pattern& part, Item& field) { return match(frame, part, field); });
  }
  if (term.role == Role::Sink) {
    ++frame.sinks;
    return match(frame, pattern.children[0], item);
  }
  if (term.role == Role::Typed) {
    if (!match(frame, pattern.children[1], item)) return false;
    Item type = {item.node->results.at(0).type};
    return match(frame, pattern.children[0], type);
  }
  Node& node = *item.node;
  if (growth_ != nullptr && node.meaning == nullptr && !open(frame, pattern, node)) return false;
  if (node.term != pattern.term) return false;
  for (std::size_t i = 0; i < node.meaning->types.size(); ++i)
    frame.variables[dsl::VariableId(pattern.variable.index() + i)] = {node.meaning->types[i]};
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    if (!match(frame, pattern.children[i], node.arguments[i])) return false;
  }
  return true;
}

// A growing input is taken to pass every `where`.
bool Rewriter::match_left(Frame& frame, std::span<const Item> arguments) {
  const dsl::Rule& rule = frame.rule;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Item argument = arguments[i];
    if (!match(frame, rule.arguments[i], argument)) return false;
  }
  for (const dsl::VariableId id : rule.variables.ids()) {
    const Node* node = frame.variables[id].node;
    if (const dsl::VariableId slot = rule.variables[id].type; slot && node != nullptr)
      frame.variables[slot] = {node->results.at(0).type};
  }
  if (semantics::has_types(rule)) {
    Instance instance;
    for (const dsl::VariableId slot : rule.slots) instance.push_back(frame.variables[slot].type);
    const auto found = model_.instances[frame.id].find(instance);
    if (found == model_.instances[frame.id].end()) return false;
    frame.sites = &found->second;
  }
  return std::ranges::all_of(rule.guards, [&](const dsl::Guard& guard) {
    std::optional<Item> value = evaluate(frame, guard.value);
    return value && match(frame, guard.pattern, *value);
  });
}

// Expressions.

Item Rewriter::number(const Wide& value, TypeId type) {
  const unsigned width = type ? model_.meanings.shape(type).width : 128;
  return {type, &made_.cells.emplace_back(Cell{value, width})};
}

std::optional<Item> Rewriter::call(dsl::TermId term, std::span<const Item> arguments) {
  std::vector<RuleId> rules = by_priority_[term];
  if (growth_ != nullptr) {
    std::ranges::shuffle(rules, *growth_);
    if (!has_met_subject_)
      std::ranges::partition(rules, [&](RuleId id) { return program_.rules[id].name == subject_; });
  }
  for (const RuleId id : rules) {
    Frame frame(program_, id);
    const Instance none;
    const semantics::Instances& instances = model_.instances[id];
    if (instances.empty() && semantics::has_types(frame.rule)) continue;
    if (growth_ != nullptr) {
      const auto pick = static_cast<std::ptrdiff_t>((*growth_)() % std::max(instances.size(), 1UL));
      frame.aim = instances.empty() ? &none : &std::next(instances.begin(), pick)->first;
    }
    if (match_left(frame, arguments)) return finish(frame);
  }
  return std::nullopt;
}

std::optional<Item> Rewriter::finish(Frame& frame) {
  has_met_subject_ = has_met_subject_ || frame.rule.name == subject_;
  sunk_operands_ += frame.sinks;
  return evaluate(frame, frame.rule.result);
}

std::optional<Item> Rewriter::site(Frame& frame, dsl::SiteId id) {
  const semantics::SiteCode& code = *frame.sites->at(id.index());
  if (code.value.kind == semantics::Kind::Type) return Item{code.value.type};
  Formula& values = operators_.formula(code);
  values.run([&](unsigned input, unsigned /*width*/) {
    return frame.variables[frame.rule.sites[id].inputs[input]].cell->value;
  });
  if (growth_ == nullptr && !values[code.is_defined]) return std::nullopt;
  return number(values[code.value.expr], code.key.back());
}

std::optional<Item> Rewriter::evaluate(Frame& frame, const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::Variable: return frame.variables[expression.variable];
    case Expression::Kind::Constant: return Item{program_.constants[expression.constant].type};
    case Expression::Kind::Site: return site(frame, expression.site);
    case Expression::Kind::Let: {
      const std::optional<Item> bound = evaluate(frame, expression.children[0]);
      if (!bound) return std::nullopt;
      frame.variables[expression.variable] = *bound;
      return evaluate(frame, expression.children[1]);
    }
    case Expression::Kind::Call: break;
    default:
      return number(expression.literal.bits(std::max(program_.sorts[expression.sort].width, 1U)));
  }
  std::vector<Item> arguments;
  arguments.reserve(expression.children.size());
  for (const Expression& child : expression.children) {
    const std::optional<Item> argument = evaluate(frame, child);
    if (!argument) return std::nullopt;
    arguments.push_back(*argument);
  }
  return construct(expression.term, std::move(arguments));
}

std::optional<Item> Rewriter::construct(dsl::TermId id, std::vector<Item> arguments) {
  const dsl::Term& term = program_.terms[id];
  if (term.variant && !program_.result_sort(id).has_fields) return number(*term.variant);
  if (term.variant)
    return Item{.node = &made_.nodes.emplace_back(Node{id, nullptr, std::move(arguments), {}})};
  if (term.has_rules) {
    constexpr unsigned max_depth = 200;
    if (++depth_ > max_depth) throw Failure("the rules call each other without end");
    const std::optional<Item> result = call(id, arguments);
    --depth_;
    return result;
  }
  if (term.op) {
    const Meaning& meaning = meaning_for(term, arguments);
    return emit(meaning, std::move(arguments));
  }
  if (term.role == Role::Subsume || term.role == Role::Typed) return arguments.back();
  if (term.role == Role::Registers) {
    Item& held = registers_[arguments[0].node];
    if (held.node == nullptr) held = emit(operators_.registers(arguments[0].type), arguments);
    return held;
  }
  if (term.role == Role::Result || term.role == Role::Results) {
    Node& node = made_.nodes.emplace_back();
    for (const Item& part : arguments) {
      if (part.node != nullptr)
        std::ranges::copy(part.node->results, std::back_inserter(node.results));
    }
    if (term.role == Role::Result)
      node.results = {node.results.at(bits::small(arguments[0].cell->value))};
    return Item{node.results[0].type, nullptr, &node};
  }
  if (term.result == program_.bool_sort) return Item{{}, &answer_};
  if (program_.result_sort(id).kind == SortKind::Value) {
    std::vector<TypeId> types;
    std::ranges::transform(arguments, std::back_inserter(types), &Item::type);
    return emit(operators_.constructed(id, types), std::move(arguments));
  }
  throw Failure(fmt::format("only a host can run '{}'", term.name.text));
}

const Meaning& Rewriter::meaning_for(const dsl::Term& term, std::span<const Item> arguments) const {
  using Parameter = dsl::Operator::Parameter;
  for (const Meaning& meaning : model_.meanings.of(term.op)) {
    const auto suits = [&](const Parameter& parameter, const Item& argument) {
      return parameter.kind == Parameter::Kind::Immediate ||
             meaning.type(*parameter.type) == argument.type;
    };
    if (std::ranges::equal(program_.operators[term.op].parameters, arguments, suits))
      return meaning;
  }
  throw Failure(fmt::format("a rule that was checked builds an ill-typed '{}'", term.name.text));
}

Item Rewriter::emit(const Meaning& meaning, std::vector<Item> arguments) {
  const dsl::TermId term = meaning.op ? program_.operators[meaning.op].term : dsl::TermId();
  Node& node = made_.nodes.emplace_back(Node{term, &meaning, std::move(arguments), {}});
  for (const semantics::Value& result : meaning.results)
    node.results.push_back(number(0, result.type));
  right_.push_back(step(node));
  return {node.results.empty() ? TypeId() : node.results[0].type, nullptr, &node};
}

}  // namespace skerry::oracle
