// Finding the rule files of a project.
#pragma once

#include <filesystem>
#include <vector>

namespace skerry::driver {

// The `.rules` and `.isle` files in a folder and below it, sorted. Hidden folders, build folders,
// `node_modules` and links to folders are passed over. It stops after looking at `most` entries.
std::vector<std::filesystem::path> rule_files_in(const std::filesystem::path& folder,
                                                 std::size_t most = SIZE_MAX);

}  // namespace skerry::driver
