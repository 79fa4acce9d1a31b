#include "compiler/synth/bank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "support/choices.hpp"
#include "support/threads.hpp"

namespace skerry::synth::bank {
namespace {

constexpr std::size_t hits_of_a_component = 4;
constexpr std::size_t few_constants = 16;
constexpr std::size_t max_bank_bytes = std::size_t{3} << 29;

double count_of(const Product& product) {
  double count = 1;
  for (const Axis& axis : product) count *= static_cast<double>(axis.nodes->size());
  return count;
}

// Appends `length` tuples, along the first axis from `at`.
void append(const Product& product, std::span<const std::size_t> at, std::size_t length,
            Batch& batch) {
  for (std::size_t i = 0; i < product.size(); ++i) {
    const auto put = [&](unsigned place, const NodeList& from) {
      NodeId* out = &batch.operands[place][batch.size];
      i == 0 ? std::copy_n(&from[at[i]], length, out) : std::fill_n(out, length, from[at[i]]);
    };
    put(product[i].place, *product[i].nodes);
    if (product[i].parts != nullptr) put(product[i].part_place, *product[i].parts);
  }
  batch.size += length;
}

// Calls `flush` on batches that together hold each tuple.
void for_each_batch(const std::vector<Product>& products, Batch& batch,
                    const std::function<void()>& flush) {
  for (const Product& product : products) {
    if (product.empty()) ++batch.size;
    std::vector<std::size_t> at(product.size());
    for (std::size_t carry = 0; carry < product.size();) {
      const std::size_t length =
          std::min(product[0].nodes->size() - at[0], batch_size - batch.size);
      append(product, at, length, batch);
      if (batch.size == batch_size) {
        flush();
        batch.size = 0;
      }
      at[0] += length;
      for (carry = 0; carry < at.size() && at[carry] == product[carry].nodes->size();) {
        at[carry++] = 0;
        if (carry < at.size()) ++at[carry];
      }
    }
  }
  if (batch.size != 0) flush();
}

template <class Word>
std::uint64_t mix(std::uint64_t hash, Word value) {
  constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
  if constexpr (sizeof(Word) > 8) hash = mix(hash, static_cast<std::uint64_t>(value >> 64));
  hash = (hash ^ static_cast<std::uint64_t>(value)) * multiplier;
  return (hash ^ hash >> 32) * multiplier;
}

std::uint64_t seed_of(TypeId type) { return mix(1, type.index()); }

}  // namespace

Bank::Bank(const Language& language, const Space& space, Goal& goal, const std::vector<Row>& rows)
    : language_(language),
      space_(space),
      goal_(goal),
      rows_(rows),
      leaves_(goal.variables),
      columns_(rows.size(), Lanes(space.bytes)) {
  for (const Component& component : space.components)
    least_cost_ = std::min(least_cost_, component.cost);
  std::ranges::copy(goal.given, std::back_inserter(leaves_));
  const std::size_t free = leaves_.size();
  std::ranges::copy(space.constants, std::back_inserter(leaves_));
  Denoter denote(language, goal.graph, space.has_status);
  denote.variable = [&](const Term& variable) { return goal.words[variable.index]; };
  std::vector<ExprId> words;
  for (const Term& leaf : leaves_) words.push_back(denote(leaf));
  semantics::Evaluator evaluator(goal.graph, words);
  std::vector<Lanes> values(rows.size(), Lanes(space.bytes, leaves_.size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    evaluator.run(rows[row].assignment);
    for (std::size_t i = 0; i < words.size(); ++i)
      values[row].set(i, static_cast<U128>(evaluator[words[i]]));
  }
  NodeList kept;
  for (std::uint32_t i = 0; i < leaves_.size(); ++i) {
    std::uint64_t hash = seed_of(leaves_[i].type);
    with_lane(space.bytes, [&]<class Word>(Word) {
      for (const Lanes& row : values) hash = mix(hash, row.data<Word>()[i]);
    });
    if (admit({i, i < free ? 0 : language.tree_cost(leaves_[i])}, hash)) kept.push_back(i);
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    columns_[row].resize(kept.size());
    columns_[row].gather(values[row], kept);
  }
  for (const Component& component : space.components) {
    for (const Term& operand : component.term.children) leaf_kinds_[operand.type];
  }
  for (NodeId id = 0; id < nodes_.size(); ++id)
    leaf_kinds_[type_of(nodes_[id])][nodes_[id].maker < free ? 0 : 1].push_back(id);
  next_size_ = 1;
}

const NodeList& Bank::level(TypeId type, unsigned size) const {
  static const NodeList none;
  const auto found = levels_.find({type, size});
  return found == levels_.end() ? none : found->second;
}

std::span<const NodeId> Bank::operands(const Node& node) const {
  return {node.operands.data(),
          node.size == 0 ? 0 : space_.components[node.maker].term.children.size()};
}

TypeId Bank::type_of(const Node& node) const {
  return node.size == 0 ? leaves_[node.maker].type : space_.components[node.maker].term.type;
}

Term Bank::term_of(const Node& node) const {
  if (node.size == 0) return leaves_[node.maker];
  Term term = space_.components[node.maker].term;
  for (std::size_t i = 0; i < term.children.size(); ++i)
    term.children[i] = term_of(nodes_[node.operands[i]]);
  return term;
}

// Whether a term of this size that holds the component could cost little enough.
bool Bank::is_worth_trying(const Component& component, unsigned size) const {
  return component.cost + (size - 1) * least_cost_ < goal_.bound;
}

std::vector<Product> Bank::products(const Component& component, unsigned size) const {
  const std::vector<Term>& places = component.term.children;
  std::vector<Product> found;
  Choices choices;
  do {
    Product product;
    std::array<unsigned, max_operands> sizes = {};
    unsigned left = size - 1;
    for (unsigned i = 0; i < places.size(); ++i) {
      sizes[i] = i + 1 == places.size() ? left : left - choices.choose(left + 1);
      left -= sizes[i];
      product.push_back({i, &level(places[i].type, sizes[i])});
    }
    const auto& swap = component.commutes;
    if (left != 0 || (swap && sizes[swap->first] < sizes[swap->second])) continue;
    if (size == 1 && !places.empty() && space_.constants.size() > few_constants) {
      add_with_a_variable(component, std::move(product), found);
    } else {
      found.push_back(std::move(product));
    }
  } while (choices.advance());
  add_sharing(component, size, found);
  std::erase_if(found, [](const Product& product) { return count_of(product) == 0; });
  for (Product& product : found) {
    std::ranges::stable_sort(product, std::greater(),
                             [](const Axis& axis) { return axis.nodes->size(); });
  }
  return found;
}

// Among many constants, an operator on constants alone would only make many more.
void Bank::add_with_a_variable(const Component& component, Product product,
                               std::vector<Product>& found) const {
  for (Axis& axis : product) {
    const auto& [variables, constants] = leaf_kinds_.at(component.term.children[axis.place].type);
    axis.nodes = &variables;
    found.push_back(product);
    axis.nodes = &constants;
  }
}

// An operand may also be a part of another, and then takes no room.
void Bank::add_sharing(const Component& component, unsigned size,
                       std::vector<Product>& found) const {
  const std::vector<Term>& places = component.term.children;
  for (unsigned host = 0; host < places.size() && places.size() <= 3; ++host) {
    for (unsigned part = 0; part < places.size(); ++part) {
      const auto shared = shared_.find({places[host].type, places[part].type, size - 1});
      if (part == host || shared == shared_.end() || component.commutes == std::pair(part, host))
        continue;
      Product& product = found.emplace_back();
      product.push_back({host, &shared->second.hosts, part, &shared->second.parts});
      for (unsigned i = 0; i < places.size(); ++i) {
        if (i != host && i != part) product.push_back({i, &level(places[i].type, 0)});
      }
    }
  }
}

void Bank::index_parts(unsigned size) {
  NodeList parts;
  for (NodeId host = 0; host < nodes_.size(); ++host) {
    if (nodes_[host].size != size) continue;
    parts = {host};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Shared& shared = shared_[{type_of(nodes_[host]), type_of(nodes_[parts[i]]), size}];
      shared.hosts.push_back(host);
      shared.parts.push_back(parts[i]);
      for (const NodeId operand : operands(nodes_[parts[i]])) {
        if (nodes_[operand].size != 0 && std::ranges::count(parts, operand) == 0)
          parts.push_back(operand);
      }
    }
  }
}

Node Bank::node_of(std::uint32_t maker, unsigned size, const Batch& batch, std::size_t lane) const {
  Node node = {maker, space_.components[maker].cost, static_cast<std::uint16_t>(size)};
  NodeId last_leaf = 0;
  unsigned sizes = 1;
  unsigned least_part = std::numeric_limits<unsigned>::max();
  for (std::size_t i = 0; i < batch.operands.size(); ++i) {
    const Node& operand = nodes_[node.operands[i] = batch.operands[i][lane]];
    node.cost += operand.cost;
    sizes += operand.size;
    const NodeId leaf = operand.size == 0 ? node.operands[i] + 1 : 0;
    node.disorder += operand.disorder + (leaf < std::exchange(last_leaf, leaf) ? 1 : 0);
    if (operand.size != 0) least_part = std::min(least_part, operand.cost);
  }
  if (sizes > size) node.cost -= least_part;  // It is a part of the other.
  return node;
}

void Bank::run(const Component& component, Batch& batch, std::size_t row, Lanes& out) const {
  for (std::size_t i = 0; i < batch.operands.size(); ++i)
    batch.values[i].gather(columns_[row], std::span(batch.operands[i]).first(batch.size));
  component.routine->run(batch.inputs, out, batch.size);
}

// Returns whether the node is added. It may instead replace a dearer one of its size.
bool Bank::admit(const Node& node, std::uint64_t hash) {
  const auto [entry, is_new] = known_.emplace(hash, nodes_.size());
  if (!is_new) {
    Node& old = nodes_[entry->second];
    if (old.size == node.size && node.rank() < old.rank()) old = node;
    if (old.cost <= node.cost) return false;
    entry->second = nodes_.size();
  }
  levels_[{type_of(node), node.size}].push_back(nodes_.size());
  nodes_.push_back(node);
  return true;
}

void Bank::keep_new(std::uint32_t maker, const Batch& batch, std::span<const Lanes> values) {
  const TypeId type = space_.components[maker].term.type;
  std::vector<std::uint64_t> hashes(batch.size, seed_of(type));
  std::vector<std::uint8_t> faults(batch.size);
  const unsigned fault_bit = language_.bits(type) + 1;
  with_lane(space_.bytes, [&]<class Word>(Word) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Word* words = values[row].data<Word>();
      for (std::size_t i = 0; i < batch.size; ++i) hashes[i] = mix(hashes[i], words[i]);
      // A fault spreads to every user, so a term that has one where the goal has none is useless.
      if (!space_.has_status || (rows_[row].wanted >> (language_.bits(goal_.type) + 1)) != 0)
        continue;
      for (std::size_t i = 0; i < batch.size; ++i) faults[i] |= (words[i] >> fault_bit) & 1;
    }
  });
  NodeList kept;
  for (std::uint32_t i = 0; i < batch.size; ++i) {
    if (faults[i] != 0) continue;
    const Node node = node_of(maker, next_size_, batch, i);
    if (node.cost + least_cost_ < goal_.bound && admit(node, hashes[i])) kept.push_back(i);
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    columns_[row].resize(nodes_.size());
    columns_[row].gather(values[row], kept, nodes_.size() - kept.size());
  }
}

