// A file of RISE goals, through its macros and its type inference.
#include <array>

#include "runtime/rise/reader.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {

void read_rise(std::string_view input) {
  static const auto rules = [] {
    std::array<rise::language::RuleInfo, 2> table{};
    table[0].name = "beta";
    table[1].name = "split.32";
    return table;
  }();
  Sources sources;
  Diagnostics diagnostics;
  rise::Terms terms;
  rise::read_goals(sources, sources.add("given", std::string(input)), rules, terms, diagnostics);
  expect(diagnostics.render(sources).empty() == diagnostics.all().empty(), "diagnostics are shown");
}

}  // namespace skerry::fuzz
