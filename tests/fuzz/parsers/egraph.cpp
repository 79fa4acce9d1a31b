// An e-graph in JSON. What is read is extracted from, written and read again.
#include "compiler/cli/serialized.hpp"
#include "support/diagnostics.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {

void read_egraph(std::string_view input) {
  Sources sources;
  cli::SerializedGraph read;
  try {
    read = cli::read_serialized(sources, sources.add("given", std::string(input)));
  } catch (const Mistake& mistake) {
    Diagnostics diagnostics;
    diagnostics.report(mistake);
    return expect(diagnostics.render(sources).starts_with("given:"), "an error has a place");
  }
  expect(extract_tree(read.graph).has_value() == extract_dag(read.graph).has_value(),
         "there is a tree just if there is a DAG");
  const std::string once = write_serialized(read);
  expect(write_serialized(cli::read_serialized(sources, sources.add("again", once))) == once,
         "an e-graph is read as it was written");
}

}  // namespace skerry::fuzz
