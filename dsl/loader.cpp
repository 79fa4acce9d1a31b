#include "dsl/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "dsl/checker.hpp"
#include "dsl/parser.hpp"
#include "support/files.hpp"

namespace skerry::dsl {
namespace {

namespace fs = std::filesystem;

class Loader {
 public:
  Loader(fs::path libraries, Program& program, const Amendments& amendments)
      : libraries_(std::move(libraries)), program_(program), amendments_(amendments) {
    options_.import = [this](const ImportSyntax& import) { follow(import); };
  }

  // Reads everything afresh, with the given keywords released for use as names.
  Diagnostics read_all(std::span<const fs::path> files, std::set<std::string_view> released) {
    options_.released_keywords = std::move(released);
    program_.syntax = {};
    program_.imported.clear();
    program_.imports.clear();
    diagnostics_ = {};
    read_.clear();
    for (const fs::path& file : files) program_.imported.erase(read(file, file.string()));
    return std::move(diagnostics_);
  }

 private:
  FileId read(const fs::path& path, const std::string& shown) {
    const fs::path identity = identity_of(path);
    auto known = files_.find(identity);
    if (known == files_.end()) {
      const auto given = amendments_.texts.find(identity);
      std::string text = given == amendments_.texts.end() ? read_file(path) : given->second;
      known = files_.emplace(identity, program_.sources.add(shown, std::move(text))).first;
    }
    const FileId file = known->second;
    if (!read_.insert(file).second) return file;
    program_.imported.insert(file);
    open_.push_back(file);
    parse(program_.sources, file, options_, program_.syntax, diagnostics_);
    open_.pop_back();
    return file;
  }

  void follow(const ImportSyntax& import) {
    const Location location = import.target.location;
    if (open_.size() >= max_import_depth) {
      throw Mistake{location,
                    fmt::format("imports nest deeper than the limit of {}", max_import_depth)};
    }
    const fs::path path =
        import.is_path ? beside(location.file, import.target.text) : library(import.target);
    try {
      const FileId target = read(path, path.string());
      program_.imports.emplace(location.file, target);
      const auto first = std::ranges::find(open_, target);
      if (first == open_.end()) return;
      std::string cycle;
      for (auto file = first; file != open_.end(); ++file) {
        cycle += program_.sources.path(*file) + " imports ";
      }
      throw Mistake{location, "import cycle: " + cycle + program_.sources.path(*first)};
    } catch (const Failure& failure) {
      throw Mistake{location, failure.what()};
    }
  }

  fs::path beside(FileId file, std::string_view relative) const {
    const fs::path joined = fs::path(program_.sources.path(file)).parent_path() / relative;
    // `link/..` is not always the folder that holds `link`.
    std::error_code ignored;
    const fs::path short_form = joined.lexically_normal();
    return fs::equivalent(short_form, joined, ignored) ? short_form : joined;
  }

  fs::path library(const Name& name) const {
    fs::path path = library_file(libraries_, name.text);
    std::error_code error;
    if (fs::exists(path, error)) return path;
    Suggestion suggestion(name.text);
    for (const auto& entry : fs::directory_iterator(libraries_, error)) {
      suggestion.offer(entry.path().filename().string());
    }
    throw Mistake{name.location, fmt::format("there is no library '{}' in {}{}", name.text,
                                             libraries_.string(), suggestion.text())};
  }

  fs::path libraries_;
  Program& program_;
  const Amendments& amendments_;
  ParseOptions options_;
  Diagnostics diagnostics_;
  std::map<fs::path, FileId> files_;
  std::set<FileId> read_;
  std::vector<FileId> open_;
};

// ISLE does not reserve Skerry's keywords, so an ISLE program may have a term of such a name.
std::set<std::string_view> keywords_used_as_names(const Syntax& syntax) {
  std::set<std::string_view> names;
  const auto consider = [&](std::string_view name) {
    if (name == "where" || name == "eval" || name == "assume" || name == "using")
      names.insert(name);
  };
  for (const DeclarationSyntax& declaration : syntax.declarations) consider(declaration.name.text);
  for (const TypeSyntax& type : syntax.types) consider(type.name.text);
  return names;
}

}  // namespace

fs::path identity_of(const fs::path& path) {
  std::error_code error;
  fs::path identity = fs::weakly_canonical(path, error);
  return error ? path : identity;
}

fs::path library_file(const fs::path& libraries, std::string_view name) {
  return libraries / name / fmt::format("{}.rules", name);
}

Diagnostics read_sources(std::span<const fs::path> files, const fs::path& libraries,
                         Program& program, const Amendments& amendments) {
  Loader loader(libraries, program, amendments);
  Diagnostics diagnostics = loader.read_all(files, {});
  if (auto names = keywords_used_as_names(program.syntax); !names.empty())
    return loader.read_all(files, std::move(names));
  return diagnostics;
}

void load(std::span<const fs::path> files, const fs::path& libraries, Program& program,
          Diagnostics& diagnostics, const Amendments& amendments) {
  diagnostics = read_sources(files, libraries, program, amendments);
  if (!diagnostics.has_errors() && amendments.before_check)
    amendments.before_check(program, diagnostics);
  // A definition that did not parse would leave a trail of unknown names.
  if (!diagnostics.has_errors()) check(program, diagnostics);
}

}  // namespace skerry::dsl
