#include "isa/cli/program.hpp"

#include <fmt/format.h>

#include "isa/cli/tools.hpp"
#include "runtime/ir/spelling.hpp"
#include "support/files.hpp"

namespace skerry::cc {

Program::Program(const Arguments& arguments) {
  if (arguments.kind() == ".clif") {
    read_clif(arguments);
  } else {
    read_llvm(arguments);
  }
  defined = functions.size() + fallbacks.size();
  for (const ir::Function& function : functions) instructions_read += function.instruction_count();
}

void Program::read_clif(const Arguments& arguments) {
  Diagnostics diagnostics;
  ir::ClifFile file =
      ir::parse_clif(sources, sources.add(arguments.file.string(), read_file(arguments.file)),
                     diagnostics, arguments.target && arguments.target->is_big_endian);
  // `opt` takes each function alone, so a name may repeat.
  std::map<std::string_view, Location> firsts;
  for (const ir::Function& function : file.functions) {
    const auto [first, is_new] = firsts.emplace(function.name, function.location);
    if (is_new || arguments.command == "opt") continue;
    diagnostics.error(function.location, ir::symbol_text(function.name) + " is defined twice")
        .note(first->second, "the first definition is here");
  }
  if (diagnostics.has_errors()) throw Rejection(diagnostics.render(sources));
  if (arguments.command == "run") write_error(diagnostics.render(sources));
  functions = std::move(file.functions);
  runs = std::move(file.runs);
  omitted_runs = file.omitted_runs;
  for (const ir::Omission& omission : file.omissions)
    fallbacks.push_back({omission.name, place(omission.location), omission.reason});
}

void Program::read_llvm(const Arguments& arguments) {
  std::string contents = read_file(arguments.file);
  if (arguments.kind() == ".c") contents = run_clang(arguments);
  try {
    isa::Import import =
        isa::import_module(arguments.file.string(), std::move(contents), arguments.target->triple);
    module = std::move(import.module);
    functions = std::move(import.functions);
    fallbacks = std::move(import.fallbacks);
    places = std::move(import.places);
  } catch (const isa::InvalidModule& error) {
    throw Rejection(error.what());
  }
}

std::string Program::place(Location location) const {
  const Position position = sources.position(location);
  return fmt::format("{}:{}:{}", sources.path(location.file), position.line, position.column);
}

void Program::fall_back(const ir::Function& function, std::string reason) {
  fallbacks.push_back({function.name,
                       is_clif() ? place(function.location) : places.at(function.name),
                       std::move(reason)});
}

void Program::report(const Arguments& arguments) const {
  // An object that lacks a function would be wrong.
  const bool is_strict = arguments.strict || (is_clif() && arguments.command == "compile");
  const std::string_view fate = is_clif() ? "left out" : "left to LLVM";
  std::string text;
  for (const isa::Fallback& fallback : fallbacks) {
    const std::string name = ir::symbol_text(fallback.name);
    text += is_strict ? fmt::format("{}: error: {} cannot go through the rules: {}\n",
                                    fallback.place, name, fallback.reason)
                      : fmt::format("{}: note: {} is {}: {}\n", fallback.place, name, fate,
                                    fallback.reason);
  }
  if (is_strict && !fallbacks.empty()) throw Rejection(text);
  if (arguments.stats) {
    std::size_t after = 0;
    for (const ir::Function& function : functions) after += function.instruction_count();
    text += fmt::format("functions: {} of {} through the rules, {} {}\n",
                        defined - fallbacks.size(), defined, fallbacks.size(), fate);
    text +=
        fmt::format("instructions: {} before the mid-end, {} after\n", instructions_read, after);
    text += fmt::format(
        "control flow: {} edits, {} rebuilds, {} refused by a budget, {} functions dropped\n",
        tally.edits, tally.rebuilds, tally.refusals, dropped);
    text += profile;
  }
  write_error(text);
}

}  // namespace skerry::cc
