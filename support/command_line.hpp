// What the two programs' command lines share: a command, then its files and options, and the help.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skerry {

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
};

struct CommandLine {
  struct Given {
    std::string_view command;
    std::vector<std::string> files;
    boost::program_options::variables_map options;
  };

  std::string_view program;
  std::string_view version;
  std::string_view introduction;  // The lines of the help above the commands.
  std::span<const Command> commands;
  // A command's options, "help" among them.
  boost::program_options::options_description (*describe)(std::string_view command);

  // Empty if it printed help or the version. Throws `Failure`.
  std::optional<Given> read(std::span<char*> words) const;
};

// An option's value, from 1 to `most`. Throws `Failure`.
unsigned option_number(std::string_view option, std::string_view text, unsigned most);

// As a shell reads it back: in quotes, unless it needs none.
std::string shell_word(std::string_view text);

// Throws `Failure` if they are one file.
void expect_distinct(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace skerry
