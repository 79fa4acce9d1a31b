#include "compiler/match/overlap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/match/example.hpp"

namespace skerry::match {
namespace {

constexpr std::size_t max_reports = 50;

// What a row says of each binding: two rows that give one binding different answers are disjoint.
using Answer = std::pair<BindingId, U128>;
using Answers = Few<Answer>;

std::optional<U128> answer_for(const Answers& answers, BindingId binding) {
  const auto found = std::ranges::find(answers, binding, &Answer::first);
  return found == answers.end() ? std::nullopt : std::optional(found->second);
}

// A host's constants are taken to differ from each other, and from every number, as in ISLE.
Answers answers_of(const Rows& rows, const Row& row) {
  Answers answers;
  for (const TestId id : row.tests) {
    const Test& test = rows.tests[id];
    if (test.kind == Test::Kind::Case) answers.emplace_back(test.bindings[0], test.value);
    if (test.kind == Test::Kind::Constant) {
      answers.emplace_back(test.bindings[0], U128{0x5eed} << 112 | test.bindings[1].index());
    }
  }
  return answers;
}

// The types that a test allows its binding, as a mask. All, unless it is about a type.
std::uint64_t allowed_types(const dsl::Program& program, const Rows& rows, const Test& test) {
  if (test.kind == Test::Kind::TypeIn) return static_cast<std::uint64_t>(test.value);
  const Binding& subject = rows.bindings[test.bindings[0]];
  const bool is_type =
      test.kind == Test::Kind::Case && program.sorts[subject.sort].kind == dsl::Sort::Kind::Type;
  return is_type ? std::uint64_t{1} << static_cast<unsigned>(test.value) : ~std::uint64_t{0};
}

// Finds the pairs of rows that no binding tells apart. Comparing all pairs would take minutes for a
// large term, so the rows are split on the binding that rules out most pairs, again and again.
class OverlapFinder {
 public:
  using Group = std::vector<RowId>;

  OverlapFinder(const dsl::Program& program, const Rows& rows, const AreDisjoint& are_disjoint,
                Diagnostics& diagnostics)
      : program_(program), rows_(rows), are_disjoint_(are_disjoint), diagnostics_(diagnostics) {
    for (const Row& row : rows.rows) answers_.add(answers_of(rows, row));
  }

  void search(const Group& first, const Group& second) {
    if (first.empty() || second.empty() || first.front() >= second.back() ||
        reported_.size() >= max_reports)
      return;
    const BindingId pivot =
        first.size() * second.size() > 64 ? best_pivot(first, second) : BindingId();
    if (!pivot) {
      for (const RowId a : first) {
        for (auto b = std::ranges::upper_bound(second, a);
             b != second.end() && reported_.size() < max_reports; ++b) {
          compare(a, *b);
        }
      }
      return;
    }
    const Split a = split(first, pivot);
    const Split b = split(second, pivot);
    for (const auto& [answer, group] : a.by_answer) {
      if (const auto same = b.by_answer.find(answer); same != b.by_answer.end())
        search(group, same->second);
    }
    search(a.answering, b.silent);
    search(a.silent, second);
  }

 private:
  struct Split {
    std::map<U128, Group> by_answer;
    Group answering;
    Group silent;
  };

  Split split(const Group& group, BindingId pivot) const {
    Split out;
    for (const RowId id : group) {
      const std::optional<U128> answer = answer_for(answers_[id], pivot);
      (answer ? out.answering : out.silent).push_back(id);
      if (answer) out.by_answer[*answer].push_back(id);
    }
    return out;
  }

  BindingId best_pivot(const Group& first, const Group& second) const {
    const auto key = [](const Answer& answer) {
      return std::tuple(answer.first, static_cast<std::uint64_t>(answer.second),
                        static_cast<std::uint64_t>(answer.second >> 64));
    };
    boost::unordered_flat_map<BindingId, std::pair<std::size_t, std::size_t>>
        totals;  // Rows, pairs ruled out.
    boost::unordered_flat_map<decltype(key({})), std::size_t> agreeing;
    for (const RowId id : first) {
      for (const Answer& answer : answers_[id]) {
        ++totals[answer.first].first;
        ++agreeing[key(answer)];
      }
    }
    std::pair<std::size_t, BindingId> best = {0, {}};
    for (const RowId id : second) {
      for (const Answer& answer : answers_[id]) {
        auto& [count, ruled_out] = totals[answer.first];
        ruled_out += count - agreeing[key(answer)];
        if (ruled_out > best.first) best = {ruled_out, answer.first};
      }
    }
    return best.second;
  }

