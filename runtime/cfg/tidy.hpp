// The way out of canonical form.
#pragma once

#include "runtime/ir/function.hpp"

namespace skerry::cfg {

// Without the parameters that get only one value, the blocks that only pass their parameters on,
// and unreachable or emptied blocks. The rest are in reverse postorder.
ir::Function tidied(ir::Function function);

}  // namespace skerry::cfg
