// What the driver must know of a function before it selects anything: its reachable blocks, who
// uses each value, and how far each load may move.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/ir/function.hpp"

namespace skerry::isa {

// Whether a load or a store may trap or is volatile.
bool is_ordered(const ir::Node& access);
// Whether an instruction must be run even if nothing uses its results.
bool has_effect(const ir::Node& node);

class Uses {
 public:
  explicit Uses(const ir::Function& function);

  // The reachable blocks. Each comes before those that dominate it, so uses precede definitions.
  std::span<const ir::BlockId> postorder() const { return postorder_; }
  bool takes_slot_address() const { return takes_slot_address_; }
  bool has_one_use(ir::ValueId value) const { return values_[value].count == 1; }
  // None if it has several uses, or if its one use is by an edge.
  ir::ValueId only_user(ir::ValueId value) const {
    return has_one_use(value) ? values_[value].user : ir::ValueId();
  }
  // Whether this is a load that would pass no effect if it were done as part of `root`.
  bool passes_no_effect(ir::ValueId load, ir::ValueId root) const;

  // Counts the uses of one added node by another.
  void resize(std::size_t value_count) { values_.resize(value_count); }
  void add_use(ir::ValueId value, ir::ValueId user);

 private:
  struct Facts {
    std::uint32_t count = 0;
    ir::ValueId user;         // The last one seen.
    std::uint32_t epoch = 0;  // Grows at each block's start, and after each effect.
  };

  void order_blocks();

  const ir::Function& function_;
  std::vector<ir::BlockId> postorder_;
  Store<ir::ValueId, Facts> values_;
  bool takes_slot_address_ = false;
};

}  // namespace skerry::isa
