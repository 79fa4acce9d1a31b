#include "runtime/rise/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace skerry::rise {
namespace {

using Kind = Type::Kind;

constexpr std::uint64_t max_number = std::uint64_t{1} << 31;
constexpr std::uint32_t max_size = 1U << 30;
constexpr std::size_t line_width = 100;

std::string length_text(const Length& length, const std::vector<std::string>& symbols) {
  const auto product = [&](std::uint64_t number, int sign) {
    std::vector<std::string> factors;
    for (std::size_t i = 0; i < symbols.size(); ++i)
      factors.insert(factors.end(), std::max(0, sign * length.powers[i]), symbols[i]);
    if (number != 1 || factors.empty()) factors.push_back(std::to_string(number));
    return factors.size() == 1 ? factors[0] : fmt::format("(* {})", fmt::join(factors, " "));
  };
  const std::string above = product(length.numerator, 1);
  const std::string below = product(length.denominator, -1);
  return below == "1" ? above : fmt::format("(/ {} {})", above, below);
}

}  // namespace

std::optional<Length> Length::times(const Length& other) const {
  Length out = {numerator * other.numerator, denominator * other.denominator};
  const std::uint64_t common = std::gcd(out.numerator, out.denominator);
  out.numerator /= common;
  out.denominator /= common;
  for (std::size_t i = 0; i < max_symbols; ++i) {
    out.powers[i] = powers[i] + other.powers[i];
    if (std::abs(out.powers[i]) > 31) return std::nullopt;
  }
  if (std::max(out.numerator, out.denominator) > max_number) return std::nullopt;
  return out;
}

std::optional<Length> Length::over(const Length& other) const {
  Length inverse = {other.denominator, other.numerator};
  std::ranges::transform(other.powers, inverse.powers.begin(), std::negate());
  return times(inverse);
}

std::optional<std::uint64_t> Length::at(const Sizes& sizes) const {
  std::optional<Length> value = Length{numerator, denominator};
  for (std::size_t i = 0; i < max_symbols; ++i) {
    for (int round = 0; value && round < std::abs(powers[i]); ++round) {
      if (sizes[i] == 0 || sizes[i] > max_number) return std::nullopt;
      value = powers[i] > 0 ? value->times({sizes[i]}) : value->over({sizes[i]});
    }
  }
  return value && value->denominator == 1 ? std::optional(value->numerator) : std::nullopt;
}

std::size_t hash_value(const Type& type) {
  const Length& length = type.length;
  return boost::hash_value(std::tuple(type.kind, type.first, type.second, length.numerator,
                                      length.denominator, length.powers));
}

std::size_t hash_value(const Term& term) {
  return boost::hash_value(std::tuple(term.opcode, term.immediate, term.type, term.operands));
}

unsigned parameter_count(Opcode primitive) {
  using enum Opcode;
  if (primitive == reduce || primitive == fold || primitive == fold_unroll) return 3;
  constexpr std::array binary = {add, mul, map, map_par, zip, bind};
  return std::ranges::count(binary, primitive) > 0 ? 2 : 1;
}

TypeId Terms::add_type(const Type& type) {
  const auto [entry, is_new] = type_ids_.try_emplace(type);
  if (is_new) {
    const unsigned inner =
        std::max(type.first ? rank(type.first) : 0, type.second ? rank(type.second) : 0);
    entry->second = types_.add({type, inner + (type.kind == Kind::Array ? 1 : 0)});
  }
  return entry->second;
}

bool Terms::matches(TypeId pattern, TypeId type) const {
  if (pattern == type) return true;
  const Type& wanted = types_[pattern].type;
  const Type& given = types_[type].type;
  return wanted.kind == Kind::Any ||
         (wanted.kind == given.kind && wanted.kind != Kind::Length &&
          matches(wanted.first, given.first) && matches(wanted.second, given.second));
}

std::string Terms::text(TypeId id) const {
  constexpr std::array names = {"_", "", "f32", "index", "vector", "array", "pair", "fn"};
  const Type type = (*this)[id];
  const char* name = names[static_cast<std::size_t>(type.kind)];
  if (type.kind == Kind::Length) return length_text(type.length, symbols);
  if (!type.first) return name;
  return fmt::format("({} {}{})", name, text(type.first),
                     type.second ? " " + text(type.second) : "");
}

TermId Terms::add(const Term& term) {
  const auto [entry, is_new] = term_ids_.try_emplace(term);
  if (!is_new) return entry->second;
  TermEntry added = {term, 1, term.opcode == Opcode::var ? term.immediate + 1 : 0};
  for (std::size_t i = 0; i < arity(term.opcode); ++i) {
    added.size = std::min(added.size + size(term.operands[i]), max_size);
    added.reach = std::max(added.reach, terms_[term.operands[i]].reach);
  }
  if (term.opcode == Opcode::lam && added.reach > 0) --added.reach;
  return entry->second = terms_.add(added);
}

bool Terms::mentions(TermId id, std::uint32_t index) const {
  const auto& [term, size, reach] = terms_[id];
  if (reach <= index + 1) return reach == index + 1;
  if (term.opcode == Opcode::lam) return mentions(term.operands[0], index + 1);
  return term.opcode == Opcode::app &&
         (mentions(term.operands[0], index) || mentions(term.operands[1], index));
}

