#include "compiler/cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/cli/options.hpp"
#include "compiler/driver/compilation.hpp"
#include "compiler/emit/header.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned max_threads = 1024;
constexpr auto number = option_number;

class Given {
 public:
  explicit Given(po::variables_map values) : values_(std::move(values)) {}

  bool has(const char* name) const { return values_.count(name) > 0; }
  template <class Value = std::string>
  Value get(const char* name, Value fallback = {}) const {
    return has(name) ? values_[name].as<Value>() : fallback;
  }

 private:
  po::variables_map values_;
};

verify::Options gate_options(const Given& given) {
  verify::Options gate;
  gate.threads =
      given.has("jobs") ? number("-j", given.get("jobs"), max_threads) : available_cores();
  if (given.has("budget")) gate.budget = number("--budget", given.get("budget"), ~0U);
  if (!given.has("no-cache")) gate.cache = given.get("cache", driver::default_cache().string());
  if (given.has("shard")) {
    const std::string shard = given.get("shard");
    const std::size_t slash = shard.find('/');
    if (slash == std::string::npos) throw Failure("--shard needs I/N, such as 1/4");
    gate.shards = number("the N of --shard", shard.substr(slash + 1), ~0U);
    gate.shard = number("the I of --shard", shard.substr(0, slash), gate.shards) - 1;
  }
  return gate;
}

void read_verify_options(const Given& given, Arguments& out) {
  out.json = given.has("json");
  out.github = given.has("github");
  out.trusted = given.has("trusted");
  out.uncovered = given.has("uncovered");
  out.sarif = given.get("sarif");
  out.smtlib = given.get("smtlib");
  out.gate.only = given.get<std::vector<std::string>>("only");
  out.model.skipped_tags = given.get<std::vector<std::string>>("skip-tag");
  out.model.trusts_provides = given.has("trust-provides");
  out.model.wants_proofs = true;
  if (out.json && out.github) throw Failure("give --json or --github, not both");
}

void read_report_options(const Given& given, Arguments& out) {
  read_verify_options(given, out);
  out.trusted = true;
  out.output = given.get("output");
  if (out.output.empty()) throw Failure("report needs -o FILE");
  out.firings = given.get<std::vector<std::string>>("firings");
  for (const std::string& path : out.firings) expect_distinct(path, out.output);
}

void read_try_options(const Given& given, Arguments& out) {
  if (!given.has("term")) throw Failure("try needs --term TERM");
  out.term = given.get("term");
  out.why_not = given.get<std::vector<std::string>>("why-not");
  out.affirmed = given.get<std::vector<std::string>>("yes");
  if (given.has("steps")) out.steps = number("--steps", given.get("steps"), 100'000);
}

void check_files(const Arguments& out) {
  if (out.command == "lsp") {
    if (!out.files.empty()) throw Failure("lsp takes no files: the editor names them");
  } else if (out.command == "init") {
    if (out.files.size() != 1) throw Failure("init needs one folder, for the new project");
  } else if (out.files.empty()) {
    throw Failure(fmt::format("{} needs at least one rule file", out.command));
  }
}

void read_gen_options(const Given& given, Arguments& out) {
  out.output = given.get("output");
  out.depfile = given.get("depfile");
  out.depfile_target = given.get("depfile-target", out.output.string());
  out.name_space = given.get("namespace", out.name_space);
  out.includes = given.get<std::vector<std::string>>("include");
  out.base = given.get("base");
  out.base_namespace = given.get("base-namespace", out.name_space);
  out.dot = given.get("dot");
  out.no_verify = given.has("no-verify");
  out.line_directives = given.has("line-directives");
  out.skeleton = given.has("skeleton");
  out.evaluator = given.has("evaluator");
  out.spec_tests = given.has("spec-tests");
  const int others = int{out.skeleton} + int{out.spec_tests} + int{!out.dot.empty()};
  if (others > 1) throw Failure("give only one of --skeleton, --spec-tests and --dot");
  out.model.wants_proofs = others == 0 && !out.no_verify;
  if (out.output.empty() && others == 0) throw Failure("gen needs -o FILE");
  if (out.output.empty()) out.output = "-";
  for (const std::string& name : {out.name_space, out.base_namespace}) {
    if (!emit::is_namespace_name(name))
      throw Failure(fmt::format("'{}' cannot name a C++ namespace", name));
  }
  for (const std::string& include : out.includes) {
    if (include.find_first_of("\"\r\n") != std::string::npos)
      throw Failure("--include cannot take a quote or a line end");
  }
  if (!out.base.empty() && out.base_namespace == out.name_space) {
    throw Failure("--base needs a --base-namespace that differs from --namespace");
  }
}

std::string extraction_method(const Given& given, const std::string& fallback) {
  std::string method = given.get("method", fallback);
  if (method != "tree" && method != "dag" && method != "exact")
    throw Failure(fmt::format("--method needs tree, dag or exact, not '{}'", method));
  return method;
}

void check_saturate_options(const SaturateArguments& options, bool is_proof) {
  const bool has_term = !options.terms.empty();
  if (!is_proof && options.terms.size() + options.names.size() != 1)
    throw Failure("saturate needs one --term TERM, or one --goal NAME");
  if (is_proof && has_term && (options.terms.size() < 2 || !options.names.empty()))
    throw Failure("prove needs --term at least twice, or else --theorem");
  if (!has_term && (!options.rules.empty() || !options.sketches.empty() || !options.cost.empty()))
    throw Failure("--rules, --sketch and --cost go with --term; a goal or a theorem has its own");
  if (options.method != "tree" && (!has_term || !options.sketches.empty()))
    throw Failure("the term that fits a sketch is chosen only by --method tree");
  if (!options.dot.empty() && options.dot.lexically_normal() == options.egraph.lexically_normal())
    throw Failure("--egraph and --dot name the same file");
}

void read_saturate_options(const Given& given, Arguments& out) {
  using Texts = std::vector<std::string>;
  const auto limit = [&](const char* name) -> std::optional<unsigned> {
    if (!given.has(name)) return std::nullopt;
    if (given.get(name) == "0" && name == std::string_view("iterations")) return 0;
    return number(fmt::format("--{}", name), given.get(name), ~0U);
  };
  const bool is_proof = out.command == "prove";
  out.saturate = {given.get<Texts>("term"),
                  given.get<Texts>("sketch"),
                  given.get<Texts>(is_proof ? "theorem" : "goal"),
                  given.get<Texts>("rules"),
                  given.get("cost"),
                  extraction_method(given, "tree"),
                  limit("iterations"),
                  limit("nodes"),
                  limit("seconds"),
                  limit("memory"),
                  limit("back-off"),
                  given.has("progress"),
                  given.get("egraph"),
                  given.get("dot")};
  out.json = given.has("json");
  out.no_verify = given.has("no-verify");
  out.model.wants_proofs = !out.no_verify;
  check_saturate_options(out.saturate, is_proof);
}

ExtractArguments extract_options(const Given& given, std::span<const std::filesystem::path> files) {
  if (files.size() != 1) throw Failure("extract needs one file, an e-graph in JSON");
  ExtractArguments out;
  out.file = files.front();
  out.method = extraction_method(given, "dag");
  if (given.has("seconds")) out.seconds = number("--seconds", given.get("seconds"), 1'000'000);
  out.json = given.has("json");
  out.output = given.get("output");
  expect_distinct(out.file, out.output);
  return out;
}

// The command as a shell would take it, on one line, without what belongs to one machine.
std::string quoted_command(std::span<char*> words) {
  std::string text = "skerry";
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if (word == "--cache" || word == "-j" || word == "--resume") {
      ++i;
      continue;
    }
    if (word.starts_with("-j")) continue;
    std::ranges::replace_if(word, [](unsigned char c) { return c < ' '; }, ' ');
    text += " " + shell_word(word);
  }
  return text;
}

