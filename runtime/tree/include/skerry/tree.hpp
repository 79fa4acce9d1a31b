// A bottom-up driver for trees in which each node owns its operands, such as trees of
// std::unique_ptr or std::variant. It needs only the standard library.
//
// A matcher borrows the nodes that it looks at, and may use one twice, or not at all; an owning
// tree allows neither. So the matcher runs on cells, which mirror the tree, and its result is only
// a plan. To carry the plan out, the driver moves the subtrees that stay, copies those that are
// needed twice, and destroys the rest:
//
//   (a * b) * 2  ->  (a * b) + (a * b)     moves a * b, copies it, makes +, and destroys 2 and *
//
// A proof treats an operand as a value that has already been computed. In a tree it is also a
// computation, so a plan that would drop, repeat or reorder an operand's effects is refused.
//
// Each rewrite and each node that it makes costs fuel, which is why any rules terminate. Nothing
// here recurses, so the depth of a tree is limited only by memory.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace skerry::tree {

// How the driver reads and builds a tree. `Tree` owns a node and, through it, its operands.
// `Opcode`, `Type` and `Immediate` are the generated ones.
template <class A>
concept Adaptor =
    std::movable<typename A::Tree> && std::is_nothrow_move_constructible_v<typename A::Tree> &&
    requires(A& adaptor, typename A::Tree& tree, std::size_t index, typename A::Opcode opcode,
             typename A::Type type, std::span<typename A::Tree> operands,
             std::span<const typename A::Immediate> immediates) {
      { adaptor.opcode(tree) } -> std::same_as<typename A::Opcode>;
      { adaptor.type(tree) } -> std::same_as<typename A::Type>;
      { adaptor.arity(tree) } -> std::convertible_to<std::size_t>;
      { adaptor.operand(tree, index) } -> std::same_as<typename A::Tree&>;
      { adaptor.immediate(tree, index) } -> std::convertible_to<typename A::Immediate>;
      // Exactly that node, with the operands moved into it.
      { adaptor.make(opcode, type, operands, immediates) } -> std::same_as<typename A::Tree>;
    };

struct Report {
  std::size_t rewrites = 0;
  std::size_t refused = 0;  // Results that were passed over for the sake of an operand's effects.
  bool is_out_of_fuel = false;  // The tree is right, but a rule would still change it.
};

// The context of a generated matcher. Derive from it to add externs and hooks.
template <Adaptor A>
class Rewriter {
 public:
  using Tree = typename A::Tree;
  using Opcode = typename A::Opcode;
  using Type = typename A::Type;
  using Immediate = typename A::Immediate;

  // A node of the tree or of a plan. It is good until the matcher returns.
  enum class Value : std::size_t {};

  Rewriter() = default;
  explicit Rewriter(A adaptor) : adaptor_(std::move(adaptor)) {}

  // Rewrites operands before their users, and each result again, until no rule applies or the fuel
  // runs out. `match(value, yield)` calls a multi term, whose first usable result is taken;
  // `match(value)` calls a term that has at most one.
  template <class Match>
  Report rewrite(Tree& root, std::size_t fuel, Match&& match) {
    report_ = {};
    fuel_ = fuel;
    mirror(root);
    std::vector<Visit> path = {{0}};
    while (!path.empty() && !report_.is_out_of_fuel) {
      const std::size_t link = path.back().at;
      const Value value = links_[link];
      if (cell(value).is_final) {
        path.pop_back();
      } else if (path.back().next < cell(value).arity) {
        path.push_back({cell(value).first_link + path.back().next++});
      } else if (find_plan(value, match)) {
        const Value built = replace(value);
        links_[link] = built;
        path.back().next = 0;
        ++report_.rewrites;
      } else {
        cell(value).is_final = true;
      }
    }
    return report_;
  }

  // Destroys a tree of any depth, which its own destructors would do by recursion.
  void destroy(Tree root) {
    mirror(root);
    discard(links_[0]);
  }

  // For externs: the subtree that a value stands for, or null if a right side has just made it.
  const Tree* tree(Value value) const { return cell(value).tree; }

  // What matchers ask for.

  std::array<Value, 1> nodes(Value value) const { return {value}; }
  Opcode opcode(Value value) const { return cell(value).opcode; }
  Type type(Value value) const { return cell(value).type; }
  Value operand(Value value, std::size_t i) const { return links_[cell(value).first_link + i]; }
  Immediate immediate(Value value, std::size_t i) const { return immediates_of(value)[i]; }

  // Equal subtrees are the same value, unless they have effects.
  bool same(Value first, Value second) const {
    if (cell(first).hash != cell(second).hash) return false;
    std::vector<std::pair<Value, Value>> open = {{first, second}};
    while (!open.empty()) {
      const auto [a, b] = open.back();
      open.pop_back();
      if (a == b) continue;
      if (opcode(a) != opcode(b) || type(a) != type(b) || cell(a).arity != cell(b).arity ||
          is_effect(a) || !std::ranges::equal(immediates_of(a), immediates_of(b))) {
        return false;
      }
      for (std::size_t i = 0; i < cell(a).arity; ++i)
        open.emplace_back(operand(a, i), operand(b, i));
    }
    return true;
  }

