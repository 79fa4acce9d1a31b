// CLIF text to functions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/ir/function.hpp"
#include "support/diagnostics.hpp"
#include "support/integer.hpp"

namespace skerry::ir {

// `; run: %f(1, 2) == 3`. A bare `; run` is `%f() != 0`, of the function before it.
// `; print: %f(1, 2)` expects nothing.
struct RunLine {
  enum class Kind : std::uint8_t { Equal, Unequal, Print };

  Location location;
  std::size_t function = 0;  // In `ClifFile::functions`.
  std::vector<U128> arguments{};
  std::vector<U128> expected{};
  Kind kind = Kind::Equal;
};

// A function in CLIF that this IR cannot hold, such as one with vectors.
struct Omission {
  std::string name;
  Location location;  // Of the cause.
  std::string reason;
};

struct ClifFile {
  std::vector<Function> functions;  // The verifier accepts each. Two may have one name.
  std::vector<RunLine> runs;
  std::vector<Omission> omissions;
  std::size_t omitted_runs = 0;  // The run lines of the omitted functions.
};

// Reports each faulty function or run line, and goes on to the next. For a big-endian target, an
// access that names no byte order is marked `big`.
ClifFile parse_clif(const Sources& sources, FileId file, Diagnostics& diagnostics,
                    bool is_big_endian = false);

// For text that holds one function. Throws `std::invalid_argument` with the rendered diagnostics.
Function parse_function(std::string_view text);

}  // namespace skerry::ir