  bool differ(RowId a, RowId b) const {
    for (const auto& [binding, answer] : answers_[a]) {
      if (answer_for(answers_[b], binding).value_or(answer) != answer) return true;
    }
    for (const TestId first : rows_.rows[a].tests) {
      for (const TestId second : rows_.rows[b].tests) {
        const Test& x = rows_.tests[first];
        const Test& y = rows_.tests[second];
        if (x.bindings[0] == y.bindings[0] &&
            (allowed_types(program_, rows_, x) & allowed_types(program_, rows_, y)) == 0) {
          return true;
        }
      }
    }
    return false;
  }

  void compare(RowId a, RowId b) {
    const std::pair pair = {rows_.rows[a].rule, rows_.rows[b].rule};
    const dsl::Rule& first = program_.rules[pair.first];
    const dsl::Rule& second = program_.rules[pair.second];
    if (first.syntax == second.syntax || reported_.contains(pair.second) || differ(a, b) ||
        !asked_.insert(pair).second || are_disjoint_(pair.first, pair.second)) {
      return;
    }
    reported_.insert(pair.second);
    std::vector<Test> tests;
    for (const RowId id : {a, b}) {
      for (const TestId test : rows_.rows[id].tests) tests.push_back(rows_.tests[test]);
    }
    for (Test& test : tests) {
      for (const Test& other : tests) {
        if (test.kind == Test::Kind::TypeIn && other.bindings[0] == test.bindings[0]) {
          test.value &= allowed_types(program_, rows_, other);
        }
      }
    }
    diagnostics_
        .error(second.location,
               fmt::format("this rule overlaps another of the same priority: both match {}",
                           example_input(program_, rows_, tests)))
        .note(first.location, "this is the other rule; give one of them a higher priority");
  }

  const dsl::Program& program_;
  const Rows& rows_;
  const AreDisjoint& are_disjoint_;
  Diagnostics& diagnostics_;
  Store<RowId, Answers> answers_;
  std::set<dsl::RuleId> reported_;
  std::set<std::pair<dsl::RuleId, dsl::RuleId>> asked_;
};

// The rows of higher priority, as a trie over their sorted tests.
class HigherRows {
 public:
  HigherRows(const dsl::Program& program, const Rows& rows)
      : program_(program), rows_(rows), nodes_(1) {}

  void add(RowId id) {
    std::vector<TestId> tests = rows_.rows[id].tests;
    std::ranges::sort(tests);
    std::uint32_t at = 0;
    for (const TestId test : tests) {
      const auto [edge, added] = edges_.emplace(std::pair(at, test), nodes_.size());
      const Test::Kind kind = rows_.tests[test].kind;
      if (added && (kind == Test::Kind::Equal || kind == Test::Kind::TypeIn))
        nodes_[at].weak.push_back(test);
      if (added) nodes_.emplace_back();
      at = edge->second;
    }
    if (!nodes_[at].row) nodes_[at].row = id;
  }

  // A row all of whose tests pass whenever those of `low` do.
  RowId covering(const Row& low, std::uint32_t at = 0) const {
    if (nodes_[at].row) return nodes_[at].row;
    for (const TestId test : low.tests) {
      const auto edge = edges_.find({at, test});
      if (edge == edges_.end()) continue;
      if (const RowId found = covering(low, edge->second)) return found;
    }
    for (const TestId test : nodes_[at].weak) {
      if (std::ranges::count(low.tests, test) > 0 || !follows(rows_.tests[test], low)) continue;
      if (const RowId found = covering(low, edges_.at({at, test}))) return found;
    }
    return {};
  }

 private:
  struct Node {
    RowId row;
    Few<TestId> weak;  // Edges whose tests can follow from other tests.
  };