  Value make(Opcode opcode, Type type, std::span<const Value> operands,
             std::span<const Immediate> immediates) {
    const Value made = add({.opcode = opcode,
                            .type = type,
                            .first_link = links_.size(),
                            .arity = operands.size(),
                            .first_immediate = immediates_.size(),
                            .immediate_count = immediates.size()});
    links_.insert(links_.end(), operands.begin(), operands.end());
    immediates_.insert(immediates_.end(), immediates.begin(), immediates.end());
    summarize(made);
    return made;
  }

 private:
  struct Cell {
    Opcode opcode = {};
    Type type = {};
    bool is_final = false;   // No rule applies here or below.
    bool is_moving = false;  // The plan under way takes this subtree as it is.
    Tree* tree = nullptr;
    Value parent = {};
    std::size_t first_link = 0;
    std::size_t arity = 0;
    std::size_t first_immediate = 0;
    std::size_t immediate_count = 0;
    // Of the whole subtree.
    std::size_t size = 0;
    std::size_t effects = 0;
    std::uint64_t hash = 0;
  };

  // A place in a walk: a link or a cell, and its next operand.
  struct Visit {
    std::size_t at;
    std::size_t next = 0;
  };

  // A plan is a list of these, with operands before their users.
  struct Step {
    enum class Kind : std::uint8_t { Make, Move, Copy };
    Kind kind;
    Value value;
  };

  static std::size_t index(Value value) { return static_cast<std::size_t>(value); }
  Cell& cell(Value value) { return cells_[index(value)]; }
  const Cell& cell(Value value) const { return cells_[index(value)]; }
  bool is_effect(Value value) const { return info(opcode(value)).is_skeleton; }

  std::span<const Immediate> immediates_of(Value value) const {
    return std::span(immediates_).subspan(cell(value).first_immediate, cell(value).immediate_count);
  }

  Value add(const Cell& added) {
    cells_.push_back(added);
    return Value{cells_.size() - 1};
  }

