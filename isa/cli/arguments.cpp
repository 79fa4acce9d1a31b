#include "isa/cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <stdexcept>

#include "isa/llvm/codegen.hpp"
#include "support/command_line.hpp"
#include "support/files.hpp"

namespace skerry::cc {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

constexpr std::array<Command, 3> commands = {{
    {"opt", "run the mid-end, and print CLIF", "hello.c --stats"},
    {"compile", "write an ELF object for the system's linker", "hello.c -o hello.o"},
    {"run", "compile, link and run a program, or check a .clif file's run lines",
     "hello.c --strict -- ARGUMENT..."},
}};

std::string target_names() {
  std::vector<std::string_view> names;
  for (const isa::Target* target : isa::targets()) names.push_back(target->name);
  return fmt::format("{}", fmt::join(names, ", "));
}

po::options_description describe(std::string_view command) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  const auto list = [](const char* name) { return po::value<Words>()->value_name(name); };
  po::options_description options("Options", 100);
  auto add = options.add_options();
  add("help,h", "print this help");
  if (command != "run")
    add("output,o", text("FILE"), "the file to write, or - for standard output");
  add(",O", list("LEVEL"), "0 turns the mid-end off; 1, 2 and 3 are the default");
  add("passes", text("NAME,..."),
      fmt::format("run these passes in place of the default ones: {}", aegraph::pass_list())
          .c_str());
  add("rules", list("FILE"), "prove these rules for simplify, and apply them too");
  add("check-cfg", "check the control-flow graph after every edit, which is slow");
  if (command == "opt") {
    add("dot", text("WHAT")->implicit_value("cfg"),
        "draw for Graphviz each function with its loops and dominators, or with --dot=aegraph, "
        "each of its e-graphs");
    add("terms", "print the integer arithmetic as terms, for 'skerry synth mine'");
  }
  add("saturate", "after the mid-end, run equality saturation on each block's pure code");
  add("saturate-nodes", text("N"), "let it add N nodes to a block's e-graph (default: 1000)");
  add("trace", "print each rewrite, with its number");
  add("fuel", text("N"), "make only the first N rewrites");
  add("target", text("ISA"), fmt::format("one of: {}", target_names()).c_str());
  add("features", text("NAME,..."), "use these extensions of the ISA; -NAME turns one off");
  add("strict", "fail if a function cannot go through the rules");
  add("stats", "count the functions, and the instructions before and after the mid-end");
  add(",I", list("DIR"), "look for C headers in DIR");
  add(",D", list("NAME[=VALUE]"), "define a C macro");
  if (command == "compile") add(",S", "write assembly text; by default to standard output");
  if (command == "run") {
    add("interpret", "run CLIF in the interpreter");
    add(",l", list("NAME"), "link a library; libc and libm always are");
    add(",L", list("DIR"), "look for libraries in DIR");
  }
  return options;
}

constexpr CommandLine line = {
    "skerry-cc", SKERRY_VERSION,
    "skerry-cc compiles C, LLVM IR and CLIF with proved rules.\n\n"
    "Usage: skerry-cc COMMAND FILE [OPTION...]\n"
    "       skerry-cc [-c|-S|-E] [-o FILE] [FLAG...] FILE...   as cc, for make CC=skerry-cc\n"
    "FILE ends in .c, .ll, .bc or .clif.",
    commands, describe};

template <class Value>
Value get(const po::variables_map& values, const char* name) {
  return values.count(name) > 0 ? values[name].as<Value>() : Value();
}

// Each is one word with its flag, so that no value can be taken for another flag.
Words passed_on(const po::variables_map& values, std::initializer_list<const char*> flags) {
  Words words;
  for (const char* flag : flags) {
    for (const std::string& value : get<Words>(values, flag)) {
      if (value.empty()) throw Failure(fmt::format("{} needs a value", flag));
      words.push_back(flag + value);
    }
  }
  return words;
}

void read_passes(const po::variables_map& values, Arguments& out) {
  out.check_cfg = values.count("check-cfg") > 0;
  if (!out.optimise && (out.check_cfg || values.count("passes") > 0))
    throw Failure("--passes and --check-cfg need the mid-end, which -O0 turns off");
  for (const std::string& file : get<Words>(values, "rules")) out.rules.emplace_back(file);
  if (!out.optimise && !out.rules.empty())
    throw Failure("--rules needs the mid-end, which -O0 turns off");
  try {
    if (values.count("passes") > 0)
      out.passes = aegraph::parse_passes(get<std::string>(values, "passes"));
  } catch (const std::invalid_argument& error) {
    throw Failure(error.what());
  }
}

isa::Target read_target(const po::variables_map& values) {
  const auto name = get<std::string>(values, "target");
  const isa::Target* found =
      values.count("target") > 0 ? isa::find_target(name) : isa::targets()[0];
  if (found == nullptr)
    throw Failure(fmt::format("unknown target '{}'; choose from: {}", name, target_names()));
  try {
    return found->with_features(get<std::string>(values, "features"));
  } catch (const std::invalid_argument& error) {
    throw Failure(error.what());
  }
}

