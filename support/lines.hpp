// Where the lines of a text start. A line ends with LF, CRLF or CR.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace skerry {

inline std::vector<std::uint32_t> line_starts(std::string_view text) {
  std::vector<std::uint32_t> starts = {0};
  for (std::uint32_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n"))
      starts.push_back(i + 1);
  }
  return starts;
}

}  // namespace skerry
