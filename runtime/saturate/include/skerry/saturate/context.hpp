// The context through which generated matchers see an e-graph.
#pragma once

#include "skerry/saturate/analysis.hpp"
#include "skerry/saturate/runner.hpp"

namespace skerry::saturate {

// Its parameters are the generated types. Derive from it to add externs.
template <class Opcode, class Type, class Immediate>
class Context {
 public:
  using Value = saturate::Value;
  using Cursor = Search::Cursor;

  explicit Context(Search& search) : search_(search), graph_(search.graph()) {}

  EGraph& graph() const { return graph_; }

  static TermId leaf(Terms& terms, std::string_view name, Type type) {
    return terms.leaf(name, static_cast<std::uint32_t>(type));
  }
  static SymbolId symbol(Terms& terms, Opcode opcode, Type type, std::size_t arity,
                         std::span<const Immediate> immediates = {}) {
    return terms.symbol(static_cast<std::uint16_t>(opcode), static_cast<std::uint32_t>(type), arity,
                        immediates);
  }
  static TermId term(Terms& terms, Opcode opcode, Type type, const std::vector<TermId>& operands,
                     const std::vector<Immediate>& immediates = {}) {
    return terms.make(symbol(terms, opcode, type, operands.size(), immediates), operands);
  }

  // Has the graph keep the facts of a generated analysis, as it must if rules read them.
  template <class Generated, class Self = Context>
  static const auto& keep(EGraph& graph) {
    return analyse(graph, Domain<Generated>{graph, &Domain<Generated>::template transfer_in<Self>,
                                            &Domain<Generated>::template merge_in<Self>});
  }

  // What the generated code calls.

  Type type(Value value) const { return static_cast<Type>(graph_.type(value.id)); }
  Search::Loop nodes(Value value) { return search_.nodes(value); }
  Opcode opcode(const Cursor& cursor) const { return static_cast<Opcode>(cursor.node->opcode); }
  Value operand(const Cursor& cursor, std::size_t i) const { return Search::operand(cursor, i); }
  Immediate immediate(const Cursor& cursor, std::size_t i) const {
    return static_cast<Immediate>(graph_.terms()[cursor.node->symbol].immediates[i]);
  }
  bool same(Value a, Value b) const { return a.id == b.id; }
  Value make(Opcode opcode, Type type, std::span<const Value> operands,
             std::span<const Immediate> immediates) {
    return search_.make(symbol(graph_.terms(), opcode, type, operands.size(), immediates),
                        operands);
  }
  bool admits(const auto& rule, bool is_equality) {
    return is_equality && search_.admits(static_cast<RuleId>(rule.index));
  }
  template <class Generated>
  typename Generated::Fact fact(Generated /*analysis*/, Value value) const {
    for (const auto& analysis : graph_.analyses()) {
      if (const auto* facts = dynamic_cast<const Facts<Domain<Generated>>*>(analysis.get()))
        return (*facts)[value.id];
    }
    throw std::logic_error("the e-graph does not keep an analysis that the rules read");
  }

 private:
  template <class Generated>
  struct Domain {
    using Fact = typename Generated::Fact;

    template <class Self>
    static Fact transfer_in(Search& search, ClassId id, const Node* node) {
      Self context(search);
      return node == nullptr ? Generated::unknown(context, Value{id})
                             : Generated::of(context, search.focus(id, *node));
    }
    template <class Self>
    static Fact merge_in(Search& search, ClassId id, const Fact& a, const Fact& b) {
      Self context(search);
      return Generated::merge(context, Value{id}, a, b);
    }

    Fact unknown(ClassId id) const {
      Search search(graph);
      return transfer_function(search, id, nullptr);
    }
    Fact transfer(const auto& /*facts*/, ClassId id, const Node& node) const {
      Search search(graph);
      return transfer_function(search, id, &node);
    }
    Fact merge(ClassId id, const Fact& a, const Fact& b) const {
      Search search(graph);
      return merge_function(search, id, a, b);
    }

    EGraph& graph;
    Fact (*transfer_function)(Search&, ClassId, const Node*);
    Fact (*merge_function)(Search&, ClassId, const Fact&, const Fact&);
  };

  Search& search_;
  EGraph& graph_;
};

// `call(context, value, yield)` calls a generated multi term that has the role `rewrite`.
template <class Host, class Call>
Matcher generated_matcher(Call call) {
  return {[call](Search& search, Value root) {
    Host context(search);
    call(context, root, [&search](const auto& rewrite) { return search.unite(rewrite.value); });
  }};
}

}  // namespace skerry::saturate
