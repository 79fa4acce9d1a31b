// Runs decision trees without a C++ build.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "compiler/match/data.hpp"
#include "compiler/match/tree.hpp"
#include "dsl/analysis.hpp"

namespace skerry::match {

class Interpreter {
 public:
  // Runs an extern constructor, or an extern extractor. Returns each of its results, as a list of
  // one value for a constructor and of its parts for an extractor.
  using Externs = std::function<std::vector<std::vector<DatumId>>(dsl::TermId, bool is_extractor,
                                                                  std::span<const DatumId>)>;

  struct Result {
    DatumId value;
    dsl::RuleId rule;
    std::vector<DatumId> effects{};  // What its right side made of the skeleton, in order.
  };

  // The first test of a row that fails.
  struct Miss {
    std::size_t passed;  // The tests before it.
    // What it looked at; or if that has no value, or is a site, what that is computed from.
    std::vector<DatumId> found;
  };

  // The values of a rule's variables, and the code of its sites.
  struct Scope {
    const dsl::Rule& rule;
    Store<dsl::VariableId, DatumId> variables;
    const semantics::InstanceCode* sites = nullptr;
  };

  Interpreter(const dsl::Program& program, const semantics::Model& model, const Forest& forest,
              Data& data, Externs externs = {})
      : program_(program),
        model_(model),
        forest_(forest),
        data_(data),
        externs_(std::move(externs)) {}

  // These throw a `Mistake` for an extern that cannot be run, for a total term without a matching
  // rule, and for a run that does not end.
  std::vector<Result> call(dsl::TermId id, std::span<const DatumId> arguments);
  std::vector<DatumId> evaluate(Scope& scope, const dsl::Expression& expression);
  // Nothing if the row matches. Of several ways to fail, the one that gets furthest.
  std::optional<Miss> miss(dsl::TermId id, RowId row, std::span<const DatumId> arguments);

  // What is known of a value: the fact that was set for it, or else the merge of the default and
  // of its node's transfers. None if the analysis does not cover its type.
  DatumId fact(const dsl::Analysis& analysis, DatumId value);
  DatumId merge(const dsl::Analysis& analysis, DatumId value, DatumId a, DatumId b);
  // For a leaf that stands for something more, such as an e-class. The fact is trusted, so it must
  // come from `fact` or `merge`.
  void set_fact(const dsl::Analysis& analysis, DatumId value, DatumId fact);

  // If set, it is told of each call of a term that has rules.
  std::function<void(dsl::TermId, std::span<const DatumId>)> on_call;
  // If set, it is told each result of each rule that fires.
  std::function<void(const Result&)> on_result;
  // If set, it gives the nodes that compute a leaf, which may so stand for an e-class.
  std::function<std::vector<DatumId>(DatumId)> nodes_of;

 private:
  class Run;

  std::vector<DatumId> construct(dsl::TermId id, std::vector<DatumId> arguments);
  std::vector<std::vector<DatumId>> call_extern(dsl::TermId term, bool is_extractor,
                                                std::span<const DatumId> arguments);
  // Evaluates a graph whose variable `i` is `inputs[i]`.
  DatumId compute(const semantics::ExprGraph& graph, const semantics::Value& value,
                  dsl::SortId sort, dsl::TypeId type, std::span<const DatumId> inputs);

  const dsl::Program& program_;
  const semantics::Model& model_;
  const Forest& forest_;
  Data& data_;
  Externs externs_;
  std::size_t depth_ = 0;
  std::size_t calls_ = 0;
  std::vector<DatumId> effects_;
  std::map<std::pair<dsl::SortId, DatumId>, DatumId> given_facts_;
  std::map<std::tuple<dsl::SortId, DatumId, unsigned>, DatumId> found_facts_;  // By depth too.
  unsigned fact_depth_ = 0;
};

}  // namespace skerry::match
