// From ((x + 3) * 4) + 1 = x * 4 + 13 to ((x + a) * b) + c = x * b + (a * b + c).
//
// Each constant on the right may be any small formula that gives its value. Those are ranked by how
// many *points*, choices of the left side's constants, they make the rule hold at on some inputs.
// A guard is then put together greedily, from comparisons that are true of the original, until it
// is false wherever the rule fails. The solver's counterexamples become further points. If all that
// fails, one constant is *pinned* to its value, and the others are tried again.
#include "compiler/synth/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <cmath>
#include <random>

#include "compiler/verify/sampler.hpp"
#include "support/choices.hpp"

namespace skerry::synth {
namespace {

using semantics::Op;
using semantics::Wide;
using Points = boost::dynamic_bitset<>;

constexpr std::size_t point_count = 512;
constexpr std::size_t inputs_of_a_point = 32;
constexpr std::size_t ranking_points = 128;
constexpr double max_combinations = 1600;
constexpr std::size_t max_matches = 400;
constexpr std::size_t tried_combinations = 3;
constexpr std::size_t max_conditions = 3;
constexpr unsigned max_counterexamples = 10;
constexpr double length_penalty = 0.93;  // For each word of a formula.

struct Operation {
  Op op;
  std::string_view name;
  bool commutes = false;
};
constexpr std::array<Operation, 4> unary = {
    {{Op::Sub, "bvneg"}, {Op::Not, "bvnot"}, {Op::Ctz, "ctz"}, {Op::Popcnt, "popcnt"}}};
constexpr std::array<Operation, 10> binary = {{{Op::Add, "bvadd", true},
                                               {Op::Sub, "bvsub"},
                                               {Op::And, "bvand", true},
                                               {Op::Or, "bvor", true},
                                               {Op::Xor, "bvxor", true},
                                               {Op::Mul, "bvmul", true},
                                               {Op::Shl, "bvshl"},
                                               {Op::Lshr, "bvlshr"},
                                               {Op::Ashr, "bvashr"},
                                               {Op::Udiv, "bvudiv"}}};

struct Comparison {
  Op op;
  bool is_negated;
  std::string_view name;
  std::string_view mirrored;
};
constexpr std::array<Comparison, 6> comparisons = {{{Op::Equal, false, "=", ""},
                                                    {Op::Equal, true, "!=", ""},
                                                    {Op::Ult, false, "bvult", "bvugt"},
                                                    {Op::Ult, true, "bvuge", "bvule"},
                                                    {Op::Slt, false, "bvslt", "bvsgt"},
                                                    {Op::Slt, true, "bvsge", "bvsle"}}};

// An immediate that is a number.
struct Place {
  const Term* node = nullptr;
  unsigned index = 0;
  unsigned order = 0;  // Among all the immediates of its side.
  unsigned width = 0;
  std::string type;  // Or its width, if it has a sort.
  bool is_pinned = false;
  std::string name{};
  ExprId variable{};

  U128 value() const { return node->immediates[index]; }
};

struct Formula {
  std::string text;
  ExprId expr;
  unsigned length = 1;
  bool is_fixed = false;  // It names no constant of the left side.
  U128 original = 0;
  std::vector<U128> values{};  // At each point.
};

struct Condition {
  const Comparison* comparison = nullptr;
  const Formula* left = nullptr;
  const Formula* right = nullptr;
  bool is_mirrored = false;
  Points holds{};
};

std::vector<Place> places_in(const Language& language, std::span<const Term> terms) {
  std::vector<Place> places;
  unsigned order = 0;
  for (const Term& term : terms) {
    dsl::walk(term, [&](const Term& node) {
      for (unsigned i = 0; i < node.immediates.size(); ++i, ++order) {
        const unsigned width = language.immediate_bits(node, i);
        if (language.formal(node, i).kind != semantics::Kind::Bits) continue;
        const auto& type = language.op(node).parameters[language.parameter_of(node, i)].type;
        places.push_back({&node, i, order, width,
                          type ? std::string(language.name(language.meaning(node).type(*type)))
                               : fmt::to_string(width)});
      }
    });
  }
  return places;
}

bool compare(const Comparison& comparison, U128 a, U128 b, unsigned width) {
  if (comparison.op == Op::Equal) return (a == b) != comparison.is_negated;
  return (comparison.op == Op::Ult ? a < b : bits::bvslt(a, b, width)) != comparison.is_negated;
}

// One try, with some constants pinned.
class Attempt {
 public:
  Attempt(const Language& language, const Finding& finding, std::vector<Place> left,
          const Claim& claim, unsigned budget);

