#include "runtime/rise/search.hpp"

#include <fmt/format.h>

#include "runtime/rise/evaluator.hpp"
#include "skerry/saturate/guide.hpp"

namespace skerry::rise {
namespace {

using saturate::ClassId;

class StageSearch final : public Context {
 public:
  StageSearch(Terms& terms, saturate::EGraph& graph, const SearchOptions& options)
      : Context(terms, graph), graph_(graph), options_(options) {}

  StageOutcome run(TermId program, const Stage& stage, const Rules& rules) {
    root_ = add(program);
    saturate::Matcher matcher;
    // Guards read smallest terms, which may change when no matched node does.
    matcher.is_incremental = false;
    matcher.prepare = [&] { prepare(); };
    matcher.match = [&](saturate::Search& search, saturate::Value root) {
      search_ = &search;
      matched_ = root.id;
      drafts_.resize(0);
      rules.match(*this, {root.id});
    };
    const saturate::Outcome outcome =
        reach(graph_, root_, sketch_of(stage.sketch), matcher,
              {.limits = options_.limits, .rules = stage.rules, .progress = options_.progress});
    return {outcome.report, outcome.found ? term_of(outcome.found->term) : TermId(), uses_,
            has_dropped_};
  }

  bool admits(const language::RuleInfo& rule, bool is_equality) override {
    rule_ = rule;
    return is_equality && search_->admits(static_cast<saturate::RuleId>(rule.index));
  }

  bool unite(Value result) override {
    const Inferred right = infer(terms_, drafts_, draft_of(result), TypeId(graph_.type(matched_)));
    if (!right.term && !right.is_impossible)
      throw WrongRule{rule_, fmt::format("its right side is ill typed: {}", right.message)};
    if (right.term && right.rank <= options_.max_rank &&
        terms_.size(right.term) + surroundings_[index(matched_)] <= options_.max_size) {
      const ClassId added = add(right.term);
      if (graph_.find(added) != graph_.find(matched_)) note_use(right.term);
      graph_.merge(matched_, added);
    } else if (right.term) {
      has_dropped_ = true;
    }
    return search_->goes_on();
  }

 private:
  void note_use(TermId right) {
    RuleUses& uses = uses_[rule_.name];
    ++uses.applied;
    if (uses.tested + uses.too_large >= options_.samples) return;
    const TermId left = smallest(matched_);
    const Comparison outcome = compare(terms_, left, right, uses.applied);
    ++(outcome == Comparison::TooLarge ? uses.too_large : uses.tested);
    if (outcome != Comparison::Different) return;
    throw WrongRule{rule_, fmt::format("on random arrays,\n{}\ndiffers from\n{}", terms_.text(left),
                                       terms_.text(right))};
  }

  // Finds, for each class, the fewest nodes that a whole program has around it.
  void prepare() {
    extractor_.emplace(graph_);
    smallest_.assign(graph_.id_count(), {});
    surroundings_.assign(graph_.id_count(), options_.max_size);
    surroundings_[index(graph_.find(root_))] = 0;
    for (std::vector<ClassId> open = {graph_.find(root_)}; !open.empty();) {
      for (const ClassId id : std::exchange(open, {})) {
        for (const Node& node : graph_.nodes(id)) {
          double whole = surroundings_[index(id)] + 1;
          for (const ClassId operand : node.operands()) whole += *extractor_->cost(operand);
          for (const ClassId operand : node.operands()) {
            const double around = whole - *extractor_->cost(operand);
            if (around >= surroundings_[index(operand)]) continue;
            surroundings_[index(operand)] = around;
            open.push_back(operand);
          }
        }
      }
    }
  }

  Term head_of(saturate::SymbolId id) const {
    const saturate::Symbol& symbol = graph_.terms()[id];
    return {static_cast<Opcode>(symbol.opcode), static_cast<std::uint32_t>(symbol.immediates[0]),
            TypeId(symbol.type)};
  }

  TermId smallest(ClassId id) override {
    if (smallest_[index(id)]) return smallest_[index(id)];
    const Node& node = extractor_->cheapest_node(id);
    Term term = head_of(node.symbol);
    for (std::size_t i = 0; i < node.arity; ++i) term.operands[i] = smallest(node.operands()[i]);
    return smallest_[index(id)] = terms_.add(term);
  }

  TermId term_of(saturate::TermId id) {
    Term term = head_of(graph_.terms().head(id));
    for (std::size_t i = 0; i < arity(term.opcode); ++i)
      term.operands[i] = term_of(graph_.terms().operands(id)[i]);
    return terms_.add(term);
  }

  ClassId add(TermId id) {
    if (id.index() >= classes_.size()) classes_.resize(terms_.count());
    if (classes_[id]) return *classes_[id];
    const Term term = terms_[id];
    std::array<ClassId, 2> operands{};
    for (std::size_t i = 0; i < arity(term.opcode); ++i) operands[i] = add(term.operands[i]);
    const saturate::SymbolId symbol =
        graph_.terms().symbol(static_cast<std::uint16_t>(term.opcode), term.type.index(),
                              arity(term.opcode), std::span(&term.immediate, 1));
    return *(classes_[id] = graph_.add(symbol, std::span(operands).first(arity(term.opcode))));
  }

  saturate::Sketch sketch_of(const Sketch& sketch) const {
    std::vector<saturate::Sketch> parts;
    parts.reserve(sketch.parts.size());
    for (const Sketch& part : sketch.parts) parts.push_back(sketch_of(part));
    const auto has_head = [&sketch](const saturate::Symbol& symbol) {
      return static_cast<Opcode>(symbol.opcode) == sketch.opcode &&
             symbol.immediates[0] == sketch.immediate;
    };
    const auto has_type = [this, &sketch](ClassId id) {
      return terms_.matches(sketch.type, TypeId(graph_.type(id)));
    };
    switch (sketch.kind) {
      case Sketch::Kind::Node: return saturate::Sketch::node(has_head, parts);
      case Sketch::Kind::Contains: return saturate::Sketch::contains(parts[0]);
      case Sketch::Kind::Either: return saturate::Sketch::either(parts);
      case Sketch::Kind::Typed: return parts[0].where(has_type);
      default: return {};
    }
  }

  saturate::EGraph& graph_;
  const SearchOptions& options_;
  ClassId root_{};
  Store<TermId, std::optional<ClassId>> classes_;
  std::map<std::string_view, RuleUses> uses_;
  bool has_dropped_ = false;

  // Of the current iteration.
  std::optional<saturate::Extractor> extractor_;
  std::vector<TermId> smallest_;
  std::vector<double> surroundings_;

  // Of the current match.
  saturate::Search* search_ = nullptr;
  ClassId matched_{};
  language::RuleInfo rule_{};
};

}  // namespace

StageOutcome run_stage(Terms& terms, TermId program, const Stage& stage, const Rules& rules,
                       const SearchOptions& options) {
  saturate::Terms symbols;
  saturate::EGraph graph(symbols);
  return StageSearch(terms, graph, options).run(program, stage, rules);
}

}  // namespace skerry::rise
