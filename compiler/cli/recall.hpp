// What a whole run of `verify` printed, kept beside its proofs.
//
// Even with every proof in the cache, a run must expand each rule to learn its proof's name. A run
// whose program, arguments and sources are all those of one that proved everything need not.
#pragma once

#include <optional>
#include <string>

#include "compiler/cli/arguments.hpp"

namespace skerry::cli {

struct Printed {
  std::string errors;
  std::string output;
};

// An entry that is damaged, or for other sources, is a miss.
std::optional<Printed> recall_run(const Arguments& arguments);
// For a run that has proved every rule, and has succeeded. A failure to write is ignored.
void remember_run(const Arguments& arguments, const Sources& sources, const Printed& printed);

}  // namespace skerry::cli
