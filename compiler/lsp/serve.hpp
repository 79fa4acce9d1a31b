// `skerry lsp`: a language server on standard input and output.
#pragma once

#include <string_view>

#include "compiler/verify/gate.hpp"

namespace skerry::lsp {

// Returns the exit status.
int serve(const verify::Options& gate, std::string_view version);

}  // namespace skerry::lsp
