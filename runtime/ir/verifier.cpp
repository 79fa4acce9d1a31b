#include "runtime/ir/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "runtime/ir/spelling.hpp"

namespace skerry::ir {
namespace {

// The verifier judges the passes, so it shares no analysis with them. This is the iterative
// algorithm of Cooper, Harvey and Kennedy, on positions in reverse postorder.
class Dominance {
 public:
  explicit Dominance(const Function& function) : positions_(function.blocks.size(), unreached) {
    const std::vector<BlockId> order = reverse_postorder(function);
    for (std::size_t i = 0; i < order.size(); ++i) positions_[order[i]] = i;
    // Latest first, so that a join of many branches climbs the tree once in all.
    std::vector<std::vector<std::size_t>> predecessors(order.size());
    for (std::size_t i = order.size(); i-- > 0;) {
      for (const Edge& edge : function.blocks[order[i]].successors)
        predecessors[positions_[edge.target]].push_back(i);
    }
    // One round is enough if every edge back leads to a dominator. A second would walk each loop.
    std::vector<std::size_t> parents(order.size(), unreached);
    parents[0] = 0;
    improve(parents, predecessors);
    number(parents);
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto is_forward_or_back = [&](std::size_t from) {
        return from < i || dominates(order[i], order[from]);
      };
      if (std::ranges::all_of(predecessors[i], is_forward_or_back)) continue;
      for (bool changed = true; changed;) changed = improve(parents, predecessors);
      number(parents);
      break;
    }
  }

  bool is_reachable(BlockId block) const { return positions_[block] != unreached; }

  // `below` is reachable.
  bool dominates(BlockId above, BlockId below) const {
    return is_reachable(above) &&
           starts_[positions_[below]] - starts_[positions_[above]] < sizes_[positions_[above]];
  }

 private:
  static constexpr std::size_t unreached = ~std::size_t{0};

  static std::vector<BlockId> reverse_postorder(const Function& function) {
    std::vector<BlockId> order;
    Store<BlockId, bool> seen(function.blocks.size());
    std::vector<std::pair<BlockId, std::size_t>> stack = {{Function::entry, 0}};
    while (!stack.empty()) {
      const auto [block, next] = stack.back();
      const std::vector<Edge>& edges = function.blocks[block].successors;
      seen[block] = true;
      ++stack.back().second;
      if (next == edges.size()) {
        order.push_back(block);
        stack.pop_back();
      } else if (!seen[edges[next].target]) {
        stack.emplace_back(edges[next].target, 0);
      }
    }
    std::ranges::reverse(order);
    return order;
  }

  // One round. Returns whether it changed anything.
  static bool improve(std::vector<std::size_t>& parents,
                      const std::vector<std::vector<std::size_t>>& predecessors) {
    const auto meet = [&](std::size_t a, std::size_t b) {
      while (a != b) {
        std::size_t& later = a > b ? a : b;
        later = parents[later];
      }
      return a;
    };
    bool changed = false;
    for (std::size_t i = 1; i < parents.size(); ++i) {
      std::size_t parent = unreached;
      for (const std::size_t from : predecessors[i]) {
        if (parents[from] != unreached) parent = parent == unreached ? from : meet(parent, from);
      }
      changed |= std::exchange(parents[i], parent) != parent;
    }
    return changed;
  }

  // Gives each subtree a range of consecutive numbers.
  void number(const std::vector<std::size_t>& parents) {
    sizes_.assign(parents.size(), 1);
    starts_.assign(parents.size(), 0);
    for (std::size_t i = parents.size(); i-- > 1;) sizes_[parents[i]] += sizes_[i];
    std::vector<std::size_t> used(parents.size(), 1);
    for (std::size_t i = 1; i < parents.size(); ++i) {
      starts_[i] = starts_[parents[i]] + used[parents[i]];
      used[parents[i]] += sizes_[i];
    }
  }

