// Plain terms, hash-consed so that equal terms have equal ids. They outlive any one e-graph.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace skerry::saturate {

__extension__ using Word = unsigned __int128;

enum class SymbolId : std::uint32_t {};
enum class TermId : std::uint32_t {};

template <class Id>
  requires std::is_enum_v<Id>
constexpr std::size_t index(Id id) {
  return static_cast<std::size_t>(id);
}

template <class Id>
inline constexpr Id none = static_cast<Id>(~std::uint32_t{0});

// No generated enum has this opcode, however narrow it is.
inline constexpr std::uint16_t leaf_opcode = 0xffff;

// All of a node but its operands.
struct Symbol {
  std::uint16_t opcode = leaf_opcode;
  std::uint16_t arity = 0;
  std::uint32_t type = 0;
  std::vector<Word> immediates{};
  std::string name{};  // Of a leaf.
};

namespace detail {

constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  const Word product = Word{seed ^ value ^ 0x2545f4914f6cdd1d} * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

// Calls `visit` on whatever is not `is_done`, parts first, without recursion. A visit must leave
// its item done.
template <class Item, class Parts, class IsDone, class Visit>
void parts_first(Item root, const Parts& parts_of, const IsDone& is_done, const Visit& visit) {
  for (std::vector<Item> open = {root}; !open.empty();) {
    const Item item = open.back();
    const std::size_t depth = open.size();
    if (!is_done(item)) {
      const auto& parts = parts_of(item);
      for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
        if (!is_done(*part)) open.push_back(*part);
      }
      if (open.size() > depth) continue;
      visit(item);
    }
    open.pop_back();
  }
}

}  // namespace detail

class Terms {
 public:
  template <class Immediate = Word>
  SymbolId symbol(std::uint16_t opcode, std::uint32_t type, std::size_t arity,
                  std::span<const Immediate> immediates = {}) {
    const std::size_t place = std::size_t{opcode} * plain_types + type;
    const bool is_plain = immediates.empty() && type < plain_types;
    if (is_plain && place < plain_.size() && plain_[place].arity == arity)
      return plain_[place].symbol;
    const SymbolId id = intern(opcode, type, arity, immediates, {});
    if (is_plain) {
      if (place >= plain_.size()) plain_.resize(place + 1);
      plain_[place] = {id, static_cast<std::uint32_t>(arity)};
    }
    return id;
  }

  // A value of which only the name and the type are known.
  TermId leaf(std::string_view name, std::uint32_t type) {
    return make(intern<Word>(leaf_opcode, type, 0, {}, name), {});
  }

  // `operands` may not point into this object.
  TermId make(SymbolId symbol, std::span<const TermId> operands) {
    std::uint64_t hash = detail::mix(0, index(symbol));
    for (const TermId operand : operands) hash = detail::mix(hash, index(operand));
    for (auto [at, end] = term_ids_.equal_range(hash); at != end; ++at) {
      if (head(at->second) == symbol && std::ranges::equal(this->operands(at->second), operands))
        return at->second;
    }
    double size = 1;
    for (const TermId operand : operands) size += this->size(operand);
    terms_.push_back({symbol, static_cast<std::uint32_t>(operands.size()), operands_.size(), size});
    operands_.insert(operands_.end(), operands.begin(), operands.end());
    return term_ids_.emplace(hash, static_cast<TermId>(terms_.size() - 1))->second;
  }

  // The reference stays valid.
  const Symbol& operator[](SymbolId id) const { return symbols_[index(id)]; }
  SymbolId head(TermId id) const { return terms_[index(id)].symbol; }
  // Valid until the next term is made.
  std::span<const TermId> operands(TermId id) const {
    return std::span(operands_).subspan(terms_[index(id)].first, terms_[index(id)].arity);
  }
  // Its nodes as a tree, which may be exponentially many.
  double size(TermId id) const { return terms_[index(id)].size; }

  std::size_t bytes() const {
    return terms_.capacity() * sizeof(Term) + operands_.capacity() * sizeof(TermId) +
           (terms_.size() + symbols_.size()) * entry_bytes + symbols_.size() * 2 * sizeof(Symbol);
  }

 private:
  static constexpr std::uint32_t plain_types = 64;
  static constexpr std::size_t entry_bytes = 48;  // Of a standard hash table.

  struct Term {
    SymbolId symbol;
    std::uint32_t arity;
    std::size_t first;
    double size;
  };

  struct Plain {
    SymbolId symbol = none<SymbolId>;
    std::uint32_t arity = ~std::uint32_t{0};
  };

  template <class Immediate>
  SymbolId intern(std::uint16_t opcode, std::uint32_t type, std::size_t arity,
                  std::span<const Immediate> immediates, std::string_view name) {
    std::uint64_t hash = detail::mix(std::uint64_t{opcode} << 32 | type,
                                     name.empty() ? 0 : std::hash<std::string_view>()(name));
    for (const Word immediate : immediates) {
      hash = detail::mix(detail::mix(hash, static_cast<std::uint64_t>(immediate)),
                         static_cast<std::uint64_t>(immediate >> 64));
    }
    for (auto [at, end] = symbol_ids_.equal_range(hash); at != end; ++at) {
      const Symbol& known = (*this)[at->second];
      if (known.opcode == opcode && known.type == type && known.arity == arity &&
          known.name == name && std::ranges::equal(known.immediates, immediates))
        return at->second;
    }
    symbols_.push_back({opcode, static_cast<std::uint16_t>(arity), type,
                        std::vector<Word>(immediates.begin(), immediates.end()),
                        std::string(name)});
    return symbol_ids_.emplace(hash, static_cast<SymbolId>(symbols_.size() - 1))->second;
  }

  std::deque<Symbol> symbols_;
  std::unordered_multimap<std::uint64_t, SymbolId> symbol_ids_;
  std::vector<Plain> plain_;  // The symbols that have no immediates, by opcode and type.
  std::vector<Term> terms_;
  std::vector<TermId> operands_;
  std::unordered_multimap<std::uint64_t, TermId> term_ids_;
};

}  // namespace skerry::saturate
