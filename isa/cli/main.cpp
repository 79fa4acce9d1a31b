// The `skerry-cc` program.
#include <fmt/format.h>

#include <csignal>

#include "isa/cli/inlining.hpp"
#include "isa/cli/like_cc.hpp"
#include "isa/cli/pipeline.hpp"
#include "isa/cli/run_lines.hpp"
#include "isa/cli/tools.hpp"
#include "runtime/cfg/dot.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/terms.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cc {
namespace {

std::string print_clif(const Arguments& arguments, Program& program) {
  if (arguments.optimise) drop_unused_functions(program);
  program.report(arguments);
  if (arguments.dot_aegraph) return program.drawings;
  std::string text;
  for (const ir::Function& function : program.functions) {
    if (arguments.terms) {
      text += ir::print_terms(function);
    } else {
      text += (text.empty() ? "" : "\n") +
              (arguments.dot ? cfg::to_dot(function) : ir::print(function));
    }
  }
  return text;
}

std::string compile(const Arguments& arguments, Program& program) {
  const std::vector<isa::MachineFunction> lowered = run_back_end(arguments, program);
  program.report(arguments);
  return emit(arguments, program, lowered, /*verify=*/false);
}

void run_program(const Arguments& arguments, Program& program) {
  const std::string bytes = compile(arguments, program);
  const TemporaryDirectory scratch;
  const std::filesystem::path object = scratch.path() / "program.o";
  std::vector<std::string> words = arguments.program_arguments;
  words.insert(words.begin(), scratch.path() / "program");
  replace_file(object, bytes);
  link(arguments, {object}, words[0]);
  if (const Exit exit = execute_on(*arguments.target, words); !exit.is_success())
    throw Rejection(
        fmt::format("{}: error: the program {}\n", arguments.file.string(), exit.text()));
}

bool run_command(const Arguments& arguments) {
  Program program(arguments);
  run_mid_end(arguments, program);
  if (arguments.command == "run") {
    if (program.is_clif()) return check_run_lines(arguments, program);
    run_program(arguments, program);
    return true;
  }
  const std::string output =
      arguments.command == "opt" ? print_clif(arguments, program) : compile(arguments, program);
  if (arguments.output == "-") {
    write_output(output);
  } else {
    replace_file(arguments.output, output);
  }
  return true;
}

int run(std::span<char*> words) {
  try {
    if (is_like_cc(words)) {
      act_like_cc(words, run_command);
      return 0;
    }
    const std::optional<Arguments> arguments = parse_arguments(words);
    return !arguments || run_command(*arguments) ? 0 : 1;
  } catch (const Rejection& rejection) {
    write_error(rejection.what());
    return 1;
  } catch (const Interruption& interruption) {
    std::raise(interruption.signal);
    return 2;
  }
}

}  // namespace
}  // namespace skerry::cc

int main(int count, char** words) {
  return skerry::run_main("skerry-cc",
                          [&] { return skerry::cc::run(std::span(words, count).subspan(1)); });
}
