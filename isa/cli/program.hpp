// The input file as functions, and the account of those that do not go through the rules.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "isa/cli/arguments.hpp"
#include "isa/llvm/import/import.hpp"
#include "runtime/ir/parser.hpp"

namespace skerry::cc {

struct Program {
  // Throws `Rejection`.
  explicit Program(const Arguments& arguments);

  bool is_clif() const { return module == nullptr; }
  // "FILE:LINE:COL".
  std::string place(Location location) const;
  // Records that one of `functions` goes no further.
  void fall_back(const ir::Function& function, std::string reason);

  // Names each fallback, and prints the statistics if they are wanted. Throws `Rejection` if
  // there is a fallback and there may be none.
  void report(const Arguments& arguments) const;

  Sources sources;
  std::vector<ir::Function> functions;
  std::vector<isa::Fallback> fallbacks;  // From CLIF they are left out, and otherwise to LLVM.
  std::size_t defined = 0;               // Functions in the file.
  std::size_t instructions_read = 0;
  aegraph::Tally tally;
  std::string profile;      // Of the mid-end, for --stats.
  std::string drawings;     // Of its ægraphs.
  std::size_t dropped = 0;  // Private functions, once nothing refers to them.

  std::vector<ir::RunLine> runs;
  std::size_t omitted_runs = 0;

  std::shared_ptr<llvm::Module> module;
  std::map<std::string, std::string> places;  // Of the module's functions.

 private:
  void read_clif(const Arguments& arguments);
  void read_llvm(const Arguments& arguments);
};

}  // namespace skerry::cc
