// The `skerry` program.
#include <cstdlib>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/recall.hpp"
#include "compiler/lsp/serve.hpp"
#include "dsl/checker.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cli {

bool has_failed(const Arguments& arguments, const Compilation& compilation) {
  return compilation.diagnostics.has_errors() ||
         (arguments.deny_warnings && !compilation.diagnostics.all().empty());
}

namespace {

std::string run_command(const Arguments& arguments, Compilation& compilation) {
  const std::string& command = arguments.command;
  if (!compilation.diagnostics.has_errors()) compilation.check_theory();
  if (command == "verify") return verify_rules(arguments, compilation);
  if (command == "report") return write_report(arguments, compilation);
  if (compilation.diagnostics.has_errors() || command == "check") return "";
  if (command == "gen") return generate(arguments, compilation);
  if (command == "test") return run_tests(arguments, compilation);
  if (command == "try") return try_term(arguments, compilation);
  if (command == "saturate") return run_saturation(arguments, compilation);
  if (command == "prove") return prove_theorems(arguments, compilation);
  return synthesize(arguments, compilation);
}

int run(std::span<char*> words) {
  const std::optional<Arguments> arguments = parse_arguments(words);
  if (!arguments) return 0;
  if (arguments->command == "extract") return extract(arguments->extract);
  if (arguments->command == "fmt") return format_files(*arguments);
  if (arguments->command == "init") return start_project(*arguments);
  if (arguments->command == "lsp") return lsp::serve(arguments->gate, SKERRY_VERSION);
  if (const std::optional<Printed> printed = recall_run(*arguments)) {
    write_error(printed->errors);
    write_output(printed->output);
    return 0;
  }
  dsl::Amendments amendments;
  if (arguments->command == "try") {
    amendments.before_check = [&](dsl::Program& program, Diagnostics& diagnostics) {
      add_term_to_try(*arguments, program, diagnostics);
    };
  }
  // Never freed: the process is about to end, and freeing a large program takes a tenth of the run.
  static Compilation& compilation =
      *new Compilation(arguments->files, driver::library_directory(), arguments->model, amendments);
  std::string output;
  try {
    output = run_command(*arguments, compilation);
  } catch (const Mistake& mistake) {
    compilation.diagnostics.report(mistake);
  } catch (const dsl::FollowOnMistake&) {
    assert(has_failed(*arguments, compilation));
  }
  write_error(compilation.diagnostics.render(compilation.program.sources) +
              compilation.closing_remark);
  write_output(output);
  return has_failed(*arguments, compilation) ? 1 : 0;
}

}  // namespace
}  // namespace skerry::cli

int main(int count, char** words) {
  return skerry::run_main("skerry",
                          [&] { return skerry::cli::run(std::span(words, count).subspan(1)); });
}
