// The text between the markers of prelude.hpp and of primitives.hpp. The build writes the
// definitions.
#pragma once

#include <string_view>

namespace skerry::emit {

extern const std::string_view prelude_text;
extern const std::string_view primitives_text;

}  // namespace skerry::emit
