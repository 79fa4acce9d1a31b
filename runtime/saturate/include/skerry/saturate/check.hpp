// Replays an explanation on plain terms. It trusts nothing of the e-graph that gave it.
#pragma once

#include <functional>

#include "skerry/saturate/explain.hpp"

namespace skerry::saturate {

// Whether the rule, at the root of the first term, gives the second.
using Rewrites = std::function<bool(RuleId, TermId, TermId)>;

// Whether one use of the rule, somewhere in `from`, gives `to`.
inline bool is_one_rewrite(const Terms& terms, RuleId rule, TermId from, TermId to,
                           const Rewrites& rewrites) {
  while (!rewrites(rule, from, to)) {
    if (terms.head(from) != terms.head(to)) return false;
    const std::span<const TermId> before = terms.operands(from);
    const std::span<const TermId> after = terms.operands(to);
    const auto [first, second] = std::ranges::mismatch(before, after);
    if (first == before.end() || !std::equal(first + 1, before.end(), second + 1)) return false;
    from = *first;
    to = *second;
  }
  return true;
}

// The position of the first step that is wrong, if any is.
inline std::optional<std::size_t> first_wrong_step(const Terms& terms,
                                                   const Explanation& explanation,
                                                   const Rewrites& rewrites) {
  TermId before = explanation.start;
  for (std::size_t i = 0; i < explanation.steps.size(); ++i) {
    const Step& step = explanation.steps[i];
    const TermId from = step.is_backward ? step.term : before;
    const TermId to = step.is_backward ? before : step.term;
    if (!is_one_rewrite(terms, step.rule, from, to, rewrites)) return i;
    before = step.term;
  }
  return std::nullopt;
}

// A context over plain terms, in which a generated matcher tries one rule.
template <class Opcode, class Type, class Immediate>
class TermContext {
 public:
  using Value = TermId;

  TermContext(Terms& terms, RuleId rule) : terms_(terms), rule_(rule) {}

  Type type(Value value) const { return static_cast<Type>(head(value).type); }
  std::array<Value, 1> nodes(Value value) const { return {value}; }
  Opcode opcode(Value node) const { return static_cast<Opcode>(head(node).opcode); }
  Value operand(Value node, std::size_t i) const { return terms_.operands(node)[i]; }
  Immediate immediate(Value node, std::size_t i) const {
    return static_cast<Immediate>(head(node).immediates[i]);
  }
  bool same(Value a, Value b) const { return a == b; }
  Value make(Opcode opcode, Type type, std::span<const Value> operands,
             std::span<const Immediate> immediates) {
    return terms_.make(terms_.symbol(static_cast<std::uint16_t>(opcode),
                                     static_cast<std::uint32_t>(type), operands.size(), immediates),
                       operands);
  }
  bool admits(const auto& rule, bool is_equality) const {
    return is_equality && rule.index == index(rule_);
  }

 private:
  const Symbol& head(Value value) const { return terms_[terms_.head(value)]; }

  Terms& terms_;
  RuleId rule_;
};

// `call` is as for `generated_matcher`.
template <class Host, class Call>
Rewrites generated_rewrites(Terms& terms, Call call) {
  return [&terms, call](RuleId rule, TermId from, TermId to) {
    Host context(terms, rule);
    bool is_found = false;
    call(context, from, [&](const auto& rewrite) { is_found = is_found || rewrite.value == to; });
    return is_found;
  };
}

}  // namespace skerry::saturate
