#include "compiler/match/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <numeric>
#include <set>

#include "support/choices.hpp"

namespace skerry::match {
namespace {

using dsl::Expression;
using dsl::Pattern;
using dsl::Sort;
using Kind = Binding::Kind;
using Parameter = dsl::Operator::Parameter;

constexpr std::size_t max_orders = 1024;

struct Hash {
  static std::size_t mix(std::size_t seed, U128 number, const Few<BindingId>& ids) {
    boost::hash_combine(seed, static_cast<std::uint64_t>(number));
    boost::hash_combine(seed, static_cast<std::uint64_t>(number >> 64));
    for (const BindingId id : ids) boost::hash_combine(seed, id.index());
    return seed;
  }
  std::size_t operator()(const Binding& b) const {
    const std::size_t seed = std::size_t{b.term.index() ^ b.rule.index()} << 32 | b.index << 8 |
                             static_cast<unsigned>(b.kind);
    return mix(seed, b.number, b.inputs);
  }
  std::size_t operator()(const Test& test) const {
    return mix(static_cast<std::size_t>(test.kind), test.value, test.bindings);
  }
};

class Interner {
 public:
  explicit Interner(Rows& rows) : rows_(rows) {}

  // `guard` is the test that makes the binding valid. Without one, it is valid when its inputs are.
  BindingId add(Binding binding, TestId guard = {}) {
    const auto [entry, added] = bindings_.emplace(binding, rows_.bindings.size());
    if (!added) return entry->second;
    Rows::Needs needs = combine(binding.inputs);
    if (guard) needs.tests = {guard};
    needs.is_computed =
        needs.is_computed || binding.kind == Kind::Call || binding.kind >= Kind::Site;
    needs_.add(std::move(needs));
    return rows_.bindings.add(std::move(binding));
  }

  TestId add(Test test) {
    const auto [entry, added] = tests_.emplace(test, rows_.tests.size());
    if (!added) return entry->second;
    rows_.needs.add(combine(test.bindings));
    if (test.kind == Test::Kind::Present) needs_[test.bindings[0]].tests = {entry->second};
    return rows_.tests.add(std::move(test));
  }

 private:
  Rows::Needs combine(const Few<BindingId>& inputs) const {
    Rows::Needs all;
    for (const BindingId input : inputs) {
      all.is_computed = all.is_computed || needs_[input].is_computed;
      for (const TestId test : needs_[input].tests) {
        if (std::ranges::count(all.tests, test) == 0) all.tests.push_back(test);
      }
    }
    return all;
  }

  Rows& rows_;
  Store<BindingId, Rows::Needs> needs_;
  boost::unordered_flat_map<Binding, BindingId, Hash> bindings_;
  boost::unordered_flat_map<Test, TestId, Hash> tests_;
};

// Makes one row of a rule: `orders` says which commutative operators are swapped.
class RowBuilder {
 public:
  RowBuilder(const dsl::Program& program, const semantics::Instances& instances, Rows& rows,
             Interner& interner, dsl::RuleId id, Choices& orders, Origins* origins)
      : program_(program),
        instances_(instances),
        rule_(program.rules[id]),
        rows_(rows),
        interner_(interner),
        orders_(orders),
        origins_(origins),
        row_{id, rule_.priority, {}, Store<dsl::VariableId, BindingId>(rule_.variables.size()), {},
             {}} {}

  // Returns nothing if the row can never match.
  std::optional<Row> build() {
    for (std::uint32_t i = 0; i < rule_.arguments.size(); ++i) {
      const Pattern& argument = rule_.arguments[i];
      match(argument, interner_.add({.kind = Kind::Argument, .sort = argument.sort, .index = i}));
    }
    for (const dsl::Guard& guard : rule_.guards) match(guard.pattern, compute(guard.value));
    dsl::walk(rule_.result, [&](const Expression& expression) {
      if (expression.site) require_defined(expression.site);
    });
    spread_equalities();
    require_proved_types();
    // Whatever can be tested without calling anything is tested first.
    std::ranges::stable_partition(row_.tests,
                                  [&](TestId id) { return !rows_.needs[id].is_computed; });
    if (is_impossible_) return std::nullopt;
    return std::move(row_);
  }