  std::optional<Draft> run();
  // After a failure, the place of the constant that the rule seems most bound to.
  std::size_t culprit = 0;

 private:
  using Combination = std::vector<const Formula*>;
  struct Vocabulary {
    std::vector<Formula> atoms;
    std::vector<Formula> compounds;
  };

  std::vector<Formula> fixed_atoms(const Place& place);
  Vocabulary& vocabulary(const Place& place);
  // Those of one more operation, whose original value is `wanted` if that is given.
  void combine(std::span<const Formula> some, std::span<const Formula> atoms,
               std::optional<U128> wanted, std::vector<Formula>& out);
  void sample_points();
  void sample_inputs();
  void tabulate(std::vector<Formula>& formulas);
  std::vector<Formula> formulas_for(const Place& place);
  Points validity(const Combination& combination, std::size_t count);
  std::vector<Combination> best_combinations();
  bool is_bound_to_a_value(const Points& valid);
  bool test(const Condition& condition, U128 left, U128 right) const;
  void list_conditions();
  void add_point(const semantics::Assignment& assignment);
  std::optional<std::vector<const Condition*>> infer_guard(const Points& valid) const;
  std::optional<Draft> complete(const Combination& combination, Points valid);
  Draft draft(const Combination& combination, std::span<const Condition* const> guard);

