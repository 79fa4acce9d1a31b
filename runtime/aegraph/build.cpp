// From a function to an ægraph, with dominators before the blocks that they dominate.
#include <algorithm>

#include "runtime/aegraph/memory.hpp"

namespace skerry::aegraph {
namespace {

constexpr std::size_t max_traced_parameters = 16;     // On the way round one loop.
constexpr std::size_t max_traced_edges = 8;           // Into each of those.
constexpr std::size_t max_searched_parameters = 256;  // Beside each of those.
constexpr std::size_t max_compared_parameters = 8;    // With each one.
constexpr unsigned max_compared_depth = 2;
constexpr unsigned max_noted_depth = 12;

bool is_constant(const ir::Node& node) {
  return node.kind == ir::Node::Kind::Instruction && node.operand_count == 0 &&
         traits_of(node.opcode).is_pure;
}

class Builder {
 public:
  Builder(const Input& input, Program& program, Rewriter& rewriter, const Options& options)
      : input_(input),
        function_(input.function),
        program_(program),
        graph_(program.graph),
        classes_(program.classes),
        rewriter_(rewriter),
        aliases_(input, program),
        memory_(input, aliases_, graph_, rewriter, options) {}

  void run() {
    for (const BlockId block : input_.order.blocks()) {
      block_ = block;
      scope_ = input_.order.position(block);
      add_parameters();
      memory_.enter(block);
      for (const ValueId instruction : function_.blocks[block].instructions)
        add_instruction(instruction);
      memory_.leave();
      program_.ends.push_back(program_.steps.size());
    }
    memory_.finish();
  }

 private:
  // Parameters.

  ValueId argument(cfg::EdgeRef edge, std::size_t position) const {
    return edge_at(function_, edge).arguments[position];
  }

  // None if the walk has not reached the value, and it is no constant.
  NodeId best_so_far(ValueId value) {
    if (!classes_[value] && is_constant(function_[value])) add_instruction(value);
    return classes_[value] ? program_.best(value) : NodeId();
  }

  // A parameter that can only ever get one value, apart from itself, is that value. The search goes
  // through the parameters that the walk has yet to reach, which carry it round a loop.
  NodeId only_argument(std::size_t position) {
    boost::container::static_vector<ValueId, max_traced_parameters> traced = {
        function_.blocks[block_].parameters[position]};
    NodeId only;
    for (std::size_t i = 0; i < traced.size(); ++i) {
      const BlockId block = i == 0 ? block_ : input_.graph.home(traced[i]);
      const ir::Values& parameters = function_.blocks[block].parameters;
      const cfg::Edges& edges = input_.flow.predecessors[block];
      if (i > 0) {
        if (edges.size() > max_traced_edges || parameters.size() > max_searched_parameters)
          return {};
        position = std::ranges::find(parameters, traced[i]) - parameters.begin();
      }
      for (const cfg::EdgeRef edge : edges) {
        const ValueId passed = argument(edge, position);
        if (const NodeId best = best_so_far(passed)) {
          if (graph_[best].scope == scope_) return {};
          if (only && graph_[only].best != best) return {};
          only = classes_[passed];
        } else if (std::ranges::find(traced, passed) == traced.end()) {
          if (!is_header_ || function_[passed].kind != ir::Node::Kind::Parameter ||
              traced.size() == traced.capacity()) {
            return {};
          }
          traced.push_back(passed);
        }
      }
    }
    return only;
  }

  // Whether two values are equal, given that two parameters of this block were when it was entered.
  bool are_congruent(ValueId a, ValueId b, std::array<ValueId, 2> equal, unsigned depth) {
    if (a == b || (a == equal[0] && b == equal[1]) || (a == equal[1] && b == equal[0])) return true;
    if (const NodeId best = best_so_far(a)) return best == best_so_far(b);
    const ir::Node& x = function_[a];
    const ir::Node& y = function_[b];
    if (!is_header_ || depth == 0 || !y.is(x.opcode) || !x.is(y.opcode) ||
        !traits_of(x.opcode).is_pure || x.type != y.type || x.immediates != y.immediates) {
      return false;
    }
    return std::ranges::equal(
        function_.operands(a), function_.operands(b),
        [&](ValueId left, ValueId right) { return are_congruent(left, right, equal, depth - 1); });
  }

