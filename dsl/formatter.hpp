// The one layout of a rule file.
#pragma once

#include <optional>
#include <string>

#include "support/diagnostics.hpp"

namespace skerry::dsl {

inline constexpr std::size_t line_width = 100;

// The file's words and comments, in order, with only the space between them changed. Lines end as
// its first does. If its lists or its words are ill formed, this reports why and gives nothing.
std::optional<std::string> formatted(const Sources& sources, FileId file, Diagnostics& diagnostics);

}  // namespace skerry::dsl
