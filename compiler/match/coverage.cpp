// Looks for an input that no rule matches, by splitting on one enum, bool or integer at a time.
// Every other test (an extractor, a guard, a type) is taken to pass, so a gap that is found is
// real.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/match/example.hpp"
#include "compiler/match/overlap.hpp"

namespace skerry::match {
namespace {

using Kind = Binding::Kind;

class GapFinder {
 public:
  GapFinder(const dsl::Program& program, const Rows& rows)
      : program_(program),
        rows_(rows),
        is_split_(rows.bindings.size(), false),
        work_left_(100 * rows.rows.size() + 1000) {}

  bool find(const std::vector<RowId>& members) {
    if (members.empty()) return true;
    if (work_left_ < members.size()) return false;
    work_left_ -= members.size();
    if (std::ranges::any_of(members, [&](RowId id) { return next_case(id) == nullptr; }))
      return false;
    const BindingId subject = next_case(members[0])->bindings[0];
    std::map<U128, std::vector<RowId>> by_value;
    std::vector<RowId> silent;
    for (const RowId id : members) {
      const std::vector<TestId>& tests = rows_.rows[id].tests;
      const auto own = std::ranges::find_if(tests, [&](TestId test) {
        return rows_.tests[test].kind == Test::Kind::Case &&
               rows_.tests[test].bindings[0] == subject;
      });
      (own == tests.end() ? silent : by_value[rows_.tests[*own].value]).push_back(id);
    }
    is_split_[subject] = true;
    const bool found = find_among(subject, by_value, silent);
    is_split_[subject] = false;
    return found;
  }

  const std::vector<Test>& gap() const { return path_; }

 private:
  // The number of values that a binding has, or 0 if it is not one to split on.
  U128 value_count(BindingId id) const {
    const Binding& binding = rows_.bindings[id];
    if (binding.kind != Kind::Argument && binding.kind != Kind::Field) return 0;
    if (binding.kind == Kind::Field && !is_structural(binding.inputs[0])) return 0;
    const dsl::Sort& sort = program_.sorts[binding.sort];
    if (sort.kind == dsl::Sort::Kind::Bool) return 2;
    return sort.width != 0 ? U128{1} << std::min(sort.width, 64U) : sort.variants.size();
  }

  bool is_structural(BindingId id) const {
    const Binding& binding = rows_.bindings[id];
    return binding.kind == Kind::Argument ||
           (binding.kind == Kind::Field && is_structural(binding.inputs[0]));
  }

  const Test* next_case(RowId id) const {
    for (const TestId test_id : rows_.rows[id].tests) {
      const Test& test = rows_.tests[test_id];
      if (test.kind == Test::Kind::Case && !is_split_[test.bindings[0]] &&
          value_count(test.bindings[0]) != 0) {
        return &test;
      }
    }
    return nullptr;
  }

  bool find_among(BindingId subject, std::map<U128, std::vector<RowId>>& by_value,
                  const std::vector<RowId>& silent) {
    // A value that no row names is matched by the fewest rows, so if there is one, it alone is
    // tried.
    if (by_value.size() < value_count(subject)) {
      U128 unnamed = 0;
      while (by_value.contains(unnamed)) ++unnamed;
      by_value = {{unnamed, {}}};
    }
    for (auto& [value, members] : by_value) {
      members.insert(members.end(), silent.begin(), silent.end());
      path_.push_back({Test::Kind::Case, {subject}, value});
      if (find(members)) return true;
      path_.pop_back();
    }
    return false;
  }

  const dsl::Program& program_;
  const Rows& rows_;
  Store<BindingId, bool> is_split_;
  std::vector<Test> path_;
  std::size_t work_left_;  // The search is exponential at worst, and only for a warning.
};

}  // namespace

void check_coverage(const dsl::Program& program, const Rows& rows, Diagnostics& diagnostics) {
  const dsl::Term& term = program.terms[rows.term];
  if (term.is_multi || term.is_partial || rows.rows.empty()) return;
  GapFinder finder(program, rows);
  if (!finder.find(rows.rows.id_list())) return;
  diagnostics.warning(term.name.location,
                      fmt::format("no rule matches {}; add one, or declare '{}' partial",
                                  example_input(program, rows, finder.gap()), term.name.text));
}

}  // namespace skerry::match
