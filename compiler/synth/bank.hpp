// Terms, built bottom-up and known only by their values on a few *rows* of inputs.
//
// Of those that agree on every row the bank keeps the cheapest of each size. A term of the size
// being sought is not kept at all: a thousand at a time are run on one row, and the few that pass
// go on to the next.
#pragma once

#include "compiler/synth/search.hpp"

namespace skerry::synth::bank {

using semantics::Assignment;
using NodeId = std::uint32_t;  // Plain, since arrays of them are the places of a gather.
using NodeList = std::vector<NodeId>;

constexpr std::size_t batch_size = 1024;

struct Row {
  Assignment assignment;
  U128 mask = 0;
  U128 wanted = 0;
};

struct Node {
  std::uint32_t maker = 0;  // The component, or the leaf if the size is 0.
  std::uint32_t cost = 0;
  std::uint16_t size = 0;
  // How far it is from the usual order of operands: operators, then variables, then constants.
  std::uint16_t disorder = 0;
  std::array<NodeId, max_operands> operands{};

  std::pair<unsigned, unsigned> rank() const { return {cost, disorder}; }
};

// Some operands of a component, and their choices. A second list runs in step with the first.
struct Axis {
  unsigned place = 0;
  const NodeList* nodes = nullptr;
  unsigned part_place = 0;
  const NodeList* parts = nullptr;
};
using Product = std::vector<Axis>;

struct Batch {
  Batch(std::size_t operand_count, unsigned bytes)
      : operands(operand_count, NodeList(batch_size)),
        values(operand_count, Lanes(bytes, batch_size)) {
    for (const Lanes& lanes : values) inputs.push_back(&lanes);
  }

  std::size_t size = 0;
  std::vector<NodeList> operands;
  std::vector<Lanes> values;
  std::vector<const Lanes*> inputs;
};

class Bank {
 public:
  Bank(const Language& language, const Space& space, Goal& goal, const std::vector<Row>& rows);

  // Adds the next size. Returns false if there is no room for it.
  bool grow();
  // The sizes below this are in the bank.
  unsigned next_size() const { return next_size_; }
  double count_candidates(unsigned size) const;
  // Some of the cheapest terms of this size that meet the goal on every row.
  std::vector<Term> hits(unsigned size, const Effort& effort) const;

 private:
  struct Shared {
    NodeList hosts;
    NodeList parts;
  };

  const NodeList& level(TypeId type, unsigned size) const;
  bool is_worth_trying(const Component& component, unsigned size) const;
  std::vector<Product> products(const Component& component, unsigned size) const;
  void add_with_a_variable(const Component& component, Product product,
                           std::vector<Product>& found) const;
  void add_sharing(const Component& component, unsigned size, std::vector<Product>& found) const;
  void run(const Component& component, Batch& batch, std::size_t row, Lanes& out) const;
  Node node_of(std::uint32_t maker, unsigned size, const Batch& batch, std::size_t lane) const;
  void keep_new(std::uint32_t maker, const Batch& batch, std::span<const Lanes> values);
  bool admit(const Node& node, std::uint64_t hash);
  void keep_hits(const Component& component, Batch& batch, Lanes& out) const;
  void index_parts(unsigned size);
  std::span<const NodeId> operands(const Node& node) const;
  TypeId type_of(const Node& node) const;
  Term term_of(const Node& node) const;

  const Language& language_;
  const Space& space_;
  const Goal& goal_;
  const std::vector<Row>& rows_;
  unsigned least_cost_ = std::numeric_limits<unsigned>::max();
  unsigned next_size_ = 0;
  std::vector<Term> leaves_;
  std::vector<Node> nodes_;
  std::vector<Lanes> columns_;  // For each row, the value of each node.
  std::map<std::pair<TypeId, unsigned>, NodeList> levels_;
  std::map<TypeId, std::array<NodeList, 2>> leaf_kinds_;  // The others, and then the constants.
  std::map<std::tuple<TypeId, TypeId, unsigned>, Shared> shared_;
  boost::unordered_flat_map<std::uint64_t, NodeId> known_;
};

}  // namespace skerry::synth::bank