void read_synthesis_options(const Given& given, std::span<char*> words, Arguments& out) {
  SynthesisArguments& own = out.synthesis;
  own.task = out.command;
  if (out.command == "synth") {
    own.task = out.files.empty() ? "" : out.files[0].string();
    if (own.task != "rewrites" && own.task != "lowering" && own.task != "mine")
      throw Failure("synth needs 'rewrites', 'lowering' or 'mine', and then the rule files");
    out.files.erase(out.files.begin());
  }
  for (const auto& [option, tasks] :
       {std::pair<const char*, std::string_view>("args", "rewrites mine"),
        {"resume", "rewrites"},
        {"only", "lowering"},
        {"corpus", "mine"},
        {"limit", "mine"},
        {"least", "mine"}}) {
    if (given.has(option) && tasks.find(own.task) == std::string_view::npos)
      throw Failure(fmt::format("synth {} has no option --{}", own.task, option));
  }
  const auto count = [&](const char* name, unsigned most, unsigned fallback) {
    return given.has(name) ? number(fmt::format("--{}", name), given.get(name), most) : fallback;
  };
  if (given.has("size")) own.size = given.get("size") == "0" ? 0 : count("size", 8, 0);
  own.width = count("width", 128, own.width);
  own.widest = count("widest", 128, own.widest);
  own.arguments = count("args", 4, own.arguments);
  own.limit = count("limit", ~0U, own.limit);
  own.least_firings = count("least", ~0U, own.least_firings);
  own.types = given.get("types");
  own.operators = given.get("ops");
  own.without = given.get("without");
  own.only = given.get("only");
  if (given.has("constants")) own.constants = given.get("constants");
  own.term = given.get("term");
  own.corpus = given.get<std::vector<std::string>>("corpus");
  own.journal = given.get("resume");
  own.generalises = given.has("generalise") || (own.task == "superopt" && given.has("output"));
  own.command_line = quoted_command(words);
  out.json = given.has("json");
  out.output = given.get("output");
}

}  // namespace

std::optional<Arguments> parse_arguments(std::span<char*> words) {
  std::optional<CommandLine::Given> read = command_line().read(words);
  if (!read) return std::nullopt;
  const Given given(std::move(read->options));
  Arguments out;
  out.words.assign(words.begin(), words.end());
  out.command = read->command;
  out.files.assign(read->files.begin(), read->files.end());
  if (out.command == "extract") {
    out.extract = extract_options(given, out.files);
    return out;
  }
  if (out.command == "synth" || out.command == "superopt")
    read_synthesis_options(given, words, out);
  check_files(out);
  out.only_checks = given.has("check");
  out.deny_warnings = given.has("deny-warnings");
  out.untested = given.has("untested");
  out.gate = gate_options(given);
  out.model = {.wants_proofs = false, .threads = out.gate.threads};
  if (out.command == "verify") read_verify_options(given, out);
  if (out.command == "report") read_report_options(given, out);
  if (out.command == "try") read_try_options(given, out);
  if (out.command == "gen") read_gen_options(given, out);
  if (out.command == "saturate" || out.command == "prove") read_saturate_options(given, out);
  return out;
}

}  // namespace skerry::cli
