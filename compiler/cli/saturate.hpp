// The options of `skerry saturate` and `skerry prove`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace skerry::cli {

struct SaturateArguments {
  std::vector<std::string> terms;
  std::vector<std::string> sketches;
  std::vector<std::string> names;  // Of the goal, or of the theorems.
  std::vector<std::string> rules;
  std::string cost;
  std::string method;  // "tree", "dag" or "exact".
  std::optional<unsigned> iterations;
  std::optional<unsigned> nodes;
  std::optional<unsigned> seconds;
  std::optional<unsigned> megabytes;
  std::optional<unsigned> back_off;
  bool shows_progress = false;
  std::filesystem::path egraph;
  std::filesystem::path dot;
};

}  // namespace skerry::cli
