#include "runtime/cfg/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "runtime/ir/verifier.hpp"

namespace skerry::cfg {
namespace {

std::string name(BlockId block) { return block ? fmt::format("block{}", block.index()) : "none"; }

// Loops are named by their headers, and the function as a whole by none.
class Facts {
 public:
  explicit Facts(const ir::Function& function)
      : predecessors(function.blocks.size()),
        dominators(function.blocks.size()),
        loops(function.blocks.size()),
        parents(function.blocks.size()),
        function_(function),
        ranks_(function.blocks.size()) {
    find_order();
    iterate_dominators();
    flood_loops();
  }

  std::vector<BlockId> order;  // Reverse postorder.
  Store<BlockId, std::vector<EdgeRef>> predecessors;
  Store<BlockId, BlockId> dominators;
  Store<BlockId, BlockId> loops;    // Of each block, the innermost.
  Store<BlockId, BlockId> parents;  // Of each loop.
  bool is_reducible = true;

  bool is_reachable(BlockId block) const { return ranks_[block] != 0; }

  bool contains(BlockId loop, BlockId block) const {
    BlockId around = loops[block];
    while (around && around != loop) around = parents[around];
    return around == loop;
  }

 private:
  void find_order() {
    std::vector<EdgeRef> stack = {{ir::Function::entry, 0}};
    ranks_[ir::Function::entry] = 1;
    while (!stack.empty()) {
      const EdgeRef edge = stack.back();
      if (stack.back().position++ == function_.blocks[edge.source].successors.size()) {
        order.push_back(edge.source);
        stack.pop_back();
        continue;
      }
      const BlockId target = edge_at(function_, edge).target;
      predecessors[target].push_back(edge);
      if (std::exchange(ranks_[target], 1) == 0) stack.push_back({target, 0});
    }
    std::ranges::reverse(order);
    for (std::size_t i = 0; i < order.size(); ++i) ranks_[order[i]] = i + 1;
  }

  BlockId meet(BlockId a, BlockId b) const {
    while (a != b) {
      BlockId& later = ranks_[a] > ranks_[b] ? a : b;
      later = dominators[later];
    }
    return a;
  }

  // Cooper, Harvey and Kennedy's iteration to a fixed point.
  void iterate_dominators() {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const BlockId block : order) {
        BlockId common;
        for (const EdgeRef edge : predecessors[block]) {
          if (edge.source == ir::Function::entry || dominators[edge.source])
            common = common ? meet(common, edge.source) : edge.source;
        }
        if (std::exchange(dominators[block], common) != common) has_changed = true;
      }
    }
  }

  // Outer loops come first, and inner ones paint over them.
  void flood_loops() {
    for (const BlockId header : order) {
      std::vector<BlockId> pending;
      for (const EdgeRef edge : predecessors[header]) {
        if (ranks_[edge.source] < ranks_[header]) continue;
        if (meet(header, edge.source) == header) {
          pending.push_back(edge.source);
        } else {
          is_reducible = false;
        }
      }
      if (pending.empty()) continue;
      parents[header] = std::exchange(loops[header], header);
      while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (std::exchange(loops[block], header) == header) continue;
        for (const EdgeRef edge : predecessors[block]) pending.push_back(edge.source);
      }
    }
  }

  const ir::Function& function_;
  Store<BlockId, std::size_t> ranks_;
};

class Checker {
 public:
  explicit Checker(const ir::Function& function) : function_(function), facts_(function) {}

  std::vector<std::string> faults() && { return std::move(faults_); }

  void compare(const Analysis& analysis) {
    const LoopForest& forest = analysis.loops;
    for (const BlockId block : function_.blocks.ids()) {
      const Edges& edges = analysis.predecessors[block];
      std::vector<EdgeRef> given(edges.begin(), edges.end());
      std::ranges::sort(given);
      std::ranges::sort(facts_.predecessors[block]);
      if (given != facts_.predecessors[block]) fault("{} has the wrong predecessors", name(block));
      expect("dominator", block, analysis.dominators.owner(block), facts_.dominators[block]);
      const LoopId loop = forest.innermost(block);
      if (static_cast<bool>(loop) != facts_.is_reachable(block)) {
        fault("{} is in a loop just if it is unreachable", name(block));
      } else if (loop) {
        expect("loop", block, forest.headers[loop], facts_.loops[block]);
      }
    }
    for (const LoopId loop : forest.headers.ids()) {
      const BlockId header = forest.headers[loop];
      if (!header) {
        if (loop != LoopForest::root && (forest.bodies.first(loop) || forest.nesting.first(loop)))
          fault("a dissolved loop has members");
      } else if (forest.innermost(header) != loop || !forest.parent(loop)) {
        fault("the loop of {} is stale", name(header));
      } else {
        expect("outer loop", header, forest.headers[forest.parent(loop)], facts_.parents[header]);
      }
    }
  }

