// The nodes of the function being lowered, and after them those that lowering adds: the CLIF on the
// right side of a rule, and the loads, stores and extensions of a call.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"

namespace skerry::isa {

// Adding a node invalidates references to the added ones, and views of their operands.
class Nodes {
 public:
  struct Call {
    const ir::Symbol* symbol;  // Null if the call is indirect.
    const ir::Signature* signature;
  };

  explicit Nodes(const ir::Function& function)
      : function_(function), first_added_(function.value_count()) {}

  std::size_t size() const { return first_added_ + added_.value_count(); }
  bool is_added(ir::ValueId id) const { return id.index() >= first_added_; }
  const ir::Node& operator[](ir::ValueId id) const {
    return is_added(id) ? added_[local(id)] : function_[id];
  }
  ir::Type type(ir::ValueId id) const { return (*this)[id].type; }
  std::span<const ir::ValueId> operands(ir::ValueId id) const {
    return is_added(id) ? added_.operands(local(id)) : function_.operands(id);
  }
  Call call(ir::ValueId id) const;

  // `type` is that of the first result, or None.
  ir::ValueId add(ir::Opcode opcode, ir::Type type, std::span<const ir::ValueId> operands,
                  std::span<const ir::Immediate> immediates);
  // A value that no instruction computes.
  ir::ValueId add_leaf(ir::Type type);
  // A call of a function of the C compiler's library.
  ir::ValueId add_call(std::string name, ir::Type result, std::span<const ir::ValueId> arguments);

 private:
  struct Routine {
    ir::Symbol symbol;
    ir::Signature signature;
  };

  ir::ValueId local(ir::ValueId id) const { return ir::ValueId(id.index() - first_added_); }
  ir::ValueId global(ir::ValueId id) const { return ir::ValueId(id.index() + first_added_); }

  const ir::Function& function_;
  std::size_t first_added_;
  ir::Function added_;  // Only as a store of nodes.
  std::vector<std::unique_ptr<Routine>> routines_;
};

}  // namespace skerry::isa
