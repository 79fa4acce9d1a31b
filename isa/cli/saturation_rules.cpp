#include <any>
#include <map>

#include "generated/association.hpp"
#include "generated/opt.hpp"
#include "isa/cli/saturation.hpp"
#include "skerry/saturate/context.hpp"

namespace skerry::cc {
namespace {

using Base = saturate::Context<ir::Opcode, ir::Type, ir::Immediate>;
// By analysis and class, for one snapshot.
using KnownFacts = std::map<std::pair<std::size_t, saturate::ClassId>, std::any>;

class Host : public Base {
 public:
  Host(saturate::Search& search, KnownFacts& facts) : Base(search), facts_(facts) {}

  // The two rule tables are numbered one after the other.
  std::size_t first_rule = 0;
  // Whether the right side so far has only what the e-graph may hold.
  bool is_usable = true;

  bool admits(skerry_1::RuleInfo rule, bool is_equality) {
    rule.index += first_rule;
    is_usable = true;
    return Base::admits(rule, is_equality);
  }

  Value make(ir::Opcode opcode, ir::Type type, std::span<const Value> operands,
             std::span<const ir::Immediate> immediates) {
    is_usable = is_usable && is_pure(opcode);
    return is_usable ? Base::make(opcode, type, operands, immediates) : Value();
  }
  Value result(Value /*value*/, std::size_t /*index*/) { return results({}); }
  Value results(std::span<const Value> /*values*/) {
    is_usable = false;
    return {};
  }

  // Few rules read facts, so they are found on demand. On a cycle, nothing is known yet.
  template <class Analysis>
  typename Analysis::Fact fact(Analysis /*analysis*/, Value value) {
    const auto [entry, is_new] = facts_.try_emplace({Analysis::index, value.id});
    if (is_new) {
      entry->second = Analysis::unknown(*this, value);
      entry->second = Analysis::of(*this, Value{value.id});
    }
    return std::any_cast<typename Analysis::Fact>(entry->second);
  }

 private:
  KnownFacts& facts_;
};

}  // namespace

saturate::Matcher saturation_rules() {
  const auto facts = std::make_shared<KnownFacts>();
  const auto match = [facts](saturate::Search& search, saturate::Value root) {
    Host host(search, *facts);
    const auto unite = [&](const skerry_1::Rewrite<saturate::Value>& rewrite) {
      return !host.is_usable || search.unite(rewrite.value);
    };
    if (!opt::simplify(host, root, unite)) return;
    host.first_rule = opt::rule_table.size();
    association::simplify(host, root, unite);
  };
  return {match, [facts] { facts->clear(); }};
}

}  // namespace skerry::cc
