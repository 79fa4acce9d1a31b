// RISE's types and typed terms. Both are interned, so equal ones have equal ids.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "generated/rise_language.hpp"
#include "support/id.hpp"

namespace skerry::rise {

using language::Opcode;
using TypeId = Id<struct TypeTag>;
using TermId = Id<struct TermTag>;

inline constexpr std::size_t max_symbols = 8;
// A value for each of `Terms::symbols`.
using Sizes = std::array<std::uint64_t, max_symbols>;

// A fraction in lowest terms, times a product of symbols. Division is exact: a program that has
// the length m/32 is for sizes at which that is a whole number.
struct Length {
  std::uint64_t numerator = 1;
  std::uint64_t denominator = 1;
  std::array<int, max_symbols> powers{};

  // These give nothing if a number would pass 2^31.
  std::optional<Length> times(const Length& other) const;
  std::optional<Length> over(const Length& other) const;
  // Also nothing if the value is no whole number.
  std::optional<std::uint64_t> at(const Sizes& sizes) const;
  bool is_constant() const { return powers == Length().powers; }

  friend bool operator==(const Length&, const Length&) = default;
};

// A length is kept as a kind of type, so that one unification serves both.
struct Type {
  enum class Kind : std::uint8_t { Any, Length, F32, Index, Vector, Array, Pair, Function };
  Kind kind = Kind::Any;  // `Any` is a hole in a sketch.
  TypeId first{};         // A length, the first of a pair, or a parameter.
  TypeId second{};        // An element, the second of a pair, or a result.
  Length length{};

  friend bool operator==(const Type&, const Type&) = default;
  friend std::size_t hash_value(const Type& type);
};

struct Term {
  Opcode opcode{};
  std::uint32_t immediate = 0;
  TypeId type;
  std::array<TermId, 2> operands{};

  friend bool operator==(const Term&, const Term&) = default;
  friend std::size_t hash_value(const Term& term);
};

constexpr std::size_t arity(Opcode opcode) {
  return opcode == Opcode::app ? 2 : opcode == Opcode::lam ? 1 : 0;
}

// How many arguments a primitive takes before it acts.
unsigned parameter_count(Opcode primitive);

class Terms {
 public:
  std::vector<std::string> symbols;

  TypeId add_type(const Type& type);
  TypeId add_length(const Length& length) { return add_type({Type::Kind::Length, {}, {}, length}); }
  Type operator[](TypeId id) const { return types_[id].type; }
  // The most arrays that are nested in any part of the type.
  unsigned rank(TypeId id) const { return types_[id].rank; }
  bool is_data(TypeId id) const { return types_[id].type.kind != Type::Kind::Function; }
  bool matches(TypeId pattern, TypeId type) const;
  std::string text(TypeId id) const;

  TermId add(const Term& term);
  Term operator[](TermId id) const { return terms_[id].term; }
  std::size_t count() const { return terms_.size(); }
  // As a tree. It stops growing at 2^30.
  std::uint32_t size(TermId id) const { return terms_[id].size; }
  bool is_closed(TermId id) const { return terms_[id].reach == 0; }
  bool mentions(TermId id, std::uint32_t index) const;
  // Calls `visit` on each distinct length in the types of the term.
  void each_length(TermId id, const std::function<void(TypeId)>& visit) const;

  // Adds `by` to each free variable from the index `first` up.
  TermId shift(TermId id, int by, std::uint32_t first);
  // The body of a lambda, with `argument` for its variable.
  TermId substitute(TermId body, TermId argument) { return substitute(body, argument, 0); }
  // The beta-eta normal form, or none if it takes too many steps.
  TermId normalize(TermId id);
  // The term with vectors for its numbers, or none if it is not plain arithmetic on tuples.
  TermId on_vectors(TermId id, std::uint32_t lanes);

  // In the syntax that the reader takes.
  std::string text(TermId id) const;

 private:
  struct TypeEntry {
    Type type;
    unsigned rank;
  };
  struct TermEntry {
    Term term;
    std::uint32_t size;
    std::uint32_t reach;  // One more than its highest free variable.
  };

  TermId substitute(TermId id, TermId argument, std::uint32_t depth);
  TermId normalize(TermId id, std::size_t& fuel);
  TypeId on_vectors(TypeId id, std::uint32_t lanes);
  std::string text(TermId id, std::uint32_t depth, std::size_t column) const;

  Store<TypeId, TypeEntry> types_;
  Store<TermId, TermEntry> terms_;
  boost::unordered_flat_map<Type, TypeId> type_ids_;
  boost::unordered_flat_map<Term, TermId> term_ids_;
};

}  // namespace skerry::rise
