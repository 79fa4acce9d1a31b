// LLVM IR to our IR. Of LLVM's optimisation passes, only SROA runs.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"

namespace llvm {
class Module;
}

namespace skerry::isa {

// A function that does not go through the rules.
struct Fallback {
  std::string name;
  std::string place;  // "FILE:LINE:COL", or just the file if no more is known.
  std::string reason;
};

struct Import {
  std::shared_ptr<llvm::Module> module;  // It keeps the data, and the body of every function.
  std::vector<ir::Function> functions;   // The verifier accepts each.
  std::vector<Fallback> fallbacks;       // The other functions.
  std::map<std::string, std::string> places;
};

// The text is a whole diagnostic.
class InvalidModule : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `contents` is bitcode or text, for the architecture of `triple` or for none in particular.
Import import_module(const std::string& path, std::string contents, std::string_view triple);

}  // namespace skerry::isa
