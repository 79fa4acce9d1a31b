// Each of these takes any bytes. It must end, and must not trip a sanitizer or an `expect`.
#pragma once

#include <string_view>

namespace skerry::fuzz {

void read_rules(std::string_view input);
void serve_editor(std::string_view input);
void read_egraph(std::string_view input);
void read_clif(std::string_view input);
void read_rise(std::string_view input);

// Aborts unless it holds.
void expect(bool holds, std::string_view what);
// Whether an import in this text could name a file outside the current folder.
bool may_leave_folder(std::string_view text);

}  // namespace skerry::fuzz
