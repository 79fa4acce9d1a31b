// A term of the bank that passes every row goes to the solver. Its counterexample becomes a row,
// and the bank is built again. A right answer always has a stand-in that passes every row, so a
// size that ends without such a term has no answer.
#include "compiler/synth/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "compiler/synth/bank.hpp"
#include "compiler/verify/sampler.hpp"

namespace skerry::synth {
namespace {

using bank::Bank;
using bank::Row;
using semantics::Assignment;

constexpr std::size_t first_rows = 20;
constexpr std::size_t max_rows = 160;
constexpr std::size_t new_rows_at_once = 8;
constexpr std::size_t max_undecided = 12;
// Beyond this, or a full bank, the search stops, and says how far it came.
constexpr double max_candidates = 2e10;

class Search {
 public:
  Search(const Language& language, Goal& goal, const Effort& effort)
      : language_(language), goal_(goal), effort_(effort) {
    sample();
  }

  // What the goal gives on the plainest inputs, which is often a constant that it needs.
  std::vector<U128> landmarks();
  // Tries each size from `first` to `last`, and returns the first that it could not finish.
  unsigned run(const Space& space, unsigned first, unsigned last);

  Answer answer;

 private:
  void sample();
  Row row_of(Assignment assignment) const;
  bool judge(const Space& space, std::vector<Term> hits);