  bool follows(const Test& test, const Row& low) const {
    if (test.kind == Test::Kind::Equal) {
      const Answers answers = answers_of(rows_, low);
      const std::optional<U128> first = answer_for(answers, test.bindings[0]);
      const dsl::Sort& sort = program_.sorts[rows_.bindings[test.bindings[0]].sort];
      return !sort.has_fields && first && first == answer_for(answers, test.bindings[1]);
    }
    return std::ranges::any_of(low.tests, [&](TestId id) {
      const Test& own = rows_.tests[id];
      return own.bindings[0] == test.bindings[0] &&
             (allowed_types(program_, rows_, own) & ~test.value) == 0;
    });
  }

  const dsl::Program& program_;
  const Rows& rows_;
  std::vector<Node> nodes_;
  boost::unordered_flat_map<std::pair<std::uint32_t, TestId>, std::uint32_t> edges_;
};

// The rows of each priority, highest first.
std::vector<std::vector<RowId>> by_priority(const Rows& rows) {
  std::vector<std::vector<RowId>> groups;
  for (const RowId id : rows.rows.ids()) {
    if (groups.empty() || rows.rows[groups.back()[0]].priority != rows.rows[id].priority)
      groups.emplace_back();
    groups.back().push_back(id);
  }
  return groups;
}

// ISLE refuses a shadowed rule, but sees one only if neither rule repeats a variable, and the
// lower takes apart each struct that the higher does.
bool is_plain_isle(const dsl::Program& program, const Rows& rows, const Row& row) {
  return !semantics::has_types(program.rules[row.rule]) &&
         std::ranges::none_of(row.tests,
                              [&](TestId id) { return rows.tests[id].kind == Test::Kind::Equal; });
}

}  // namespace

void check_overlap(const dsl::Program& program, const Rows& rows, const AreDisjoint& are_disjoint,
                   Diagnostics& diagnostics) {
  if (program.terms[rows.term].is_multi || rows.rows.size() < 2) return;
  OverlapFinder finder(program, rows, are_disjoint, diagnostics);
  for (const std::vector<RowId>& group : by_priority(rows)) finder.search(group, group);
}

void check_shadowing(const dsl::Program& program, const Rows& rows, Diagnostics& diagnostics) {
  for (const dsl::RuleId id : rows.contradictory) {
    diagnostics.error(
        program.rules[id].location,
        "this rule can never match: it asks for one value to be two different things");
  }
  const std::vector<std::vector<RowId>> groups = by_priority(rows);
  if (groups.size() < 2) return;
  HigherRows higher(program, rows);
  std::map<const dsl::RuleSyntax*, std::pair<RowId, RowId>> shadowed;
  std::set<const dsl::RuleSyntax*> reachable;
  for (const std::vector<RowId>& group : groups) {
    for (const RowId id : group) {
      const dsl::RuleSyntax* syntax = program.rules[rows.rows[id].rule].syntax;
      if (const RowId cover = higher.covering(rows.rows[id])) {
        shadowed.emplace(syntax, std::pair(id, cover));
      } else {
        reachable.insert(syntax);
      }
    }
    for (const RowId id : group) higher.add(id);
  }
  for (const auto& [syntax, pair] : shadowed) {
    if (reachable.contains(syntax)) continue;
    const Row& low = rows.rows[pair.first];
    const Row& high = rows.rows[pair.second];
    // A negative priority in another file is a default, which is there to be overridden.
    if (program.rules[low.rule].priority < 0 &&
        syntax->location.file != program.rules[high.rule].location.file &&
        !is_plain_isle(program, rows, low))
      continue;
    const bool is_error = is_plain_isle(program, rows, low) && is_plain_isle(program, rows, high) &&
                          std::ranges::all_of(high.opened, [&](BindingId id) {
                            return std::ranges::count(low.opened, id) > 0;
                          });
    const std::string message =
        "this rule can never fire: a rule of higher priority matches all that it does";
    (is_error ? diagnostics.error(syntax->location, message)
              : diagnostics.warning(syntax->location, message))
        .note(program.rules[high.rule].location, "this is the higher rule");
  }
}

}  // namespace skerry::match
