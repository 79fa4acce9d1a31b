#include "compiler/driver/compilation.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "compiler/match/overlap.hpp"
#include "compiler/theory/theory.hpp"
#include "compiler/verify/gate.hpp"
#include "support/files.hpp"

namespace skerry::driver {

namespace fs = std::filesystem;

fs::path installation() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
}

fs::path library_directory() { return dsl::identity_of(installation() / "share/skerry/rules"); }

fs::path default_cache() {
  for (const auto& [variable, suffix] :
       {std::pair("SKERRY_CACHE", ""), {"XDG_CACHE_HOME", "skerry"}, {"HOME", ".cache/skerry"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / suffix;
  }
  return {};
}

Compilation::Compilation(std::span<const fs::path> files, const fs::path& libraries,
                         const semantics::Model::Options& options,
                         const dsl::Amendments& amendments) {
  dsl::load(files, libraries, program, diagnostics, amendments);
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

void Compilation::check_theory() { const theory::Theory checked(program, *model, diagnostics); }

FileId Compilation::find_source(const fs::path& path) const {
  for (std::size_t i = 0; i < program.sources.size(); ++i) {
    std::error_code ignored;
    if (fs::equivalent(program.sources.path(FileId(i)), path, ignored)) return FileId(i);
  }
  return {};
}

void Compilation::protect_sources(const fs::path& output) const {
  if (find_source(output))
    throw Failure(fmt::format("'{}' is a rule file; it will not be overwritten", output.string()));
}

}  // namespace skerry::driver
