// A program's arguments sit in a few *slots*, and its *table* has a row for each way to give every
// slot a digit. A digit stands for a value of whatever type the slot has: for each value if there
// are few, and otherwise for a sample, so that the solver must confirm what the tables suggest.
//
// Each behaviour is entered once for each way to place its arguments in the slots. So a candidate
// is looked up as it is, and only a new behaviour pays for the permutations. A candidate is an
// operator on such entries, with its slots numbered by first use.
#include "compiler/synth/rewrites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>

#include "compiler/synth/patterns.hpp"
#include "compiler/verify/sampler.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::synth {
namespace {

using bits::U64;
using BehaviourId = Id<struct BehaviourTag>;
using EntryId = Id<struct EntryTag>;
using Placement = Symbols::Placement;
using Key = std::pair<U64, U64>;
using Decision = verify::Verdict::Kind;

constexpr unsigned max_exhaustive_bits = 16;
constexpr unsigned sampled_bits = 12;
constexpr std::size_t max_candidates = 50'000'000;
constexpr std::size_t max_table_bytes = std::size_t{3} << 30;

// The types in the first few slots.
struct Signature {
  std::uint8_t count = 0;
  std::array<std::uint8_t, max_arguments> types{};
};

struct Behaviour {
  Spelling spelling;  // Of its representative.
  Signature signature;
  unsigned size = 0;
  unsigned cost = 0;
  bool is_retired = false;
};

struct Entry {
  BehaviourId behaviour;
  Placement placement;
  EntryId next;  // With the same key.
};

struct Candidate {
  Symbol head = 0;
  Signature signature;
  std::uint32_t cost = 0;
  std::array<EntryId, max_operands> operands{};
};

// An entry's index, or one of these.
using Verdict = std::uint32_t;
constexpr Verdict is_skipped = ~0U;
constexpr Verdict is_new = ~1U;
constexpr Verdict is_undecided = ~2U;
constexpr Verdict is_unknown = ~3U;

struct Rule {
  Spelling left;
  Spelling right;
  Gain gain = Gain::Level;
};

Key hash(std::span<const std::byte> bytes, U64 seed) {
  const auto fold = [](U64 a, U64 b) {
    const U128 product = U128{a} * b;
    return static_cast<U64>(product) ^ static_cast<U64>(product >> 64);
  };
  Key key = {seed, ~seed};
  const auto add = [&](const std::byte* from, std::size_t count) {
    std::array<U64, 2> words = {};
    std::memcpy(words.data(), from, count);
    key.first = fold(words[0] ^ key.first ^ 0x243f6a8885a308d3, words[1] ^ 0x93198a2e03707345);
    key.second = fold(words[0] ^ 0xa4093822299f31d1, words[1] ^ key.second ^ 0x882efa98ec4e6c89);
  };
  const std::size_t whole = bytes.size() / 16 * 16;
  for (std::size_t i = 0; i < whole; i += 16) add(&bytes[i], 16);
  if (whole != bytes.size()) add(&bytes[whole], bytes.size() - whole);
  return key;
}

// The verdict on each candidate, in order. Whatever a crash has cut short is dropped.
class Journal {
 public:
  Journal(const std::filesystem::path& path, const Key& space) : path_(path) {
    if (path.empty()) return;
    const std::string heading =
        fmt::format("skerry journal 1 {:x} {:x}\n", space.first, space.second);
    if (!std::filesystem::exists(path)) replace_file(path, heading);
    text_ = read_file(path);
    if (!text_.starts_with(heading))
      throw Failure(fmt::format("'{}' is not the journal of this search", path.string()));
    at_ = heading.size();
  }

  // Returns false, and leaves the verdicts alone, once the journal has no more.
  bool read(std::span<Verdict> verdicts) {
    const std::size_t length = verdicts.size_bytes();
    if (at_ + length + sizeof(U64) > text_.size()) return false;
    U64 sum = 0;
    std::memcpy(&sum, &text_[at_ + length], sizeof sum);
    if (sum != hash(std::as_bytes(std::span(&text_[at_], length)), 0).first) return false;
    std::memcpy(verdicts.data(), &text_[at_], length);
    at_ += length + sizeof sum;
    return true;
  }

