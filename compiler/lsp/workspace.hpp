// The files that an editor has open, and the programs that they are part of.
#pragma once

#include <memory>

#include "compiler/lsp/index.hpp"
#include "dsl/loader.hpp"

namespace skerry::lsp {

using Files = std::vector<Path>;  // Those that would be named on the command line.

// One program as it stands in the editor, with whatever errors it has.
struct View {
  // Throws `Failure` if one of the files cannot be read.
  View(const Files& files, const dsl::Amendments& amendments);

  // The sorts of the program, as far as they can be found.
  const dsl::Program& checked();

  dsl::Program program;
  Diagnostics syntax_errors;
  Layout layout;
  Index index;

 private:
  bool is_checked_ = false;
};

// The file that a form of `importer` imports, if it is an import.
std::optional<Path> import_target(const Path& importer, const dsl::Form& form);

class Workspace {
 public:
  // With no text, the file is closed.
  void set_text(const Path& path, std::optional<std::string> text);
  const std::map<Path, std::string>& texts() const { return open_.texts; }
  // Finds out again which file imports which.
  void survey();

  // The program to check a file in: one that is given and holds it, or else the nearest and then
  // the largest of those that use it.
  Files program_of(const Path& path) const;
  // Those that are given, and the files that nothing imports, if they lead to this file.
  std::set<Files> programs_using(const Path& path) const;
  bool owns(const Path& path) const;

  // It lasts until the next change.
  View& view(const Files& files);

  std::vector<Path> folders;
  std::vector<Files> given_programs;

 private:
  std::set<Path> reach(const Files& files) const;

  dsl::Amendments open_;
  std::map<Path, std::vector<Path>> imports_;
  std::map<Files, std::unique_ptr<View>> views_;
};

}  // namespace skerry::lsp