void read_insight(const po::variables_map& values, Arguments& out) {
  const auto drawn = get<std::string>(values, "dot");
  out.dot = drawn == "cfg";
  out.dot_aegraph = drawn == "aegraph";
  out.terms = values.count("terms") > 0;
  if (out.terms && !drawn.empty()) throw Failure("give --terms or --dot, not both");
  if (values.count("dot") > 0 && !out.dot && !out.dot_aegraph)
    throw Failure(fmt::format("--dot can draw cfg or aegraph, not '{}'", drawn));
  out.trace = values.count("trace") > 0;
  if (values.count("fuel") > 0) {
    const auto text = get<std::string>(values, "fuel");
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, out.fuel.emplace());
    if (error != std::errc() || stop != end)
      throw Failure(fmt::format("--fuel needs a number of rewrites, not '{}'", text));
  }
  if (!out.optimise && (out.dot_aegraph || out.trace || out.fuel))
    throw Failure("--dot=aegraph, --trace and --fuel need the mid-end, which -O0 turns off");
}

void read_saturation(const po::variables_map& values, Arguments& out) {
  const bool has_limit = values.count("saturate-nodes") > 0;
  if (values.count("saturate") == 0 && !has_limit) return;
  if (!out.optimise) throw Failure("--saturate needs the mid-end, which -O0 turns off");
  const std::string limit = has_limit ? get<std::string>(values, "saturate-nodes") : "1000";
  out.saturation_nodes = option_number("--saturate-nodes", limit, 1'000'000);
}

void read_options(const po::variables_map& values, Arguments& out) {
  out.output = get<std::string>(values, "output");
  for (const std::string& level : get<Words>(values, "-O")) {
    if (level.size() != 1 || level[0] < '0' || level[0] > '3')
      throw Failure(fmt::format("-O needs 0, 1, 2 or 3, not '{}'", level));
    out.optimise = level != "0";
  }
  out.target = read_target(values);
  read_passes(values, out);
  read_insight(values, out);
  read_saturation(values, out);
  out.strict = values.count("strict") > 0;
  out.stats = values.count("stats") > 0;
  out.interpret = values.count("interpret") > 0;
  out.assembly = values.count("-S") > 0;
  out.clang_flags = passed_on(values, {"-I", "-D"});
  out.linker_flags = passed_on(values, {"-L", "-l"});
}

void check(Arguments& out) {
  const std::string kind = out.kind();
  if (!out.is_source())
    throw Failure(fmt::format("'{}' does not end in .c, .ll, .bc or .clif", out.file.string()));
  if (out.interpret && kind != ".clif") throw Failure("--interpret needs a .clif file");
  if (!out.program_arguments.empty() && (out.command != "run" || kind == ".clif"))
    throw Failure("only a program that is run takes arguments after '--'");
  if (out.output.empty() && out.command == "compile" && !out.assembly)
    throw Failure("compile needs -o FILE");
  if (out.output.empty()) out.output = "-";
  expect_distinct(out.file, out.output);
}

}  // namespace

std::string Arguments::kind() const {
  const std::string extension = file.extension().string();
  // A capital C means C++.
  return extension == ".C" ? extension : boost::to_lower_copy(extension);
}

bool Arguments::is_source() const {
  const std::string extension = kind();
  return extension == ".c" || extension == ".ll" || extension == ".bc" || extension == ".clif";
}

std::optional<unsigned> values_of_option(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const po::options_description options = describe("compile");
  const po::option_description* found = options.find_nothrow(name, /*approx=*/false);
  if (found == nullptr) return std::nullopt;
  return found->semantic()->min_tokens();
}

std::optional<Arguments> parse_compile_options(Words words) {
  Arguments out;
  out.command = "compile";
  std::vector<char*> pointers = {out.command.data()};
  for (std::string& word : words) pointers.push_back(word.data());
  const std::optional<CommandLine::Given> given = line.read(pointers);
  if (!given) return std::nullopt;
  read_options(given->options, out);
  return out;
}

std::optional<Arguments> parse_arguments(std::span<char*> words) {
  const auto divider = std::ranges::find(words, std::string_view("--"));
  // A bare --dot takes no value, though a file's name may follow it.
  std::string whole_dot = "--dot=cfg";
  std::vector<char*> options(words.begin(), divider);
  std::ranges::replace(options, std::string_view("--dot"), whole_dot.data());
  const std::optional<CommandLine::Given> given = line.read(options);
  if (!given) return std::nullopt;
  Arguments out;
  out.command = given->command;
  if (given->files.size() != 1)
    throw Failure(fmt::format("{} needs one file, not {}", out.command, given->files.size()));
  out.file = given->files[0];
  read_options(given->options, out);
  if (divider != words.end()) out.program_arguments.assign(divider + 1, words.end());
  check(out);
  return out;
}

}  // namespace skerry::cc