  void write(std::span<const Verdict> verdicts) {
    if (path_.empty()) return;
    if (!out_.is_open()) {
      text_.clear();
      std::filesystem::resize_file(path_, at_);
      out_.open(path_, std::ios::binary | std::ios::app);
    }
    const U64 sum = hash(std::as_bytes(verdicts), 0).first;
    out_.write(reinterpret_cast<const char*>(verdicts.data()), verdicts.size_bytes());
    out_.write(reinterpret_cast<const char*>(&sum), sizeof sum);
    if (!out_.flush()) throw Failure(fmt::format("cannot write '{}'", path_.string()));
  }

 private:
  std::filesystem::path path_;
  std::string text_;
  std::size_t at_ = 0;
  std::ofstream out_;
};

class Enumerator {
 public:
  Enumerator(const Language& language, const Space& space, const Alphabet& alphabet,
             const Bounds& bounds);

  Census run(const std::function<void(Finding)>& take);

 private:
  void choose_digits();
  Key identity() const;
  Spelling spell(EntryId id) const;
  Spelling spell(const Candidate& candidate) const;
  bool holds(const Spelling& spelling, const std::vector<bool>& marked, std::size_t from = 0) const;
  bool extend(Signature& signature, EntryId id) const;
  void generate(Candidate candidate, unsigned operand, unsigned left,
                std::vector<Candidate>& out) const;
  std::vector<Candidate> candidates(unsigned size) const;

  void evaluate(const Candidate& candidate, Lanes& table) const;
  Key key_of(const Lanes& table, const Candidate& candidate, const Placement& placement) const;
  bool is_placement(const Placement& order, const Candidate& candidate) const;
  std::vector<Key> keys_of(const Lanes& table, const Candidate& candidate) const;
  Decision compare(const Spelling& left, const Spelling& right, bool is_mutual) const;
  Verdict look_up(const Key& key, const Spelling& spelling, std::size_t from) const;
  void classify(std::span<const Candidate> batch, unsigned size, Journal& journal);
  void enter(const Candidate& candidate, unsigned size, std::span<const Key> keys);

  void note_rule(Spelling left, Spelling right, bool is_equality);
  EntryId find_refiner(const Candidate& candidate, unsigned size) const;
  void retire(std::span<const std::pair<BehaviourId, Candidate>> fresh, unsigned size);
  void publish_rules(const std::function<void(Finding)>& take);

  const Language& language_;
  const Space& space_;
  const Bounds& bounds_;
  Symbols symbols_;
  Patterns patterns_;
  std::vector<unsigned> costs_;  // These three are by symbol.
  std::vector<bool> is_skeleton_;
  std::vector<bool> has_choice_;
  std::size_t radix_ = 0;
  std::size_t rows_ = 1;
  std::vector<std::vector<U128>> digits_;  // By type.
  std::vector<Placement> orders_;
  std::vector<std::vector<std::uint32_t>> row_orders_;

