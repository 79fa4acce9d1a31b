// The text between the markers of prelude.hpp, primitives.hpp and spec_harness.hpp. The build
// writes its definitions.
#pragma once

#include <string_view>

#include "compiler/emit/writer.hpp"

namespace skerry::emit {

extern const std::string_view prelude_text;
extern const std::string_view primitives_text;
extern const std::string_view spec_harness_text;

// These write such a text so that several headers can share one copy of it.
void write_pasted(std::string_view guard, std::initializer_list<std::string_view> includes,
                  std::string_view text, Writer& out);
void write_primitives(Writer& out);

}  // namespace skerry::emit
