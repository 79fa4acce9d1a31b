#include "isa/cli/run_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/cli/native.hpp"
#include "isa/cli/pipeline.hpp"
#include "runtime/ir/spelling.hpp"
#include "support/files.hpp"

namespace skerry::cc {
namespace {

// Leaves out each function that needs one that is left out. Returns the names of them all.
std::set<std::string> spread_fallbacks(Program& program) {
  std::multimap<std::string_view, const ir::Function*> users;
  for (const ir::Function& function : program.functions) {
    for (const ir::Callee& callee : function.callees) users.emplace(callee.symbol.name, &function);
    for (const ir::Global& global : function.globals) users.emplace(global.symbol.name, &function);
  }
  std::set<std::string> names;
  for (const isa::Fallback& fallback : program.fallbacks) names.insert(fallback.name);
  for (std::size_t i = 0; i < program.fallbacks.size(); ++i) {
    const std::string needed = program.fallbacks[i].name;
    for (auto [user, end] = users.equal_range(needed); user != end; ++user) {
      if (names.insert(user->second->name).second)
        program.fall_back(*user->second, "it needs " + ir::symbol_text(needed));
    }
  }
  return names;
}

using Kind = ir::RunLine::Kind;

std::string list_text(std::span<const U128> values, std::span<const ir::AbiParameter> types) {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < values.size(); ++i)
    texts.push_back(ir::literal_text(values[i], types[i].type));
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string values_text(std::span<const U128> values, const ir::Signature& signature) {
  const std::string text = list_text(values, signature.results);
  return values.size() == 1 ? text : "[" + text + "]";
}

std::string printed(const ir::RunLine& line, const ir::Function& function,
                    const ir::Execution& execution) {
  return fmt::format("{}({}) -> {}\n", ir::symbol_text(function.name),
                     list_text(line.arguments, function.signature.parameters),
                     execution.kind == ir::Execution::Kind::Trapped
                         ? "trap"
                         : values_text(execution.results, function.signature));
}

// Empty if the line holds. Floats are compared bit for bit.
std::string complaint(const ir::RunLine& line, const ir::Function& function,
                      const ir::Execution& execution) {
  const std::string name = ir::symbol_text(function.name);
  if (execution.kind == ir::Execution::Kind::Trapped)
    return fmt::format("{} trapped: {}", name, execution.reason);
  if (execution.kind == ir::Execution::Kind::Stopped)
    return fmt::format("{} did not finish: {}", name, execution.reason);
  const bool wants_equal = line.kind == Kind::Equal;
  if ((execution.results == line.expected) == wants_equal) return "";
  return fmt::format("{} gave {}, {}", name, values_text(execution.results, function.signature),
                     wants_equal ? "not " + values_text(line.expected, function.signature)
                                 : "which it should not");
}

}  // namespace

bool check_run_lines(const Arguments& arguments, Program& program) {
  if (!arguments.interpret) run_back_end(arguments, program);  // To find the fallbacks.
  const std::set<std::string> left_out = spread_fallbacks(program);
  program.report(arguments);
  const auto checks = [&] {
    return program.runs.size() - std::ranges::count(program.runs, Kind::Print, &ir::RunLine::kind);
  };
  const std::size_t written = program.omitted_runs + checks();
  std::erase_if(program.runs, [&](const ir::RunLine& line) {
    return left_out.contains(program.functions[line.function].name);
  });
  const std::size_t skipped = written - checks();

  std::vector<ir::Execution> executions;
  if (arguments.interpret) {
    for (const ir::RunLine& line : program.runs) {
      executions.push_back(
          ir::interpret(program.functions[line.function], line.arguments, program.functions));
    }
  } else if (!program.runs.empty()) {
    executions = run_natively(arguments, program, left_out);
  }

  Diagnostics failures;
  std::string output;
  std::size_t passed = 0;
  for (std::size_t i = 0; i < program.runs.size(); ++i) {
    const ir::RunLine& line = program.runs[i];
    const ir::Function& function = program.functions[line.function];
    if (line.kind == Kind::Print && executions[i].kind != ir::Execution::Kind::Stopped) {
      output += printed(line, function, executions[i]);
    } else if (std::string text = complaint(line, function, executions[i]); !text.empty()) {
      failures.error(line.location, std::move(text));
    } else {
      ++passed;
    }
  }
  write_error(failures.render(program.sources));
  if (program.runs.empty() && skipped == 0)
    write_error(fmt::format("{}: warning: there is no '; run:' line\n", arguments.file.string()));
  const std::size_t failed = failures.all().size();
  write_output(
      fmt::format("{}{} passed, {} failed, {} skipped\n", output, passed, failed, skipped));
  return failed == 0;
}

}  // namespace skerry::cc