  Store<BehaviourId, Behaviour> behaviours_;
  Store<EntryId, Entry> entries_;
  Store<EntryId, Lanes> tables_;  // Of all but the last size.
  std::map<std::pair<unsigned, unsigned>, std::vector<EntryId>> levels_;  // By type and size.
  boost::unordered_flat_map<Key, EntryId> known_;
  std::vector<std::pair<BehaviourId, Candidate>> fresh_;
  std::vector<Rule> rules_;  // Of the current size.
  Census census_;
};

Enumerator::Enumerator(const Language& language, const Space& space, const Alphabet& alphabet,
                       const Bounds& bounds)
    : language_(language),
      space_(space),
      bounds_(bounds),
      symbols_(space, alphabet.types),
      patterns_(symbols_) {
  const auto add = [&](const Term& term) {
    costs_.push_back(language.tree_cost(term));
    is_skeleton_.push_back(language.op(term).is_skeleton);
    has_choice_.push_back(language.has_choice(term));
  };
  for (const Component& component : space.components) add(component.term);
  for (const Term& constant : space.constants) add(constant);
  choose_digits();
  for (unsigned i = 0; i < bounds.arguments; ++i) rows_ *= radix_;
  Placement order;
  std::iota(order.begin(), order.end(), 0);
  do {
    orders_.push_back(order);
    std::vector<std::uint32_t>& rows = row_orders_.emplace_back(rows_);
    for (std::size_t row = 0; row < rows_; ++row) {
      std::array<std::size_t, max_arguments> digit = {};
      for (std::size_t i = 0, rest = row; i < bounds.arguments; ++i, rest /= radix_)
        digit[i] = rest % radix_;
      for (unsigned i = bounds.arguments; i-- > 0;)
        rows[row] = rows[row] * radix_ + digit[order[i]];
    }
  } while (std::next_permutation(order.begin(), order.begin() + bounds.arguments));
}

void Enumerator::choose_digits() {
  unsigned widest = 1;
  for (const TypeId type : symbols_.types()) widest = std::max(widest, language_.bits(type));
  census_.is_exhaustive = widest * bounds_.arguments <= max_exhaustive_bits;
  radix_ = std::size_t{1} << (census_.is_exhaustive ? widest : sampled_bits / bounds_.arguments);
  const bool has_poison =
      language_.meanings.has_poison(language_.program.types[symbols_.types()[0]].ir);
  verify::Sampler sampler;
  for (const TypeId type : symbols_.types()) {
    const unsigned width = language_.bits(type);
    std::vector<U128>& values = digits_.emplace_back();
    const bool has_all = width <= max_exhaustive_bits && (std::size_t{1} << width) <= radix_;
    if (!has_all) values = {0, 1, low_bits(~U128(), width), U128{1} << (width - 1)};
    while (values.size() < radix_) {
      const U128 value = has_all ? low_bits(values.size(), width) : U128(sampler.value(width));
      if (has_all || std::ranges::count(values, value) == 0) values.push_back(value);
    }
    if (has_poison) values.push_back(U128{1} << width);
  }
  if (has_poison) ++radix_;
}

// A hash of all that the verdicts depend on.
Key Enumerator::identity() const {
  ExprGraph graph;
  Denoter denote(language_, graph, space_.has_status);
  std::string text =
      fmt::format("{} {} {}", bounds_.arguments, bounds_.budget, fmt::join(costs_, " "));
  for (const TypeId type : symbols_.types()) text += language_.name(type);
  for (const Component& component : space_.components) {
    text += fmt::format(" {}{}", denote(component.term, Denoter::Choose::Anything).index(),
                        component.commutes ? "c" : "");
  }
  for (const Term& constant : space_.constants)
    text += fmt::format(" {}", denote(constant).index());
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const ExprId id(i);
    text += fmt::format(" {}", hash_value(graph[id]));
    if (graph.is_constant(id)) text += semantics::hexadecimal(graph.value(id), graph.width(id));
  }
  return hash(std::as_bytes(std::span(text)), 0);
}

Spelling Enumerator::spell(EntryId id) const {
  Spelling out;
  symbols_.place(behaviours_[entries_[id].behaviour].spelling, entries_[id].placement, out);
  return out;
}

Spelling Enumerator::spell(const Candidate& candidate) const {
  Spelling out = {candidate.head};
  for (const EntryId id : candidate.operands) {
    if (id)
      symbols_.place(behaviours_[entries_[id].behaviour].spelling, entries_[id].placement, out);
  }
  return out;
}

bool Enumerator::holds(const Spelling& spelling, const std::vector<bool>& marked,
                       std::size_t from) const {
  return std::any_of(spelling.begin() + from, spelling.end(),
                     [&](Symbol symbol) { return symbol < marked.size() && marked[symbol]; });
}

