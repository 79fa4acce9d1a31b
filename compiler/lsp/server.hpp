// The Language Server Protocol: its messages in, its messages out, and the reviews that are due.
// It does no I/O on streams and starts no process.
#pragma once

#include <functional>
#include <memory>

#include "compiler/lsp/review.hpp"

namespace skerry::lsp {

class Server {
 public:
  Server(std::string_view version, std::function<void(std::string_view)> send);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void receive(std::string_view message);
  // Set once the editor has said `exit`.
  std::optional<int> exit_status() const;

  // Whether the review that was last handed out is still wanted. An edit ends it.
  bool is_reviewing() const;
  // The next review, if none is under way and one is due.
  std::optional<Job> start_review();
  void apply(Update update);
  void end_review(bool has_finished);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace skerry::lsp
