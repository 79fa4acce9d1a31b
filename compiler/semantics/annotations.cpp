#include "compiler/semantics/annotations.hpp"

#include <algorithm>

#include "compiler/semantics/elaborator.hpp"

namespace skerry::semantics {
namespace {

bool has_clause(const dsl::FormSyntax& form, std::string_view head, std::string_view word) {
  return std::ranges::any_of(form.parts, [&](const dsl::Node& clause) {
    return clause.is_apply(head) && clause.children.size() == 1 && clause.children[0].is(word);
  });
}

}  // namespace

Annotations::Annotations(const dsl::Program& program, std::span<const std::string> skipped_tags,
                         Diagnostics& diagnostics) {
  dsl::NameTable<const dsl::FormSyntax*> forms;
  for (const dsl::FormSyntax& form : program.syntax.forms) {
    if (form.keyword.text == "form") forms.emplace(form.words[0].text, &form);
  }
  for (const dsl::FormSyntax& form : program.syntax.forms) {
    const bool is_skipped = std::ranges::any_of(
        skipped_tags, [&](const std::string& tag) { return has_clause(form, "tag", tag); });
    if (form.keyword.text == "attr") add_attribute(program, form, is_skipped);
    if (form.keyword.text != "instantiate" || is_skipped) continue;
    const dsl::TermId term = find(program.term_names, form.words[0].text);
    const dsl::FormSyntax* list = form.words.size() == 2 ? find(forms, form.words[1].text) : &form;
    try {
      // The checker has warned of an unknown term or form.
      if (term && list != nullptr) add_signatures(program, term, *list);
    } catch (const Mistake& mistake) {
      diagnostics.warning(mistake.location, mistake.message + " (this annotation is ignored)");
    }
  }
  // A rule that uses a macro meets the tags of whatever the macro uses.
  for (std::size_t count = 0;
       std::exchange(count, skipped_names_.size()) != skipped_names_.size();) {
    for (const dsl::Term& term : program.terms) {
      if (term.macro != nullptr && term.spec == nullptr && names_skipped(term.macro->body))
        skipped_names_.insert(term.name.text);
    }
  }
  if (widths_.empty()) widths_ = {1, 8, 16, 32, 64, 128};
  std::ranges::sort(widths_);
}

void Annotations::add_attribute(const dsl::Program& program, const dsl::FormSyntax& form,
                                bool is_skipped) {
  const std::string_view name = form.words.back().text;
  if (form.words.size() == 2) {
    if (is_skipped) skipped_rules_.insert(name);
    if (has_clause(form, "veri", "priority")) prioritised_.insert(name);
  } else if (const dsl::TermId term = find(program.term_names, name)) {
    // A helper of one rule is only a name for its right side, and its callers do not take its tags.
    const dsl::Term& tagged = program.terms[term];
    if (!is_skipped ||
        (tagged.spec == nullptr && tagged.macro == nullptr && tagged.rules.size() == 1))
      return;
    skipped_terms_.insert(term);
    skipped_names_.insert(name);
  }
}

void Annotations::add_signatures(const dsl::Program& program, dsl::TermId term,
                                 const dsl::FormSyntax& list) {
  ExprGraph graph;
  Elaborator elaborator(program, graph);
  for (const dsl::Node& written : list.parts) {
    Signature signature;
    for (const dsl::Node& side : written.children) {
      for (const dsl::Node& model : side.children) signature.push_back(elaborator.shape(model));
    }
    if (signature.size() != program.terms[term].parameters.size() + 1) continue;
    for (const Shape& shape : signature) {
      if (shape.kind == Kind::Bits && shape.width != 0 &&
          std::ranges::count(widths_, shape.width) == 0) {
        widths_.push_back(shape.width);
      }
    }
    signatures_[term].push_back(std::move(signature));
  }
}

const std::vector<Annotations::Signature>* Annotations::signatures(dsl::TermId term) const {
  const auto found = signatures_.find(term);
  return found == signatures_.end() ? nullptr : &found->second;
}

bool Annotations::names_skipped(const dsl::Node& pattern) const {
  bool found = false;
  dsl::walk(pattern, [&](const dsl::Node& node) {
    found = found || (node.kind == dsl::Node::Kind::Apply && skipped_names_.contains(node.text));
  });
  return found;
}

bool Annotations::is_skipped(const dsl::Rule& rule) const {
  bool found = skipped_rules_.contains(rule.name) || skipped_terms_.contains(rule.term);
  if (found || skipped_terms_.empty()) return found;
  // Macros are gone from the checked patterns, so they are looked for in the text.
  found = names_skipped(rule.syntax->left);
  for (const dsl::GuardSyntax& guard : rule.syntax->guards)
    found = found || names_skipped(guard.pattern);
  const auto note = [&](const auto& part) { found = found || skipped_terms_.contains(part.term); };
  dsl::walk_patterns(rule, note);
  dsl::walk_expressions(rule, note);
  return found;
}

}  // namespace skerry::semantics