bool Bank::grow() {
  const std::size_t room = max_bank_bytes / (rows_.size() * space_.bytes + 3 * sizeof(Node));
  std::vector<Lanes> values(rows_.size(), Lanes(space_.bytes, batch_size));
  for (std::uint32_t i = 0; i < space_.components.size(); ++i) {
    const Component& component = space_.components[i];
    if (!component.term.type || !is_worth_trying(component, next_size_ + 1)) continue;
    const std::vector<Product> all = products(component, next_size_);
    if (std::ranges::any_of(all, [&](const Product& p) { return count_of(p) > 20.0 * room; }))
      return false;
    Batch batch(component.term.children.size(), space_.bytes);
    for_each_batch(all, batch, [&] {
      if (nodes_.size() > room) return;
      for (std::size_t row = 0; row < rows_.size(); ++row) run(component, batch, row, values[row]);
      keep_new(i, batch, values);
    });
    if (nodes_.size() > room) return false;
  }
  index_parts(next_size_++);
  return true;
}

double Bank::count_candidates(unsigned size) const {
  double count = 0;
  for (const Component& component : space_.components) {
    if (size == 0 || component.term.type != goal_.type || !is_worth_trying(component, size))
      continue;
    for (const Product& product : products(component, size)) count += count_of(product);
  }
  return count;
}

