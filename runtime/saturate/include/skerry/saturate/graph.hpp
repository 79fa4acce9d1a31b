// The e-graph: hash-consing, union-find, deferred rebuilding and analyses.
//
// `rebuild` leaves a snapshot: each class's nodes side by side, with canonical operands. `add` and
// `merge` take effect at once but never touch the snapshot. So rules are applied as they are
// matched, no match is stored, and yet all rules of an iteration see the same graph.
//
// There are no lists of parents. A rebuild sweeps over all nodes until a sweep merges nothing, and
// since operands mostly come before their users, one sweep follows a whole chain of congruences.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <set>
#include <stdexcept>

#include "skerry/saturate/pages.hpp"
#include "skerry/saturate/terms.hpp"

namespace skerry::saturate {

// An id stays valid when its class is merged into another. `find` gives the canonical one.
enum class ClassId : std::uint32_t {};

// A rule's place in the generated `rule_table`, or one of the two below.
enum class RuleId : std::uint32_t {};
inline constexpr RuleId by_congruence = none<RuleId>;
inline constexpr RuleId by_hand = static_cast<RuleId>(~std::uint32_t{1});

struct Node {
  static constexpr std::size_t inline_operands = 2;

  SymbolId symbol;
  std::uint16_t opcode;
  std::uint16_t arity;
  std::uint32_t stamp;  // The rebuild at which it, its class or a fact that it sees last changed.
  ClassId id;           // Some id of its class.
  // The operands, or the address of a hash-consed list of them.
  std::array<ClassId, inline_operands> slots;

  std::span<const ClassId> operands() const {
    if (arity <= inline_operands) return {slots.data(), arity};
    const auto address = static_cast<std::uintptr_t>(std::bit_cast<std::uint64_t>(slots));
    return {reinterpret_cast<const ClassId*>(address), arity};
  }
};

// What the graph asks of an analysis. `Facts`, in analysis.hpp, is the usual one.
class Analysis {
 public:
  virtual ~Analysis() = default;
  // Ids come in order, from 0.
  virtual void add_class(ClassId id) = 0;
  // These return whether the fact of their first class has changed.
  virtual bool learn(ClassId id, const Node& node) = 0;
  virtual bool merge(ClassId into, ClassId from) = 0;
  virtual std::size_t bytes() const = 0;
};

class EGraph {
 public:
  // Why two ids were put in one class. With `explains`, the links of a class form a tree.
  struct Link {
    ClassId from;
    ClassId to;
    RuleId rule;
  };

  // A graph that `explains` gives each distinct term an id of its own, and keeps its links.
  explicit EGraph(Terms& terms, bool explains = false) : terms_(terms), explains_(explains) {}
  EGraph(const EGraph&) = delete;
  EGraph& operator=(const EGraph&) = delete;

  Terms& terms() const { return terms_; }
  bool explains() const { return explains_; }

  // Analyses are attached before any node is added.
  template <class Kind, class... Arguments>
  Kind& attach(Arguments&&... arguments) {
    if (!parents_.empty()) throw std::logic_error("an analysis needs an empty e-graph");
    analyses_.push_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
    return static_cast<Kind&>(*analyses_.back());
  }
  std::span<const std::unique_ptr<Analysis>> analyses() const { return analyses_; }

  ClassId add(SymbolId symbol, std::span<const ClassId> operands) {
    if (explains_) return add_exactly(symbol, operands);
    const Slots slots = canonical(operands);
    Entry& entry = probe(symbol, slots);
    if (entry.symbol == symbol) return find(entry.id);
    return add_node(entry, symbol, slots);
  }

  ClassId add(TermId root) {
    std::unordered_map<TermId, ClassId> done;
    std::vector<ClassId> operands;
    detail::parts_first(
        root, [&](TermId term) { return terms_.operands(term); },
        [&](TermId term) { return done.contains(term); },
        [&](TermId term) {
          operands.clear();
          for (const TermId operand : terms_.operands(term)) operands.push_back(done.at(operand));
          done.emplace(term, add(terms_.head(term), operands));
        });
    return done.at(root);
  }

  // A hint that this node is about to be added.
  void prefetch(SymbolId symbol, std::span<const ClassId> operands) {
    if (operands.size() <= Node::inline_operands) fetch(symbol, canonical(operands));
  }

  ClassId find(ClassId id) const {
    while (!is_canonical(id)) {
      ClassId& parent = parents_[index(id)];
      id = parent = parents_[index(parent)];
    }
    return id;
  }