 private:
  const Binding& binding(BindingId id) const { return rows_.bindings[id]; }

  static bool is_answer(const Test& test) {
    return test.kind == Test::Kind::Case || test.kind == Test::Kind::Constant;
  }

  // What the row has said that a binding is.
  TestId answer(BindingId subject) const {
    const auto found = std::ranges::find_if(row_.tests, [&](TestId id) {
      return is_answer(rows_.tests[id]) && rows_.tests[id].bindings[0] == subject;
    });
    return found == row_.tests.end() ? TestId() : *found;
  }

  TestId require(Test test) {
    const TestId earlier = is_answer(test) ? answer(test.bindings[0]) : TestId();
    const TestId id = interner_.add(std::move(test));
    if (earlier && earlier != id) is_impossible_ = true;
    if (std::ranges::find(row_.tests, id) == row_.tests.end()) row_.tests.push_back(id);
    if (origins_ != nullptr) origins_->emplace(id, at_);
    return id;
  }

  TestId require_case(BindingId subject, U128 value) {
    return require({Test::Kind::Case, {subject}, value});
  }

  BindingId present(Binding made) {
    const bool is_tested = made.kind == Kind::Node || can_be_absent(program_, made);
    const BindingId id = interner_.add(std::move(made));
    if (is_tested) require({Test::Kind::Present, {id}});
    return id;
  }

  // Types.

  std::uint64_t bit(dsl::TypeId type) const {
    return std::uint64_t{1} << (type ? program_.types[type].ordinal : 0);
  }

  void restrict_type(BindingId type, std::uint64_t mask) {
    const auto [entry, added] = masks_.emplace(type, mask);
    entry->second &= mask;
    if (origins_ != nullptr) restricted_at_.emplace(type, at_);
  }

  BindingId fixed_type(dsl::TypeId type) {
    const dsl::SortId sort = program_.irs[program_.types[type].ir].type_sort;
    return interner_.add({.kind = Kind::Type, .sort = sort, .index = type.index()});
  }

  BindingId ask_type(BindingId value) {
    const dsl::SortId sort = program_.irs[program_.sorts[binding(value).sort].ir].type_sort;
    return interner_.add({.kind = Kind::TypeOf, .sort = sort, .inputs = {value}});
  }

  // The host's nodes are well typed, so types that a signature makes equal share one binding.
  BindingId type_of(BindingId value) {
    const Binding operand = binding(value);
    if (operand.kind != Kind::Operand) return ask_type(value);
    const dsl::Operator& op = program_.operators[program_.terms[operand.term].op];
    return type_in(op, operand.inputs[0],
                   op.parameters[operand.index].type.value_or(dsl::TypeReference()));
  }

  BindingId type_in(const dsl::Operator& op, BindingId node, const dsl::TypeReference& type) {
    if (type.fixed) return fixed_type(type.fixed);
    if (op.node_type == type) return type_of(binding(node).inputs[0]);
    const auto carrier = std::ranges::find_if(op.parameters, [&](const Parameter& parameter) {
      return parameter.kind == Parameter::Kind::Operand && parameter.type == type;
    });
    return ask_type(parameter(op, node, carrier - op.parameters.begin()));
  }

  BindingId slot(dsl::VariableId id) {
    for (const dsl::VariableId value : rule_.variables.ids()) {
      if (!row_.variables[id] && rule_.variables[value].type == id) {
        row_.variables[id] = type_of(row_.variables[value]);
      }
    }
    return row_.variables[id];
  }

