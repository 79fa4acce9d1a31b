// Paths as URIs.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace skerry {

// With `%` and each special byte written as `%XX`.
std::string percent_encoded(std::string_view text, const std::function<bool(char)>& is_special);
std::string percent_decoded(std::string_view text);

// A `file://` URI for an absolute path, and a relative reference for any other.
std::string uri_of(std::string_view path);

}  // namespace skerry
