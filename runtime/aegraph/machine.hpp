// What the mid-end knows of the machine that will run its output.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "generated/clif.hpp"

namespace skerry::aegraph {

// The cost of each operator at each type of its result, from 1 to 255. An `iadd` usually costs 3.
class Costs {
 public:
  // From the operators' `cost` clauses.
  constexpr Costs() {
    for (std::size_t i = 0; i < table_.size(); ++i) {
      for (const auto& signature : clif::operators(clif::Opcode{})[i].signatures)
        set(static_cast<clif::Opcode>(i), signature.type, signature.cost);
    }
  }

  constexpr unsigned of(clif::Opcode opcode, clif::Type type) const {
    return table_[static_cast<std::size_t>(opcode)][static_cast<std::size_t>(type)];
  }
  constexpr void set(clif::Opcode opcode, clif::Type type, unsigned cost) {
    table_.at(static_cast<std::size_t>(opcode)).at(static_cast<std::size_t>(type)) =
        std::clamp(cost, 1U, 255U);
  }

 private:
  std::array<std::array<std::uint8_t, 8>, clif::operators(clif::Opcode{}).size()> table_{};
};

inline constexpr Costs usual_costs;

struct Machine {
  Costs costs = usual_costs;
  // Those that the allocator may give to values.
  unsigned registers = 15;
  unsigned float_registers = 16;
};

}  // namespace skerry::aegraph