  // Returns whether they were apart.
  bool merge(ClassId from, ClassId to, RuleId rule = by_hand) {
    const ClassId a = find(from);
    const ClassId b = find(to);
    if (a == b) return false;
    if (explains_) links_.push_back({from, to, rule});
    // The older class is mostly the larger, so fewer nodes change if it keeps its id.
    join(std::min(a, b), std::max(a, b));
    return true;
  }

  // Restores congruence, brings the facts up to date, and takes a new snapshot.
  void rebuild() {
    if (changes_ == rebuilt_changes_) return;
    newest_entry_ = nullptr;
    restore_congruence();
    if (!analyses_.empty()) spread_facts();
    take_snapshot();
    rebuilt_changes_ = changes_;
  }

  // The snapshot. Its classes are in order of age, and an id that is not one has no nodes.
  std::span<const ClassId> classes() const { return classes_; }
  std::span<const Node> nodes() const { return nodes_; }
  std::span<const Node> nodes(ClassId id) const {
    if (index(id) + 1 >= starts_.size()) return {};
    return {nodes_.data() + starts_[index(id)], nodes_.data() + starts_[index(id) + 1]};
  }
  std::uint32_t stamp() const { return stamp_; }

  std::uint32_t type(ClassId id) const { return types_[index(id)]; }
  // With the nodes that were added since the snapshot, of which some may be duplicates.
  std::size_t node_count() const { return nodes_.size() + added_.size(); }
  std::size_t id_count() const { return parents_.size(); }
  // It grows with each new node and each merge.
  std::uint64_t changes() const { return changes_; }

  // What it holds, and what the next rebuild or growth of a table may take on top of that.
  std::size_t bytes() const {
    std::size_t total = (2 * node_count() + added_.size()) * sizeof(Node) +
                        2 * table_.size() * sizeof(Entry) + 6 * id_count() * sizeof(ClassId) +
                        2 * links_.size() * sizeof(Link) + 2 * exact_.size() * sizeof(ClassId) +
                        list_bytes_ + terms_.bytes();
    for (const auto& analysis : analyses_) total += analysis->bytes();
    return total;
  }

  // Only if it `explains`.
  TermId term(ClassId id) const { return origins_.at(index(id)); }
  ClassId id(TermId term) const { return exact_.at(index(term)); }
  std::span<const Link> links() const { return links_; }

 private:
  using Slots = std::array<ClassId, Node::inline_operands>;

  // An analysis may narrow a fact on a cycle for ever. Facts are true wherever it is stopped.
  static constexpr unsigned max_fact_sweeps = 64;
  static constexpr std::size_t lookahead = 24;

  // An entry holds its whole key, so a lookup touches one cache line. None is ever removed: a key
  // with an operand that is no longer canonical is never asked for again.
  struct Entry {
    SymbolId symbol = none<SymbolId>;
    ClassId id{};
    Slots slots{};
  };

  static std::uint64_t bits(Slots slots) { return std::bit_cast<std::uint64_t>(slots); }

  bool is_canonical(ClassId id) const {
    return (merged_[index(id) / 64] >> index(id) % 64 & 1) == 0;
  }
  void set_parent(ClassId id, ClassId parent) {
    parents_[index(id)] = parent;
    merged_[index(id) / 64] |= std::uint64_t{1} << index(id) % 64;
  }

  static std::size_t hash(SymbolId symbol, Slots slots) {
    return detail::mix(bits(slots), index(symbol) * 0x9e3779b97f4a7c15);
  }
  void fetch(SymbolId symbol, Slots slots) const {
    const Entry* entry = &table_[hash(symbol, slots) & (table_.size() - 1)];
    __builtin_prefetch(entry);
    // Without this, GCC takes a function that only prefetches for one with no effect.
    __asm__ volatile("" : : "r"(entry));
  }

  // The entry that has this key, or else an empty one.
  Entry& probe(SymbolId symbol, Slots slots) {
    const std::size_t mask = table_.size() - 1;
    for (std::size_t at = hash(symbol, slots);; ++at) {
      Entry& entry = table_[at & mask];
      if (entry.symbol == none<SymbolId> ||
          (entry.symbol == symbol && bits(entry.slots) == bits(slots)))
        return entry;
    }
  }