  // The matcher fires only at the types that were proved.
  void require_proved_types() {
    at_ = rule_.location;
    if (has_instances()) restrict_to_instances();
    for (const auto& [type, mask] : masks_) {
      if (origins_ != nullptr) at_ = restricted_at_[type];
      if (mask == 0) is_impossible_ = true;
      if (binding(type).kind == Kind::Type) {
        is_impossible_ = is_impossible_ || (mask & bit(dsl::TypeId(binding(type).index))) == 0;
      } else if (std::has_single_bit(mask)) {
        require_case(type, std::countr_zero(mask));
      } else {
        require({Test::Kind::TypeIn, {type}, mask});
      }
    }
    at_ = rule_.location;
    if (!tuples_.tuples.empty()) require(std::move(tuples_));
  }

  bool has_instances() const { return semantics::has_types(rule_); }

  void restrict_to_instances() {
    is_impossible_ = is_impossible_ || instances_.empty();
    std::vector<std::size_t> columns;
    std::set<BindingId> seen;
    std::size_t product = 1;
    for (std::size_t i = 0; i < rule_.slots.size(); ++i) {
      const BindingId type = slot(rule_.slots[i]);
      if (!seen.insert(type).second) continue;
      std::uint64_t mask = 0;
      for (const auto& entry : instances_) mask |= bit(entry.first[i]);
      restrict_type(type, mask);
      if (std::popcount(mask) < 2) continue;
      product = std::min(product * std::popcount(mask), instances_.size() + 1);
      columns.push_back(i);
      tuples_.bindings.push_back(type);
    }
    std::set<std::vector<unsigned>> tuples;
    for (const auto& entry : instances_) {
      std::vector<unsigned> tuple;
      tuple.reserve(columns.size());
      for (const std::size_t i : columns) tuple.push_back(std::countr_zero(bit(entry.first[i])));
      tuples.insert(std::move(tuple));
    }
    if (tuples.size() < product) tuples_.tuples.assign(tuples.begin(), tuples.end());
  }

  // Patterns.

  void match(const Pattern& pattern, BindingId subject) {
    at_ = pattern.location;
    switch (pattern.kind) {
      case Pattern::Kind::Term: match_term(pattern, subject); return;
      case Pattern::Kind::Equal: require_equal(row_.variables[pattern.variable], subject); return;
      case Pattern::Kind::Boolean:
      case Pattern::Kind::Integer: match_literal(pattern, subject); return;
      case Pattern::Kind::Constant:
        if (const dsl::TypeId type = program_.constants[pattern.constant].type) {
          restrict_type(subject, bit(type));
        } else {
          require({Test::Kind::Constant, {subject, constant(pattern.constant)}});
        }
        return;
      case Pattern::Kind::Class: {
        std::uint64_t mask = 0;
        for (const dsl::TypeId type : program_.classes[pattern.type_class].members)
          mask |= bit(type);
        restrict_type(subject, mask);
        break;
      }
      case Pattern::Kind::Bind: row_.variables[pattern.variable] = subject; break;
      default: break;
    }
    for (const Pattern& child : pattern.children) match(child, subject);
  }

  void require_equal(BindingId a, BindingId b) {
    if (a != b) require({Test::Kind::Equal, {std::min(a, b), std::max(a, b)}});
  }

  // Where one of two equal values is a known number or variant, the other is tested for that
  // instead, and their fields are compared. Such tests are cheaper, and tell more rules apart.
  void spread_equalities() {
    for (std::size_t i = 0; i < row_.tests.size() && !is_impossible_; ++i) {
      const Test& test = rows_.tests[row_.tests[i]];
      if (test.kind != Test::Kind::Equal) continue;
      const auto [a, b] = std::pair(test.bindings[0], test.bindings[1]);
      if (origins_ != nullptr) at_ = (*origins_)[row_.tests[i]];
      if (!spread(a, b) && !spread(b, a)) continue;
      row_.tests.erase(row_.tests.begin() + static_cast<std::ptrdiff_t>(i));
      spread_equalities();
      return;
    }
  }

