#include "runtime/rise/evaluator.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>

namespace skerry::rise {
namespace {

using Kind = Type::Kind;

struct Value {
  using Parts = std::vector<Value>;
  using Function = std::function<Value(const Value&)>;

  std::uint64_t number = 0;
  std::shared_ptr<const Parts> parts{};  // Of an array, a vector or a pair.
  std::shared_ptr<const Function> function{};

  const Value& operator[](std::size_t i) const { return (*parts)[i]; }
  Value operator()(const Value& argument) const { return (*function)(argument); }
  std::size_t size() const { return parts ? parts->size() : 0; }
};

struct Scope {
  Value value;
  TypeId type;
  std::shared_ptr<const Scope> outer;
};

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  a = (a ^ (a >> 31)) * 0x9e3779b97f4a7c15 + b + 1;
  a = (a ^ (a >> 29)) * 0xbf58476d1ce4e5b9;
  return a ^ (a >> 32);
}

class Evaluator {
 public:
  Evaluator(const Terms& terms, const Sizes& sizes, std::uint64_t seed)
      : terms_(terms), sizes_(sizes), seed_(seed) {}

  // Throws the `Comparison` if it is decided early.
  std::uint64_t observe(TermId id) { return digest(evaluate(id, nullptr), terms_[id].type); }

 private:
  static constexpr std::size_t max_steps = 6'000'000;

  void spend(std::size_t steps) {
    if ((steps_ += steps) > max_steps) throw Comparison::TooLarge;
  }

  std::size_t length(TypeId array) const {
    const std::optional<std::uint64_t> value = terms_[terms_[array].first].length.at(sizes_);
    if (!value) throw Comparison::TooLarge;
    return *value;
  }

  Value tabulate(std::size_t count, const auto& element) {
    spend(count);
    Value::Parts parts;
    parts.reserve(count);
    for (std::size_t i = 0; i < count; ++i) parts.push_back(element(i));
    return {.parts = std::make_shared<Value::Parts>(std::move(parts))};
  }

  Value pair(const Value& first, const Value& second) {
    return tabulate(2, [&](std::size_t i) { return i == 0 ? first : second; });
  }

  static Value closure(Value::Function function) {
    return {.function = std::make_shared<Value::Function>(std::move(function))};
  }

  Value random(TypeId id, std::uint64_t seed) {
    const Type type = terms_[id];
    if (type.kind == Kind::F32) return {seed};
    if (type.kind == Kind::Index) return {seed % length(id)};
    if (type.kind == Kind::Pair)
      return pair(random(type.first, mix(seed, 0)), random(type.second, mix(seed, 1)));
    if (type.kind != Kind::Function)
      return tabulate(length(id), [&](std::size_t i) { return random(type.second, mix(seed, i)); });
    return closure([=, this](const Value& argument) {
      return random(type.second, mix(seed, digest(argument, type.first)));
    });
  }

  // A function is known by its result on one random argument.
  std::uint64_t digest(const Value& value, TypeId id) {
    const Type type = terms_[id];
    spend(1);
    if (type.kind == Kind::Function)
      return digest(value(random(type.first, mix(seed_, id.index()))), type.second);
    std::uint64_t sum = mix(value.number, value.size());
    for (std::size_t i = 0; i < value.size(); ++i)
      sum =
          mix(sum, digest(value[i], type.kind == Kind::Pair && i == 0 ? type.first : type.second));
    return sum;
  }

  Value variable(const Term& term, const Scope* scope) {
    std::uint32_t index = term.immediate;
    for (; scope != nullptr && index > 0; --index) scope = scope->outer.get();
    if (scope != nullptr && scope->type != term.type) throw Comparison::Different;
    if (scope != nullptr) return scope->value;
    const std::uint64_t seed = mix(mix(~seed_, index), term.type.index());
    if (!free_.contains(seed)) free_.emplace(seed, random(term.type, seed));
    return free_.at(seed);
  }

