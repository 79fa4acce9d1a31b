// A rule set and its verdicts as one HTML page, which needs no other file.
#pragma once

#include "compiler/verify/audit.hpp"
#include "compiler/verify/gate.hpp"

namespace skerry::report {

struct Page {
  const dsl::Program& program;
  const Diagnostics& diagnostics;
  std::string_view version;
  std::optional<verify::Report> verdicts{};  // None if the program has errors.
  std::vector<verify::Trusted> trusted{};
  std::vector<std::string> caveats{};
  std::size_t failed_tests = 0;
  std::map<const dsl::RuleSyntax*, std::size_t> firings_in_tests{};
  std::optional<std::map<std::string, std::uint64_t>> firings{};  // In the host, by name.
};

std::string html(const Page& page);

}  // namespace skerry::report