  bool spread(BindingId known, BindingId other) {
    const Sort& sort = program_.sorts[binding(known).sort];
    const TestId guard = answer(known);
    TestId other_guard;
    if (guard) {
      Test same = rows_.tests[guard];
      same.bindings[0] = other;
      other_guard = require(std::move(same));
      if (!sort.has_fields || rows_.tests[guard].kind != Test::Kind::Case) return true;
    } else if (std::ranges::count(row_.opened, known) > 0) {
      row_.opened.push_back(other);
    } else {
      return false;
    }
    const dsl::TermId variant =
        sort.variants[guard ? static_cast<std::size_t>(rows_.tests[guard].value) : 0];
    for (std::uint32_t i = 0; i < program_.terms[variant].parameters.size(); ++i) {
      const BindingId first = field(variant, i, known, guard);
      require_equal(first, field(variant, i, other, other_guard));
    }
    return true;
  }

  BindingId field(dsl::TermId variant, std::uint32_t index, BindingId whole, TestId guard) {
    const dsl::SortId sort = program_.terms[variant].parameters[index];
    return interner_.add({Kind::Field, sort, variant, {}, index, 0, {whole}}, guard);
  }

  void match_literal(const Pattern& pattern, BindingId subject) {
    const Sort& sort = program_.sorts[pattern.sort];
    if (sort.kind == Sort::Kind::Primitive && sort.width == 0) {
      require({Test::Kind::Constant, {subject, literal(pattern.sort, pattern.literal)}});
      return;
    }
    if (pattern.literal.negative) {
      const Binding immediate = binding(subject);
      const dsl::Operator& op = program_.operators[program_.terms[immediate.term].op];
      const auto reference = op.parameters[immediate.index].type.value_or(dsl::TypeReference());
      const BindingId type = type_in(op, immediate.inputs[0], reference);
      subject =
          interner_.add({.kind = Kind::Signed, .sort = pattern.sort, .inputs = {subject, type}});
    }
    require_case(subject, pattern.literal.bits(128));
  }

  void match_term(const Pattern& pattern, BindingId subject) {
    const dsl::Term& term = program_.terms[pattern.term];
    const std::vector<Pattern>& children = pattern.children;
    if (term.op) {
      match_operator(pattern, subject);
    } else if (term.role == dsl::Role::Typed) {
      match(children[0], type_of(subject));
      match(children[1], subject);
    } else if (term.role == dsl::Role::Sink) {
      match(children[0], subject);
      at_ = pattern.location;
      require_case(
          interner_.add({.kind = Kind::Sinkable, .sort = program_.bool_sort, .inputs = {subject}}),
          1);
      row_.sunk.push_back(subject);
    } else if (term.variant) {
      const bool is_enum = program_.sorts[term.result].kind == Sort::Kind::Enum;
      const TestId guard = is_enum ? require_case(subject, *term.variant) : TestId();
      if (!is_enum) row_.opened.push_back(subject);
      for (std::uint32_t i = 0; i < children.size(); ++i)
        match(children[i], field(pattern.term, i, subject, guard));
    } else {
      const dsl::SortId sort = children.size() == 1 ? term.parameters[0] : dsl::SortId();
      const BindingId parts = present({Kind::Extract, sort, pattern.term, {}, 0, 0, {subject}});
      for (std::uint32_t i = 0; i < children.size(); ++i) {
        match(children[i],
              sort ? parts
                   : interner_.add(
                         {Kind::Part, term.parameters[i], pattern.term, {}, i, 0, {parts}}));
      }
    }
  }

  TestId opcode_test(const dsl::Operator& op, BindingId node) {
    const dsl::SortId sort = program_.irs[op.ir].value_sort;
    return interner_.add({Test::Kind::Case,
                          {interner_.add({.kind = Kind::Opcode, .sort = sort, .inputs = {node}})},
                          op.ordinal});
  }

