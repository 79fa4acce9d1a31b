#include "compiler/semantics/obligation.hpp"

namespace skerry::semantics {
namespace {

using Access = Behaviour::Access;

// Pairs accesses in order. One that has no partner is visited with a null pointer.
void align(const ExprGraph& graph, const Behaviour& left, const Behaviour& right,
           const std::function<void(const Access*, const Access*)>& visit) {
  auto next = right.accesses.begin();
  for (const Access& access : left.accesses) {
    const bool is_paired = next != right.accesses.end() && next->is_store == access.is_store &&
                           graph.width(next->value) == graph.width(access.value) &&
                           graph.width(next->address) == graph.width(access.address);
    visit(&access, is_paired ? &*next++ : nullptr);
  }
  for (; next != right.accesses.end(); ++next) visit(nullptr, &*next);
}

// Poison on the left permits anything on the right.
ExprId refines_value(ExprGraph& graph, ExprId left_poison, ExprId right_poison, ExprId same) {
  return graph.either(left_poison, graph.both(graph.negate(right_poison), same));
}

Claim refines_access(ExprGraph& graph, const Access* left, const Access* right) {
  if (left == nullptr) {
    return {graph.negate(right->is_reached),
            "the right side makes an access that the left does not"};
  }
  if (right == nullptr) {
    return {graph.implies(left->is_reached, left->is_safe),
            "the right side drops an access to memory"};
  }
  ExprId same = graph.equal(left->address, right->address);
  same = graph.both(same, graph.implies(right->is_safe, left->is_safe));
  if (left->is_store) {
    same = graph.both(same, graph.equal(left->value, right->value));
    same = graph.both(same, graph.implies(right->poison, left->poison));
  }
  same = graph.implies(left->is_reached, same);
  return {graph.both(same, graph.equal(left->is_reached, right->is_reached)),
          "the two sides access memory differently"};
}

}  // namespace

std::vector<const Query*> Obligation::queries() const {
  std::vector<const Query*> all;
  all.reserve(side_conditions.size() + 1);
  for (const Query& query : side_conditions) all.push_back(&query);
  all.push_back(&refinement);
  return all;
}

void merge(const dsl::Rule& rule, Instances& into, const Instance& instance,
           const InstanceCode& code) {
  const auto [entry, added] = into.emplace(instance, code);
  for (std::size_t i = 0; !added && i < code.size(); ++i) {
    if (entry->second[i]->key == code[i]->key) continue;
    throw Mistake{rule.sites[dsl::SiteId(i)].location,
                  "the type here depends on which rule of a helper fires; name the type"};
  }
}

void pair_loads(const ExprGraph& graph, const Behaviour& left, const Behaviour& right,
                const std::function<void(ExprId, ExprId)>& tie) {
  align(graph, left, right, [&](const Access* a, const Access* b) {
    if (a != nullptr && b != nullptr && !a->is_store) tie(b->value, a->value);
  });
}

ExprId conjunction(ExprGraph& graph, const std::vector<Claim>& claims) {
  ExprId all = graph.truth(true);
  for (const Claim& claim : claims) all = graph.both(all, claim.holds);
  return all;
}

std::vector<Claim> refines(ExprGraph& graph, const Behaviour& left, const Behaviour& right) {
  std::vector<Claim> claims;
  claims.push_back({graph.negate(right.is_undefined), "the right side's behaviour is undefined"});
  claims.push_back({graph.equal(left.exit, right.exit), "the two sides trap or jump differently"});
  claims.push_back({graph.implies(right.acts_on_poison, left.acts_on_poison),
                    "on the right side, poison reaches a trap, a jump or a load"});
  align(graph, left, right,
        [&](const Access* a, const Access* b) { claims.push_back(refines_access(graph, a, b)); });
  ExprId same = graph.truth(true);
  for (std::size_t i = 0; i < left.results.size(); ++i) {
    const std::vector<ExprId> expected = left.results[i].leaves();
    const std::vector<ExprId> found = right.results[i].leaves();
    for (std::size_t j = 0; j < expected.size(); ++j) {
      same = graph.both(same, graph.equal(expected[j], found[j]));
    }
  }
  if (!left.results.empty()) {
    same = refines_value(graph, left.poison, right.poison, same);
    const ExprId goes_on =
        graph.equal(left.exit, graph.constant(Behaviour::goes_on, Behaviour::exit_width));
    claims.push_back({graph.implies(goes_on, same), "the two sides differ"});
  }
  // Undefined behaviour on the left permits anything at all.
  for (Claim& claim : claims) claim.holds = graph.either(left.is_undefined, claim.holds);
  return claims;
}

}  // namespace skerry::semantics