  // Fills an empty entry. The node must be in the graph already.
  void enter(Entry& entry, const Node& node) {
    entry = {node.symbol, node.id, node.slots};
    if (++entries_ * 8 <= table_.size() * 5) return;
    entries_ = node_count() - dead_;
    const std::size_t size = entries_ * 8 > table_.size() * 3 ? 2 * table_.size() : table_.size();
    table_ = detail::Array<Entry>();
    table_.resize(size);
    for_each_node(
        [&](const Node& live) {
          probe(live.symbol, live.slots) = {live.symbol, live.id, live.slots};
        },
        [&](const Node& soon) { fetch(soon.symbol, soon.slots); });
    newest_entry_ = nullptr;
  }

  Slots canonical(std::span<const ClassId> operands) {
    if (operands.size() > Node::inline_operands) return canonical_list(operands);
    return {operands.empty() ? ClassId{} : find(operands[0]),
            operands.size() < 2 ? ClassId{} : find(operands[1])};
  }

  Slots canonical_list(std::span<const ClassId> operands) {
    list_.clear();
    for (const ClassId operand : operands) list_.push_back(find(operand));
    const auto [list, added] = lists_.insert(list_);
    if (added) list_bytes_ += 96 + list_.size() * sizeof(ClassId);
    return std::bit_cast<Slots>(std::uint64_t{reinterpret_cast<std::uintptr_t>(list->data())});
  }

  ClassId add_class(std::uint32_t type) {
    const auto id = static_cast<ClassId>(parents_.size());
    if (index(id) >= index(by_hand)) throw std::length_error("an e-graph has run out of ids");
    parents_.push_back(id);
    if (index(id) % 64 == 0) merged_.push_back(0);
    types_.push_back(type);
    if (!analyses_.empty()) learnt_.push_back(0);
    for (const auto& analysis : analyses_) analysis->add_class(id);
    return id;
  }

  ClassId add_node(Entry& entry, SymbolId symbol, Slots slots) {
    const Symbol& head = terms_[symbol];
    const Node node = {symbol, head.opcode, head.arity, stamp_ + 1, add_class(head.type), slots};
    added_.push_back(node);
    ++changes_;
    if (!explains_) newest_entry_ = &entry;
    enter(entry, node);
    for (const auto& analysis : analyses_) analysis->learn(node.id, node);
    return node.id;
  }

  ClassId add_exactly(SymbolId symbol, std::span<const ClassId> operands) {
    parts_.clear();
    for (const ClassId operand : operands) parts_.push_back(term(operand));
    const TermId made = terms_.make(symbol, parts_);
    if (index(made) >= exact_.size()) exact_.resize(index(made) + 1, none<ClassId>);
    if (exact_[index(made)] != none<ClassId>) return exact_[index(made)];
    origins_.push_back(made);
    const Slots slots = canonical(operands);
    Entry& entry = probe(symbol, slots);
    if (entry.symbol != symbol) return exact_[index(made)] = add_node(entry, symbol, slots);
    const ClassId alias = add_class(type(entry.id));
    set_parent(alias, find(entry.id));
    links_.push_back({entry.id, alias, by_congruence});
    return exact_[index(made)] = alias;
  }

  void join(ClassId into, ClassId from) {
    set_parent(from, into);
    ++changes_;
    // Most merges take in the node that a right side has just made, which nothing uses yet.
    if (newest_entry_ != nullptr && newest_entry_->id == from) {
      newest_entry_->id = added_.back().id = into;
      newest_entry_ = nullptr;
    } else {
      has_merged_ = true;
    }
    for (const auto& analysis : analyses_) {
      if (analysis->merge(into, from)) learnt_[index(into)] = sweep_;
    }
  }

  template <class Visit>
  void for_each_node(const Visit& visit) {
    for (detail::Array<Node>* list : {&nodes_, &added_}) {
      for (Node& node : *list) {
        if (node.symbol != none<SymbolId>) visit(node);
      }
    }
  }

  // `expect` is shown each node a little before `visit` is, so that it can prefetch.
  template <class Visit, class Expect>
  void for_each_node(const Visit& visit, const Expect& expect) {
    for (detail::Array<Node>* list : {&nodes_, &added_}) {
      for (std::size_t i = 0; i < list->size(); ++i) {
        if (i + lookahead < list->size()) expect((*list)[i + lookahead]);
        if ((*list)[i].symbol != none<SymbolId>) visit((*list)[i]);
      }
    }
  }