  void mirror(Tree& root) {
    cells_.clear();
    immediates_.clear();
    built_.clear();
    built_trees_.clear();
    links_.assign(1, add({.tree = &root}));
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      Cell& read = cells_[i];
      Tree& node = *read.tree;
      read.opcode = adaptor_.opcode(node);
      read.type = adaptor_.type(node);
      read.first_immediate = immediates_.size();
      for (const auto& parameter : info(read.opcode).parameters) {
        if (parameter.kind == decltype(parameter.kind)::Immediate)
          immediates_.push_back(adaptor_.immediate(node, read.immediate_count++));
      }
      read.first_link = links_.size();
      const std::size_t arity = read.arity = adaptor_.arity(node);
      for (std::size_t j = 0; j < arity; ++j)
        links_.push_back(add({.tree = &adaptor_.operand(node, j), .parent = Value{i}}));
    }
  }

  void summarize(Value value) {
    Cell& whole = cell(value);
    const auto mix = [&](std::uint64_t word) {
      whole.hash = (whole.hash ^ word) * 0x9e3779b97f4a7c15U;
      whole.hash ^= whole.hash >> 32;
    };
    whole.size = 1;
    whole.effects = is_effect(value) ? 1 : 0;
    whole.hash = static_cast<std::uint64_t>(whole.opcode) << 32 | 1;
    mix(static_cast<std::uint64_t>(whole.type));
    for (const Immediate word : immediates_of(value)) mix(static_cast<std::uint64_t>(word));
    for (std::size_t i = 0; i < whole.arity; ++i) {
      const Cell& part = cell(operand(value, i));
      whole.size += part.size;
      whole.effects += part.effects;
      mix(part.hash);
    }
  }

  // Calls `leave` on each node after its operands. `enter` says whether to go below a node, which
  // otherwise is not left either.
  template <class Enter, class Leave>
  void walk(Value root, Enter enter, Leave leave) {
    std::vector<Visit> path;
    if (enter(root)) path.push_back({index(root)});
    while (!path.empty()) {
      const Value value{path.back().at};
      if (path.back().next == cell(value).arity) {
        path.pop_back();
        leave(value);
      } else if (const Value below = operand(value, path.back().next++); enter(below)) {
        path.push_back({index(below)});
      }
    }
  }

  // Choosing a result. Nothing in this part changes the tree.

  // If there is a result, leaves its plan in `plan_`, and pays for it.
  template <class Match>
  bool find_plan(Value root, Match& match) {
    summarize(root);
    const std::array sizes = {cells_.size(), links_.size(), immediates_.size()};
    bool found = false;
    const auto offer = [&](Value result) {
      found = !same(result, root) && plan(root, result);
      return !found && !report_.is_out_of_fuel;
    };
    if constexpr (std::invocable<Match&, Value>) {
      if (const std::optional<Value> result = match(root)) offer(*result);
    } else {
      match(root, [&](const auto& result) { return offer(result.value); });
    }
    if (!found) {
      cells_.resize(sizes[0]);
      links_.resize(sizes[1]);
      immediates_.resize(sizes[2]);
    }
    return found;
  }

  bool plan(Value root, Value result) {
    plan_.clear();
    std::size_t cost = 1;
    const auto enter = [&](Value value) {
      if (cell(value).tree == nullptr) return ++cost <= fuel_;
      plan_.push_back({Step::Kind::Copy, value});
      return false;
    };
    walk(result, enter, [&](Value value) { plan_.push_back({Step::Kind::Make, value}); });
    if (cost <= fuel_ && !keeps_effects(root)) {
      ++report_.refused;
      return false;
    }
    cost += choose_moves(root);
    report_.is_out_of_fuel = cost > fuel_;
    if (!report_.is_out_of_fuel) fuel_ -= cost;
    return !report_.is_out_of_fuel;
  }

  // The effects below the root must each happen once, in order, before any that the rule makes.
  // The rule's proof answers for the root's own.
  bool keeps_effects(Value root) const {
    const std::size_t below = cell(root).effects - (is_effect(root) ? 1 : 0);
    std::size_t done = 0;
    for (const auto& [kind, value] : plan_) {
      if (kind == Step::Kind::Make) {
        if (is_effect(value) && done < below) return false;
      } else if (cell(value).effects > 0) {
        if (effects_before(value, root) != done) return false;
        done += cell(value).effects;
      }
    }
    return done >= below;
  }

  std::size_t effects_before(Value value, Value root) const {
    std::size_t count = 0;
    for (; value != root; value = cell(value).parent) {
      for (std::size_t i = 0; operand(cell(value).parent, i) != value; ++i)
        count += cell(operand(cell(value).parent, i)).effects;
    }
    return count;
  }

  // Moves the largest subtrees, and returns how many nodes are left to copy.
  std::size_t choose_moves(Value root) {
    std::vector<Step*> uses;
    for (Step& step : plan_) {
      if (step.kind == Step::Kind::Copy) uses.push_back(&step);
    }
    std::ranges::sort(uses, [&](const Step* a, const Step* b) {
      return std::pair(cell(b->value).size, a) < std::pair(cell(a->value).size, b);
    });
    std::size_t copied = 0;
    for (Step* use : uses) {
      Value above = use->value;
      while (above != root && !cell(above).is_moving) above = cell(above).parent;
      if (cell(above).is_moving) {
        copied += cell(use->value).size;
      } else {
        use->kind = Step::Kind::Move;
        cell(use->value).is_moving = true;
      }
    }
    return copied;
  }

  // Carrying out a plan.

  Value replace(Value root) {
    Tree& place = *cell(root).tree;
    const Value parent = cell(root).parent;
    const std::size_t first_built = cells_.size();
    for (const auto& [kind, value] : plan_) {
      if (kind == Step::Kind::Make) {
        build(value);
      } else if (kind == Step::Kind::Copy) {
        walk(value, [](Value) { return true; }, [&](Value part) { build(part); });
      } else {
        built_trees_.push_back(std::move(*cell(value).tree));
        built_.push_back(value);
      }
    }
    discard(root);
    for (const Step& step : plan_) cell(step.value).is_moving = false;

    const Value result = built_.back();
    place = std::move(built_trees_.back());
    built_.clear();
    built_trees_.clear();
    cell(result).tree = &place;
    cell(result).parent = parent;
    // Users come after their operands, so each knows its place before its operands ask for theirs.
    for (std::size_t i = cells_.size(); i-- > first_built;) {
      for (std::size_t j = 0; j < cells_[i].arity; ++j) {
        Cell& part = cell(operand(Value{i}, j));
        part.tree = &adaptor_.operand(*cells_[i].tree, j);
        part.parent = Value{i};
      }
    }
    return result;
  }

  // Makes a node like `model`, from the last subtrees that were built.
  void build(Value model) {
    Cell made = cell(model);
    Tree node = adaptor_.make(made.opcode, made.type, std::span(built_trees_).last(made.arity),
                              immediates_of(model));
    const auto arity = static_cast<std::ptrdiff_t>(made.arity);
    made.is_moving = false;
    made.first_link = links_.size();
    links_.insert(links_.end(), built_.end() - arity, built_.end());
    built_.erase(built_.end() - arity, built_.end());
    built_trees_.erase(built_trees_.end() - arity, built_trees_.end());
    built_.push_back(add(made));
    built_trees_.push_back(std::move(node));
  }

  // Operands go first, so no destructor finds anything below its node.
  void discard(Value root) {
    walk(
        root, [&](Value value) { return !cell(value).is_moving; },
        [&](Value value) { [[maybe_unused]] const Tree last = std::move(*cell(value).tree); });
  }

  A adaptor_ = {};
  std::vector<Cell> cells_;
  std::vector<Value> links_;  // The root, and then each cell's operands.
  std::vector<Immediate> immediates_;
  std::vector<Step> plan_;
  std::vector<Value> built_;  // A stack of the subtrees that wait for their users.
  std::vector<Tree> built_trees_;
  std::size_t fuel_ = 0;
  Report report_;
};

}  // namespace skerry::tree