void Terms::each_length(TermId id, const std::function<void(TypeId)>& visit) const {
  std::set<TypeId> seen;
  const std::function<void(TypeId)> in_type = [&](TypeId type) {
    if (!type || !seen.insert(type).second) return;
    if ((*this)[type].kind == Kind::Length) visit(type);
    in_type((*this)[type].first);
    in_type((*this)[type].second);
  };
  for (std::vector<TermId> stack = {id}; !stack.empty();) {
    const Term term = (*this)[stack.back()];
    stack.pop_back();
    in_type(term.type);
    stack.insert(stack.end(), term.operands.begin(), term.operands.begin() + arity(term.opcode));
  }
}

TermId Terms::shift(TermId id, int by, std::uint32_t first) {
  if (by == 0 || terms_[id].reach <= first) return id;
  Term term = (*this)[id];
  if (term.opcode == Opcode::var) term.immediate += by;
  for (std::size_t i = 0; i < arity(term.opcode); ++i)
    term.operands[i] = shift(term.operands[i], by, first + (term.opcode == Opcode::lam ? 1 : 0));
  return add(term);
}

TermId Terms::substitute(TermId id, TermId argument, std::uint32_t depth) {
  if (terms_[id].reach <= depth) return id;
  Term term = (*this)[id];
  if (term.opcode == Opcode::var && term.immediate-- == depth)
    return shift(argument, static_cast<int>(depth), 0);
  for (std::size_t i = 0; i < arity(term.opcode); ++i) {
    term.operands[i] =
        substitute(term.operands[i], argument, depth + (term.opcode == Opcode::lam ? 1 : 0));
  }
  return add(term);
}

TermId Terms::normalize(TermId id) {
  std::size_t fuel = 1'000'000;
  return normalize(id, fuel);
}

TermId Terms::normalize(TermId id, std::size_t& fuel) {
  constexpr std::uint32_t largest = 20'000;  // This bounds the depth of every recursion on terms.
  if (size(id) > std::min<std::size_t>(fuel, largest)) return {};
  --fuel;
  Term term = (*this)[id];
  for (std::size_t i = 0; i < arity(term.opcode); ++i) {
    term.operands[i] = normalize(term.operands[i], fuel);
    if (!term.operands[i]) return {};
  }
  if (arity(term.opcode) == 0) return id;
  const Term inner = (*this)[term.operands[0]];
  if (term.opcode == Opcode::app && inner.opcode == Opcode::lam)
    return normalize(substitute(inner.operands[0], term.operands[1]), fuel);
  if (term.opcode == Opcode::lam && inner.opcode == Opcode::app) {
    const Term argument = (*this)[inner.operands[1]];
    if (argument.opcode == Opcode::var && argument.immediate == 0 &&
        !mentions(inner.operands[0], 0))
      return shift(inner.operands[0], -1, 1);
  }
  id = add(term);
  return size(id) <= largest ? id : TermId();
}

TypeId Terms::on_vectors(TypeId id, std::uint32_t lanes) {
  const Type type = (*this)[id];
  if (type.kind == Kind::F32) return add_type({Kind::Vector, add_length({lanes}), id});
  if (type.kind != Kind::Pair && type.kind != Kind::Function) return {};
  const TypeId first = on_vectors(type.first, lanes);
  const TypeId second = on_vectors(type.second, lanes);
  return first && second ? add_type({type.kind, first, second}) : TypeId();
}

TermId Terms::on_vectors(TermId id, std::uint32_t lanes) {
  Term term = (*this)[id];
  term.type = on_vectors(term.type, lanes);
  for (std::size_t i = 0; term.type && i < arity(term.opcode); ++i) {
    term.operands[i] = on_vectors(term.operands[i], lanes);
    if (!term.operands[i]) return {};
  }
  return term.type ? add(term) : TermId();
}

std::string Terms::text(TermId id) const { return text(id, 0, 0); }

// A variable is named by its binder's depth. Free ones have negative depths.
std::string Terms::text(TermId id, std::uint32_t depth, std::size_t column) const {
  const Term term = (*this)[id];
  if (term.opcode == Opcode::var)
    return fmt::format("x{}", std::int64_t{depth} - 1 - term.immediate);
  if (term.opcode == Opcode::lit) return std::to_string(term.immediate);
  if (term.opcode == Opcode::split || term.opcode == Opcode::as_vector)
    return fmt::format("({} {})", info(term.opcode).name, term.immediate);
  if (arity(term.opcode) == 0) return std::string(info(term.opcode).name);
  std::vector<std::string> parts;
  if (term.opcode == Opcode::lam) {
    // Outermost lambdas state their types, from which all others follow.
    const std::string binder = column == 2 * std::size_t{depth}
                                   ? fmt::format("(x{} {})", depth, text((*this)[term.type].first))
                                   : fmt::format("x{}", depth);
    parts = {"lam " + binder, text(term.operands[0], depth + 1, column + 2)};
  } else {
    for (; (*this)[id].opcode == Opcode::app; id = (*this)[id].operands[0])
      parts.push_back(text((*this)[id].operands[1], depth, column + 2));
    const Term head = (*this)[id];
    const std::string callee = text(id, depth, column + 2);
    const bool has_number = head.opcode == Opcode::split || head.opcode == Opcode::as_vector;
    parts.push_back(has_number ? callee.substr(1, callee.size() - 2) : callee);
    std::ranges::reverse(parts);
  }
  std::string line = fmt::format("({})", fmt::join(parts, " "));
  if (column + line.size() <= line_width && line.find('\n') == std::string::npos) return line;
  return fmt::format("({})",
                     fmt::join(parts, "\n" + std::string(std::min(column + 2, line_width), ' ')));
}

}  // namespace skerry::rise
