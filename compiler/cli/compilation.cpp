#include "compiler/cli/compilation.hpp"

#include <cstdlib>

#include "compiler/match/overlap.hpp"
#include "compiler/verify/gate.hpp"
#include "dsl/loader.hpp"

namespace skerry::cli {

namespace fs = std::filesystem;

fs::path library_directory() {
  std::error_code ignored;
  const fs::path programs = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return fs::weakly_canonical(programs / SKERRY_LIBRARIES_FROM_BIN, ignored);
}

fs::path default_cache() {
  for (const auto& [variable, suffix] :
       {std::pair("SKERRY_CACHE", ""), {"XDG_CACHE_HOME", "skerry"}, {"HOME", ".cache/skerry"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / suffix;
  }
  return {};
}

Compilation::Compilation(std::span<const fs::path> files, const fs::path& libraries,
                         const semantics::Model::Options& options) {
  dsl::load(files, libraries, program, diagnostics);
  if (diagnostics.has_errors()) return;
  model = std::make_unique<semantics::Model>(program, options, diagnostics);
  verify::check_right_sides(program, *model, diagnostics);
  if (diagnostics.has_errors()) return;

  const match::AreDisjoint are_disjoint = [&](dsl::RuleId first, dsl::RuleId second) {
    return verify::are_disjoint(program, *model, first, second);
  };
  forest.resize(program.terms.size());
  for (const dsl::TermId term : program.terms.ids()) {
    if (!program.terms[term].is_internal()) continue;
    try {
      match::Rows rows = match::flatten(program, *model, term);
      match::check_overlap(program, rows, are_disjoint, diagnostics);
      match::check_shadowing(program, rows, diagnostics);
      match::check_coverage(program, rows, diagnostics);
      forest[term] = match::build_tree(program, std::move(rows));
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
}

}  // namespace skerry::cli
