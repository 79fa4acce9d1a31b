#include "support/uri.hpp"

#include <fmt/format.h>

#include <cctype>

#include "support/integer.hpp"

namespace skerry {

std::string percent_encoded(std::string_view text, const std::function<bool(char)>& is_special) {
  std::string out;
  for (const char c : text) {
    out += c == '%' || is_special(c) ? fmt::format("%{:02X}", static_cast<unsigned char>(c))
                                     : std::string(1, c);
  }
  return out;
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size();
    const auto byte = is_escape ? parse_digits(text.substr(i + 1, 2), 16) : std::nullopt;
    out += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return out;
}

std::string uri_of(std::string_view path) {
  return (path.starts_with('/') ? "file://" : "") + percent_encoded(path, [](unsigned char c) {
           return std::isalnum(c) == 0 &&
                  std::string_view("/-._~").find(c) == std::string_view::npos;
         });
}

}  // namespace skerry