  BindingId parameter(const dsl::Operator& op, BindingId node, std::size_t index) {
    const Parameter& parameter = op.parameters[index];
    if (parameter.kind == Parameter::Kind::Type)
      return type_in(op, node, parameter.type.value_or(dsl::TypeReference()));
    const Kind kind = parameter.kind == Parameter::Kind::Operand ? Kind::Operand : Kind::Immediate;
    const dsl::SortId sort = program_.terms[op.term].parameters[index];
    return interner_.add({kind, sort, op.term, {}, static_cast<std::uint32_t>(index), 0, {node}},
                         opcode_test(op, node));
  }

  void match_operator(const Pattern& pattern, BindingId subject) {
    const dsl::Operator& op = program_.operators[program_.terms[pattern.term].op];
    const BindingId node = present({.kind = Kind::Node, .sort = pattern.sort, .inputs = {subject}});
    require(rows_.tests[opcode_test(op, node)]);
    Few<BindingId> known;  // What a swap computes its immediates from.
    for (unsigned i = 0; i < op.variables.size(); ++i) {
      known.push_back(type_in(op, node, {{}, i}));
      row_.variables[dsl::VariableId(pattern.variable.index() + i)] = known.back();
    }
    std::vector<BindingId> arguments;
    for (std::size_t i = 0; i < op.parameters.size(); ++i) {
      arguments.push_back(parameter(op, node, i));
      if (op.parameters[i].kind == Parameter::Kind::Immediate) known.push_back(arguments.back());
    }
    if (op.commutation && orders_.choose(2) == 1) {
      std::swap(arguments[op.commutation->left], arguments[op.commutation->right]);
      for (const auto& [index, change] : op.commutation->changes) {
        const dsl::SortId sort = binding(arguments[index]).sort;
        arguments[index] = interner_.add({Kind::Swapped, sort, op.term, {}, index, 0, known});
      }
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) match(pattern.children[i], arguments[i]);
  }

  // The expressions of guards.

  BindingId literal(dsl::SortId sort, const dsl::Literal& value) {
    return interner_.add({.kind = Kind::Literal,
                          .sort = sort,
                          .index = value.negative ? 1U : 0U,
                          .number = value.magnitude});
  }

  BindingId constant(dsl::ConstantId id) {
    const dsl::Constant& constant = program_.constants[id];
    if (constant.type) return fixed_type(constant.type);
    return interner_.add({.kind = Kind::Constant, .sort = constant.sort, .index = id.index()});
  }

  BindingId site(Kind kind, dsl::SiteId id) {
    const dsl::Site& site = rule_.sites[id];
    Binding made = {
        kind, kind == Kind::Site ? site.sort : program_.bool_sort, {}, row_.rule, id.index()};
    for (const std::size_t position : deciding_slots(instances_, id))
      made.inputs.push_back(slot(rule_.slots[position]));
    for (const dsl::VariableId input : site.inputs) {
      if (!program_.sorts[rule_.variables[input].sort].ir)
        made.inputs.push_back(row_.variables[input]);
    }
    return interner_.add(std::move(made));
  }

  void require_defined(dsl::SiteId id) {
    const bool always = std::ranges::all_of(instances_, [&](const auto& entry) {
      const semantics::SiteCode& code = *entry.second[id.index()];
      return code.graph.is(code.is_defined, 1);
    });
    at_ = rule_.sites[id].location;
    if (!always) require_case(site(Kind::Defined, id), 1);
  }

  BindingId compute(const Expression& expression) {
    switch (expression.kind) {
      case Expression::Kind::Variable: return row_.variables[expression.variable];
      case Expression::Kind::Constant: return constant(expression.constant);
      case Expression::Kind::Site:
        require_defined(expression.site);
        return site(Kind::Site, expression.site);
      case Expression::Kind::Let:
        row_.variables[expression.variable] = compute(expression.children[0]);
        return compute(expression.children[1]);
      case Expression::Kind::Call: break;
      default: return literal(expression.sort, expression.literal);
    }
    const dsl::Term& term = program_.terms[expression.term];
    Binding made = {term.variant ? Kind::Make : Kind::Call, expression.sort, expression.term};
    for (const Expression& child : expression.children) made.inputs.push_back(compute(child));
    at_ = expression.location;
    return term.is_builtin() ? made.inputs.back() : present(std::move(made));
  }

