#include "compiler/lsp/transport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/files.hpp"
#include "support/integer.hpp"

namespace skerry::lsp {
namespace {

constexpr std::size_t max_header = 4096;
constexpr std::string_view header_end = "\r\n\r\n";

std::size_t length_in(std::string header) {
  constexpr std::string_view field = "\r\ncontent-length:";
  for (char& c : header) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  header.insert(0, "\r\n");
  const std::size_t at = header.find(field);
  if (at == std::string::npos) throw Failure("a message has no Content-Length");
  std::string digits = header.substr(at + field.size());
  digits.resize(std::min(digits.find('\r'), digits.size()));
  std::erase(digits, ' ');
  const std::optional<U128> length = parse_digits(digits, 10);
  if (!length || *length > max_file_size) {
    throw Failure(
        fmt::format("a Content-Length must be a number, of at most {} MiB", max_file_size >> 20));
  }
  return static_cast<std::size_t>(*length);
}

}  // namespace

std::string framed(std::string_view body) {
  return fmt::format("Content-Length: {}{}{}", body.size(), header_end, body);
}

void MessageReader::feed(std::string_view bytes) { buffer_ += bytes; }

std::optional<std::string> MessageReader::next() {
  const std::size_t end = std::string_view(buffer_).substr(0, max_header).find(header_end);
  if (end == std::string::npos && buffer_.size() >= max_header)
    throw Failure(fmt::format("a message's header is longer than {} bytes", max_header));
  if (end == std::string::npos) return std::nullopt;
  const std::size_t start = end + header_end.size();
  const std::size_t length = length_in(buffer_.substr(0, end));
  if (buffer_.size() - start < length) return std::nullopt;
  std::string body = buffer_.substr(start, length);
  buffer_.erase(0, start + length);
  return body;
}

}  // namespace skerry::lsp