  const Language& language_;
  const Finding& finding_;
  unsigned budget_;
  std::vector<Place> left_;
  std::vector<Place> right_;
  std::vector<const Place*> free_;
  ExprGraph graph_;
  ExprId by_default_;
  ExprId in_full_;
  std::vector<ExprId> inputs_;  // The claim's own, then the left's constants, then the right's.
  unsigned bytes_ = 1;
  std::optional<Routine> routine_;
  std::map<unsigned, Vocabulary> vocabularies_;  // By width.
  std::vector<std::vector<Formula>> options_;    // For each place on the right.
  std::vector<Lanes> points_;                    // For each free constant.
  std::vector<Lanes> samples_;                   // For each input.
  std::vector<Condition> conditions_;
  std::size_t refuted_points_ = 0;
  std::mt19937_64 random_;
  verify::Sampler sampler_;
};

Attempt::Attempt(const Language& language, const Finding& finding, std::vector<Place> left,
                 const Claim& claim, unsigned budget)
    : language_(language), finding_(finding), budget_(budget), left_(std::move(left)) {
  const auto is_same = [](const Place& place, const Term& node, unsigned index) {
    return place.index == index && *place.node == node;
  };
  unsigned number = max_claim_variables;
  for (Place& place : places_in(language, finding.right)) {
    const auto is_twin = [&](const Place& p) { return is_same(p, *place.node, place.index); };
    if (std::ranges::any_of(right_, is_twin)) continue;
    place.variable = graph_.variable(number++, place.width);
    right_.push_back(std::move(place));
  }
  for (Place& place : left_) {
    place.name =
        left_.size() == 1 ? "k" : std::string(1, static_cast<char>('a' + (&place - left_.data())));
    if (place.is_pinned) continue;
    place.variable = graph_.variable(number++, place.width);
    free_.push_back(&place);
  }
  const Denoter::Immediates hook = [&](const Term& node, unsigned index) {
    for (const Place& place : left_) {
      if (place.node == &node && place.index == index) return place.variable;
    }
    for (const Place& place : right_) {
      if (is_same(place, node, index)) return place.variable;
    }
    return ExprId();
  };
  by_default_ = claim(finding, graph_, hook, Denoter::Choose::Default);
  in_full_ = claim(finding, graph_, hook, Denoter::Choose::Anything);
  for (const ExprId id : graph_.cone(by_default_)) {
    if (graph_[id].op == Op::Variable && graph_[id].parameter < max_claim_variables)
      inputs_.push_back(id);
  }
  for (const Place* place : free_) inputs_.push_back(place->variable);
  for (const Place& place : right_) inputs_.push_back(place.variable);
  for (const ExprId input : inputs_) bytes_ = std::max(bytes_, lane_bytes(graph_.width(input)));
}

// The numbers that mean the same at every width.
std::vector<Formula> Attempt::fixed_atoms(const Place& place) {
  std::vector<Formula> atoms;
  const auto add = [&](std::string text, U128 value, unsigned length) {
    value = low_bits(value, place.width);
    if (std::ranges::count(atoms, value, &Formula::original) == 0)
      atoms.push_back({std::move(text), graph_.constant(value, place.width), length, true, value});
  };
  add("0", 0, 1);
  add("1", 1, 1);
  add("-1", ~U128(), 1);
  std::vector<TypeId> types = types_in(finding_.left);
  std::ranges::stable_partition(types, [&](TypeId t) { return language_.name(t) == place.type; });
  for (const TypeId type : types) {
    const unsigned width = language_.bits(type);
    const std::string_view name = language_.name(type);
    if (width < 2 || place.width < 4 || language_.meanings.shape(type).width == 0) continue;
    add(fmt::format("(widthof {})", name), width, 1);
    add(fmt::format("(- (widthof {}) 1)", name), width - 1, 2);
    if (width < place.width)
      add(fmt::format("(zero_ext {} (as -1 {}))", place.type, name), low_bits(~U128(), width), 2);
    if (width != place.width) continue;
    add(fmt::format("(bvlshr (as -1 {}) 1)", name), (U128{1} << (width - 1)) - 1, 3);
    add(fmt::format("(bvnot (bvlshr (as -1 {}) 1))", name), U128{1} << (width - 1), 3);
  }
  return atoms;
}

Attempt::Vocabulary& Attempt::vocabulary(const Place& place) {
  const auto [entry, is_new] = vocabularies_.try_emplace(place.width);
  std::vector<Formula>& atoms = entry->second.atoms;
  if (!is_new) return entry->second;
  for (const Place* other : free_) {
    const U128 value = other->value();
    const auto cast = [&](std::string_view name, ExprId expr, U128 original) {
      atoms.push_back({fmt::format("({} {} {})", name, place.type, other->name), expr, 2, false,
                       low_bits(original, place.width)});
    };
    if (other->width == place.width) {
      atoms.push_back({other->name, other->variable, 1, false, value});
    } else if (other->width > place.width) {
      cast("truncate", graph_.extract(other->variable, 0, place.width), value);
    } else {
      cast("zero_ext", graph_.convert(Op::ZeroExt, other->variable, place.width), value);
      cast("sign_ext", graph_.convert(Op::SignExt, other->variable, place.width),
           bits::as_signed(value, other->width));
    }
  }
  std::ranges::move(fixed_atoms(place), std::back_inserter(atoms));
  combine(atoms, atoms, {}, entry->second.compounds);
  // This is 0 just for a mask of low bits.
  for (const Formula& k : atoms) {
    if (k.is_fixed) continue;
    const ExprId next = graph_.make(Op::Add, k.expr, graph_.constant(1, place.width));
    entry->second.compounds.push_back({fmt::format("(bvand {0} (bvadd {0} 1))", k.text),
                                       graph_.both(k.expr, next), k.length + 3, false,
                                       k.original & (k.original + 1)});
  }
  return entry->second;
}

void Attempt::combine(std::span<const Formula> some, std::span<const Formula> atoms,
                      std::optional<U128> wanted, std::vector<Formula>& out) {
  const auto width = static_cast<std::uint16_t>(graph_.width(atoms[0].expr));
  const Formula zero = {"", graph_.constant(0, width), 0, true, 0};
  const auto add = [&](const Operation& operation, const Formula& a, const Formula* b) {
    const semantics::Expr expr = {
        operation.op, width, 0, {a.expr, b != nullptr ? b->expr : ExprId()}};
    const std::array<Wide, 2> values = {a.original, b != nullptr ? b->original : 0};
    const auto value = static_cast<U128>(apply(graph_, expr, {values.data(), &values[1], nullptr}));
    if (wanted && (value != *wanted || out.size() >= 8 * max_matches)) return;
    const std::string_view second = b != nullptr ? std::string_view(b->text) : "";
    out.push_back({fmt::format("({} {}{}{})", operation.name, a.text,
                               a.text.empty() || second.empty() ? "" : " ", second),
                   graph_.make(expr), 1 + a.length + (b != nullptr ? b->length : 0), false, value});
  };
  for (const Formula& a : some) {
    if (a.is_fixed) continue;
    for (const Operation& operation : unary)
      operation.op == Op::Sub ? add(operation, zero, &a) : add(operation, a, nullptr);
    for (const Operation& operation : binary) {
      for (const Formula& b : atoms) {
        add(operation, a, &b);
        if (!operation.commutes) add(operation, b, &a);
      }
    }
  }
}

// Near the original, and often in the relations that the original's constants are in.
void Attempt::sample_points() {
  std::vector<std::vector<ExprId>> relations;
  for (const Place* place : free_) {
    std::vector<ExprId>& own = relations.emplace_back();
    const Vocabulary& words = vocabulary(*place);
    for (const Formula& formula :
         std::array{std::span(words.atoms), std::span(words.compounds)} | std::views::join) {
      if (formula.original == place->value() && !formula.is_fixed &&
          std::ranges::count(graph_.cone(formula.expr), place->variable) == 0) {
        own.push_back(formula.expr);
      }
    }
  }
  points_.assign(free_.size(), Lanes(bytes_, point_count));
  for (std::size_t point = 0; point < point_count; ++point) {
    semantics::Assignment values;
    for (const Place* place : free_) {
      const std::array<U128, 4> choices = {place->value(), random_() % place->width,
                                           place->value() + random_() % 9 - 4,
                                           static_cast<U128>(sampler_.value(place->width))};
      const std::size_t choice = point == 0 ? 0 : std::min<std::size_t>(random_() % 5, 3);
      values[place->variable] = low_bits(choices[choice], place->width);
    }
    for (std::size_t i = 0; i < free_.size(); ++i) {
      if (relations[i].empty() || random_() % 4 != 0) continue;
      const ExprId relation = relations[i][random_() % relations[i].size()];
      values[free_[i]->variable] = evaluate(graph_, relation, values);
    }
    for (std::size_t i = 0; i < free_.size(); ++i)
      points_[i].set(point, static_cast<U128>(values[free_[i]->variable]));
  }
}

// A rule that is wrong at few inputs is mostly wrong near its constants.
void Attempt::sample_inputs() {
  const std::size_t own = inputs_.size() - free_.size() - right_.size();
  samples_.assign(inputs_.size(), Lanes(bytes_, point_count * inputs_of_a_point));
  for (std::size_t lane = 0; lane < point_count * inputs_of_a_point; ++lane) {
    const std::size_t point = lane / inputs_of_a_point;
    const auto constant = [&] { return points_[random_() % free_.size()][point]; };
    for (std::size_t i = 0; i < own; ++i) {
      const unsigned width = graph_.width(inputs_[i]);
      const U128 a = constant();
      const U128 b = constant();
      const std::array<U128, 5> near = {a + random_() % 3 - 1, a - b, a ^ b, -a,
                                        samples_[random_() % (i + 1)][lane]};
      const std::size_t choice = random_() % (2 * near.size());
      samples_[i].set(lane, choice < near.size() ? low_bits(near[choice], width)
                                                 : static_cast<U128>(sampler_.value(width)));
    }
    for (std::size_t i = 0; i < free_.size(); ++i) samples_[own + i].set(lane, points_[i][point]);
  }
}

// Also drops each that repeats a shorter one.
void Attempt::tabulate(std::vector<Formula>& formulas) {
  const std::span<const ExprId> variables =
      std::span(inputs_).last(free_.size() + right_.size()).first(free_.size());
  std::vector<const Lanes*> inputs;
  for (const Lanes& lanes : points_) inputs.push_back(&lanes);
  std::ranges::stable_sort(formulas, {}, &Formula::length);
  std::set<std::vector<U128>> seen;
  std::vector<Formula> kept;
  Lanes out(bytes_, point_count);
  for (Formula& formula : formulas) {
    Routine(graph_, variables, formula.expr, bytes_).run(inputs, out, point_count);
    formula.values.resize(point_count);
    for (std::size_t i = 0; i < point_count; ++i) formula.values[i] = out[i];
    const bool is_idle =
        !formula.is_fixed && std::ranges::count(formula.values, formula.original) == point_count;
    if (!is_idle && seen.insert(formula.values).second) kept.push_back(std::move(formula));
  }
  formulas = std::move(kept);
}

std::vector<Formula> Attempt::formulas_for(const Place& place) {
  const Vocabulary& words = vocabulary(place);
  const auto gives_it = [&](const Formula& formula) { return formula.original == place.value(); };
  std::vector<Formula> found;
  std::ranges::copy_if(words.atoms, std::back_inserter(found), gives_it);
  found.push_back({literal(place.value(), place.width), graph_.constant(place.value(), place.width),
                   3, true, place.value()});
  if (free_.empty()) return found;
  std::ranges::copy_if(words.compounds, std::back_inserter(found), gives_it);
  combine(words.compounds, words.atoms, place.value(), found);
  std::ranges::stable_sort(found, {}, &Formula::length);
  found.resize(std::min(found.size(), 2 * max_matches));
  tabulate(found);
  const auto most = static_cast<std::size_t>(
      std::pow(max_combinations, 1.0 / static_cast<double>(right_.size())));
  found.resize(std::min({found.size(), most, max_matches}));
  return found;
}

Points Attempt::validity(const Combination& combination, std::size_t count) {
  std::vector<const Lanes*> inputs;
  for (const Lanes& lanes : samples_) inputs.push_back(&lanes);
  Lanes out(bytes_, count * inputs_of_a_point);
  Points valid(count);
  with_lane(bytes_, [&]<class Word>(Word) {
    for (std::size_t i = 0; i < right_.size(); ++i) {
      Word* words = samples_[samples_.size() - right_.size() + i].data<Word>();
      for (std::size_t point = 0; point < count; ++point) {
        std::fill_n(words + point * inputs_of_a_point, inputs_of_a_point,
                    static_cast<Word>(combination[i]->values[point]));
      }
    }
    routine_->run(inputs, out, out.size());
    for (std::size_t point = 0; point < count; ++point) {
      const Word* first = out.data<Word>() + point * inputs_of_a_point;
      valid[point] = std::count(first, first + inputs_of_a_point, 0) == 0;
    }
  });
  return valid;
}

std::vector<Attempt::Combination> Attempt::best_combinations() {
  std::multimap<double, Combination, std::greater<>> ranked;
  Choices choices;
  do {
    Combination combination;
    unsigned length = 0;
    for (const std::vector<Formula>& formulas : options_)
      length += combination.emplace_back(&formulas[choices.choose(formulas.size())])->length;
    const auto count = static_cast<double>(validity(combination, ranking_points).count());
    ranked.emplace(count * std::pow(length_penalty, length), std::move(combination));
    if (ranked.size() > tried_combinations) ranked.erase(std::prev(ranked.end()));
  } while (choices.advance());
  const auto best = ranked | std::views::values;
  return {best.begin(), best.end()};
}

// Finds the constant that has the fewest values where the rule holds.
bool Attempt::is_bound_to_a_value(const Points& valid) {
  std::size_t fewest = point_count + 1;
  for (std::size_t i = 0; i < free_.size(); ++i) {
    std::set<U128> values;
    for (std::size_t point = 0; point < point_count; ++point) {
      if (valid[point]) values.insert(points_[i][point]);
    }
    if (values.size() >= fewest) continue;
    fewest = values.size();
    culprit = free_[i] - left_.data();
  }
  return fewest <= 2 && !valid.all();
}

bool Attempt::test(const Condition& condition, U128 left, U128 right) const {
  if (condition.is_mirrored) std::swap(left, right);
  return compare(*condition.comparison, left, right, graph_.width(condition.left->expr));
}

void Attempt::list_conditions() {
  const auto add = [&](Condition condition) {
    if (condition.is_mirrored && condition.comparison->mirrored.empty()) return;
    if (!test(condition, condition.left->original, condition.right->original)) return;
    condition.holds.resize(point_count);
    for (std::size_t i = 0; i < point_count; ++i)
      condition.holds[i] = test(condition, condition.left->values[i], condition.right->values[i]);
    conditions_.push_back(std::move(condition));
  };
  for (auto& [width, words] : vocabularies_) {
    std::ranges::copy_if(words.atoms, std::back_inserter(words.compounds),
                         [](const Formula& atom) { return !atom.is_fixed; });
    tabulate(words.atoms);
    tabulate(words.compounds);
    for (const Formula& left : words.compounds) {
      for (const Formula& right : words.atoms) {
        for (const Comparison& comparison : comparisons) {
          add({&comparison, &left, &right, false});
          add({&comparison, &left, &right, true});
        }
      }
    }
  }
}

void Attempt::add_point(const semantics::Assignment& assignment) {
  ++refuted_points_;
  std::map<const Formula*, U128> values;
  const auto value = [&](const Formula* formula) {
    const auto [entry, is_new] = values.try_emplace(formula);
    if (is_new) entry->second = static_cast<U128>(evaluate(graph_, formula->expr, assignment));
    return entry->second;
  };
  for (Condition& condition : conditions_)
    condition.holds.push_back(test(condition, value(condition.left), value(condition.right)));
}

std::optional<std::vector<const Condition*>> Attempt::infer_guard(const Points& valid) const {
  std::vector<const Condition*> guard;
  Points good = valid;
  Points bad = ~valid;
  while (bad.any()) {
    const Condition* best = nullptr;
    double best_score = 0;
    for (const Condition& condition : conditions_) {
      const auto kept = static_cast<double>((good & condition.holds).count());
      const auto removed = static_cast<double>((bad - condition.holds).count());
      const double score =
          kept * std::sqrt(kept) * removed *
          std::pow(length_penalty, condition.left->length + condition.right->length);
      if (score > best_score) best = &condition;
      best_score = std::max(best_score, score);
    }
    if (best == nullptr || guard.size() > max_conditions) return std::nullopt;
    guard.push_back(best);
    good &= best->holds;
    bad &= best->holds;
  }
  for (std::size_t i = 0; i < guard.size();) {
    Points let_in = ~valid;
    for (const Condition* other : guard) let_in &= other == guard[i] ? let_in : other->holds;
    let_in.any() ? void(++i) : void(guard.erase(guard.begin() + static_cast<std::ptrdiff_t>(i)));
  }
  if (guard.size() > max_conditions) return std::nullopt;
  return guard;
}

std::optional<Draft> Attempt::complete(const Combination& combination, Points valid) {
  std::map<ExprId, ExprId> formulas;
  for (std::size_t i = 0; i < right_.size(); ++i)
    formulas[right_[i].variable] = combination[i]->expr;
  const ExprId claim = substitute(graph_, in_full_, formulas);
  // Points that refuted another combination are taken to refute this one.
  valid.resize(point_count + refuted_points_);
  for (unsigned round = 0; round < max_counterexamples; ++round) {
    if (!valid.all() && conditions_.empty()) list_conditions();
    const auto guard = infer_guard(valid);
    if (!guard) break;
    ExprId assumed = graph_.truth(true);
    Points passed = valid;
    for (const Condition* condition : *guard) {
      std::array sides = {condition->left->expr, condition->right->expr};
      if (condition->is_mirrored) std::swap(sides[0], sides[1]);
      const ExprId holds = graph_.make(condition->comparison->op, sides[0], sides[1]);
      assumed =
          graph_.both(assumed, condition->comparison->is_negated ? graph_.negate(holds) : holds);
      passed &= condition->holds;
    }
    if (is_bound_to_a_value(passed)) break;
    const verify::Verdict verdict = prove(graph_, graph_.implies(assumed, claim), budget_);
    if (verdict.kind == verify::Verdict::Kind::Holds) return draft(combination, *guard);
    if (verdict.kind == verify::Verdict::Kind::Unknown) break;
    if (conditions_.empty()) list_conditions();
    add_point(verdict.counterexample);
    valid.push_back(false);
  }
  return std::nullopt;
}

Draft Attempt::draft(const Combination& combination, std::span<const Condition* const> guard) {
  Draft out = {finding_};
  for (const Place& place : left_) {
    const std::vector<Formula> atoms = fixed_atoms(place);
    const auto atom = std::ranges::find(atoms, place.value(), &Formula::original);
    const bool follows_type = place.is_pinned && atom != atoms.end() && atom->text[0] == '(';
    if (!place.is_pinned || follows_type) out.left_immediates[place.order] = place.name;
    if (follows_type) out.guards.push_back(fmt::format("(= {} {})", place.name, atom->text));
  }
  for (const Condition* condition : guard) {
    const Comparison& comparison = *condition->comparison;
    out.guards.push_back(fmt::format("({} {} {})",
                                     condition->is_mirrored ? comparison.mirrored : comparison.name,
                                     condition->left->text, condition->right->text));
  }
  for (std::size_t i = 0; i < right_.size(); ++i) {
    const std::string& text = combination[i]->text;
    const auto source = std::ranges::find(left_, text, &Place::name);
    const bool is_direct =
        source != left_.end() && source->type[0] == '$' && right_[i].type[0] == '$';
    if (is_direct || source != left_.end() || text[0] == '(')
      out.right_immediates[{*right_[i].node, right_[i].index}] =
          is_direct ? text : "(eval " + text + ")";
  }
  return out;
}

std::optional<Draft> Attempt::run() {
  if (!free_.empty()) sample_points();
  for (const Place& place : right_) options_.push_back(formulas_for(place));
  if (free_.empty()) {
    Combination plainest;
    for (const std::vector<Formula>& formulas : options_) plainest.push_back(formulas.data());
    return draft(plainest, {});
  }
  sample_inputs();
  routine_.emplace(graph_, inputs_, by_default_, bytes_);
  const std::vector<Combination> best = best_combinations();
  if (is_bound_to_a_value(validity(best[0], point_count))) return std::nullopt;
  const std::size_t suspect = culprit;
  for (const Combination& combination : best) {
    if (auto found = complete(combination, validity(combination, point_count))) return found;
  }
  culprit = suspect;
  return std::nullopt;
}

}  // namespace

Claim refinement(const Language& language) {
  return [&language](const Finding& finding, ExprGraph& graph, const Denoter::Immediates& hook,
                     Denoter::Choose choose) {
    Denoter denote(language, graph,
                   language.has_status(finding.left) || language.has_status(finding.right[0]));
    denote.immediate = hook;
    const Demand demand = denote.demand(denote(finding.left));
    const ExprId exists = denote.take_requirement();
    const ExprId holds = denote.meets(denote(finding.right[0], choose), demand);
    return graph.implies(exists, graph.both(denote.take_requirement(), holds));
  };
}

Draft generalise_constants(const Language& language, const Finding& finding, const Claim& claim,
                           unsigned budget) {
  constexpr std::size_t max_free = 4;
  constexpr std::size_t max_named = 20;  // The letters before those of variables.
  std::vector<Place> places = places_in(language, {&finding.left, 1});
  if (places.size() > max_named) return {finding};
  for (std::size_t i = max_free; i < places.size(); ++i) places[i].is_pinned = true;
  while (true) {
    Attempt attempt(language, finding, places, claim, budget);
    if (std::optional<Draft> draft = attempt.run()) return std::move(*draft);
    assert(!places[attempt.culprit].is_pinned);
    places[attempt.culprit].is_pinned = true;
  }
}

}  // namespace skerry::synth
