#include "isa/cli/tools.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/files.hpp"

namespace skerry::cc {
namespace {

std::string tool(const char* variable, std::string_view fallback) {
  const char* chosen = std::getenv(variable);
  return std::string(chosen != nullptr && *chosen != '\0' ? chosen : fallback);
}

// While it lives, a signal that would end this program goes to the child, and is remembered.
class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int signal, siginfo_t* cause, void*) {
      received = signal;
      // A terminal signals the child too.
      if (cause->si_code != SI_KERNEL) relay();
    };
    for (std::size_t i = 0; i < signals.size(); ++i) {
      ::sigaction(signals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) ::sigaction(signals[i], &action, nullptr);
    }
  }

  ~SignalRelay() {
    child = 0;
    for (std::size_t i = 0; i < signals.size(); ++i)
      ::sigaction(signals[i], &previous_[i], nullptr);
  }

  static void relay() {
    if (child != 0 && received != 0) ::kill(child, received);
  }

  static inline std::atomic<pid_t> child = 0;
  static inline std::atomic<int> received = 0;

 private:
  static constexpr std::array signals = {SIGHUP, SIGINT, SIGTERM};
  std::array<struct sigaction, signals.size()> previous_{};
};

}  // namespace

std::string Exit::text() const {
  if (signal == 0) return fmt::format("exited with status {}", status);
  return fmt::format("was ended by signal {} ({})", signal, ::strsignal(signal));
}

Exit execute(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  // This program ignores these two signals, and its children should not.
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  sigaddset(&defaults, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const SignalRelay relay;
  pid_t child = 0;
  int error = ::posix_spawnp(&child, pointers[0], nullptr, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) SignalRelay::child = child;
  SignalRelay::relay();
  int status = 0;
  while (error == 0 && ::waitpid(child, &status, 0) < 0) error = errno == EINTR ? 0 : errno;
  if (SignalRelay::received != 0) throw Interruption{SignalRelay::received};
  if (error != 0) throw Failure(fmt::format("cannot run '{}': {}", words[0], std::strerror(error)));
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
}

std::string as_operand(const std::filesystem::path& path) {
  const std::string text = path.string();
  return text.starts_with('-') || text.starts_with('@') ? "./" + text : text;
}

bool is_native(const isa::Target& target) {
  utsname machine{};
  return ::uname(&machine) == 0 && target.name == machine.machine;
}

std::string linker(const isa::Target& target) {
  return tool("SKERRY_LINKER", is_native(target) ? "cc" : target.cross.linker);
}

std::vector<std::string> emulator(const isa::Target& target) {
  if (is_native(target)) return {};
  return {tool("SKERRY_EMULATOR", target.cross.emulator), "-L",
          tool("QEMU_LD_PREFIX", target.cross.sysroot)};
}

Exit execute_on(const isa::Target& target, const std::vector<std::string>& words) {
  std::vector<std::string> all = emulator(target);
  all.insert(all.end(), words.begin(), words.end());
  return execute(all);
}

void call_clang(const isa::Target& target, std::vector<std::string> words) {
  words.insert(words.begin(),
               {tool("SKERRY_CLANG", SKERRY_CLANG), fmt::format("--target={}", target.triple)});
  const Exit exit = execute(words);
  if (exit.status == 1) throw Rejection("");  // Clang has said why.
  if (!exit.is_success()) throw Failure(fmt::format("{} {}", words[0], exit.text()));
}

std::string run_clang(const Arguments& arguments) {
  const TemporaryDirectory scratch;
  const std::filesystem::path bitcode = scratch.path() / "input.bc";
  // -O1 keeps clang from marking functions as not to be optimised. The line tables locate what is
  // left to LLVM, and are then dropped.
  std::vector<std::string> words = {"-O1",
                                    "-Xclang",
                                    "-disable-llvm-passes",
                                    "-fPIC",
                                    "-gline-tables-only",
                                    "-fdebug-compilation-dir=.",
                                    "-emit-llvm",
                                    "-c",
                                    as_operand(arguments.file),
                                    "-o",
                                    as_operand(bitcode)};
  words.insert(words.end(), arguments.clang_flags.begin(), arguments.clang_flags.end());
  call_clang(*arguments.target, std::move(words));
  return read_file(bitcode);
}

void link(const Arguments& arguments, const std::vector<std::filesystem::path>& inputs,
          const std::filesystem::path& program) {
  std::vector<std::string> words = {linker(*arguments.target), "-o", as_operand(program)};
  for (const std::filesystem::path& input : inputs) words.push_back(as_operand(input));
  words.insert(words.end(), arguments.linker_flags.begin(), arguments.linker_flags.end());
  words.emplace_back("-lm");
  if (const Exit exit = execute(words); !exit.is_success()) {
    throw Rejection(fmt::format("{}: error: cannot link: {} {}\n", arguments.file.string(),
                                words[0], exit.text()));
  }
}

}  // namespace skerry::cc
