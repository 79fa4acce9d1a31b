// Runs the input of each (test ...) form through the tree interpreter, with the externs of
// random.rules, and prints its results on one line.
#include <fmt/format.h>

#include "compiler/driver/compilation.hpp"
#include "compiler/match/interpreter.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry {
namespace {

using match::DatumId;
using Numbers = std::vector<std::vector<unsigned>>;

Numbers run_extern(std::string_view name, unsigned a, unsigned b) {
  if (name == "half") return a % 2 == 0 ? Numbers{{a / 2}} : Numbers();
  if (name == "odd") return Numbers(a % 2);
  if (name == "split") return {{a / 3, a % 3}};
  if (name == "plus") return {{(a + b) % 256}};
  if (name == "minus") return a >= b ? Numbers{{a - b}} : Numbers();
  if (name == "either") return {{a}, {b}};
  Numbers below;
  for (unsigned n = 0; n < std::min(a, 3U); ++n) below.push_back({n});
  return below;
}

int interpret(const std::filesystem::path& file) {
  const driver::Compilation compilation({&file, 1}, {}, {false, 1});
  const dsl::Program& program = compilation.program;
  if (compilation.diagnostics.has_errors())
    throw Failure(compilation.diagnostics.render(program.sources));
  match::Data data(program);
  const dsl::SortId byte = find(program.sort_names, "u8");
  data.define(find(program.constant_names, "$TWO"), data.number(byte, 2));
  const auto externs = [&](dsl::TermId term, bool, std::span<const DatumId> arguments) {
    std::vector<std::vector<DatumId>> results;
    for (const std::vector<unsigned>& parts :
         run_extern(program.terms[term].name.text, data[arguments.front()].number,
                    data[arguments.back()].number)) {
      results.emplace_back();
      for (const unsigned part : parts) results.back().push_back(data.number(byte, part));
    }
    return results;
  };
  match::Interpreter interpreter(program, *compilation.model, compilation.forest, data, externs);
  std::string out;
  for (std::size_t i = 0; i < program.tests.size(); ++i) {
    const dsl::Rule& input = program.tests[i].input;
    match::Interpreter::Scope scope = {input, {}, &compilation.model->tests[i].sites};
    for (const DatumId result : interpreter.evaluate(scope, input.result))
      out += data.show(result) + ";";
    out += '\n';
  }
  write_output(out);
  return 0;
}

}  // namespace
}  // namespace skerry

int main(int count, char** words) {
  return skerry::run_main("interpret",
                          [&] { return count == 2 ? skerry::interpret(words[1]) : 2; });
}
