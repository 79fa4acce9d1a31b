// Calls of the C library's `memcpy`, `memmove` and `memset`, where the size is a small constant.
#include "runtime/cfg/constants.hpp"
#include "runtime/cfg/passes.hpp"
#include "runtime/ir/copies.hpp"

namespace skerry::cfg {
namespace {

using ir::Type;

struct Expansion {
  ValueId call;
  std::uint64_t size = 0;
  bool is_fill = false;
};

bool is_library_copy(const ir::Function& function, const ir::Callee& callee) {
  const std::string& name = callee.symbol.name;
  if (callee.symbol.is_colocated || (name != "memcpy" && name != "memmove" && name != "memset"))
    return false;
  const ir::Signature& signature = function.signatures[callee.signature];
  const std::array types = {Type::I64, name == "memset" ? Type::I32 : Type::I64, Type::I64};
  return std::ranges::equal(signature.parameters, types, {}, &ir::AbiParameter::type) &&
         signature.results.size() == 1 && signature.results[0].type == Type::I64;
}

std::vector<Expansion> find_expansions(const Graph& graph, Budget& budget,
                                       const IsDefined& is_defined) {
  const ir::Function& function = graph.function();
  const auto qualifies = [&](const ir::Callee& callee) {
    return is_library_copy(function, callee) && !is_defined(callee.symbol);
  };
  std::vector<Expansion> found;
  if (std::ranges::none_of(function.callees, qualifies)) return found;
  for (const ir::Block& block : function.blocks) {
    for (const ValueId id : block.instructions) {
      if (!function[id].is(ir::Opcode::call)) continue;
      const ir::Callee& callee = function.callees[ir::CalleeId(function[id].immediates[0])];
      if (!qualifies(callee)) continue;
      const std::optional<U128> size = Constants(graph).value_of(function.operands(id)[2]);
      if (size && *size <= ir::max_expanded_copy && budget.spend(*size / 4))
        found.push_back({id, static_cast<std::uint64_t>(*size), callee.symbol.name == "memset"});
    }
  }
  return found;
}

}  // namespace

void expand_copies(Graph& graph, Budget& budget, const IsDefined& is_defined, ir::Immediate flags) {
  const std::vector<Expansion> found = find_expansions(graph, budget, is_defined);
  if (found.empty()) return;
  // Each of them returns its first argument.
  for (const Expansion& expansion : found)
    graph.replace_uses(expansion.call, graph.function().operands(expansion.call)[0]);
  graph.edit_code([&](ir::Function& function) {
    for (auto next = found.begin(); next != found.end();) {
      const BlockId block = graph.home(next->call);
      for (const ValueId id : std::exchange(function.blocks[block].instructions, {})) {
        if (next == found.end() || id != next->call) {
          function.blocks[block].instructions.push_back(id);
          continue;
        }
        const ir::Destination to = {block, function.operands(id)[0], next->size, flags};
        (next->is_fill ? ir::append_fill : ir::append_copy)(function, to, function.operands(id)[1]);
        ++next;
      }
    }
  });
}

}  // namespace skerry::cfg
