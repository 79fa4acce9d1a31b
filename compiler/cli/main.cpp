// The `skerry` program.
#include <cstdlib>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/recall.hpp"

#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cli {

bool has_failed(const Arguments& arguments, const Compilation& compilation) {
  return compilation.diagnostics.has_errors() ||
         (arguments.deny_warnings && !compilation.diagnostics.all().empty());
}

namespace {

std::string run_command(const Arguments& arguments, Compilation& compilation) {
  if (!compilation.diagnostics.has_errors()) check_theory(compilation);
  const bool is_checked = !compilation.diagnostics.has_errors();
  if (is_checked && (arguments.command == "saturate" || arguments.command == "prove"))
    return run_saturation(arguments, compilation);
  if (arguments.command == "verify") return verify_rules(arguments, compilation);
  if (is_checked && !arguments.synthesis.task.empty()) return synthesize(arguments, compilation);
  if (is_checked && arguments.command == "gen") return generate(arguments, compilation);
  return is_checked && arguments.command == "test" ? run_tests(arguments, compilation) : "";
}

int run(std::span<char*> words) {
  const std::optional<Arguments> arguments = parse_arguments(words);
  if (!arguments) return 0;
  if (arguments->command == "extract") return extract(arguments->extract);
  if (const std::optional<Printed> printed = recall_run(*arguments)) {
    write_error(printed->errors);
    write_output(printed->output);
    return 0;
  }
  // Never freed: the process is about to end, and freeing a large program takes a tenth of the run.
  static Compilation& compilation =
      *new Compilation(arguments->files, library_directory(), arguments->model);
  std::string output;
  try {
    output = run_command(*arguments, compilation);
  } catch (const Mistake& mistake) {
    compilation.diagnostics.report(mistake);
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
