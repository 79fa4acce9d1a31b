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
#include "compiler/semantics/model.hpp"
#include "compiler/semantics/path.hpp"
#include "support/choices.hpp"

namespace skerry::semantics {

// What the paths through one rule share.
struct Exploration {
  const dsl::Program& program;
  const Meanings& meanings;
  const Annotations& annotations;
  Expansion& expansion;
  // If false, only types are wanted: helpers are not entered, and no goal is made.
  bool wants_proof = true;
  bool trusts_provides = false;
  bool chooses_widths = true;  // If false, a value of an open width has no model.
  Choices choices{};
  // By the widths and rules that a left side chose: whether some right side was then well typed,
  // and what to say if none is.
  using Start = std::pair<std::vector<unsigned>, std::vector<dsl::RuleId>>;
  std::set<Start> finished{};
  std::map<Start, Obligation> dead_ends{};
  std::optional<Mistake> wrong_widths{};
  std::set<std::pair<ExprId, ExprId>> asked{};  // Each side condition's assumption and goal.
  std::map<std::tuple<const dsl::Rule*, dsl::SiteId, SiteKey>, std::shared_ptr<const SiteCode>>
      sites{};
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
  // An operator on any operands, with the rules of a rewrite that are sure to match it as the
  // shadows of a false goal.
  Obligation cover(dsl::TermId id, const Meaning& meaning);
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

  struct Firing {
    dsl::RuleId rule;
    Instance instance;
    InstanceCode code;
  };

  // One use of a term that has a spec.
  struct Use {
    dsl::TermId term;
    std::vector<Item> items;  // The arguments, and then the result.
    std::vector<std::pair<std::string_view, ExprId>> conditions{};  // Named by `modifies`.
    std::vector<ExprId> modified{};
  };

  struct State {
    Value value;
    ExprId is_modified;
  };

  struct WrongWidths : std::exception {
    explicit WrongWidths(Mistake why, bool gap = false) : mistake(std::move(why)), is_gap(gap) {}
    Mistake mistake;
    bool is_gap;  // As in `Query`.
  };

  // Items, in executor_items.cpp.
  Item fresh(dsl::SortId id, bool is_input, const Shape* shape = nullptr);
  Object& add_object(dsl::SortId sort, std::vector<Value> results, ExprId poison);
  void give_types(Object& object, std::span<const dsl::TypeId> types);
  dsl::TypeId type_of(Object& object, dsl::TypeId hint = {});
  void give_variant(Object& object, dsl::TermId variant);
  Value value_of(const Item& item, dsl::TypeId hint = {});
  Item constant(dsl::ConstantId id);
  Item literal(dsl::SortId sort, const dsl::Literal& literal);
  Item literal(const dsl::Pattern& pattern, const Item& subject);
  bool is_in_class(const dsl::Pattern& pattern, const Item& type) const;
  bool is_structural(dsl::TermId term) const;
  bool same(const Item& a, const Item& b);
  void note_subterm(Location location, const Item& item);
  void lacks_meaning(Location location, std::string message);
  std::string type_name(dsl::TypeId type) const;

  // Patterns, in executor_patterns.cpp.
  bool match_left(Frame& frame, std::span<const Item> arguments);
  bool match(Frame& frame, const dsl::Pattern& pattern, const Item& item);
  bool match_all(Frame& frame, const dsl::Pattern& pattern, std::span<const Item> items);
  static void bind_types(Frame& frame, const dsl::Pattern& pattern, const Meaning& meaning);
  bool match_term(Frame& frame, const dsl::Pattern& pattern, const Item& item);
  bool match_operator(Frame& frame, const dsl::Pattern& pattern, Object& object);
  std::optional<std::vector<Item>> open_operator(Location location, const Meaning& meaning,
                                                 Object& object);

  // Expressions, in executor_expressions.cpp. `expected` is the type that the context suggests.
  std::optional<Item> fire(dsl::RuleId id, std::span<const Item> arguments);
  std::optional<Item> finish(dsl::RuleId id, Frame& frame, std::span<const Item> arguments,
                             dsl::TypeId expected);
  void cite_lemmas(const Frame& frame);
  std::optional<Item> evaluate(Frame& frame, const dsl::Expression& expression,
                               dsl::TypeId expected);
  Item site(Frame& frame, const dsl::Expression& expression, dsl::TypeId type, ExprId& is_defined);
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
  Elaborator spec_scope(const dsl::Term& term, std::span<const Item> items);
  ExprId clauses(const Use& use, std::string_view kind);
  std::vector<unsigned> modified_scratches(const dsl::Term& term) const;
  State& state(std::string_view name);
  Use begin_use(dsl::TermId id, std::vector<Item> items);
  void assume_defaults();
  ExprId require(const Use& use);
  void ask_for_result(const Use& use, ExprId given, ExprId provided, Path::Mark before);
  dsl::TypeId likely_type(const dsl::Term& term, std::span<const Item> items, dsl::TypeId expected);
  void note_typing(const Use& use, Typings& typings, Location location);
  std::optional<std::vector<Item>> extract_by_spec(const dsl::Pattern& pattern, const Item& whole);
  std::optional<Item> call_by_spec(const dsl::Expression& expression, std::vector<Item> arguments,
                                   dsl::TypeId expected);

  // Open widths, in executor_widths.cpp.
  bool chooses_widths() const;
  unsigned choose_width();
  ExprId decide_width(ExprId number);
  Value fresh_value(const Shape& shape, Path::Origin origin);
  Annotations::Signature choose_signature(dsl::TermId id, std::span<const Item* const> items,
                                          Location location);
  void infer_widths(const dsl::Term& term, std::span<const Item* const> items,
                    Annotations::Signature& shapes);
  std::vector<Item> make_parts(dsl::TermId id, const Item* whole, Location location);
  Item make_result(dsl::TermId id, std::span<const Item> arguments, Location location);
  void check_root_result(const Item& result, Location location) const;

  // Priorities, in executor_probe.cpp.
  class Probe;
  void note_higher_rules(const dsl::Rule& rule, std::span<const Item> arguments);

  // Goals, in executor.cpp.
  bool explore(dsl::RuleId id, Frame& frame);
  void compare_results(Object& left, Object& right, Location location);
  static std::set<Object*> reachable(Object& from);
  void check_reads() const;
  void keep_side_conditions();
  static bool drops_operand(Object& left, Object& right);
  Inputs inputs();
  Query& add_side_condition(ExprId goal, std::string failure);
  Obligation describe();
  void add_goals();
  void note_dead_end(const WrongWidths& wrong);
  Query query(ExprId goal);
  Query query(ExprId goal, Side chooser);

  Exploration& shared_;
  const dsl::Program& program_;
  ExprGraph& graph_;
  Path path_;
  Obligation obligation_;
  std::deque<Object> objects_;
  std::map<dsl::ConstantId, Item> constants_;
  std::vector<dsl::TermId> callers_;
  std::vector<Firing> firings_;
  std::vector<std::pair<Object*, Location>> reads_;  // Values that the right side needs computed.
  std::map<std::string_view, State> states_;
  std::vector<unsigned> widths_;  // Each that this path has chosen.
  Shape root_result_;
  std::optional<Exploration::Start> start_;
  Query matched_;  // That the left side does not match.
  std::vector<Shadow> shadows_;
  ExprId facts_;
  const Frame* frame_ = nullptr;  // Of the rule that is being proved.
  Object* root_ = nullptr;
  bool is_lowering_ = false;
  bool is_sinking_ = false;
  bool has_sunk_ = false;
  bool has_converse_ = false;
  bool replaces_ = false;
};

}  // namespace skerry::semantics
