// What `instantiate`, `form` and `attr` say about terms and rules.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/semantics/value.hpp"
#include "support/diagnostics.hpp"

namespace skerry::semantics {

class Annotations {
 public:
  // The shapes of a term's arguments, and last of its result.
  using Signature = std::vector<Shape>;

  // Terms, rules and signatures that carry one of `skipped_tags` are left out of proofs.
  Annotations(const dsl::Program& program, std::span<const std::string> skipped_tags,
              Diagnostics& diagnostics);

  // Null if the term has no `instantiate`.
  const std::vector<Signature>* signatures(dsl::TermId term) const;
  // What is tried for a width that nothing else decides.
  const std::vector<unsigned>& widths() const { return widths_; }

  // `(veri priority)`: lower rules may rely on whatever this rule's specs say of its failing.
  bool has_priority(const dsl::Rule& rule) const { return prioritised_.contains(rule.name); }
  // Whether the rule, or a term that it names, has a skipped tag.
  bool is_skipped(const dsl::Rule& rule) const;

 private:
  bool names_skipped(const dsl::Node& pattern) const;
  void add_attribute(const dsl::Program& program, const dsl::FormSyntax& form, bool is_skipped);
  void add_signatures(const dsl::Program& program, dsl::TermId term, const dsl::FormSyntax& list);

  std::map<dsl::TermId, std::vector<Signature>> signatures_;
  std::vector<unsigned> widths_;
  std::set<std::string_view> prioritised_;
  std::set<dsl::TermId> skipped_terms_;
  std::set<std::string_view> skipped_names_;  // Of those terms, and of the macros that use them.
  std::set<std::string_view> skipped_rules_;
};

}  // namespace skerry::semantics
