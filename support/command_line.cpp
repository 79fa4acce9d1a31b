#include "support/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <sstream>

#include "support/diagnostics.hpp"
#include "support/files.hpp"
#include "support/integer.hpp"

namespace skerry {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

std::string overview(const CommandLine& line) {
  std::string text = fmt::format("{}\n\n", line.introduction);
  for (const Command& command : line.commands)
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  return text + fmt::format("\n'{} COMMAND --help' lists a command's options.\n", line.program);
}

std::string help(const CommandLine& line, const Command& command) {
  std::ostringstream options;
  options << line.describe(command.name);
  return fmt::format("{0} {1}: {2}\n\nExample: {0} {1} {3}\n\n{4}", line.program, command.name,
                     command.summary, command.example, options.str());
}

const Command& find_command(const CommandLine& line, std::string_view name) {
  const auto found = std::ranges::find(line.commands, name, &Command::name);
  if (found != line.commands.end()) return *found;
  Suggestion suggestion(name);
  for (const Command& command : line.commands) suggestion.offer(command.name);
  const std::string hint = suggestion.text();
  throw Failure(fmt::format("unknown command '{}'{}", name,
                            hint.empty() ? fmt::format("; see '{} --help'", line.program) : hint));
}

}  // namespace

std::optional<CommandLine::Given> CommandLine::read(std::span<char*> words) const {
  if (words.empty()) throw Failure("no command given\n\n" + overview(*this));
  const std::string_view first = words[0];
  if (first == "help" && words.size() == 2) {
    write_output(help(*this, find_command(*this, words[1])));
    return std::nullopt;
  }
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    write_output(first == "--version" ? fmt::format("{} {}\n", program, version) : overview(*this));
    return std::nullopt;
  }
  const Command& command = find_command(*this, first);
  po::options_description all;
  all.add(describe(command.name)).add_options()("file", po::value<Words>());
  po::positional_options_description positional;
  Given given = {command.name, {}, {}};
  try {
    // An abbreviation that works today would break when a later option shares its start.
    po::store(
        po::command_line_parser(Words(words.begin() + 1, words.end()))
            .options(all)
            .positional(positional.add("file", -1))
            .style(po::command_line_style::default_style & ~po::command_line_style::allow_guessing)
            .run(),
        given.options);
  } catch (const po::error& error) {
    throw Failure(fmt::format("{}; see '{} {} --help'", error.what(), program, command.name));
  }
  if (given.options.count("help") > 0) {
    write_output(help(*this, command));
    return std::nullopt;
  }
  if (given.options.count("file") > 0) given.files = given.options["file"].as<Words>();
  return given;
}

unsigned option_number(std::string_view option, std::string_view text, unsigned most) {
  const std::optional<U128> value = parse_digits(text, 10);
  if (!value || *value == 0 || *value > most) {
    throw Failure(fmt::format("{} needs a number from 1 to {}, not '{}'", option, most, text));
  }
  return static_cast<unsigned>(*value);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? "'\\''" : std::string(1, c);
  return out + "'";
}

void expect_distinct(const std::filesystem::path& input, const std::filesystem::path& output) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored))
    throw Failure(fmt::format("the output would replace the input '{}'", input.string()));
}

}  // namespace skerry