  Store<BlockId, std::size_t> positions_;
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> sizes_;
};

using Types = boost::container::small_vector<Type, 8>;

Types types_of(std::span<const AbiParameter> parameters) {
  Types types;
  for (const AbiParameter& parameter : parameters) types.push_back(parameter.type);
  return types;
}

std::string text(const Types& types) { return type_list({types.data(), types.size()}); }

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), places_(function.value_count()) {}

  // Each stage relies on the one before it.
  std::vector<Remark> run() {
    check_declarations();
    if (faults_.empty()) each_block([&](const Block& block) { check_layout(block); });
    if (faults_.empty()) {
      const Dominance dominance(function_);
      each_block([&](const Block& block) { check_uses(block, dominance); });
    }
    if (faults_.empty()) each_block([&](const Block& block) { check_types(block); });
    return std::move(faults_);
  }

 private:
  struct Place {
    BlockId block;
    std::size_t position = 0;  // 0 for a parameter, and from 1 for an instruction.
  };

  void fault(std::string message) { faults_.push_back({block_, instruction_, std::move(message)}); }
  bool exists(ValueId id) const { return id.index() < function_.value_count(); }

  template <class Check>
  void each_block(const Check& check) {
    for (const BlockId id : function_.blocks.ids()) {
      block_ = id;
      instruction_ = {};
      check(function_.blocks[id]);
    }
  }

  void check_signature(const Signature& signature) {
    for (const auto* list : {&signature.parameters, &signature.results}) {
      for (const AbiParameter& parameter : *list) {
        if (parameter.type == Type::None) fault("a signature has a value without a type");
        if ((parameter.struct_size != 0 || parameter.is_struct_return) &&
            parameter.type != Type::I64) {
          fault("sarg and sret need a pointer, which is an i64");
        }
        if (parameter.extension != AbiParameter::Extension::None && is_float(parameter.type))
          fault("uext and sext need an integer");
      }
    }
  }

  void check_declarations() {
    if (function_.blocks.empty()) fault("the function has no block");
    if (function_.signature.is_variadic) fault("only a call's signature can be variadic");
    check_signature(function_.signature);
    for (const Signature& signature : function_.signatures) check_signature(signature);
    for (const Callee& callee : function_.callees) {
      if (callee.signature.index() >= function_.signatures.size())
        fault("a callee's signature is not declared");
    }
    for (const StackSlot& slot : function_.slots) {
      if (!std::has_single_bit(slot.alignment)) fault("a slot's alignment is not a power of two");
    }
  }

  bool place(ValueId id, Node::Kind kind, std::size_t position) {
    if (!exists(id) || function_[id].kind != kind) {
      fault("the block lists a node of the wrong kind");
      return false;
    }
    if (places_[id].block) fault("a node is listed twice");
    for (unsigned i = 0; i < std::max<unsigned>(function_[id].result_count, 1); ++i)
      places_[Function::result(id, i)] = {block_, position};
    return true;
  }

  void check_layout(const Block& block) {
    for (const ValueId id : block.parameters) place(id, Node::Kind::Parameter, 0);
    if (block.instructions.empty()) fault("the block is empty");
    for (std::size_t i = 0; i < block.instructions.size(); ++i) {
      instruction_ = block.instructions[i];
      if (!place(instruction_, Node::Kind::Instruction, i + 1)) return;
      const bool is_last = i + 1 == block.instructions.size();
      if (is_terminator(function_[instruction_].opcode) != is_last) {
        return fault(is_last ? "the block does not end in a branch, a return or a trap"
                             : "this ends the block, but instructions follow it");
      }
      check_immediates(block, is_last);
    }
    for (const Edge& edge : block.successors) {
      if (edge.target.index() >= function_.blocks.size()) fault("a successor does not exist");
      if (edge.target == Function::entry) fault("nothing may branch to the entry block");
    }
  }

  // The greatest value that the immediate may have; empty if it may have none.
  std::optional<U128> most(Field field, const Node& node) const {
    switch (field) {
      case Field::Constant: return low_bits(~U128{0}, clif::width_of(node.type));
      case Field::IntCondition:
      case Field::FloatCondition: return keywords(field).size() - 1;
      case Field::Flags: return 0xffff'ffff;
      case Field::TrapCode: return 0xff;
      case Field::Offset:
      case Field::Label:
      case Field::Table: return 0xffff'ffff;
      default:
        if (declared(function_, field) == 0) return std::nullopt;
        return declared(function_, field) - 1;
    }
  }

  void check_immediates(const Block& block, bool is_last) {
    const Node& node = function_[instruction_];
    std::size_t next = 0;
    std::size_t labels = 0;
    for (const Field field : fields(node.opcode)) {
      if (field == Field::Operand) continue;
      const Immediate bits = node.immediates[next++];
      const std::optional<U128> limit = most(field, node);
      if (!limit || bits > *limit) return fault("an immediate is out of range");
      if (field == Field::Table) labels = bits + 1;
      if (field == Field::Label && bits >= block.successors.size())
        return fault("a label names no successor");
      if (field == Field::Label) ++labels;
      if (field == Field::Flags && (bits & 0xff) >> keywords(field).size() != 0)
        return fault("an immediate is out of range");
      if (field == Field::Flags && (~bits & (memory_flag::big | memory_flag::little)) == 0)
        fault("an access cannot be both big and little");
      if (field == Field::Global &&
          function_.globals[GlobalId(bits)].is_thread_local != (node.opcode == Opcode::tls_value)) {
        fault("tls_value is for the symbols declared tls, and only for those");
      }
    }
    for (; next < node.immediates.size(); ++next) {
      if (node.immediates[next] != 0) fault("an unused immediate is not 0");
    }
    if (is_last && labels != block.successors.size()) {
      fault(fmt::format("the number of successors is {}, not {}", block.successors.size(), labels));
    }
  }

  void check_uses(const Block& block, const Dominance& dominance) {
    const auto check = [&](std::string_view what, const auto& uses) {
      for (std::size_t i = 0; i < uses.size(); ++i) {
        if (!exists(uses[i]) || !places_[uses[i]].block || function_.type(uses[i]) == Type::None) {
          fault(fmt::format("{} {} is not a value of any block", what, i + 1));
          continue;
        }
        const Place& place = places_[uses[i]];
        if (place.block == block_ && place.position >= places_[instruction_].position) {
          fault(fmt::format("{} {} is used before it is defined", what, i + 1));
        } else if (dominance.is_reachable(block_) && !dominance.dominates(place.block, block_)) {
          fault(fmt::format("{} {} is not defined on every path to here", what, i + 1));
        }
      }
    };
    for (const ValueId id : block.instructions) {
      instruction_ = id;
      check("operand", function_.operands(id));
    }
    for (const Edge& edge : block.successors) check("block argument", edge.arguments);
  }

  template <class Range>
  Types types(const Range& values) const {
    Types list;
    for (const ValueId id : values) list.push_back(function_.type(id));
    return list;
  }

  void expect(std::string_view what, const Types& given, const Types& wanted) {
    if (given != wanted) fault(fmt::format("{} are {}, not {}", what, text(given), text(wanted)));
  }

  void check_types(const Block& block) {
    if (block_ == Function::entry) {
      expect("the entry block's parameters", types(block.parameters),
             types_of(function_.signature.parameters));
    }
    for (const ValueId id : block.instructions) {
      instruction_ = id;
      check_instruction(function_[id], function_.operands(id));
    }
    for (const Edge& edge : block.successors) {
      expect("the block arguments", types(edge.arguments),
             types(function_.blocks[edge.target].parameters));
    }
  }

  void check_instruction(const Node& node, std::span<const ValueId> operands) {
    const auto& op = info(node.opcode);
    const std::optional<std::size_t> index =
        function_.find_signature(node.opcode, node.type, operands);
    if (!index) {
      return fault(fmt::format("{} cannot take {} and give {}", op.name, text(types(operands)),
                               type_name(node.type)));
    }
    const auto& signature = op.signatures[*index];
    Types results(signature.results.begin(), signature.results.end());
    if (is_call(node.opcode)) {
      const Signature& callee = function_.call_signature(node.opcode, node.immediates[0]);
      expect("the arguments", types(operands.subspan(signature.operands.size())),
             types_of(callee.parameters));
      results = types_of(callee.results);
    } else if (node.opcode == Opcode::return_) {
      expect("the returned values", types(operands), types_of(function_.signature.results));
    }
    Types given;
    for (unsigned i = 0; i < node.result_count; ++i)
      given.push_back(function_.type(Function::result(instruction_, i)));
    expect("the results", given, results);
  }

  const Function& function_;
  Store<ValueId, Place> places_;
  BlockId block_;
  ValueId instruction_;
  std::vector<Remark> faults_;
};

}  // namespace

std::vector<Remark> verify(const Function& function) { return Verifier(function).run(); }

void expect_valid(const Function& function, std::string_view producer) {
  const std::vector<Remark> faults = verify(function);
  if (faults.empty()) return;
  throw std::logic_error(fmt::format("{} made invalid IR, which is a fault in Skerry: {}\n{}",
                                     producer, faults[0].message, print(function, faults)));
}

}  // namespace skerry::ir
