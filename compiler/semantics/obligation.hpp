// What must be proved about a rule.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/semantics/site.hpp"

namespace skerry::semantics {

inline constexpr std::size_t max_paths = 200'000;

// What one side of a rule does.
struct Behaviour {
  struct Access {
    bool is_store = false;
    ExprId is_reached;
    ExprId is_safe;  // A load that cannot fault.
    ExprId address;
    ExprId value;
    ExprId poison;
  };

  // `exit` is `goes_on`, `traps`, or `jumps` plus a label.
  static constexpr unsigned exit_width = label_width + 1;
  static constexpr unsigned goes_on = 0;
  static constexpr unsigned traps = 1;
  static constexpr unsigned jumps = 2;

  ExprId exit;
  ExprId is_undefined;
  std::vector<Access> accesses;
  std::vector<Value> results;
  ExprId poison;
  ExprId acts_on_poison;  // Whether poison reaches an operator that may trap, jump or load.
};

// One part of a goal, and what it means if it fails.
struct Claim {
  ExprId holds;
  std::string failure;
};

// A variable whose value a meaning chooses.
struct Choice {
  ExprId variable;
  ExprId fallback;
};

// The types in a rule's slots.
using Instance = std::vector<dsl::TypeId>;

// When a rule of a higher priority is sure to match, if it applies at this instance at all.
struct Shadow {
  dsl::RuleId rule;
  Instance instance;
  ExprId condition;
};

using Inputs = std::vector<std::pair<std::string, Value>>;

// For all values of the other variables that satisfy `assumption`, there are values of `chosen`
// that satisfy `goal`.
struct Query {
  ExprId assumption;
  ExprId goal;
  std::vector<Choice> chosen{};
  std::vector<ExprId> candidates{};  // Likely values for `chosen`.
  std::string failure{};             // What it means if it fails, unless claims say that.
  ExprId facts{};  // What else may be assumed, if anything: instances of lemmas, and priorities.
  std::vector<Shadow> shadows{};
  // The rule's variables as they stood, for a query that comes before the end of its path.
  std::optional<Inputs> inputs{};
  bool is_gap = false;  // If it fails, the annotations fall short, and the rule may yet be right.
};

// One path through a rule and the helpers that it calls, at one choice of types.
struct Obligation {
  std::string types;               // "ty = $I8".
  std::vector<dsl::RuleId> rules;  // The rule, then the helpers' rules.
  std::vector<Claim> claims;       // The parts of the goal of `refinement`.
  Query refinement;
  std::optional<Query> converse;  // Holds for an equality. Empty if `refinement` implies it.
  // Whatever else must hold, such as what a term called by its spec requires.
  std::vector<Query> side_conditions;
  Inputs inputs;
  std::vector<std::pair<Location, Value>> subterms;
  std::map<ExprId, unsigned> limits;  // Variables that range below a bound.
  Behaviour left;
  Behaviour right;
  // The right side is ill typed. That is an error, unless the assumption cannot hold.
  std::optional<Mistake> ill_typed;
  std::optional<Mistake> meaningless;  // Some term has no meaning.
  bool is_assumed = false;

  // All that must hold: the side conditions, then the refinement.
  std::vector<const Query*> queries() const;
};

// A rule's sites' code, at one choice of types.
using InstanceCode = std::vector<std::shared_ptr<const SiteCode>>;
using Instances = std::map<Instance, InstanceCode>;

// For a term that has a spec and rules, and the types of its arguments: those of its result.
using Typings = std::map<std::pair<dsl::TermId, Instance>, std::map<dsl::TypeId, Location>>;

// Every path through one rule.
struct Expansion {
  ExprGraph graph;
  std::vector<Obligation> obligations;
  std::map<dsl::RuleId, Instances> instances;  // Of the rule, and of the helpers' rules.
  std::vector<dsl::TermId> helpers;
  std::set<dsl::TermId> trusted;  // Operators, and externs that are known by their specs.
  std::set<std::string_view> lemmas;
  Typings taken;  // By the rule's calls.
  Typings given;  // By the rule itself.
  // Why the left side was ill typed at some choice of types.
  std::map<dsl::RuleId, Mistake> rejections;
  std::vector<Mistake> mistakes;
  // Whether the result is marked `subsume`, or drops an operand that is not a constant.
  bool replaces = false;
  bool is_skipped = false;      // Some path meets a tag that is left out.
  bool guesses_widths = false;  // Some width is one that no `instantiate` or spec decides.
};

// Adds one instance. Throws a `Mistake` if it is there already, with other code for some site.
void merge(const dsl::Rule& rule, Instances& into, const Instance& instance,
           const InstanceCode& code);

// Ties each load of `right` to its load of `left`, by calling `tie(right's value, left's value)`.
void pair_loads(const ExprGraph& graph, const Behaviour& left, const Behaviour& right,
                const std::function<void(ExprId, ExprId)>& tie);

ExprId conjunction(ExprGraph& graph, const std::vector<Claim>& claims);

// The claims that together say that `right` refines `left`.
std::vector<Claim> refines(ExprGraph& graph, const Behaviour& left, const Behaviour& right);

}  // namespace skerry::semantics
