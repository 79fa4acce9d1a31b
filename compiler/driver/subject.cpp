#include "compiler/driver/subject.hpp"

#include <algorithm>

#include "compiler/verify/gate.hpp"

namespace skerry::driver {

Subject::Subject(Compilation& compilation, std::span<const std::filesystem::path> files,
                 const semantics::Model::Options& options, const dsl::Amendments& amendments)
    : compilation_(compilation) {
  const auto is_specified_macro = [](const dsl::Term& t) { return t.macro && t.spec; };
  if (!compilation.program.irs.empty() ||
      std::ranges::none_of(compilation.program.terms, is_specified_macro)) {
    return;
  }
  Diagnostics found;
  program_.trusts_macro_specs = true;
  dsl::load(files, library_directory(), program_, found, amendments);
  if (!found.has_errors()) model_ = std::make_unique<semantics::Model>(program_, options, found);
  if (!found.has_errors()) verify::check_right_sides(program_, *model_, found);
  for (const Diagnostic& error : found.all()) {
    if (error.severity == Severity::Error)
      compilation.diagnostics.error(error.location, "") = error;
  }
}

}  // namespace skerry::driver
