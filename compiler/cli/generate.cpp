// `skerry gen`.
#include <fmt/format.h>

#include "compiler/cli/commands.hpp"
#include "compiler/emit/dot.hpp"
#include "compiler/emit/header.hpp"
#include "compiler/emit/spec_tests.hpp"
#include "compiler/report/verdicts.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

namespace fs = std::filesystem;

void add_with_imports(const dsl::Program& program, FileId file, std::set<FileId>& files) {
  if (!files.insert(file).second) return;
  const auto [first, last] = program.imports.equal_range(file);
  for (auto import = first; import != last; ++import)
    add_with_imports(program, import->second, files);
}

emit::Options emit_options(const Arguments& arguments, const Compilation& compilation) {
  const dsl::Program& program = compilation.program;
  emit::Options options;
  options.name_space = arguments.name_space;
  options.provenance = "NOT VERIFIED: the proof gate was turned off with --no-verify.";
  options.roots = {driver::library_directory(), fs::absolute(arguments.files[0]).parent_path()};
  options.line_directives = arguments.line_directives;
  options.file_name = arguments.output.filename().string();
  options.evaluator = arguments.evaluator;
  options.includes = arguments.includes;
  options.base_namespace = arguments.base_namespace;
  // What has not been shown to be an equality must not join an e-class.
  options.is_refinement = Store<dsl::RuleId, bool>(program.rules.size(), true);
  if (!arguments.base.empty()) {
    const FileId base = compilation.find_source(arguments.base);
    if (!base)
      throw Failure(
          fmt::format("--base names '{}', which the rules do not import", arguments.base.string()));
    add_with_imports(program, base, options.base_files);
  }
  return options;
}

std::string make_word(const fs::path& path) {
  std::string out;
  for (const char c : path.string()) {
    if (c == '\n') throw Failure("a depfile cannot name a path that has a line end in it");
    if (c == ' ' || c == '#' || c == '\t') out += '\\';
    if (c == '$') out += '$';
    out += c;
  }
  return out;
}

std::string depfile(const fs::path& output, const Sources& sources) {
  std::string text = make_word(output) + ":";
  for (std::size_t i = 0; i < sources.size(); ++i)
    text += " \\\n  " + make_word(fs::absolute(sources.path(FileId(i))));
  return text + "\n";
}

std::string draw(const std::string& name, const Compilation& compilation) {
  const dsl::Program& program = compilation.program;
  const dsl::TermId term = find(program.term_names, name);
  if (term && program.terms[term].is_internal())
    return emit::dot(program, compilation.forest[term]);
  Suggestion suggestion(name);
  for (const dsl::Term& other : program.terms) {
    if (other.is_internal()) suggestion.offer(other.name.text);
  }
  throw Failure(fmt::format("--dot needs a term that has rules, and '{}' is not one{}", name,
                            suggestion.text()));
}

}  // namespace

std::string generate(const Arguments& arguments, Compilation& compilation) {
  const dsl::Program& program = compilation.program;
  compilation.protect_sources(arguments.output);
  compilation.protect_sources(arguments.depfile);
  if (arguments.output.lexically_normal() == arguments.depfile.lexically_normal())
    throw Failure("-o and --depfile name the same file");
  emit::Options options = emit_options(arguments, compilation);
  std::string text;
  if (!arguments.dot.empty()) {
    text = draw(arguments.dot, compilation);
  } else if (arguments.skeleton) {
    text = emit::skeleton(program, *compilation.model, options);
  } else if (arguments.spec_tests) {
    emit::SpecTests tests = emit::spec_tests(program, *compilation.model, options);
    text = std::move(tests.header);
    compilation.closing_remark = std::move(tests.summary);
  } else {
    if (!arguments.no_verify) {
      verify::Report report = prove(arguments, compilation);
      compilation.closing_remark = report::summary(program.sources, report);
      options.provenance = report::count_states(report) + ".";
      options.is_refinement = std::move(report.is_refinement);
    }
    if (!has_failed(arguments, compilation))
      text = emit::header(program, *compilation.model, compilation.forest, options);
  }
  if (has_failed(arguments, compilation)) return "";
  if (!arguments.depfile.empty())
    replace_file(arguments.depfile, depfile(arguments.depfile_target, program.sources));
  if (arguments.output == "-") return text;
  replace_file(arguments.output, text);
  return "";
}

}  // namespace skerry::cli
