// LLVM's intrinsic functions, as our operators or as calls to the C library.
#pragma once

#include <string_view>

#include "isa/llvm/import/builder.hpp"

namespace skerry::isa {

struct IntrinsicCall {
  std::string_view name;  // Without "llvm." and the types: "uadd.with.overflow".
  ir::Values operands{};
  Scalar scalar{};  // Of the first result, if there is one.
};

// Whether it only tells an optimiser or a debugger something, and can be dropped.
bool is_hint(std::string_view name);

// Returns the results. Throws `Inexpressible`.
ir::Values expand_intrinsic(Builder& out, const IntrinsicCall& call);

}  // namespace skerry::isa
