// A file of the source tree that is built into a program. See `skerry_embed` in
// cmake/Library.cmake.
#pragma once

#include <span>
#include <string_view>

namespace skerry {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace skerry
