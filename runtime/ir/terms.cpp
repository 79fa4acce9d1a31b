#include "runtime/ir/terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/ir/spelling.hpp"

namespace skerry::ir {
namespace {

constexpr unsigned max_depth = 16;

// In the order of `IntCC`.
constexpr std::array condition_names = {"Equal",
                                        "NotEqual",
                                        "SignedLessThan",
                                        "SignedGreaterThanOrEqual",
                                        "SignedGreaterThan",
                                        "SignedLessThanOrEqual",
                                        "UnsignedLessThan",
                                        "UnsignedGreaterThanOrEqual",
                                        "UnsignedGreaterThan",
                                        "UnsignedLessThanOrEqual"};

class TermPrinter {
 public:
  explicit TermPrinter(const Function& function)
      : function_(function), uses_(function.value_count()), homes_(function.value_count()) {
    for (const BlockId id : function.blocks.ids()) {
      for (const ValueId instruction : function.blocks[id].instructions) {
        homes_[instruction] = id;
        for (const ValueId operand : function.operands(instruction)) ++uses_[operand];
      }
      for (const Edge& edge : function.blocks[id].successors) {
        for (const ValueId argument : edge.arguments) ++uses_[argument];
      }
    }
  }

  // Backwards, so that a user has taken its operands before they would be roots.
  std::string print() {
    std::string out;
    for (const Block& block : function_.blocks) {
      for (const ValueId id : block.instructions | std::views::reverse) {
        if (homes_[id] && is_arithmetic(id) && !function_[id].is(Opcode::iconst))
          out += tree(id, 0) + "\n";
      }
    }
    return out;
  }

 private:
  bool is_arithmetic(ValueId id) const {
    const Node& node = function_[id];
    if (node.kind != Node::Kind::Instruction || node.result_count != 1) return false;
    const auto is_plain = [](Field field) { return field <= Field::IntCondition; };
    const auto is_integer = [&](ValueId value) { return !is_float(function_.type(value)); };
    return !info(node.opcode).is_opaque && std::ranges::all_of(fields(node.opcode), is_plain) &&
           is_integer(id) && std::ranges::all_of(function_.operands(id), is_integer);
  }

  std::string type(ValueId id) const { return fmt::format("$I{}", width_of(function_.type(id))); }

  std::string operand(ValueId id, ValueId user, unsigned depth) {
    if (function_[id].is(Opcode::iconst)) return tree(id, depth);
    if (uses_[id] != 1 || homes_[id] != homes_[user] || depth == max_depth || !is_arithmetic(id) ||
        info(function_[id].opcode).is_skeleton) {
      return fmt::format("(typed {} v{})", type(id), id.index());
    }
    std::string text = tree(id, depth + 1);
    homes_[id] = {};
    return text;
  }

  std::string tree(ValueId id, unsigned depth) {
    const Node& node = function_[id];
    std::string text = fmt::format("({} {}", info(node.opcode).name, type(id));
    const ValueId* next = function_.operands(id).data();
    for (const Field field : fields(node.opcode)) {
      if (field == Field::Operand) text += " " + operand(*next++, id, depth);
      if (field == Field::Constant)
        text += " " + signed_decimal(node.immediates[0], width_of(node.type));
      if (field == Field::IntCondition)
        text += fmt::format(" (IntCC.{})", condition_names.at(node.immediates[0]));
    }
    return text + ")";
  }

  const Function& function_;
  Store<ValueId, unsigned> uses_;
  Store<ValueId, BlockId> homes_;  // None once it has been written as an operand.
};

}  // namespace

std::string print_terms(const Function& function) { return TermPrinter(function).print(); }

}  // namespace skerry::ir