  Value evaluate(TermId id, const std::shared_ptr<const Scope>& scope) {
    const Term term = terms_[id];
    spend(1);
    if (term.opcode == Opcode::var) return variable(term, scope.get());
    if (term.opcode == Opcode::lit) {
      if (terms_[term.type].kind == Kind::F32) return {term.immediate};
      return tabulate(length(term.type), [&](std::size_t) { return Value{term.immediate}; });
    }
    if (term.opcode == Opcode::app)
      return evaluate(term.operands[0], scope)(evaluate(term.operands[1], scope));
    if (term.opcode != Opcode::lam) return curry(term, {}, 0);
    return closure([=, this, parameter = terms_[term.type].first](const Value& argument) {
      return evaluate(term.operands[0], std::make_shared<Scope>(Scope{argument, parameter, scope}));
    });
  }

  Value curry(const Term& primitive, const std::array<Value, 3>& given, unsigned count) {
    if (count == parameter_count(primitive.opcode))
      return run(primitive, given[0], given[1], given[2]);
    return closure([=, this](const Value& argument) {
      std::array<Value, 3> more = given;
      more[count] = argument;
      return curry(primitive, more, count + 1);
    });
  }

  Value transposed(const Value& rows) {
    return tabulate(rows[0].size(), [&](std::size_t i) {
      return tabulate(rows.size(), [&](std::size_t j) { return rows[j][i]; });
    });
  }

  Value run(const Term& term, const Value& a, const Value& b, const Value& c) {
    switch (term.opcode) {
      using enum Opcode;
      case add:
      case mul:
        if (!a.parts) return {term.opcode == add ? a.number + b.number : a.number * b.number};
        return tabulate(a.size(), [&](std::size_t i) { return run(term, a[i], b[i], c); });
      case fst: return a[0];
      case snd: return a[1];
      case map:
      case map_par: return tabulate(b.size(), [&](std::size_t i) { return a(b[i]); });
      case reduce:
      case fold:
      case fold_unroll:
        return std::accumulate(c.parts->begin(), c.parts->end(), b,
                               [&](const Value& sum, const Value& next) { return a(sum)(next); });
      case generate:
        return tabulate(length(terms_[term.type].second), [&](std::size_t i) { return a({i}); });
      case zip: return transposed(pair(a, b));
      case unzip:
      case transpose: return transposed(a);
      case split:
      case as_vector:
        return tabulate(a.size() / term.immediate, [&](std::size_t i) {
          return tabulate(term.immediate, [&](std::size_t j) { return a[i * term.immediate + j]; });
        });
      case join:
      case as_scalar:
        return tabulate(a.size() * a[0].size(),
                        [&](std::size_t i) { return a[i / a[0].size()][i % a[0].size()]; });
      case bind: return b(a);
      default: return a;
    }
  }

  const Terms& terms_;
  Sizes sizes_;
  std::uint64_t seed_;
  boost::unordered_flat_map<std::uint64_t, Value> free_;
  std::size_t steps_ = 0;
};

}  // namespace

Comparison compare(const Terms& terms, TermId left, TermId right, std::uint64_t seed) {
  if (terms[left].type != terms[right].type) return Comparison::Different;
  Sizes sizes;
  sizes.fill(1);
  std::vector<Length> lengths;
  for (const TermId side : {left, right})
    terms.each_length(side, [&](TypeId id) { lengths.push_back(terms[id].length); });
  for (std::size_t i = 0; i < max_symbols; ++i) {
    for (const Length& length : lengths) {
      if (length.powers[i] > 0) sizes[i] = std::lcm(sizes[i], length.denominator);
      if (sizes[i] > std::uint64_t{1} << 20) return Comparison::TooLarge;
    }
    // A loop of one round would hide a wrong order.
    sizes[i] *= 2 + (i + seed) % 3 / 2;
  }
  try {
    Evaluator evaluator(terms, sizes, seed);
    return evaluator.observe(left) == evaluator.observe(right) ? Comparison::Equal
                                                               : Comparison::Different;
  } catch (const Comparison outcome) {
    return outcome;
  }
}

}  // namespace skerry::rise
