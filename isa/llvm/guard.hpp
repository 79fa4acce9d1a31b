// LLVM cannot be unwound. On some damaged or unusual input it reports a fatal error, or crashes.
#pragma once

#include <string_view>

namespace skerry::isa {

// While one lives, either of those ends the program with a diagnostic about the file, and status 1.
// There may be only one at a time.
class LlvmGuard {
 public:
  // `crash` is the message for a crash.
  LlvmGuard(std::string_view path, std::string_view crash);
  ~LlvmGuard();
  LlvmGuard(const LlvmGuard&) = delete;
  LlvmGuard& operator=(const LlvmGuard&) = delete;
};

}  // namespace skerry::isa
