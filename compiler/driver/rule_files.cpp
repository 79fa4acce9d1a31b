#include "compiler/driver/rule_files.hpp"

#include <algorithm>

namespace skerry::driver {

namespace fs = std::filesystem;

std::vector<fs::path> rule_files_in(const fs::path& folder, std::size_t most) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != end(entry) && most-- > 0; entry.increment(error)) {
    const fs::path& path = entry->path();
    const std::string name = path.filename().string();
    std::error_code ignored;
    if (!entry->is_directory(ignored)) {
      if ((name.ends_with(".rules") || name.ends_with(".isle")) && entry->is_regular_file(ignored))
        files.push_back(path);
    } else if (name.starts_with('.') || name == "node_modules" ||
               fs::exists(path / "CMakeCache.txt", ignored) ||
               fs::exists(path / "CACHEDIR.TAG", ignored)) {
      entry.disable_recursion_pending();
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace skerry::driver
