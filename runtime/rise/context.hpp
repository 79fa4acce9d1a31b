// What a matcher that is generated from RISE rules runs in.
//
// Its left sides match classes of the e-graph. Its right sides are drafts, in which a class stands
// for its smallest term. Their types are inferred once they are whole.
#pragma once

#include <span>

#include "runtime/rise/inference.hpp"
#include "skerry/saturate/graph.hpp"

namespace skerry::rise {

class Context {
 public:
  struct Value {
    saturate::ClassId id{};
    DraftId draft{};  // If there is one, `id` is unused.
  };
  using Node = saturate::Node;

  Context(Terms& terms, const saturate::EGraph& graph) : terms_(terms), graph_(graph) {}
  virtual ~Context() = default;

  // Whether to build the right side of a rule, and then that side. False stops the matcher.
  virtual bool admits(const language::RuleInfo& rule, bool is_equality) = 0;
  virtual bool unite(Value result) = 0;

  static language::Type type(Value /*value*/) { return language::Type::Term; }
  std::span<const Node> nodes(Value value) const {
    return value.draft ? std::span<const Node>() : graph_.nodes(value.id);
  }
  static Opcode opcode(const Node& node) { return static_cast<Opcode>(node.opcode); }
  static Value operand(const Node& node, std::size_t i) { return {node.operands()[i]}; }
  language::Immediate immediate(const Node& node, std::size_t i) const {
    return static_cast<language::Immediate>(graph_.terms()[node.symbol].immediates[i]);
  }
  static bool same(Value a, Value b) { return a.id == b.id && a.draft == b.draft; }
  Value make(Opcode opcode, language::Type /*type*/, std::span<const Value> operands,
             std::span<const language::Immediate> immediates) {
    Draft draft = {{}, opcode, immediates.empty() ? 0 : static_cast<std::uint32_t>(immediates[0])};
    for (std::size_t i = 0; i < operands.size(); ++i) draft.operands[i] = draft_of(operands[i]);
    return {{}, drafts_.add(draft)};
  }

  // The externs of rules/rise/common.rules. They take what was matched, and each other's results.

  Value substitute(Value body, Value argument) {
    return value_of(terms_.substitute(term_of(body), term_of(argument)));
  }
  Value shift(std::uint32_t by, std::uint32_t first, Value value) {
    return value_of(terms_.shift(term_of(value), static_cast<int>(by), first));
  }
  std::optional<Value> outside(std::uint32_t count, Value value) {
    const TermId term = term_of(value);
    for (std::uint32_t index = 0; index < count; ++index) {
      if (terms_.mentions(term, index)) return std::nullopt;
    }
    return value_of(terms_.shift(term, -static_cast<int>(count), count));
  }
  std::optional<Value> on_vectors(std::uint32_t lanes, Value value) {
    if (!terms_.is_closed(term_of(value))) return std::nullopt;
    const TermId term = terms_.on_vectors(term_of(value), lanes);
    return term ? std::optional(value_of(term)) : std::nullopt;
  }
  bool ignores_accumulator(Value value) { return !terms_.mentions(term_of(value), 1); }
  bool is_data(Value value) { return type_of(value).kind != Type::Kind::Function; }
  bool is_array(Value value) { return type_of(value).kind == Type::Kind::Array; }
  std::optional<std::uint32_t> numbers_in(Value value) {
    if (!is_array(value)) return std::nullopt;
    std::uint32_t count = 1;
    Type rest = terms_[type_of(value).second];
    for (; rest.kind == Type::Kind::Pair && terms_[rest.first].kind == Type::Kind::F32; ++count)
      rest = terms_[rest.second];
    return rest.kind == Type::Kind::F32 ? std::optional(count) : std::nullopt;
  }

 protected:
  virtual TermId smallest(saturate::ClassId id) = 0;

  DraftId draft_of(Value value) {
    return value.draft ? value.draft : drafts_.add({smallest(value.id)});
  }

  Terms& terms_;
  Drafts drafts_;

 private:
  Value value_of(TermId term) { return {{}, drafts_.add({term})}; }
  Type type_of(Value value) { return terms_[terms_[term_of(value)].type]; }
  TermId term_of(Value value) {
    const TermId term = value.draft ? drafts_[value.draft].term : smallest(value.id);
    if (!term) throw std::logic_error("a RISE extern was given a node that its rule has made");
    return term;
  }

  const saturate::EGraph& graph_;
};

// A generated `rewrite`, and its `rule_table`.
struct Rules {
  std::span<const language::RuleInfo> table;
  void (*match)(Context& context, Context::Value root);
};

// Those of rules/rise.
Rules shipped_rules();

}  // namespace skerry::rise
