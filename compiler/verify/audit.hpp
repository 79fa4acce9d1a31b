// What a rule set leaves to trust, and what it leaves out.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/semantics/model.hpp"

namespace skerry::verify {

struct Trusted {
  std::string_view kind;  // "meaning", "extern", "assumption", and the others of docs/proofs.md.
  std::string name;
  Location location;
  std::string remark{};
};

// Everything on which the proofs rest, by kind and then in source order.
std::vector<Trusted> trusted_base(const dsl::Program& program, const semantics::Model& model);

// Warns of each operator, at each of its types, that the rules of a lowering may not match.
void warn_of_uncovered(const dsl::Program& program, const semantics::Model& model,
                       Diagnostics& diagnostics);

// Writes each query as an SMT-LIB script that is unsatisfiable if the query holds. Returns how
// many.
std::size_t export_obligations(const dsl::Program& program, const semantics::Model& model,
                               const std::vector<std::string>& only,
                               const std::filesystem::path& directory);

}  // namespace skerry::verify