// Whether the entry agrees with the slots in use, and takes any others in order.
bool Enumerator::extend(Signature& signature, EntryId id) const {
  const Entry& entry = entries_[id];
  const Signature& own = behaviours_[entry.behaviour].signature;
  for (unsigned i = 0; i < own.count; ++i) {
    const unsigned slot = entry.placement[i];
    if (slot == signature.count) signature.types[signature.count++] = own.types[i];
    if (slot >= signature.count || signature.types[slot] != own.types[i]) return false;
  }
  return true;
}

void Enumerator::generate(Candidate candidate, unsigned operand, unsigned left,
                          std::vector<Candidate>& out) const {
  const Component& component = space_.components[candidate.head];
  const std::vector<Term>& places = component.term.children;
  if (operand == places.size()) {
    if (out.size() == max_candidates) {
      throw Failure(
          fmt::format("size {} has more than the limit of {} candidates; give a smaller "
                      "--size or --args, or fewer --ops",
                      census_.levels.size() - 1, max_candidates));
    }
    out.push_back(candidate);
    return;
  }
  const unsigned type = symbols_.type(places[operand].type);
  const bool is_second = component.commutes && component.commutes->second == operand;
  for (unsigned size = operand + 1 == places.size() ? left : 0; size <= left; ++size) {
    const auto level = levels_.find({type, size});
    if (level == levels_.end()) continue;
    for (const EntryId id : level->second) {
      const BehaviourId behaviour = entries_[id].behaviour;
      if (is_second &&
          behaviour > entries_[candidate.operands[component.commutes->first]].behaviour)
        break;
      Candidate next = candidate;
      if (!extend(next.signature, id)) continue;
      next.operands[operand] = id;
      next.cost += behaviours_[behaviour].cost;
      generate(next, operand + 1, left - size, out);
    }
  }
}

// The first of each behaviour becomes its representative.
std::vector<Candidate> Enumerator::candidates(unsigned size) const {
  std::vector<Candidate> all;
  for (std::size_t i = 0; size == 0 && i < space_.constants.size(); ++i)
    all.push_back({symbols_.constant(i), {}, costs_[symbols_.constant(i)]});
  for (std::size_t type = 0; size == 0 && type < symbols_.types().size(); ++type)
    all.push_back({symbols_.variable(type, 0), {1, {static_cast<std::uint8_t>(type)}}});
  for (std::size_t i = 0; size != 0 && i < space_.components.size(); ++i)
    generate({static_cast<Symbol>(i), {}, costs_[i]}, 0, size - 1, all);
  std::ranges::stable_sort(all, {},
                           [](const Candidate& c) { return std::pair(c.signature.count, c.cost); });
  return all;
}

void Enumerator::evaluate(const Candidate& candidate, Lanes& table) const {
  if (symbols_.is_variable(candidate.head)) {
    for (std::size_t row = 0; row < rows_; ++row)
      table.set(row, digits_[symbols_.type(candidate.head)][row % radix_]);
  } else if (candidate.head >= symbols_.constant(0)) {
    ExprGraph graph;
    const ExprId word =
        Denoter(language_, graph, space_.has_status)(symbols_.term({candidate.head}));
    Routine(graph, {}, word, space_.bytes).run({}, table, rows_);
  } else {
    boost::container::small_vector<const Lanes*, max_operands> inputs;
    for (const EntryId id : candidate.operands) {
      if (id) inputs.push_back(&tables_[id]);
    }
    space_.components[candidate.head].routine->run({inputs.data(), inputs.size()}, table, rows_);
  }
}

// The table, and the types of the result and of the slots that the table depends on.
Key Enumerator::key_of(const Lanes& table, const Candidate& candidate,
                       const Placement& placement) const {
  const std::span<const std::byte> bytes = table.bytes();
  U64 types = symbols_.type(candidate.head);
  for (unsigned i = 0; i < candidate.signature.count; ++i) {
    std::size_t stride = space_.bytes;
    for (unsigned slot = 0; slot < placement[i]; ++slot) stride *= radix_;
    for (std::size_t at = 0; at < bytes.size(); at += stride * radix_) {
      if (std::memcmp(&bytes[at], &bytes[at + stride], stride * (radix_ - 1)) == 0) continue;
      types |= (candidate.signature.types[i] + U64{1}) << (8 + 8 * placement[i]);
      break;
    }
  }
  return hash(bytes, types * 0x9e3779b97f4a7c15);
}

