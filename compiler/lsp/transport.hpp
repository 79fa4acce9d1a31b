// The protocol's framing: a header that gives a length, an empty line, and that many bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skerry::lsp {

std::string framed(std::string_view body);

class MessageReader {
 public:
  void feed(std::string_view bytes);
  // The body of the next whole message. Throws `Failure` if the stream has lost its framing.
  std::optional<std::string> next();

 private:
  std::string buffer_;
};

}  // namespace skerry::lsp
