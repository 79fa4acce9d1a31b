// CLIF text. Each function that is accepted is printed, and must read back the same.
#include "runtime/ir/parser.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {

void read_clif(std::string_view input) {
  Sources sources;
  Diagnostics diagnostics;
  const ir::ClifFile file =
      ir::parse_clif(sources, sources.add("given", std::string(input)), diagnostics);
  expect(diagnostics.render(sources).empty() == diagnostics.all().empty(), "diagnostics are shown");
  for (const ir::Function& function : file.functions) {
    const std::string once = print(function);
    expect(print(ir::parse_function(once)) == once, "a function is read as it was printed");
  }
}

}  // namespace skerry::fuzz
