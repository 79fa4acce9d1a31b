// Each review runs in a process of its own. An edit can then end it at once, even in the middle of
// a proof, and whatever memory it took is given back. The server itself has one thread.
#include "compiler/lsp/serve.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "compiler/lsp/server.hpp"
#include "compiler/lsp/transport.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::lsp {
namespace {

// Returns false at the end of the stream.
bool read_some(int descriptor, MessageReader& reader) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count > 0) reader.feed({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

class Reviewer {
 public:
  Reviewer(const Job& job, const verify::Options& gate) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0 || (process_ = fork()) < 0)
      throw Failure("cannot start a process: " + std::generic_category().message(errno));
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(ends[1], STDOUT_FILENO);
      ::close(ends[0]);
      _exit(run_main("skerry", [&] {
        review(job, gate, [](const Update& update) { write_output(framed(encode(update))); });
        return 0;
      }));
    }
    ::close(ends[1]);
    descriptor = ends[0];
  }
  Reviewer(const Reviewer&) = delete;
  Reviewer& operator=(const Reviewer&) = delete;

  // The process is reaped later, since freeing its memory takes some milliseconds.
  ~Reviewer() {
    if (process_ > 0) kill(process_, SIGKILL);
    ::close(descriptor);
  }

  void pass_on(Server& server) {
    const bool goes_on = read_some(descriptor, reader_);
    while (const std::optional<std::string> update = reader_.next()) server.apply(decode(*update));
    if (goes_on) return;
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    server.end_review(status == 0);
  }

  int descriptor = -1;

 private:
  pid_t process_ = 0;
  MessageReader reader_;
};

}  // namespace

int serve(const verify::Options& gate, std::string_view version) {
  Server server(version, [](std::string_view message) { write_output(framed(message)); });
  MessageReader editor;
  std::optional<Reviewer> reviewer;
  while (!server.exit_status()) {
    if (!server.is_reviewing()) reviewer.reset();
    std::array<pollfd, 2> streams = {
        {{STDIN_FILENO, POLLIN, 0}, {reviewer ? reviewer->descriptor : -1, POLLIN, 0}}};
    // All that the editor has sent is read before a review starts.
    if (!reviewer && poll(streams.data(), 1, 0) == 0) {
      while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
      if (const std::optional<Job> job = server.start_review())
        streams[1].fd = reviewer.emplace(*job, gate).descriptor;
    }
    if (poll(streams.data(), streams.size(), -1) <= 0) continue;
    if (streams[0].revents == 0) {
      reviewer->pass_on(server);
      continue;
    }
    if (!read_some(STDIN_FILENO, editor)) return 1;
    for (std::optional<std::string> message; !server.exit_status() && (message = editor.next());)
      server.receive(*message);
  }
  return *server.exit_status();
}

}  // namespace skerry::lsp
