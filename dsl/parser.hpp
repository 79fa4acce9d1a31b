// Text to syntax tree.
#pragma once

#include <functional>
#include <set>
#include <string_view>

#include "dsl/syntax.hpp"
#include "support/diagnostics.hpp"

namespace skerry::dsl {

// The most definitions that one `for` may stand for.
inline constexpr std::size_t max_repetitions = 100'000;

struct ParseOptions {
  // Skerry's keywords that this program uses as names of terms.
  std::set<std::string_view> released_keywords;
  // Called for each `import`, before the definitions that follow it are read.
  std::function<void(const ImportSyntax&)> import;
};

// The words that start a definition, and those that are keywords within one.
std::vector<std::string_view> keywords(bool of_definitions);

// Appends the file's definitions to `syntax`. One with an error is reported and left out.
void parse(const Sources& sources, FileId file, const ParseOptions& options, Syntax& syntax,
           Diagnostics& diagnostics);

// Reads a file that is one term or sketch. If it is not, this reports why and gives nothing.
std::optional<Node> parse_term(const Sources& sources, FileId file, Diagnostics& diagnostics);

}  // namespace skerry::dsl
