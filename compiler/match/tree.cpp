// Builds a block greedily. The first row that is not yet placed picks, among its tests that are
// ready, the question that most other rows also ask. Those rows go into the step with it, as long
// as none overtakes a row of higher priority. Each row is looked at once for each level of the
// tree.
#include "compiler/match/tree.hpp"

#include <algorithm>

namespace skerry::match {
namespace {

class Builder {
 public:
  Builder(const Rows& rows, bool is_multi)
      : rows_(rows), is_multi_(is_multi), passed_(rows.tests.size(), false) {}

  Block build(const std::vector<RowId>& members) {
    Block block;
    if (const TestId test = shared_next_test(members)) {
      block.emplace_back().arms.push_back(arm(test, members));
      return block;
    }
    Level level = survey(members);
    for (std::size_t first = 0; first < members.size(); ++first) {
      if (level.is_placed[first]) continue;
      if (level.ready[first].empty()) {
        level.is_placed[first] = true;
        block.push_back({members[first], {}});
        if (!is_multi_) break;
        continue;
      }
      const TestId best = *std::ranges::max_element(level.ready[first], {}, [&](TestId test) {
        return level.askers[question(test)].waiting;
      });
      block.push_back(branch(members, level, level.askers[question(best)], first));
    }
    return block;
  }

 private:
  struct Askers {
    std::vector<std::pair<std::size_t, TestId>> members;  // By position.
    std::size_t next = 0;
    std::size_t waiting = 0;
  };

  struct Level {
    std::vector<Few<TestId>> ready;
    std::vector<bool> is_placed;
    boost::unordered_flat_map<std::uint64_t, Askers> askers;
  };

  // All cases of one binding are one question.
  std::uint64_t question(TestId id) const {
    const Test& test = rows_.tests[id];
    return test.kind == Test::Kind::Case ? std::uint64_t{1} << 32 | test.bindings[0].index()
                                         : id.index();
  }

  // A survey would choose this too, but a wide rule would then cost the square of its size.
  TestId shared_next_test(const std::vector<RowId>& members) const {
    TestId shared;
    for (const RowId id : members) {
      const std::vector<TestId>& tests = rows_.rows[id].tests;
      const auto next = std::ranges::find_if(tests, [&](TestId test) { return !passed_[test]; });
      if (next == tests.end() || (shared && *next != shared)) return {};
      shared = *next;
    }
    return shared;
  }

  Arm arm(TestId test, const std::vector<RowId>& members) {
    passed_[test] = true;
    Arm made = {test, build(members)};
    passed_[test] = false;
    return made;
  }

  Level survey(const std::vector<RowId>& members) const {
    Level level = {
        std::vector<Few<TestId>>(members.size()), std::vector(members.size(), false), {}};
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const TestId test : rows_.rows[members[i]].tests) {
        if (passed_[test]) continue;
        const Rows::Needs& needs = rows_.needs[test];
        if (needs.is_computed && !level.ready[i].empty()) break;
        if (!std::ranges::all_of(needs.tests, [&](TestId need) { return passed_[need]; })) continue;
        level.ready[i].push_back(test);
        Askers& askers = level.askers[question(test)];
        askers.members.emplace_back(i, test);
        ++askers.waiting;
      }
    }
    return level;
  }

  Step branch(const std::vector<RowId>& members, Level& level, Askers& askers,
              std::size_t frontier) {
    std::vector<std::pair<TestId, std::vector<RowId>>> groups;
    boost::unordered_flat_map<TestId, std::size_t> group_of;
    for (; askers.next < askers.members.size(); ++askers.next) {
      const auto [position, test] = askers.members[askers.next];
      if (level.is_placed[position]) continue;
      while (level.is_placed[frontier]) ++frontier;
      if (rows_.rows[members[frontier]].priority > rows_.rows[members[position]].priority) break;
      level.is_placed[position] = true;
      for (const TestId other : level.ready[position]) --level.askers.at(question(other)).waiting;
      const auto [entry, added] = group_of.emplace(test, groups.size());
      if (added) groups.push_back({test, {}});
      groups[entry->second].second.push_back(members[position]);
    }
    Step step;
    step.arms.reserve(groups.size());
    for (const auto& [test, group] : groups) step.arms.push_back(arm(test, group));
    return step;
  }

  const Rows& rows_;
  bool is_multi_;
  Store<TestId, bool> passed_;
};

}  // namespace

DecisionTree build_tree(const dsl::Program& program, Rows rows) {
  Block root = Builder(rows, program.terms[rows.term].is_multi).build(rows.rows.id_list());
  return {std::move(rows), std::move(root)};
}

}  // namespace skerry::match
