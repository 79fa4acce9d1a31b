// The flags of `cc` follow no grammar that an option parser knows, so a table sorts them.
#include "isa/cli/like_cc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/cli/tools.hpp"
#include "support/command_line.hpp"
#include "support/files.hpp"

namespace skerry::cc {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

enum class Use : std::uint8_t {
  Output,
  Level,
  Stage,  // Where to stop.
  Query,  // Clang answers it.
  Tools,
  Clang,
  Linker,
  Both,
  Nothing,
  Unheeded,  // The program still does what it should, so this is only a warning.
  Refused,
};

enum class Form : std::uint8_t {
  Exact,
  Prefix,
  Valued,  // The value is the rest of the word, or else the next word.
};

struct Flag {
  std::string_view names;  // Separated by spaces.
  Form form;
  Use use;
};

// The first that matches counts.
constexpr auto flags = std::to_array<Flag>({
    {"-o", Form::Valued, Use::Output},
    {"-O", Form::Prefix, Use::Level},
    {"-c -S -E -M -MM -fsyntax-only", Form::Exact, Use::Stage},
    {"-dumpmachine -dumpversion", Form::Exact, Use::Query},
    {"--print-tools", Form::Exact, Use::Tools},
    {"-I -D -U -include -imacros -isystem -iquote -idirafter", Form::Valued, Use::Clang},
    {"-x -MF -MT -MQ", Form::Valued, Use::Clang},
    {"-l -L -Xlinker -T -z", Form::Valued, Use::Linker},
    {"-Wl, -static -fuse-ld=", Form::Prefix, Use::Linker},
    {"-shared -rdynamic -s -pie -no-pie -nostdlib -nostartfiles -nodefaultlibs", Form::Exact,
     Use::Linker},
    {"-pthread", Form::Exact, Use::Both},
    {"--sysroot=", Form::Prefix, Use::Both},
    {"-pipe -fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie", Form::Exact,
     Use::Nothing},
    {"-g -flto -ffat-lto-objects", Form::Prefix, Use::Nothing},
    {"-fstack-protector -fstack-clash-protection -fcf-protection -mbranch-protection", Form::Prefix,
     Use::Unheeded},
    {"-fsanitize -fprofile- -ftest-coverage --coverage -pg", Form::Prefix, Use::Refused},
    {"-MD -MMD -MP -MG -P -C -dM -H -w -ansi -nostdinc", Form::Exact, Use::Clang},
    {"-W -f -m -std= --std= -pedantic", Form::Prefix, Use::Clang},
});

struct Match {
  Use use;
  bool takes_next;
};

std::optional<Match> look_up(std::string_view word) {
  for (const Flag& flag : flags) {
    for (std::string_view rest = flag.names; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
      if (flag.form == Form::Exact ? word == name : word.starts_with(name))
        return Match{flag.use, flag.form == Form::Valued && word == name};
    }
  }
  return std::nullopt;
}

class Invocation {
 public:
  explicit Invocation(std::span<char*> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string word = words[i];
      if (word == "-" || !word.starts_with('-')) {
        inputs_.push_back(linked_.size());
        linked_.push_back(word);
        continue;
      }
      const std::optional<Match> match = look_up(word);
      const bool takes_next = match ? match->takes_next : is_ours_with_value(word);
      Words flag = {word};
      if (takes_next && ++i == words.size()) throw Failure(fmt::format("{} needs a value", word));
      if (takes_next) flag.emplace_back(words[i]);
      if (match) {
        add(match->use, flag);
      } else {
        append(ours_, flag);
      }
    }
  }

  void run(const std::function<void(const Arguments&)>& compile) {
    const std::optional<Arguments> common = parse_compile_options(ours_);
    if (!common) return;
    const isa::Target& target = *common->target;
    if (wants_tools_) {
      return write_output(fmt::format("linker: {}\nemulator: {}\n", linker(target),
                                      fmt::join(emulator(target), " ")));
    }
    if (!queries_.empty()) return call_clang(target, queries_);
    if (inputs_.empty()) throw Failure("no input file");
    for (const std::size_t input : inputs_) expect_distinct(linked_[input], output_);
    if (std::ranges::any_of(stages_, [](auto& stage) { return stage != "-c" && stage != "-S"; }))
      return leave_to_clang(target);
    if (!stages_.empty() && !output_.empty() && inputs_.size() > 1)
      throw Failure(fmt::format("{} with -o needs one file, not {}", stages_[0], inputs_.size()));

    const TemporaryDirectory scratch;
    for (const std::size_t input : inputs_) {
      Arguments each = *common;
      each.file = linked_[input];
      each.assembly = has(stages_, "-S");
      each.output = stages_.empty() ? scratch.path() / fmt::format("{}.o", input) : product(each);
      linked_[input] = as_operand(translate(each, compile));
    }
    if (!stages_.empty()) return;
    Arguments whole = *common;
    whole.file = output_.empty() ? "a.out" : output_;
    whole.linker_flags = linked_;
    link(whole, {}, whole.file);
  }