  // An earlier parameter of the block that always has the same value.
  NodeId twin(std::size_t position) {
    const ir::Values& parameters = function_.blocks[block_].parameters;
    for (std::size_t i = position - std::min(position, max_compared_parameters); i < position;
         ++i) {
      if (function_.type(parameters[i]) != function_.type(parameters[position])) continue;
      const auto agrees = [&](cfg::EdgeRef edge) {
        return are_congruent(argument(edge, i), argument(edge, position),
                             {parameters[i], parameters[position]}, max_compared_depth);
      };
      if (std::ranges::all_of(input_.flow.predecessors[block_], agrees))
        return classes_[parameters[i]];
    }
    return {};
  }

  void add_parameters() {
    const ir::Values& parameters = function_.blocks[block_].parameters;
    program_.first_parameters[block_] = program_.parameters.size();
    is_header_ = input_.flow.loops.is_header(block_);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      NodeId value = only_argument(i);
      if (!value && block_ != ir::Function::entry) value = twin(i);
      if (value) {
        note(value, max_noted_depth);
        program_.parameters.emplace_back();
      } else {
        value =
            program_.parameters.emplace_back(graph_.add_leaf({.kind = Node::Kind::Parameter,
                                                              .type = function_.type(parameters[i]),
                                                              .immediates = {block_.index(), i},
                                                              .scope = scope_}));
      }
      classes_[parameters[i]] = value;
    }
  }

  // Instructions.

  // Every block makes its constants again, and most of them are the same few.
  NodeId add_integer(Type type, Immediate bits) {
    NodeId& recent = integers_[(bits * 5 + static_cast<unsigned>(type) * 37) % integers_.size()];
    if (!recent || graph_[recent].type != type || graph_[recent].immediates[0] != bits)
      recent = graph_.intern({.opcode = Opcode::iconst, .type = type, .immediates = {bits, 0}});
    return recent;
  }

  void add_instruction(ValueId id) {
    const ir::Node& instruction = function_[id];
    if (instruction.opcode == Opcode::iconst) {
      classes_[id] = add_integer(instruction.type, instruction.immediates[0]);
      return;
    }
    Node node = {.opcode = instruction.opcode,
                 .type = instruction.type,
                 .immediates = instruction.immediates};
    const Traits& traits = traits_of(node.opcode);
    if (!traits.is_variadic) {
      for (const ValueId operand : function_.operands(id))
        node.operands[node.operand_count++] = classes_[operand];
    }
    if (node.opcode == Opcode::symbol_value || node.opcode == Opcode::tls_value)
      node.immediates[0] = aliases_.first_declaration(node.immediates[0]);
    if (traits.is_rematerialized) {
      classes_[id] = graph_.intern(node);
      return;
    }
    if (traits.is_pure || is_constant_load(instruction)) {
      const NodeId fresh(graph_.size());
      classes_[id] = rewriter_.add_pure(node);
      note(classes_[id], classes_[id] == fresh ? 0 : max_noted_depth);
      return;
    }
    node.kind = Node::Kind::Effect;
    node.scope = scope_;
    if (traits.is_idempotent) return add_idempotent(id, node);
    const NodeId effect = add_effect(id, node);
    if (traits.loads) {
      classes_[id] = memory_.load(id, effect);
      if (classes_[id] != effect) return note(classes_[id], max_noted_depth);
    } else if (traits.stores) {
      memory_.store(id, effect);
    } else if (ir::is_call(node.opcode)) {
      memory_.call();
    } else if (node.opcode == Opcode::brif || node.opcode == Opcode::br_table) {
      return add_branch(effect);
    }
    Step& step = program_.steps.emplace_back(effect);
    if (!traits.is_variadic) return;
    step.first_argument = program_.arguments.size();
    step.argument_count = instruction.operand_count;
    for (const ValueId operand : function_.operands(id))
      program_.arguments.push_back(program_.best(operand));
  }

  // Makes a step of a class that no dominator has, and of what a rule made for it.
  void note(NodeId value, unsigned depth) {
    const NodeId id = graph_[value].best;
    const Node& node = graph_[id];
    if (node.kind != Node::Kind::Pure || is_rematerialized(node)) return;
    if (id.index() >= homes_.size()) homes_.resize(graph_.size() + function_.value_count());
    if (homes_[id] && input_.order.dominates(homes_[id], block_)) return;
    homes_[id] = block_;
    if (depth > 0) {
      for (const NodeId operand : node.inputs()) note(operand, depth - 1);
    }
    program_.steps.push_back({id});
  }

  void add_step(NodeId effect) {
    for (const NodeId operand : graph_[effect].inputs()) note(operand, max_noted_depth);
    if (!traits_of(graph_[effect].opcode).is_removable) memory_.may_trap();
    program_.steps.push_back({effect});
  }