  const Language& language_;
  Goal& goal_;
  const Effort& effort_;
  std::vector<ExprId> variables_;
  std::vector<Row> rows_;
};

Row Search::row_of(Assignment assignment) const {
  const auto value = [&](ExprId id) {
    return static_cast<U128>(semantics::evaluate(goal_.graph, id, assignment));
  };
  return {.assignment = assignment,
          .mask = value(goal_.demand.mask),
          .wanted = value(goal_.demand.wanted)};
}

// The first rows are random, since those reject the most. Later ones are edges and coincidences.
void Search::sample() {
  for (const ExprId id : goal_.graph.cone(goal_.words)) {
    if (goal_.graph[id].op == semantics::Op::Variable) variables_.push_back(id);
  }
  verify::Sampler sampler;
  std::mt19937_64 random;
  std::map<U128, std::size_t> results;
  for (std::size_t i = 0; i < 16 * first_rows && rows_.size() < first_rows; ++i) {
    Assignment assignment;
    U128 last = 0;
    for (const ExprId variable : variables_) {
      const unsigned width = goal_.graph.width(variable);
      U128 value = static_cast<U128>(sampler.value(width));
      if (i < 4) value = U128{random()} << 64 | random();
      if (i >= 4 && random() % 6 == 0) value = last;
      if (i >= 4 && random() % 4 == 0 && !goal_.numbers.empty())
        value = goal_.numbers[random() % goal_.numbers.size()] + random() % 3 - 1;
      assignment[variable] = last = low_bits(value, width);
    }
    // Rows that ask for little, or for the same thing, tell few terms from the goal.
    Row row = row_of(std::move(assignment));
    const bool is_loose = (row.mask & 1) == 0;
    if (row.mask != 0 &&
        ++results[is_loose ? ~U128() : row.wanted] <= first_rows / (is_loose ? 8 : 2))
      rows_.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows_, {}, [&](const Row& row) {
    return (row.mask & 1) == 0 ? first_rows : results[row.wanted];
  });
}

std::vector<U128> Search::landmarks() {
  std::vector<U128> found;
  for (const U128 value : {U128{0}, ~U128()}) {
    Assignment assignment;
    for (const ExprId variable : variables_)
      assignment[variable] = low_bits(value, goal_.graph.width(variable));
    found.push_back(row_of(std::move(assignment)).wanted);
  }
  return found;
}

// Returns false if it has added rows, and the size must be tried again.
bool Search::judge(const Space& space, std::vector<Term> hits) {
  const unsigned sunk = language_.cost(goal_.given);
  const auto cost_of = [&](const Term& term) {
    std::vector<Term> all = goal_.given;
    all.push_back(term);
    return language_.cost(all) - sunk;
  };
  std::ranges::stable_sort(hits, {}, cost_of);
  Denoter denote(language_, goal_.graph, space.has_status);
  denote.variable = [&](const Term& variable) { return goal_.words[variable.index]; };
  std::vector<Row> added;
  std::size_t undecided = 0;
  for (Term& hit : hits) {
    if (cost_of(hit) >= goal_.bound || added.size() == new_rows_at_once) break;
    const ExprId by_default = denote.meets(denote(hit), goal_.demand);
    const auto passes = [&](const Row& row) {
      return verify::satisfies(goal_.graph, by_default, row.assignment);
    };
    if (!std::ranges::all_of(added, passes)) continue;
    const ExprId claim = denote.meets(denote(hit, Denoter::Choose::Anything), goal_.demand);
    verify::Verdict verdict = prove(goal_.graph, claim, effort_.budget);
    if (verdict.kind == verify::Verdict::Kind::Holds) {
      goal_.bound = cost_of(hit);
      answer.term = std::move(hit);
      break;
    }
    Row row = row_of(std::move(verdict.counterexample));
    if (verdict.kind == verify::Verdict::Kind::Fails && !passes(row) && rows_.size() < max_rows) {
      added.push_back(std::move(row));
    } else if (++undecided == max_undecided) {
      break;
    }
  }
  // The first row stays first: most terms go no further.
  rows_.insert(rows_.begin() + (rows_.empty() ? 0 : 1), added.begin(), added.end());
  if (added.empty()) answer.undecided += undecided;
  return added.empty();
}

unsigned Search::run(const Space& space, unsigned first, unsigned last) {
  unsigned least_cost = goal_.bound;
  for (const Component& component : space.components)
    least_cost = std::min(least_cost, component.cost);
  std::optional<Bank> bank;
  for (unsigned size = first; size <= last;) {
    if (std::uint64_t{size} * least_cost >= goal_.bound) return last + 1;
    if (!bank) bank.emplace(language_, space, goal_, rows_);
    while (bank->next_size() < size) {
      if (!bank->grow()) return size;
    }
    const double count = bank->count_candidates(size);
    if (count > max_candidates) return size;
    answer.candidates += static_cast<std::uint64_t>(count);
    if (judge(space, bank->hits(size, effort_))) {
      ++size;
    } else {
      bank.reset();
    }
  }
  return last + 1;
}

// What a small term may need, given the numbers in the goal.
void add_derived(std::span<const U128> numbers, unsigned bits, std::vector<U128>& out) {
  const U128 ones = low_bits(~U128(), bits);
  for (const U128 a : numbers) {
    out.insert(out.end(), {-a, ~a, a + 1, a - 1});
    if (a != 0 && (a & (a - 1)) == 0) out.push_back(bits::ctz(a, max_lane_bits));
    if (a < bits) out.insert(out.end(), {U128{1} << a, ones << a, ones >> a, bits - a});
    for (const U128& b : numbers) {
      if (a == b) continue;
      out.insert(out.end(), {a + b, a - b, a * b, a & b, a | b, a ^ b});
      if (b < bits) out.insert(out.end(), {a << b, (a & ones) >> b});
    }
  }
}

}  // namespace

std::vector<U128> usual_constants(unsigned bits) { return {0, 1, bits - 1, ~U128()}; }

std::vector<U128> numbers_in(const Language& language, const Term& term) {
  std::vector<U128> numbers;
  dsl::walk(term, [&](const Term& part) {
    for (unsigned i = 0; i < part.immediates.size(); ++i) {
      if (language.formal(part, i).kind != semantics::Kind::Bits) continue;
      const U128 number = bits::as_signed(part.immediates[i], language.immediate_bits(part, i));
      if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
    }
  });
  return numbers;
}

Answer search(Workshop& workshop, const Alphabet& alphabet, Goal& goal, const Effort& effort) {
  constexpr std::size_t max_combined_numbers = 4;
  Search search(workshop.language(), goal, effort);
  Alphabet plain = alphabet;
  plain.constants = [&](unsigned bits) {
    std::vector<U128> numbers = alphabet.constants(bits);
    std::ranges::copy(goal.numbers, std::back_inserter(numbers));
    return numbers;
  };
  Alphabet rich = alphabet;
  rich.constants = [&, landmarks = search.landmarks()](unsigned bits) {
    std::vector<U128> numbers = plain.constants(bits);
    std::ranges::copy(landmarks, std::back_inserter(numbers));
    add_derived(std::span(goal.numbers).first(std::min(goal.numbers.size(), max_combined_numbers)),
                bits, numbers);
    if (!effort.tries_all_shifts) return numbers;
    for (unsigned i = 2; i <= bits; ++i) numbers.push_back(i);
    numbers.insert(numbers.end(), {U128{1} << (bits - 1), (U128{1} << (bits - 1)) - 1});
    return numbers;
  };
  unsigned next = search.run(workshop.space(rich), 0, std::min(effort.rich_size, effort.size));
  if (next <= effort.size) next = search.run(workshop.space(plain), next, effort.size);
  search.answer.complete_size = next - 1;
  return std::move(search.answer);
}

Answer superoptimize(Workshop& workshop, Alphabet alphabet, const Term& term,
                     const Effort& effort) {
  const Language& language = workshop.language();
  alphabet.needs_status = language.has_status(term);
  // An operator that may fault is of use only where the term may.
  if (!alphabet.needs_status) {
    alphabet.allows = [&language, allows = alphabet.allows](const Term& generic) {
      return !language.has_status(generic) && allows(generic);
    };
  }
  Goal goal;
  goal.type = term.type;
  goal.numbers = numbers_in(language, term);
  Denoter denote(language, goal.graph, alphabet.needs_status);
  for (const TypeId type : variable_types(term)) {
    goal.variables.push_back(Term::variable(goal.variables.size(), type));
    goal.words.push_back(denote(goal.variables.back()));
  }
  goal.demand = denote.demand(denote(term));
  bool is_allowed = true;
  dsl::walk(term, [&](const Term& part) {
    is_allowed = is_allowed && (!part.op || alphabet.allows(language.generic(part.op, part.index)));
  });
  if (is_allowed) goal.bound = language.cost(term);
  return search(workshop, alphabet, goal, effort);
}

}  // namespace skerry::synth
