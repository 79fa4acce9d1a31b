// Drafts become rules that can ship: at all the types where they hold, proved by the gate, and not
// derived by the rules before them.
#pragma once

#include <memory>

#include "compiler/synth/text.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::synth {

struct Project {
  std::vector<std::filesystem::path> files;  // From which the language was read.
  std::filesystem::path libraries;
  verify::Options gate;
  bool generalises_types = true;
  unsigned widest = max_lane_bits;  // No rule is generalised to a wider type.
  Progress progress;
  std::string prefix{};  // Of the names of rules.
};

// The budget for a query that is one of many, and that may as well fail.
inline unsigned trial_budget(const verify::Options& gate) { return gate.budget / 40 + 1; }

class Rulebook {
 public:
  struct Rule {
    std::string name;
    Draft draft;
    Scheme scheme;
    std::vector<Term> twins{};  // The left sides of other drafts that gave the same rule.
  };

  Rulebook(const Language& language, const Project& project, Host host);
  ~Rulebook();

  // Of two drafts that do the same, the earlier is kept.
  void add(std::vector<Draft> drafts);
  // Generalises the constants of those that gain something and are not derived, and adds them.
  void add(std::vector<Finding> findings);
  // Whether the library's rules and ours lead from the term to one that costs at most this much.
  bool derives(const Term& term, unsigned cost);
  // Whether the term is the left side of a draft that became one of the rules.
  bool covers(const Term& term) const;
  // The names of the rules that fire at the root.
  std::vector<std::string> firings(const Term& term);

  const Host& host() const { return host_; }
  const std::vector<Rule>& rules() const { return rules_; }
  // The rule, and a test of it.
  std::string text(const Rule& rule) const;

  std::size_t derived = 0;
  std::size_t unproved = 0;
  std::size_t looping = 0;

 private:
  class Session;

  std::string name_for(const Term& left);
  std::unique_ptr<Session> load(std::span<const Rule> fresh, bool wants_proofs) const;
  Session& current();
  void drop_repeats(std::vector<Rule>& fresh);
  void drop_derived(std::vector<Rule>& fresh);
  void generalise_types(std::vector<Rule>& fresh);
  void prove(std::vector<Rule>& fresh);

  const Language& language_;
  const Project& project_;
  Host host_;
  std::vector<Rule> rules_;
  std::set<std::string> names_;
  std::unique_ptr<Session> session_;  // Of the rules so far, once it is needed.
};

}  // namespace skerry::synth
