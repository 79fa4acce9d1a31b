// Functions to CLIF text that parses back.
#pragma once

#include <span>
#include <string>

#include "runtime/ir/function.hpp"

namespace skerry::ir {

// A remark on an instruction; or, without one, on a block; or, without either, on the function.
struct Remark {
  BlockId block;
  ValueId instruction;
  std::string message;
};

// Values are numbered in the order of their definitions, so equal functions give equal text.
// Remarks become comments. A function that the verifier rejects can be printed too.
std::string print(const Function& function, std::span<const Remark> remarks = {});

std::string print(const Signature& signature);

}  // namespace skerry::ir