 private:
  static bool has(const Words& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
  }

  static void append(Words& to, const Words& more) {
    to.insert(to.end(), more.begin(), more.end());
  }

  static bool is_ours_with_value(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::optional<unsigned> count =
        word.starts_with("--") ? values_of_option(word.substr(0, equals).substr(2)) : std::nullopt;
    if (!count)
      throw Failure(fmt::format("unrecognised option '{}'; see 'skerry-cc --help'", word));
    return *count > 0 && equals == std::string::npos;
  }

  void add(Use use, const Words& flag) {
    const std::string& word = flag[0];
    switch (use) {
      case Use::Output: output_ = flag.size() > 1 ? flag[1] : word.substr(2); break;
      case Use::Level:
        ours_.push_back(has({"-O", "-Os", "-Oz", "-Og", "-Ofast"}, word) ? "-O2" : word);
        break;
      case Use::Stage: stages_.push_back(word); break;
      case Use::Query: queries_.push_back(word); break;
      case Use::Tools: wants_tools_ = true; break;
      case Use::Both: append(linked_, flag); [[fallthrough]];
      case Use::Clang: append(clang_, flag); break;
      case Use::Linker: append(linked_, flag); break;
      case Use::Nothing: break;
      case Use::Unheeded:
        write_error(fmt::format("skerry-cc: warning: {} has no effect\n", word));
        break;
      case Use::Refused:
        throw Failure(fmt::format("{} is not supported: code cannot be instrumented", word));
    }
  }

  // Where `-c` or `-S` puts what it makes of a file.
  fs::path product(const Arguments& each) const {
    if (!stages_.empty() && !output_.empty()) return output_;
    return each.file.filename().replace_extension(each.assembly ? ".s" : ".o");
  }

  // Clang writes to a temporary file, so it must be told the names that `cc` would have used.
  Words flags_for(const Arguments& each) const {
    Words words = clang_;
    const auto lacks = [&](std::string_view flag) {
      return std::ranges::none_of(clang_, [&](auto& word) { return word.starts_with(flag); });
    };
    if (!has(clang_, "-MD") && !has(clang_, "-MMD")) return words;
    fs::path made = output_.empty() ? product(each) : output_;
    if (lacks("-MT") && lacks("-MQ")) append(words, {"-MQ", made});
    if (lacks("-MF")) append(words, {"-MF", made.replace_extension(".d")});
    return words;
  }

  // Returns what the linker takes in place of the file.
  fs::path translate(Arguments& each, const std::function<void(const Arguments&)>& compile) const {
    const std::string extension = each.file.extension();
    each.clang_flags = flags_for(each);
    if (each.is_source()) {
      compile(each);
    } else if ((extension == ".s" || extension == ".S") && !each.assembly) {
      append(each.clang_flags,
             {"-Qunused-arguments", "-c", as_operand(each.file), "-o", as_operand(each.output)});
      call_clang(*each.target, each.clang_flags);
    } else if (stages_.empty() &&
               !has({".cc", ".cpp", ".cxx", ".c++", ".C", ".i", ".h"}, extension)) {
      if (std::error_code error; !fs::exists(fs::status(each.file, error)))
        throw Failure(fmt::format("cannot read '{}': {}", each.file.string(), error.message()));
      return each.file;
    } else {
      throw Failure(fmt::format("'{}' does not end in .c, .ll, .bc or .clif", each.file.string()));
    }
    return each.output;
  }

  // With the macros that compiling would define.
  void leave_to_clang(const isa::Target& target) const {
    Words words = {"-O1", "-fPIC", "-Qunused-arguments"};
    append(words, stages_);
    append(words, clang_);
    for (const std::size_t input : inputs_)
      words.push_back(linked_[input] == "-" ? "-" : as_operand(linked_[input]));
    if (!output_.empty()) append(words, {"-o", output_});
    call_clang(target, std::move(words));
  }

  Words ours_;  // Options of `compile`.
  Words clang_ = {"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"};
  Words linked_;                     // Files and the linker's flags, whose order matters.
  std::vector<std::size_t> inputs_;  // The places of the files among those.
  Words stages_;
  Words queries_;
  fs::path output_;
  bool wants_tools_ = false;
};

}  // namespace

bool is_like_cc(std::span<char*> words) {
  if (words.empty()) return false;
  const std::string_view first = words[0];
  if (first == "--help" || first == "-h" || first == "--version") return false;
  return first.starts_with('-') || first.find_first_of("./") != std::string_view::npos;
}

void act_like_cc(std::span<char*> words, const std::function<void(const Arguments&)>& compile) {
  Invocation(words).run(compile);
}

}  // namespace skerry::cc
