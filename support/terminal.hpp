// Text for a person at a terminal.
#pragma once

#include <string>
#include <string_view>

#include "support/source.hpp"

namespace skerry {

// `FILE:LINE:COL: LABEL: MESSAGE`, over the source line with the place underlined.
std::string quote_source(const Sources& sources, Location at, std::string_view label,
                         std::string_view message);

// Whether standard error is a terminal that takes colour. NO_COLOR says no, and otherwise
// CLICOLOR_FORCE says yes.
bool wants_colour();

// The same text, with the labels and the underlines of its diagnostics in colour.
std::string coloured(std::string_view text);

}  // namespace skerry
