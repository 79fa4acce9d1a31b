// `skerry extract`, the one command that reads no rules.
#pragma once

#include <filesystem>
#include <string>

namespace skerry::cli {

struct ExtractArguments {
  std::filesystem::path file;
  std::string method;  // "tree", "dag" or "exact".
  unsigned seconds = 60;
  bool json = false;
  std::filesystem::path output;
};

// Returns the exit status.
int extract(const ExtractArguments& arguments);

}  // namespace skerry::cli
