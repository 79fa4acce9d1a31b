// E-class analyses: one fact for each class.
#pragma once

#include "skerry/saturate/graph.hpp"

namespace skerry::saturate {

// A `Domain` has a type `Fact` with `==`, and
//
//   Fact unknown(ClassId)                             what holds of any value of the class's type
//   Fact transfer(facts, ClassId, const Node&)        what one node shows, given `facts[operand]`
//   Fact merge(ClassId, const Fact&, const Fact&)     what holds if both do
//
// None of them may add to the graph.
template <class Domain>
class Facts final : public Analysis {
 public:
  using Fact = typename Domain::Fact;

  Facts(const EGraph& graph, Domain domain) : graph_(graph), domain_(std::move(domain)) {}

  Fact operator[](ClassId id) const { return facts_[index(graph_.find(id))]; }

  void add_class(ClassId id) override { facts_.push_back(domain_.unknown(id)); }
  bool learn(ClassId id, const Node& node) override {
    return absorb(id, domain_.transfer(*this, id, node));
  }
  bool merge(ClassId into, ClassId from) override { return absorb(into, facts_[index(from)]); }
  std::size_t bytes() const override { return 2 * facts_.size() * sizeof(Fact); }

 private:
  bool absorb(ClassId id, const Fact& fact) {
    if (fact == facts_[index(id)]) return false;
    Fact merged = domain_.merge(id, facts_[index(id)], fact);
    if (merged == facts_[index(id)]) return false;
    facts_[index(id)] = std::move(merged);
    return true;
  }

  const EGraph& graph_;
  Domain domain_;
  std::vector<Fact> facts_;
};

template <class Domain>
const Facts<Domain>& analyse(EGraph& graph, Domain domain = {}) {
  return graph.attach<Facts<Domain>>(graph, std::move(domain));
}

}  // namespace skerry::saturate
