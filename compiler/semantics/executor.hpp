// Runs a rule on symbolic inputs, along one path.
//
// A path fixes the types of every operator that the rule matches, and the rule that each helper
// fires. Those are taken from `Choices`, so running the executor once for each path covers the
// rule. It is also the type checker for rules: a left side that is ill typed ends the path, and a
// right side that is ill typed throws a `Mistake`.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "compiler/semantics/elaborator.hpp"
#include "compiler/semantics/path.hpp"
#include "support/choices.hpp"

namespace skerry::semantics {

// What the paths through one rule share.
struct Exploration {
  const dsl::Program& program;
  const Meanings& meanings;
  Expansion& expansion;
  // If false, only types are wanted: helpers are not entered, and no goal is made.
  bool wants_proof = true;
  Choices choices{};
  std::map<std::tuple<const dsl::Rule*, dsl::SiteId, SiteKey>, std::shared_ptr<const SiteCode>>
      sites{};
};

struct TestTypes {
  InstanceCode sites;
  Store<dsl::VariableId, dsl::TypeId> leaves;
};

class Executor {
 public:
  explicit Executor(Exploration& exploration)
      : shared_(exploration),
        program_(exploration.program),
        graph_(exploration.expansion.graph),
        path_(program_, graph_) {}

  // Adds this path's obligation and instances to the expansion, unless the path is impossible.
  void run(dsl::RuleId id);
  // What must be assumed for two rules of one term to match one input, unless they cannot.
  std::optional<Obligation> match_both(dsl::RuleId first, dsl::RuleId second);
  TestTypes run(const dsl::Test& test);

 private:
  struct Object;

  // A value of any sort. Values of an IR, and records, are objects that the path learns about.
  struct Item {
    Value value{};
    Object* object = nullptr;
  };

  struct Object {
    dsl::SortId sort;
    bool is_input = false;
    bool is_known = false;  // Whether its type, or its variant, has been chosen.
    std::vector<Value> results{};
    ExprId poison{};
    dsl::TermId term{};  // The operator or variant that it was first matched or built as.
    const Meaning* meaning = nullptr;
    std::vector<Item> arguments{};
    std::vector<Object*> parts{};  // Every value that it was matched or built from.
    Object* same_as = nullptr;
    Object* registers = nullptr;
    bool is_sunk = false;
    bool is_subsuming = false;
  };

  struct Frame {
    explicit Frame(const dsl::Rule& of)
        : rule(of), variables(of.variables.size()), sites(of.sites.size()) {}
    const dsl::Rule& rule;
    Store<dsl::VariableId, Item> variables;
    InstanceCode sites;
  };

  struct Use {
    dsl::RuleId rule;
    Instance instance;
    InstanceCode code;
  };

  // Items, in executor_items.cpp.
  Item fresh(dsl::SortId sort, bool is_input);
  Object& add_object(dsl::SortId sort, std::vector<Value> results, ExprId poison);
  void give_types(Object& object, std::span<const dsl::TypeId> types);
  dsl::TypeId type_of(Object& object, dsl::TypeId hint = {});
  void give_variant(Object& object, dsl::TermId variant);
  Value value_of(const Item& item, dsl::TypeId hint = {});
  Item constant(dsl::ConstantId id);
  Item literal(dsl::SortId sort, const dsl::Literal& literal);
  bool same(const Item& a, const Item& b);
  void lacks_meaning(Location location, std::string message);
  std::string type_name(dsl::TypeId type) const;

  // Patterns, in executor_patterns.cpp.
  bool match_left(Frame& frame, std::span<const Item> arguments);
  bool match(Frame& frame, const dsl::Pattern& pattern, const Item& item);
  bool match_all(Frame& frame, const dsl::Pattern& pattern, std::span<const Item> items);
  bool match_integer(const dsl::Pattern& pattern, const Item& item);
  bool match_term(Frame& frame, const dsl::Pattern& pattern, const Item& item);
  bool match_operator(Frame& frame, const dsl::Pattern& pattern, Object& object);
  std::optional<std::vector<Item>> open_operator(const dsl::Pattern& pattern,
                                                 const Meaning& meaning, Object& object);

  // Expressions, in executor_expressions.cpp. `expected` is the type that the context suggests.
  std::optional<Item> fire(dsl::RuleId id, std::span<const Item> arguments);
  std::optional<Item> finish(dsl::RuleId id, Frame& frame, dsl::TypeId expected);
  std::optional<Item> evaluate(Frame& frame, const dsl::Expression& expression,
                               dsl::TypeId expected);
  std::optional<Item> site(Frame& frame, const dsl::Expression& expression, dsl::TypeId type);
  std::optional<Item> call(Frame& frame, const dsl::Expression& expression, dsl::TypeId expected);
  std::optional<Item> call_builtin(Frame& frame, const dsl::Expression& expression,
                                   dsl::TypeId expected);
  std::optional<Item> registers(const dsl::Expression& expression, Object& value);
  std::optional<Item> construct(Frame& frame, const dsl::Expression& expression,
                                dsl::TypeId expected);
  Item build(const dsl::Expression& expression, std::span<const dsl::TypeId> types,
             std::vector<Item> arguments);
  dsl::TypeId peek(Frame& frame, const dsl::Expression& expression);
  class Inference;

  // Specifications of terms, in executor_specs.cpp.
  ExprId clauses(const dsl::Term& term, std::string_view kind, std::span<const Item> arguments,
                 const Item* result);
  bool extract_by_spec(const dsl::Pattern& pattern, std::span<const Item> parts, const Item& whole);
  std::optional<Item> call_by_spec(const dsl::Expression& expression,
                                   std::span<const Item> arguments, dsl::TypeId expected);

  // Goals, in executor.cpp.
  bool explore(dsl::RuleId id, Frame& frame);
  void compare_results(Object& left, Object& right, Location location);
  static bool drops_operand(Object& left, Object& right);
  void record(Frame& frame);
  void add_goals();
  Query query(ExprId goal, Side chooser);

  Exploration& shared_;
  const dsl::Program& program_;
  ExprGraph& graph_;
  Path path_;
  Obligation obligation_;
  std::deque<Object> objects_;
  std::map<dsl::ConstantId, Item> constants_;
  std::vector<dsl::TermId> callers_;
  std::vector<Use> uses_;
  Object* root_ = nullptr;
  bool is_sinking_ = false;
  bool has_sunk_ = false;
  bool has_converse_ = false;
  bool replaces_ = false;
};

}  // namespace skerry::semantics