void Bank::keep_hits(const Component& component, Batch& batch, Lanes& out) const {
  for (std::size_t row = 0; row < rows_.size() && batch.size != 0; ++row) {
    run(component, batch, row, out);
    std::array<std::uint16_t, batch_size> passed;
    std::size_t count = 0;
    with_lane(space_.bytes, [&]<class Word>(Word) {
      const auto mask = static_cast<Word>(rows_[row].mask);
      const auto wanted = static_cast<Word>(rows_[row].wanted);
      const Word* words = out.data<Word>();
      for (std::size_t i = 0; i < batch.size; ++i) {
        passed[count] = static_cast<std::uint16_t>(i);
        count += (words[i] & mask) == wanted ? 1 : 0;
      }
    });
    for (NodeList& operand : batch.operands) {
      for (std::size_t i = 0; i < count; ++i) operand[i] = operand[passed[i]];
    }
    batch.size = count;
  }
}

std::vector<Term> Bank::hits(unsigned size, const Effort& effort) const {
  std::vector<std::vector<Node>> found(size == 0 ? 1 : space_.components.size());
  for (const NodeId id : size == 0 ? level(goal_.type, 0) : NodeList()) {
    const auto passes = [&](std::size_t row) {
      return (columns_[row][id] & rows_[row].mask) == rows_[row].wanted;
    };
    if (std::ranges::all_of(std::views::iota(std::size_t{0}, rows_.size()), passes))
      found[0].push_back(nodes_[id]);
  }
  std::mutex mutex;
  std::size_t done = 0;
  const auto scan = [&](std::size_t i) {
    const Component& component = space_.components[i];
    if (component.term.type == goal_.type && is_worth_trying(component, size)) {
      Batch batch(component.term.children.size(), space_.bytes);
      Lanes out(space_.bytes, batch_size);
      for_each_batch(products(component, size), batch, [&] {
        keep_hits(component, batch, out);
        for (std::size_t lane = 0; lane < batch.size; ++lane) {
          const Node node = node_of(i, size, batch, lane);
          if (node.cost >= goal_.bound) continue;
          found[i].insert(std::ranges::upper_bound(found[i], node.rank(), {}, &Node::rank), node);
          found[i].resize(std::min(found[i].size(), hits_of_a_component));
        }
      });
    }
    const std::scoped_lock lock(mutex);
    if (effort.progress)
      effort.progress(fmt::format("operators at size {}", size), ++done, found.size());
  };
  if (size != 0 && effort.threads > 1) parallel_for(found.size(), effort.threads, scan);
  for (std::size_t i = 0; size != 0 && effort.threads <= 1 && i < found.size(); ++i) scan(i);
  std::vector<Node> all;
  std::ranges::copy(found | std::views::join, std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &Node::rank);
  std::vector<Term> terms;
  terms.reserve(all.size());
  for (const Node& node : all) terms.push_back(term_of(node));
  return terms;
}

}  // namespace skerry::synth::bank
