#include "isa/llvm/guard.hpp"

#include <llvm/Support/ErrorHandling.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <new>
#include <string>

#include "support/files.hpp"

namespace skerry::isa {
namespace {

constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// All is made beforehand, since the heap may be damaged and the stack used up by then.
struct State {
  std::string prefix;
  std::string crash;
  std::array<char, 1 << 16> stack;
  stack_t previous_stack;
  std::array<struct sigaction, crashes.size()> previous_actions;
  std::new_handler previous_new_handler;
} state;

[[noreturn]] void reject(std::string_view reason) {
  write_error(state.prefix);
  write_error(reason);
  if (!reason.ends_with('\n')) write_error("\n");
  std::_Exit(1);
}

}  // namespace

LlvmGuard::LlvmGuard(std::string_view path, std::string_view crash) {
  state.prefix = std::string(path) + ": error: ";
  state.crash = crash;
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) { reject(reason); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { std::get_new_handler()(); });
  state.previous_new_handler = std::set_new_handler([] { reject("LLVM ran out of memory"); });

  stack_t stack{};
  stack.ss_sp = state.stack.data();
  stack.ss_size = state.stack.size();
  ::sigaltstack(&stack, &state.previous_stack);
  struct sigaction action{};
  action.sa_handler = [](int) { reject(state.crash); };
  action.sa_flags = SA_ONSTACK;
  for (std::size_t i = 0; i < crashes.size(); ++i)
    ::sigaction(crashes[i], &action, &state.previous_actions[i]);
}

LlvmGuard::~LlvmGuard() {
  for (std::size_t i = 0; i < crashes.size(); ++i)
    ::sigaction(crashes[i], &state.previous_actions[i], nullptr);
  ::sigaltstack(&state.previous_stack, nullptr);
  std::set_new_handler(state.previous_new_handler);
  llvm::remove_bad_alloc_error_handler();
  llvm::remove_fatal_error_handler();
}

}  // namespace skerry::isa