  void check_form() {
    for (const ir::Remark& remark : ir::verify(compacted(function_)))
      fault("the function is invalid: {}", remark.message);
    if (!faults_.empty()) return;
    for (const BlockId block : function_.blocks.ids()) {
      if (!facts_.is_reachable(block) && !function_.blocks[block].instructions.empty())
        fault("{} is unreachable", name(block));
    }
    for (const BlockId block : facts_.order) {
      if (facts_.loops[block] == block) check_header(block);
      check_exit(block);
    }
    check_closed();
  }

  void check_tables(const Graph& graph) {
    if (graph.is_reducible() != facts_.is_reducible) fault("reducibility is wrongly recorded");
    const Store<ValueId, BlockId> homes = find_homes();
    for (const ValueId value : homes.ids()) {
      if (homes[value] && graph.home(value) != homes[value])
        fault("a value of {} has the wrong home", name(homes[value]));
    }
    for (const LoopId loop : graph.loops().headers.ids()) {
      const LoopId parent = graph.loops().parent(loop);
      if (parent && graph.level(loop) <= graph.level(parent))
        fault("the loop of {} has the wrong level", name(graph.loops().headers[loop]));
    }
  }

 private:
  template <class... Arguments>
  void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    faults_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void expect(std::string_view what, BlockId block, BlockId given, BlockId right) {
    if (given != right)
      fault("the {} of {} is {}, not {}", what, name(block), name(right), name(given));
  }

  void check_header(BlockId header) {
    std::vector<BlockId> inside;
    std::vector<BlockId> outside;
    for (const EdgeRef edge : facts_.predecessors[header])
      (facts_.contains(header, edge.source) ? inside : outside).push_back(edge.source);
    if (outside.size() != 1 || function_.blocks[outside[0]].successors.size() != 1)
      fault("{} has no dedicated preheader", name(header));
    if (inside.size() != 1 || facts_.loops[inside[0]] != header)
      fault("{} has no single latch of its own", name(header));
  }

  // The innermost loop that an edge leaves is the hardest to satisfy.
  void check_exit(BlockId block) {
    const std::vector<EdgeRef>& edges = facts_.predecessors[block];
    for (const EdgeRef leaving : edges) {
      const BlockId loop = facts_.loops[leaving.source];
      if (facts_.contains(loop, block)) continue;
      if (!std::ranges::all_of(edges,
                               [&](EdgeRef edge) { return facts_.contains(loop, edge.source); }))
        return fault("{} is not a dedicated exit of the loop of {}", name(block), name(loop));
    }
  }

  Store<ValueId, BlockId> find_homes() const {
    Store<ValueId, BlockId> homes(function_.value_count());
    for (const BlockId block : facts_.order) {
      for (const ValueId parameter : function_.blocks[block].parameters) homes[parameter] = block;
      for (const ValueId instruction : function_.blocks[block].instructions) {
        homes[instruction] = block;
        for (std::size_t i = 1; i < function_[instruction].result_count; ++i)
          homes[ir::Function::result(instruction, i)] = block;
      }
    }
    return homes;
  }

  void check_closed() {
    const Store<ValueId, BlockId> homes = find_homes();
    for (const BlockId block : facts_.order) {
      const auto check_use = [&](ValueId value) {
        if (!facts_.contains(facts_.loops[homes[value]], block))
          fault("{} uses a value of {} outside its loop", name(block), name(homes[value]));
      };
      for (const ValueId instruction : function_.blocks[block].instructions)
        std::ranges::for_each(function_.operands(instruction), check_use);
      for (const ir::Edge& edge : function_.blocks[block].successors)
        std::ranges::for_each(edge.arguments, check_use);
    }
  }

  const ir::Function& function_;
  Facts facts_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> check_analysis(const ir::Function& function, const Analysis& analysis) {
  Checker checker(function);
  checker.compare(analysis);
  return std::move(checker).faults();
}

std::vector<std::string> check_canonical(const ir::Function& function) {
  Checker checker(function);
  checker.check_form();
  return std::move(checker).faults();
}

std::vector<std::string> check(const Graph& graph) {
  Checker checker(graph.function());
  checker.check_form();
  checker.compare(graph.analysis());
  checker.check_tables(graph);
  return std::move(checker).faults();
}

void expect_canonical(const Graph& graph, std::string_view edit) {
  const std::vector<std::string> faults = check(graph);
  if (faults.empty()) return;
  throw std::logic_error(
      fmt::format("after {}:\n{}\n{}", edit, fmt::join(faults, "\n"), ir::print(graph.function())));
}

}  // namespace skerry::cfg