  const dsl::Program& program_;
  const semantics::Instances& instances_;
  const dsl::Rule& rule_;
  Rows& rows_;
  Interner& interner_;
  Choices& orders_;
  Origins* origins_;
  Location at_;  // What is being matched or computed.
  std::map<BindingId, Location> restricted_at_;
  Row row_;
  std::map<BindingId, std::uint64_t> masks_;
  Test tuples_ = {Test::Kind::Types, {}};
  bool is_impossible_ = false;
};

}  // namespace

bool can_be_absent(const dsl::Program& program, const Binding& binding) {
  if (binding.kind != Kind::Extract && binding.kind != Kind::Call) return false;
  const dsl::Term& term = program.terms[binding.term];
  return term.is_multi || (binding.kind == Kind::Extract ? !term.is_infallible : term.is_partial);
}

std::vector<std::size_t> deciding_slots(const semantics::Instances& instances, dsl::SiteId site) {
  std::vector<std::size_t> kept(instances.empty() ? 0 : instances.begin()->first.size());
  std::iota(kept.begin(), kept.end(), 0);
  // Later slots go first: a guard runs before the slots of later guards have values.
  for (std::size_t dropped = kept.size(); dropped-- > 0;) {
    std::vector<std::size_t> rest = kept;
    std::erase(rest, dropped);
    std::map<semantics::Instance, const semantics::SiteKey*> keys;
    const bool still_decides = std::ranges::all_of(instances, [&](const auto& entry) {
      semantics::Instance part;
      for (const std::size_t i : rest) part.push_back(entry.first[i]);
      const semantics::SiteKey& key = entry.second[site.index()]->key;
      return *keys.emplace(std::move(part), &key).first->second == key;
    });
    if (still_decides) kept = std::move(rest);
  }
  return kept;
}

Rows flatten(const dsl::Program& program, const semantics::Model& model, dsl::TermId term,
             Store<RowId, Origins>* origins) {
  Rows rows;
  rows.term = term;
  Interner interner(rows);
  std::vector<dsl::RuleId> order = program.terms[term].rules;
  std::ranges::stable_sort(order, std::greater(),
                           [&](dsl::RuleId id) { return program.rules[id].priority; });
  rows.rows.reserve(order.size());
  for (const dsl::RuleId id : order) {
    const dsl::Rule& rule = program.rules[id];
    if (semantics::has_types(rule) && model.instances[id].empty()) continue;
    // Swapping the operands of a symmetric pattern gives the same tests again.
    std::set<std::vector<TestId>> seen;
    Choices orders;
    std::size_t count = 0;
    do {
      if (++count > max_orders) {
        throw Mistake{rule.location,
                      fmt::format("this rule's commutative operators exceed the limit of {} orders",
                                  max_orders)};
      }
      Origins places;
      std::optional<Row> row = RowBuilder(program, model.instances[id], rows, interner, id, orders,
                                          origins != nullptr ? &places : nullptr)
                                   .build();
      if (!row) continue;
      std::vector<TestId> tests = row->tests;
      std::ranges::sort(tests);
      if (!seen.insert(std::move(tests)).second) continue;
      rows.rows.add(std::move(*row));
      if (origins != nullptr) origins->add(std::move(places));
    } while (orders.advance());
    if (seen.empty()) rows.contradictory.push_back(id);
  }
  if (rows.contradictory.empty()) return rows;
  // Some choices among a rule's `or` patterns may contradict each other, as long as one does not.
  std::set<const dsl::RuleSyntax*> possible;
  for (const Row& row : rows.rows) possible.insert(program.rules[row.rule].syntax);
  std::erase_if(rows.contradictory,
                [&](dsl::RuleId id) { return possible.contains(program.rules[id].syntax); });
  return rows;
}

}  // namespace skerry::match
