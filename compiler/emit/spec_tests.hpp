// GoogleTest cases that hold an embedder's externs to their specs.
#pragma once

#include <string>

#include "compiler/emit/header.hpp"

namespace skerry::emit {

struct SpecTests {
  std::string header;   // To be included after the one that the same options give.
  std::string summary;  // Counts the externs, and names each that may go untested.
};

SpecTests spec_tests(const dsl::Program& program, const semantics::Model& model,
                     const Options& options);

}  // namespace skerry::emit
