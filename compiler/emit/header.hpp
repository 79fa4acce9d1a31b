// A checked and proved program as one C++ header.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "compiler/match/tree.hpp"

namespace skerry::emit {

struct Options {
  std::string name_space = "rules";
  std::string provenance;  // What was proved, for the first lines.
  Store<dsl::RuleId, bool> is_refinement;
  // Files are named relative to the first of these that holds them.
  std::vector<std::filesystem::path> roots;
  bool line_directives = false;
  std::string file_name;  // The header's own, for those directives.
  bool evaluator = false;

  // The types of `base_files` are taken from an earlier header, and not defined again.
  std::set<FileId> base_files;
  std::string base_namespace;
  std::vector<std::string> includes;
};

// These throw a `Mistake` for a program that C++ cannot express.
std::string header(const dsl::Program& program, const semantics::Model& model,
                   const match::Forest& forest, const Options& options);
// A context to fill in, for the header that the same options give.
std::string skeleton(const dsl::Program& program, const semantics::Model& model,
                     const Options& options);

// Whether `name` can follow `namespace`.
bool is_namespace_name(std::string_view name);

}  // namespace skerry::emit
