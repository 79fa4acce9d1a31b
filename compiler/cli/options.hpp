// The commands of `skerry`, with the options and the help of each.
#pragma once

#include "support/command_line.hpp"

namespace skerry::cli {

CommandLine command_line();

}  // namespace skerry::cli