// Of the orders that place the candidate's arguments alike, only the first counts.
bool Enumerator::is_placement(const Placement& order, const Candidate& candidate) const {
  return std::is_sorted(order.begin() + candidate.signature.count,
                        order.begin() + bounds_.arguments);
}

std::vector<Key> Enumerator::keys_of(const Lanes& table, const Candidate& candidate) const {
  std::vector<Key> keys(orders_.size());
  Lanes placed(space_.bytes, rows_);
  for (std::size_t i = 0; i < orders_.size(); ++i) {
    if (!is_placement(orders_[i], candidate)) continue;
    if (i != 0) placed.gather(table, row_orders_[i]);
    keys[i] = key_of(i == 0 ? table : placed, candidate, orders_[i]);
  }
  return keys;
}

// For two programs whose tables agree.
Decision Enumerator::compare(const Spelling& left, const Spelling& right, bool is_mutual) const {
  if (census_.is_exhaustive && !holds(left, has_choice_) && !holds(right, has_choice_))
    return Decision::Holds;
  return refines(language_, symbols_.term(left), symbols_.term(right), is_mutual, bounds_.budget);
}

// Among the entries from the `from`th on.
Verdict Enumerator::look_up(const Key& key, const Spelling& spelling, std::size_t from) const {
  Verdict verdict = is_new;
  const auto first = known_.find(key);
  for (EntryId id = first == known_.end() ? EntryId() : first->second; id && id.index() >= from;
       id = entries_[id].next) {
    const Decision decision = compare(spelling, spell(id), true);
    if (decision == Decision::Holds) return id.index();
    if (decision == Decision::Unknown) verdict = is_undecided;
  }
  return verdict;
}

void Enumerator::enter(const Candidate& candidate, unsigned size, std::span<const Key> keys) {
  const BehaviourId id =
      behaviours_.add({spell(candidate), candidate.signature, size, candidate.cost});
  const unsigned type = symbols_.type(candidate.head);
  ++census_.by_type[symbols_.types()[type]];
  if (space_.has_status || holds(behaviours_[id].spelling, has_choice_))
    fresh_.emplace_back(id, candidate);
  const bool is_operand = size < bounds_.size;
  Lanes table(space_.bytes, is_operand ? rows_ : 0);
  if (is_operand) evaluate(candidate, table);
  const std::size_t first = entries_.size();
  for (std::size_t i = 0; i < orders_.size(); ++i) {
    if (!is_placement(orders_[i], candidate)) continue;
    Spelling placed;
    symbols_.place(behaviours_[id].spelling, orders_[i], placed);
    // A symmetry makes a placement needless, unless it moves an argument that does not matter.
    const Verdict twin = look_up(keys[i], placed, first);
    if (twin < is_unknown && std::ranges::is_permutation(placed, spell(EntryId(twin)))) continue;
    EntryId& head = known_[keys[i]];
    head = entries_.add({id, orders_[i], head});
    if (!is_operand) continue;
    if (entries_.size() * rows_ * space_.bytes > max_table_bytes)
      throw Failure("the tables pass the limit of 3 GiB; give a smaller --size, --args or --width");
    tables_[tables_.add(Lanes(space_.bytes, rows_))].gather(table, row_orders_[i]);
    levels_[{type, size}].push_back(head);
  }
}