  bool is_stale(const Node& node) const {
    if (node.arity == Node::inline_operands)
      return !is_canonical(node.slots[0]) || !is_canonical(node.slots[1]);
    return !std::ranges::all_of(node.operands(), [&](ClassId id) { return is_canonical(id); });
  }

  void restore_congruence() {
    const auto expect = [&](const Node& node) {
      if (node.symbol == none<SymbolId> || !is_stale(node)) return;
      prefetch(node.symbol, node.operands());
    };
    while (std::exchange(has_merged_, false)) {
      for_each_node(
          [&](Node& node) {
            if (is_stale(node)) repair(node);
          },
          expect);
    }
  }

  void repair(Node& node) {
    node.slots = canonical(node.operands());
    node.stamp = stamp_ + 1;
    Entry& entry = probe(node.symbol, node.slots);
    if (entry.symbol != node.symbol) return enter(entry, node);
    node.symbol = none<SymbolId>;
    ++dead_;
    merge(entry.id, node.id, by_congruence);
  }

  void spread_facts() {
    const std::uint32_t first = sweep_;
    for (bool has_learnt = true; has_learnt && sweep_ - first < max_fact_sweeps;) {
      const std::uint32_t since = sweep_++;
      has_learnt = false;
      const auto is_news = [&](ClassId id) { return learnt_[index(id)] >= since; };
      for_each_node([&](Node& node) {
        if (std::ranges::none_of(node.operands(), is_news) &&
            (since != first || node.stamp <= stamp_))
          return;
        node.stamp = stamp_ + 1;
        const ClassId id = find(node.id);
        for (const auto& analysis : analyses_) {
          if (!analysis->learn(id, node)) continue;
          learnt_[index(id)] = sweep_;
          has_learnt = true;
        }
      });
    }
    for_each_node([&](Node& node) {
      if (learnt_[index(find(node.id))] >= first) node.stamp = stamp_ + 1;
    });
    ++sweep_;
  }

  // A counting sort of the live nodes by class.
  void take_snapshot() {
    ++stamp_;
    for (const ClassId id : classes_) {
      if (find(id) == id) continue;
      for (std::size_t i = starts_[index(id)]; i < starts_[index(id) + 1]; ++i)
        nodes_[i].stamp = stamp_;
    }
    starts_.assign(id_count() + 2, 0);
    for_each_node([&](Node& node) {
      const ClassId id = find(node.id);
      if (!explains_) node.id = id;
      ++starts_[index(id) + 2];
    });
    classes_.clear();
    for (std::size_t id = 0; id < id_count(); ++id) {
      if (starts_[id + 2] != 0) classes_.push_back(static_cast<ClassId>(id));
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    detail::Array<Node> sorted(starts_.back());
    for_each_node([&](const Node& node) {
      sorted[starts_[index(explains_ ? find(node.id) : node.id) + 1]++] = node;
    });
    starts_.pop_back();
    nodes_ = std::move(sorted);
    dead_ = 0;
    added_ = detail::Array<Node>();
  }

  Terms& terms_;
  bool explains_;
  mutable detail::Array<ClassId> parents_;
  // A bit for each id that is not canonical. Unlike `parents_`, it stays in the cache.
  std::vector<std::uint64_t> merged_;
  detail::Array<std::uint32_t> types_;
  detail::Array<Entry> table_ = detail::Array<Entry>(64);
  std::size_t entries_ = 0;
  Entry* newest_entry_ = nullptr;  // That of `added_.back()`, while it is alone in its class.
  std::set<std::vector<ClassId>> lists_;
  std::size_t list_bytes_ = 0;
  std::vector<ClassId> list_;

  detail::Array<Node> nodes_;
  detail::Array<Node> added_;
  std::size_t dead_ = 0;                 // In those two, while the graph is being rebuilt.
  detail::Array<std::uint32_t> starts_;  // By id, where its nodes start in `nodes_`.
  std::vector<ClassId> classes_;
  std::uint32_t stamp_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t rebuilt_changes_ = 0;
  bool has_merged_ = false;

  std::vector<std::unique_ptr<Analysis>> analyses_;
  std::vector<std::uint32_t> learnt_;  // By id, the sweep at which a fact last changed.
  std::uint32_t sweep_ = 1;

  std::vector<TermId> origins_;
  std::vector<ClassId> exact_;
  std::vector<Link> links_;
  std::vector<TermId> parts_;
};

}  // namespace skerry::saturate
