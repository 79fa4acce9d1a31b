#include "runtime/aegraph/pipeline.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <stdexcept>

#include "runtime/cfg/check.hpp"
#include "runtime/cfg/tidy.hpp"

namespace skerry::aegraph {
namespace {

// In the order of `Pass`.
constexpr std::array<std::string_view, 15> pass_names = {
    "aegraph", "canonicalize", "expand",     "fold",   "inline", "peel",   "promote", "propagate",
    "rotate",  "select",       "straighten", "thread", "tidy",   "unroll", "unswitch"};

constexpr std::size_t instructions_per_small_edit = 50;

struct Callees {
  cfg::FindCallee find;
  cfg::IsDefined is_defined;
};

// One function on its way through the passes. It is a graph from the first pass until it is tidied.
class Unit {
 public:
  Unit(ir::Function function, const Pipeline& pipeline, const Callees& callees, Tally& tally)
      : function_(std::move(function)), pipeline_(pipeline), callees_(callees), tally_(tally) {}

  void run(Pass pass) {
    if (pass == Pass::Tidy) {
      function_ = cfg::tidied(take());
      return;
    }
    if (!graph_) make_graph();
    if (pass != Pass::Aegraph) {
      edit(pass, *graph_);
    } else if (is_worth_rewriting()) {
      optimize(*graph_, pipeline_.aegraph);
      is_rewritten_ = true;
      small_edits_ = 0;
    }
    if (pipeline_.after_pass) pipeline_.after_pass(*graph_, pass);
  }

  ir::Function finish() { return graph_ ? cfg::compacted(take()) : take(); }

 private:
  // A few changed branches do not repay a walk over a large function.
  bool is_worth_rewriting() const {
    return !is_rewritten_ ||
           small_edits_ * instructions_per_small_edit >= graph_->function().instruction_count();
  }

  void edit(Pass pass, cfg::Graph& graph) {
    const cfg::Graph::Counts before = graph.counts();
    std::optional<std::size_t>& idle_at = idle_at_[static_cast<std::size_t>(pass)];
    if (idle_at == before.edits) return;
    cfg::Budget budget(graph, pass == Pass::Inline ? pipeline_.inlining_growth : pipeline_.growth);
    switch (pass) {
      case Pass::Expand:
        cfg::expand_copies(graph, budget, callees_.is_defined, flags_of_copies());
        break;
      case Pass::Fold: cfg::fold_branches(graph, budget); break;
      case Pass::Inline: cfg::inline_calls(graph, budget, callees_.find); break;
      case Pass::Peel: cfg::peel_loops(graph, budget); break;
      case Pass::Promote: cfg::promote_slots(graph, budget); break;
      case Pass::Propagate: cfg::propagate_constants(graph, budget); break;
      case Pass::Rotate: cfg::rotate_loops(graph, budget); break;
      case Pass::Select: cfg::select_diamonds(graph, budget); break;
      case Pass::Straighten: cfg::straighten_blocks(graph, budget); break;
      case Pass::Thread: cfg::thread_jumps(graph, budget); break;
      case Pass::Unroll: cfg::unroll_loops(graph, budget); break;
      case Pass::Unswitch: cfg::unswitch_loops(graph, budget); break;
      default: break;
    }
    tally_.edits += graph.counts().edits - before.edits;
    tally_.rebuilds += graph.counts().rebuilds - before.rebuilds;
    tally_.refusals += budget.refusals();
    const std::size_t edits = graph.counts().edits - before.edits;
    if (edits == 0) {
      idle_at = before.edits;
    } else if (pass == Pass::Fold || pass == Pass::Thread || pass == Pass::Select) {
      small_edits_ += edits;
    } else if (pass != Pass::Straighten) {  // The ægraph sees through a chain of blocks.
      is_rewritten_ = false;
    }
  }

  Immediate flags_of_copies() const {
    return ir::memory_flag::notrap | (pipeline_.is_big_endian ? ir::memory_flag::big : 0);
  }

  void make_graph() {
    graph_.emplace(std::move(function_));
    idle_at_ = {};
    if (pipeline_.checks) {
      cfg::expect_canonical(*graph_, "canonicalize");
      graph_->after_edit = cfg::expect_canonical;
    }
    if (pipeline_.on_graph) pipeline_.on_graph(*graph_);
  }

  ir::Function take() {
    if (graph_) function_ = std::move(*graph_).release();
    graph_.reset();
    return std::move(function_);
  }