// All threads judge the batch by what was known before it. One then enters what seems new.
void Enumerator::classify(std::span<const Candidate> batch, unsigned size, Journal& journal) {
  const std::size_t share = census_.is_exhaustive ? 256 : 1;
  std::vector<Verdict> verdicts(batch.size(), is_unknown);
  const bool is_resumed = journal.read(verdicts);
  std::vector<std::vector<Key>> keys(batch.size());
  const std::size_t known = entries_.size();
  const auto judge = [&](std::size_t i, Lanes& table) {
    const Spelling spelling = spell(batch[i]);
    if (!is_resumed && !holds(spelling, is_skeleton_, 1) &&
        patterns_.find(spelling) == Gain::Shrinks)
      verdicts[i] = is_skipped;
    if (verdicts[i] == is_skipped || verdicts[i] < is_unknown) return;
    evaluate(batch[i], table);
    if (!is_resumed) verdicts[i] = look_up(key_of(table, batch[i], orders_[0]), spelling, 0);
    if (verdicts[i] > is_unknown) keys[i] = keys_of(table, batch[i]);
  };
  parallel_for((batch.size() + share - 1) / share, bounds_.threads, [&](std::size_t part) {
    Lanes table(space_.bytes, rows_);
    for (std::size_t i = part * share; i < std::min(batch.size(), (part + 1) * share); ++i)
      judge(i, table);
  });
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (!is_resumed && !keys[i].empty())
      verdicts[i] = std::min(verdicts[i], look_up(keys[i][0], spell(batch[i]), known));
    const auto is_retired = [&](EntryId id) {
      return id && behaviours_[entries_[id].behaviour].is_retired;
    };
    if (verdicts[i] == is_skipped) {
      ++census_.levels.back().skipped;
    } else if (verdicts[i] > is_unknown) {
      census_.undecided += verdicts[i] == is_undecided ? 1 : 0;
      enter(batch[i], size, keys[i]);
    } else if (std::ranges::none_of(batch[i].operands, is_retired)) {
      note_rule(spell(batch[i]), spell(EntryId(verdicts[i])), true);
    }
  }
  if (is_resumed) census_.resumed += batch.size();
  if (!is_resumed) journal.write(verdicts);
}

void Enumerator::note_rule(Spelling left, Spelling right, bool is_equality) {
  const auto cost = [&](const Spelling& spelling) {
    unsigned sum = 0;
    for (const Symbol symbol : spelling) sum += symbol < costs_.size() ? costs_[symbol] : 0;
    return sum;
  };
  const auto size = [&](const Spelling& spelling) {
    return std::ranges::count_if(spelling, [&](Symbol s) { return s < symbols_.constant(0); });
  };
  if (is_equality && cost(left) < cost(right)) std::swap(left, right);
  bool shrinks = is_equality && size(right) < size(left) && !holds(right, has_choice_);
  bool is_writable = !holds(left, is_skeleton_, 1) && !symbols_.is_variable(left[0]);
  for (const Symbol symbol : right) {
    if (!symbols_.is_variable(symbol)) continue;
    shrinks = shrinks && std::ranges::count(right, symbol) <= std::ranges::count(left, symbol);
    is_writable = is_writable && std::ranges::count(left, symbol) != 0;
  }
  Gain gain = shrinks ? Gain::Shrinks : Gain::Cheaper;
  if (cost(left) == cost(right)) gain = Gain::Level;
  // The matcher knows that such a swap, with its change of an immediate, is the same term.
  if (size(left) != 0 && size(right) != 0 && space_.components[left[0]].commutes &&
      space_.components[left[0]].term.op == space_.components[right[0]].term.op &&
      left[0] != right[0] &&
      std::is_permutation(left.begin() + 1, left.end(), right.begin() + 1, right.end()) &&
      !std::equal(left.begin() + 1, left.end(), right.begin() + 1)) {
    return;
  }
  if (!is_writable) {
    ++census_.unwritten;
  } else if (patterns_.find(left) < gain) {
    rules_.push_back({std::move(left), std::move(right), gain});
  }
}

