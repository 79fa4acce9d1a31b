// The other programs that `skerry-cc` starts. No shell is involved, and they share its streams.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "isa/cli/arguments.hpp"

namespace skerry::cc {

// The input is wrong. The text, which is whole lines, is printed, and the status is 1.
class Rejection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A signal asked this program to end. It does, once its temporary files are gone.
struct Interruption {
  int signal = 0;
};

struct Exit {
  int status = 0;
  int signal = 0;  // If not 0, the one that ended the program.

  bool is_success() const { return status == 0 && signal == 0; }
  // "exited with status 3".
  std::string text() const;
};

// Waits for the program. Throws `Failure` if it cannot be started, or `Interruption`.
Exit execute(const std::vector<std::string>& words);

// A compiler would take a name that starts with '-' for a flag, and with '@' for a list of flags.
std::string as_operand(const std::filesystem::path& path);

// Whether this machine runs the target's programs by itself.
bool is_native(const isa::Target& target);
std::string linker(const isa::Target& target);
// The words that go before one of the target's programs to run it here. There may be none.
std::vector<std::string> emulator(const isa::Target& target);
// `execute`, for one of the target's programs.
Exit execute_on(const isa::Target& target, const std::vector<std::string>& words);

// Runs clang for the target, with these arguments. Throws `Rejection`.
void call_clang(const isa::Target& target, std::vector<std::string> words);

// The C file as bitcode that no pass has touched. Throws `Rejection`.
std::string run_clang(const Arguments& arguments);

// Links objects and C files into a program. Throws `Rejection`.
void link(const Arguments& arguments, const std::vector<std::filesystem::path>& inputs,
          const std::filesystem::path& program);

}  // namespace skerry::cc
