// Strong ids, and the dense tables that they index.
#pragma once

#include <cassert>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

namespace skerry {

// A 32-bit index that converts to no other kind of id. A default id is "none".
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}

  constexpr std::uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != none; }

  // Ids are handed out in creation order, so comparing them tells which entity is older.
  friend constexpr std::strong_ordering operator<=>(Id, Id) = default;
  friend constexpr std::size_t hash_value(Id id) { return id.index_; }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t index_ = none;
};

// Owns one value for each id. Adding a value invalidates references to the others.
template <class Key, class Value>
class Store {
 public:
  Store() = default;
  explicit Store(std::size_t size, const Value& fill = Value()) : values_(size, fill) {}

  Key add(Value value) {
    values_.push_back(std::move(value));
    return Key(values_.size() - 1);
  }
  decltype(auto) operator[](Key key) {
    assert(key.index() < values_.size());
    return values_[key.index()];
  }
  decltype(auto) operator[](Key key) const {
    assert(key.index() < values_.size());
    return values_[key.index()];
  }

  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  void resize(std::size_t size) { values_.resize(size); }
  void reserve(std::size_t size) { values_.reserve(size); }
  auto ids() const {
    return std::views::iota(std::size_t{0}, values_.size()) |
           std::views::transform([](std::size_t index) { return Key(index); });
  }
  std::vector<Key> id_list() const {
    std::vector<Key> list;
    list.reserve(values_.size());
    for (const Key key : ids()) list.push_back(key);
    return list;
  }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<Value> values_;
};

}  // namespace skerry