// A smaller entry, no dearer and on no other arguments, that refines the candidate.
EntryId Enumerator::find_refiner(const Candidate& candidate, unsigned size) const {
  const Spelling spelling = spell(candidate);
  if (holds(spelling, is_skeleton_, 1)) return {};
  Lanes table(space_.bytes, rows_);
  evaluate(candidate, table);
  const unsigned type = symbols_.type(candidate.head);
  const unsigned width = language_.bits(symbols_.types()[type]);
  // A stride that visits every row, and leaves the dull first ones at once.
  constexpr std::size_t stride = 1'000'003;
  const auto refines_rows = [&](const Lanes& other) {
    for (std::size_t i = 1; i <= rows_; ++i) {
      const std::size_t row = i * stride % rows_;
      const auto status = space_.has_status ? Status(table[row] >> width) : Status::Fine;
      if (status == Status::Undefined) continue;
      if (status == Status::Poison ? Status(other[row] >> width) > status
                                   : other[row] != table[row])
        return false;
    }
    return true;
  };
  for (auto level = levels_.lower_bound({type, 0}); level != levels_.lower_bound({type, size});
       ++level) {
    for (const EntryId id : level->second) {
      Signature signature = candidate.signature;
      const Behaviour& other = behaviours_[entries_[id].behaviour];
      if (!other.is_retired && other.cost <= candidate.cost && extend(signature, id) &&
          signature.count == candidate.signature.count && refines_rows(tables_[id]) &&
          compare(spelling, spell(id), false) == Decision::Holds) {
        return id;
      }
    }
  }
  return {};
}

// Refinement has a direction, so it merges no behaviours.
void Enumerator::retire(std::span<const std::pair<BehaviourId, Candidate>> fresh, unsigned size) {
  std::vector<EntryId> refiners(fresh.size());
  parallel_for(fresh.size(), bounds_.threads,
               [&](std::size_t i) { refiners[i] = find_refiner(fresh[i].second, size); });
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    if (!refiners[i]) continue;
    behaviours_[fresh[i].first].is_retired = true;
    ++census_.levels.back().retired;
    note_rule(behaviours_[fresh[i].first].spelling, spell(refiners[i]), false);
  }
}

// The most general first, so that an instance of another rule is never written.
void Enumerator::publish_rules(const std::function<void(Finding)>& take) {
  std::vector<std::tuple<int, int, std::uint32_t>> order;
  for (const Rule& rule : rules_) {
    const int slots = std::ranges::max(symbols_.first_use(rule.left));
    const int leaves =
        std::ranges::count_if(rule.left, [&](Symbol s) { return symbols_.is_variable(s); });
    order.emplace_back(-slots, -leaves, order.size());
  }
  std::ranges::sort(order);
  for (const auto& [slots, leaves, index] : order) {
    const Rule& rule = rules_[index];
    const Gain known = patterns_.find(rule.left);
    if (known >= rule.gain) continue;
    patterns_.add(rule.left, rule.gain);
    if (known >= Gain::Cheaper) continue;
    std::array<Spelling, 2> sides;
    symbols_.place(rule.left, symbols_.first_use(rule.left), sides[0]);
    symbols_.place(rule.right, symbols_.first_use(rule.left), sides[1]);
    take({symbols_.term(sides[0]), {symbols_.term(sides[1])}});
    ++census_.levels.back().rules;
  }
  rules_ = {};
}

Census Enumerator::run(const std::function<void(Finding)>& take) {
  const std::size_t batch_size = census_.is_exhaustive ? 8192 : 256;
  Journal journal(bounds_.journal, identity());
  for (unsigned size = 0; size <= bounds_.size; ++size) {
    census_.levels.emplace_back();
    const std::vector<Candidate> all = candidates(size);
    for (std::size_t done = 0; done < all.size();) {
      const std::size_t count = std::min(batch_size, all.size() - done);
      classify(std::span(all).subspan(done, count), size, journal);
      done += count;
      if (bounds_.progress)
        bounds_.progress(fmt::format("programs of size {}", size), done, all.size());
    }
    retire(std::exchange(fresh_, {}), size);
    publish_rules(take);
    census_.levels.back().candidates = all.size();
    census_.levels.back().behaviours = behaviours_.size();
  }
  return std::move(census_);
}

}  // namespace

Census enumerate(Workshop& workshop, const Alphabet& alphabet, const Bounds& bounds,
                 const std::function<void(Finding)>& take) {
  const Space space = workshop.space(alphabet);
  return Enumerator(workshop.language(), space, alphabet, bounds).run(take);
}

}  // namespace skerry::synth