  NodeId add_effect(ValueId id, const Node& node) {
    if (function_[id].result_count < 2) return classes_[id] = graph_.add_leaf(node);
    boost::container::small_vector<Type, 2> further;
    for (std::size_t i = 1; i < function_[id].result_count; ++i)
      further.push_back(function_.type(ir::Function::result(id, i)));
    const NodeId effect = graph_.add_effect(node, {further.data(), further.size()});
    set_results(id, effect);
    return effect;
  }

  void set_results(ValueId id, NodeId value) {
    for (std::size_t i = 0; i < function_[id].result_count; ++i)
      classes_[ir::Function::result(id, i)] = rewriter_.result(value, i);
  }

  // The walk never comes back under a block that it has left, so the latest effect of a kind is the
  // only one that can dominate this.
  void add_idempotent(ValueId id, const Node& node) {
    const NodeId earlier = graph_.find_effect(node);
    if (earlier && input_.order.dominates(input_.order.blocks()[graph_[earlier].scope], block_))
      return set_results(id, graph_[earlier].rewritten);
    const NodeId effect = add_effect(id, node);
    NodeId value = rewriter_.rewrite_effect(effect);
    if (std::ranges::all_of(rewriter_.effects(), [&](NodeId made) { return is_movable(made); })) {
      for (const NodeId made : rewriter_.effects()) add_step(made);
    } else {
      add_step(value = effect);
    }
    set_results(id, value);
    for (std::size_t i = 0; i < function_[id].result_count; ++i)
      note(classes_[ir::Function::result(id, i)], max_noted_depth);
    graph_.set_rewritten(effect, value);
    graph_.remember_effect(effect);
  }

  // A rule may not end a block early, nor touch memory behind the back of its analysis.
  bool is_movable(NodeId made) const { return traits_of(graph_[made].opcode).is_idempotent; }

  void add_branch(NodeId branch) {
    rewriter_.rewrite_effect(branch);
    const std::span<const NodeId> made = rewriter_.effects();
    if (!made.empty() && made.back() != branch &&
        std::all_of(made.begin(), made.end() - 1, [&](NodeId id) { return is_movable(id); })) {
      if (const NodeId fitting = with_all_edges(made.back(), branch)) {
        for (const NodeId id : made.first(made.size() - 1)) add_step(id);
        branch = fitting;
      }
    }
    note(graph_[branch].operands[0], max_noted_depth);
    program_.steps.push_back({branch});
  }

  // The block keeps its edges, so a jump becomes the old branch on a constant, for `fold` to find.
  // None if what a rule made does not fit them.
  NodeId with_all_edges(NodeId made, NodeId original) {
    const std::size_t edges = function_.blocks[block_].successors.size();
    const Opcode opcode = graph_[made].opcode;
    const auto [first, second] = graph_[made].immediates;
    if (opcode == Opcode::br_table) return first + 1 == edges ? made : NodeId();
    if (opcode == Opcode::brif && first != second)
      return edges == 2 && first + second == 1 ? made : NodeId();
    if ((opcode != Opcode::brif && opcode != Opcode::jump) || first >= edges) return {};
    Node branch = graph_[original];
    const Immediate condition = first == branch.immediates[0] ? 1 : 0;
    const Immediate index = (first == 0 ? edges : first) - 1;
    branch.operands[0] = add_integer(Type::I32, branch.opcode == Opcode::brif ? condition : index);
    return graph_.add_leaf(branch);
  }

  const Input& input_;
  const ir::Function& function_;
  Program& program_;
  Graph& graph_;
  Store<ValueId, NodeId>& classes_;
  Rewriter& rewriter_;
  Aliases aliases_;
  Memory memory_;
  Store<NodeId, BlockId> homes_;  // Of each pure node's latest step.
  std::array<NodeId, 128> integers_{};
  BlockId block_;
  std::uint32_t scope_ = 0;
  bool is_header_ = false;
};

}  // namespace

Program build(const Input& input, const Options& options, Statistics& statistics) {
  const std::size_t values = input.function.value_count();
  Program program = {Graph(values + values / 4, options.machine.costs),
                     Store<ValueId, NodeId>(values)};
  program.steps.reserve(values);
  program.first_parameters.resize(input.function.blocks.size());
  program.ends.reserve(input.order.blocks().size());
  Rewriter rewriter(program.graph, options.rules, options.limits, statistics);
  if (options.extra_rules) rewriter.add_rules(options.extra_rules);
  if (options.insight != nullptr) rewriter.report_to(*options.insight);
  Builder(input, program, rewriter, options).run();
  statistics.nodes += program.graph.size();
  return program;
}

}  // namespace skerry::aegraph