  ir::Function function_;  // Unless there is a graph.
  std::optional<cfg::Graph> graph_;
  const Pipeline& pipeline_;
  const Callees& callees_;
  Tally& tally_;
  bool is_rewritten_ = false;    // Since the ægraph, only branches have changed,
  std::size_t small_edits_ = 0;  // by so many edits.
  // For each pass, the graph's count of edits when it last found nothing to do.
  std::array<std::optional<std::size_t>, pass_names.size()> idle_at_{};
};

// A depth-first walk of the call graph. A function that is still open is not inlined, so recursion
// ends.
class BottomUp {
 public:
  BottomUp(std::span<ir::Function> functions, const Pipeline& pipeline)
      : functions_(functions), pipeline_(pipeline), states_(functions.size()) {
    for (std::size_t i = 0; i < functions.size(); ++i) {
      const auto [entry, is_new] = by_name_.try_emplace(functions[i].name, i);
      if (!is_new) entry->second = ambiguous;
    }
  }

  Tally run() {
    Tally tally;
    const Callees callees = {
        [&](const ir::Symbol& symbol) { return inlinable(symbol); },
        [&](const ir::Symbol& symbol) { return by_name_.contains(symbol.name); }};
    for (std::size_t root = 0; root < functions_.size(); ++root) {
      for (open(root); !stack_.empty();) {
        const std::size_t index = stack_.back();
        ir::Function& function = functions_[index];
        if (states_[index].callees_seen < function.callees.size()) {
          open(index_of(function.callees[ir::CalleeId(states_[index].callees_seen++)].symbol));
          continue;
        }
        Unit unit(std::move(function), pipeline_, callees, tally);
        for (const Pass pass : pipeline_.passes) unit.run(pass);
        function = unit.finish();
        states_[index].is_done = true;
        stack_.pop_back();
      }
    }
    return tally;
  }

 private:
  static constexpr std::size_t ambiguous = ~std::size_t{0};

  struct State {
    bool is_opened = false;
    bool is_done = false;
    std::size_t callees_seen = 0;
    std::optional<cfg::Inlinable> inlinable;
    std::unique_ptr<cfg::Graph> graph;
  };

  std::size_t index_of(const ir::Symbol& symbol) const {
    const auto found = by_name_.find(symbol.name);
    return found == by_name_.end() ? ambiguous : found->second;
  }

  void open(std::size_t index) {
    if (index != ambiguous && !std::exchange(states_[index].is_opened, true))
      stack_.push_back(index);
  }

  cfg::Inlinable inlinable(const ir::Symbol& symbol) {
    const std::size_t index = index_of(symbol);
    if (index == ambiguous || !states_[index].is_done) return {};
    State& state = states_[index];
    if (state.inlinable) return *state.inlinable;
    const ir::Function& function = functions_[index];
    const std::size_t size = function.instruction_count();
    if (size > cfg::max_inlined_size(/*is_wanted=*/true)) return state.inlinable.emplace();
    const Inlining inlining = pipeline_.inlining ? pipeline_.inlining(function) : Inlining::Allowed;
    const bool is_wanted = inlining == Inlining::Wanted;
    if (inlining != Inlining::Never && size <= cfg::max_inlined_size(is_wanted))
      state.graph = std::make_unique<cfg::Graph>(function);
    return state.inlinable.emplace(cfg::Inlinable{state.graph.get(), size, is_wanted});
  }

  std::span<ir::Function> functions_;
  const Pipeline& pipeline_;
  std::vector<State> states_;
  boost::unordered_flat_map<std::string, std::size_t> by_name_;
  std::vector<std::size_t> stack_;
};

}  // namespace

std::string_view name_of(Pass pass) { return pass_names.at(static_cast<std::size_t>(pass)); }

std::string pass_list() { return fmt::format("{}", fmt::join(pass_names, ", ")); }

std::vector<Pass> parse_passes(std::string_view names) {
  std::vector<Pass> passes;
  for (const auto& part : names | std::views::split(',')) {
    const std::string_view name(part.begin(), part.end());
    const auto* const found = std::ranges::find(pass_names, name);
    if (found == pass_names.end()) {
      throw std::invalid_argument(
          fmt::format("there is no pass '{}'; the passes are {}", name, pass_list()));
    }
    passes.push_back(static_cast<Pass>(found - pass_names.begin()));
  }
  if (passes.empty())
    throw std::invalid_argument("no pass is named; the passes are " + pass_list());
  return passes;
}

std::vector<Pass> default_passes() {
  return parse_passes(
      "inline,expand,promote,thread,straighten,rotate,propagate,straighten,aegraph,"
      "fold,thread,straighten,select,unroll,peel,unswitch,promote,aegraph,"
      "fold,thread,select,aegraph,fold,straighten,tidy");
}

Tally run_pipeline(std::span<ir::Function> functions, const Pipeline& pipeline) {
  return BottomUp(functions, pipeline).run();
}

}  // namespace skerry::aegraph
