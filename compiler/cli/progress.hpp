// A bar on a terminal, and elsewhere a line now and then. A short run shows neither.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>

#include "support/files.hpp"

namespace skerry::cli {

class Progress {
 public:
  void operator()(std::string_view what, std::size_t done, std::size_t total) {
    const Clock::time_point now = Clock::now();
    const bool is_last = done == total;
    if (is_last && is_terminal_ && is_shown_) write_error("\r\033[K");
    if (is_last || now - last_ < (is_terminal_ ? bar_pause : line_pause)) return;
    last_ = now;
    is_shown_ = true;
    constexpr std::size_t length = 30;
    write_error(is_terminal_
                    ? fmt::format("\r[{:<{}}] {} of {} {}", std::string(length * done / total, '#'),
                                  length, done, total, what)
                    : fmt::format("skerry: {} of {} {} done\n", done, total, what));
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds bar_pause{100};
  static constexpr std::chrono::milliseconds line_pause{10'000};

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_ = false;
  Clock::time_point last_ = Clock::now();
};

}  // namespace skerry::cli
