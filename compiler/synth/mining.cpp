#include "compiler/synth/mining.hpp"

#include <algorithm>

#include "support/choices.hpp"
#include "support/threads.hpp"

namespace skerry::synth {
namespace {

using Counts = std::map<Term, std::size_t>;
using Instances = std::set<std::pair<OperatorId, unsigned>>;  // Operators, at their types.

// Parts that differ only in their constants mostly give one rule, so few of them are searched.
constexpr std::size_t parts_of_a_shape = 4;

// One way to cut the top off a term. What is cut away becomes a variable, and so may a constant.
class Cutter {
 public:
  Cutter(const Language& language, const Harvest& harvest, Choices& choices)
      : language_(language), harvest_(harvest), choices_(choices) {}

  Term cut(const Term& term, bool is_root) {
    const bool may_stay = term.op && (term.is_constant() || size_ < harvest_.size) &&
                          harvest_.allows(term) && !language_.op(term).is_skeleton;
    if (!is_root && (!may_stay || choices_.choose(2) == 1)) {
      const auto same =
          std::ranges::find_if(leaves, [&](const Term* leaf) { return *leaf == term; });
      const std::size_t number = same - leaves.begin();
      if (same == leaves.end()) leaves.push_back(&term);
      return Term::variable(number, term.type);
    }
    size_ += term.is_constant() ? 0 : 1;
    Term part = {term.op, term.index, term.type, term.immediates};
    for (const Term& child : term.children) part.children.push_back(cut(child, false));
    return part;
  }

  std::vector<const Term*> leaves;

 private:
  const Language& language_;
  const Harvest& harvest_;
  Choices& choices_;
  unsigned size_ = 0;
};

Counts parts_of(const Language& language, const Counts& nodes, const Harvest& harvest) {
  Counts parts;
  for (const auto& [node, count] : nodes) {
    if (node.is_constant() || !harvest.allows(node)) continue;
    Choices choices;
    do {
      Cutter cutter(language, harvest, choices);
      Term part = cutter.cut(node, true);
      if (cutter.leaves.size() <= harvest.arguments) parts[std::move(part)] += count;
    } while (choices.advance());
  }
  return parts;
}

Term shape_of(const Language& language, Term term) {
  for (unsigned i = 0; i < term.immediates.size(); ++i) {
    if (language.formal(term, i).kind == semantics::Kind::Bits) term.immediates[i] = 0;
  }
  for (Term& child : term.children) child = shape_of(language, std::move(child));
  return term;
}

// The most frequent that no rule improves yet.
std::vector<Term> choose_parts(const Language& language, const Counts& parts, unsigned size,
                               const Harvest& harvest, Rulebook& book) {
  std::vector<std::pair<const Term*, std::size_t>> ranked;
  for (const auto& [part, count] : parts) {
    if (tree_size(part) == size) ranked.emplace_back(&part, count);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<Term> chosen;
  Counts shapes;
  for (const Term* part : ranked | std::views::keys) {
    if (chosen.size() == harvest.limit) break;
    std::size_t& count = shapes[shape_of(language, *part)];
    const unsigned cost = language.tree_cost(*part);
    if (count == parts_of_a_shape || cost == 0 || book.derives(*part, cost - 1)) continue;
    ++count;
    chosen.push_back(*part);
  }
  return chosen;
}

// Costs are rough, and most constants end up inside an instruction. So a rule must save an
// operator, or a third of what the operators cost.
bool is_worth_a_rule(const Language& language, const Term& left, const Term& right) {
  const auto work = [&](const Term& term) {
    unsigned sum = 0;
    dsl::walk(term, [&](const Term& part) {
      sum += part.children.empty() ? 0 : language.meaning(part).cost;
    });
    return sum;
  };
  return dag_size(right) < dag_size(left) ? work(right) < work(left)
                                          : 3 * work(right) <= 2 * work(left);
}

// An answer has up to two operators of any kind, or three of the part's own.
std::optional<Term> improve(Workshop& workshop, const Term& part, const Instances& seen,
                            unsigned budget) {
  const Language& language = workshop.language();
  Instances own;
  dsl::walk(part, [&](const Term& node) { own.emplace(node.op, node.index); });
  const unsigned size = tree_size(part);
  for (const bool is_long : {false, true}) {
    if (is_long && size <= 3) break;
    const auto allows = [&](const Term& term) {
      const std::pair instance = {term.op, term.index};
      return own.contains(instance) || (seen.contains(instance) && !language.op(term).is_skeleton &&
                                        (!is_long || term.is_constant()));
    };
    const Alphabet alphabet = {with_companions(language, types_in(part)), allows, usual_constants};
    const unsigned most = is_long ? 3 : std::min(size, 2U);
    Answer answer = superoptimize(workshop, alphabet, part, {most, budget, 1, false, {}, most});
    if (answer.term && is_worth_a_rule(language, part, *answer.term)) return std::move(answer.term);
  }
  return std::nullopt;
}

}  // namespace

Yield mine(Workshop& workshop, std::span<const Term> corpus, const Harvest& harvest,
           const Effort& effort, Rulebook& book) {
  const Language& language = workshop.language();
  Counts nodes;
  // An answer uses only what the programs do, which their back end is known to handle.
  Instances seen;
  for (const Term& term : corpus) {
    dsl::walk(term, [&](const Term& node) {
      if (node.is_variable()) return;
      ++nodes[node];
      if (harvest.allows(node) && harvest.may_introduce(node.op)) seen.emplace(node.op, node.index);
    });
  }

  const Counts parts = parts_of(language, nodes, harvest);
  Yield yield;
  yield.parts = parts.size();
  for (unsigned size = 1; size <= harvest.size; ++size) {
    const std::vector<Term> chosen = choose_parts(language, parts, size, harvest, book);

    std::vector<std::optional<Term>> answers(chosen.size());
    std::mutex mutex;
    std::size_t done = 0;
    parallel_for(chosen.size(), effort.threads, [&](std::size_t i) {
      answers[i] = improve(workshop, chosen[i], seen, effort.budget);
      const std::scoped_lock lock(mutex);
      if (effort.progress)
        effort.progress("parts of size " + std::to_string(size), ++done, chosen.size());
    });
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (answers[i]) findings.push_back({chosen[i], {std::move(*answers[i])}});
    }
    yield.searched += chosen.size();
    yield.improved += findings.size();
    book.add(std::move(findings));
  }
  for (const Rulebook::Rule& rule : book.rules()) yield.firings[rule.name] = 0;
  for (const auto& [node, count] : nodes) {
    for (const std::string& name : book.firings(node)) {
      if (const auto own = yield.firings.find(name); own != yield.firings.end())
        own->second += count;
    }
  }
  return yield;
}

}  // namespace skerry::synth
