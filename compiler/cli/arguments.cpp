#include "compiler/cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "compiler/cli/compilation.hpp"
#include "compiler/emit/header.hpp"
#include "support/command_line.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cli {
namespace {

namespace po = boost::program_options;

constexpr std::array<Command, 9> commands = {{
    {"check", "parse and type-check rules, and check that they do not overlap", "my.rules"},
    {"verify", "check rules, and prove each with Z3", "my.rules --json"},
    {"gen", "check and prove rules, and write their matchers as a C++ header",
     "my.rules -o my_rules.hpp"},
    {"test", "run the (test ...) forms", "my.rules"},
    {"saturate", "find the cheapest term that the rules show equal to a given one",
     "my.rules --term '(add $I32 x x)'"},
    {"prove", "show terms equal, and explain why", "my.rules --term '(inv (one))' --term '(one)'"},
    {"extract", "choose cheap terms from an e-graph in JSON", "graph.json --method exact"},
    {"synth", "find rules: 'synth rewrites', 'synth lowering' or 'synth mine'",
     "rewrites my.rules --size 2"},
    {"superopt", "find the cheapest equivalent of a term", "my.rules --term '(add $I32 x x)'"},
}};

constexpr unsigned max_threads = 1024;

void describe_synthesis(std::string_view command, po::options_description& options) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  auto add = options.add_options();
  if (command == "superopt") add("term", text("TERM"), "the term; an unbound name is a variable");
  add("size", text("N"), "the most operators in a program");
  add("width", text("W"), "work at the type of W bits");
  add("types", text("A,B"), "work at these types");
  add("constants", text("0,1"), "the constants to build with");
  add("ops", text("A,B"), "build with these operators only");
  add("without", text("A,B"), "build without these operators");
  add("generalise", "write rules for all the constants and types at which they hold");
  add("widest", text("W"), "generalise to no type of more than W bits");
  add("output,o", text("FILE"), "write the rules to FILE");
  add("json", "print a report as JSON");
  if (command == "superopt") return;
  add("args", text("N"), "rewrites, mine: the most arguments of a program (default: 3)");
  add("resume", text("FILE"), "rewrites: keep a journal in FILE, and go on from where it ends");
  add("only", text("A,B"), "lowering: lower these operators only");
  add("corpus", po::value<std::vector<std::string>>()->value_name("FILE"), "mine: a file of terms");
  add("limit", text("N"), "mine: search the N most frequent parts of each size (default: 2000)");
  add("least", text("N"), "mine: write only the rules that fire at N places or more (default: 1)");
}

po::options_description describe(std::string_view command) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  const auto texts = [](const char* name) {
    return po::value<std::vector<std::string>>()->value_name(name);
  };
  po::options_description options("Options", 100);
  auto add = options.add_options();
  add("help,h", "print this help");
  if (command == "extract") {
    add("method", text("tree|dag|exact"), "the cost to lower, and how hard to try (default: dag)");
    add("seconds", text("N"), "the solver's time for the method 'exact' (default: 60)");
    add("json", "print the costs and the choices as JSON");
    add("output,o", text("FILE"), "write the chosen nodes to FILE, as an e-graph");
    return options;
  }
  add("deny-warnings", "exit with status 1 if there is a warning");
  add("jobs,j", text("N"), "use N threads (default: all cores)");
  const bool saturates = command == "saturate" || command == "prove";
  if (command == "saturate") {
    add("term", texts("TERM"), "the term to start from; a name that is not defined is a leaf");
    add("sketch", texts("SKETCH"), "stop once a term fits; a further one starts a fresh e-graph");
    add("goal", texts("NAME"), "follow this (goal ...) form, instead of a term and sketches");
    add("cost", text("TERM"), "take each node's cost from this term, not from its operator");
    add("method", text("tree|dag|exact"), "the cost to lower, and how hard to try (default: tree)");
  }
  if (command == "prove") {
    add("term", texts("TERM"), "each is shown equal to the next, so any between are guides");
    add("theorem", texts("NAME"), "prove this one (default: all in the named files)");
  }
  if (saturates) {
    add("rules", texts("NAME"), "use only this set, this rule, or the rules of this term");
    add("iterations", text("N"), "stop after N iterations (default: 1000)");
    add("nodes", text("N"), "stop above N nodes (default: 10000000)");
    add("seconds", text("N"), "stop after N seconds (default: 60)");
    add("memory", text("MIB"), "stop before the e-graph takes more (default: 2048)");
    add("back-off", text("N"), "rest a rule that has over N new matches in an iteration");
    add("progress", "report every iteration, and not only one a second");
    add("json", "print the result as JSON");
    add("egraph", text("FILE"), "write the last e-graph to FILE, in the JSON that 'extract' reads");
    add("dot", text("FILE"), "write the last e-graph to FILE, for Graphviz");
    add("no-verify", "turn the proof gate off, and take each rule for an equality");
  }
  const bool synthesizes = command == "synth" || command == "superopt";
  if (synthesizes) describe_synthesis(command, options);
  if (command == "verify" || command == "gen" || saturates || synthesizes) {
    add("cache", text("DIR"), "keep proofs in DIR (default: $SKERRY_CACHE, or ~/.cache/skerry)");
    add("no-cache", "neither read nor write proofs");
    add("budget", text("UNITS"), "Z3's resource limit for one query (default: 30000000)");
  }
  if (command == "verify") {
    add("json", "print each rule's state as JSON");
    add("shard", text("I/N"), "prove only the I-th of N parts, counting from 1");
    add("only", texts("NAME"), "prove only this rule or lemma, or the rules of this term");
    add("skip-tag", texts("TAG"), "leave out what an 'attr' or an 'instantiate' gives this tag");
    add("trust-provides", "assume that what a right side's terms provide can be satisfied");
    add("trusted", "list the meanings, externs and assumptions on which the proofs rest");
    add("uncovered", "warn of each operator that the rules of a lowering may not match");
    add("smtlib", text("DIR"), "write each obligation to DIR, for another solver");
    add("sarif", text("FILE"), "write the errors and warnings to FILE as SARIF");
    add("github", "print the errors and warnings as GitHub annotations too");
  }
  if (command == "test")
    add("untested", "fail for each rule that no test fires, and suggest a test");
  if (command == "gen") {
    add("output,o", text("FILE"), "the file to write, or - for standard output");
    add("no-verify", "turn the proof gate off");
    add("namespace", text("NAME"), "the C++ namespace (default: rules)");
    add("depfile", text("FILE"), "write the files that were read, in Make's syntax");
    add("depfile-target", text("FILE"), "the target that the depfile names (default: the output)");
    add("line-directives", "map each right side to its rule with #line");
    add("include", texts("HEADER"), "add an #include");
    add("base", text("FILE"), "take the C++ types of FILE and its imports from an included header");
    add("base-namespace", text("NAME"), "the namespace of that header");
    add("evaluator", "also write 'evaluate', which runs an operator's meaning");
    add("skeleton", "write a context to fill in, instead of the matchers");
    add("spec-tests", "write GoogleTest cases that hold externs to their specs, instead");
    add("dot", text("TERM"), "draw TERM's decision tree for Graphviz, instead");
  }
  return options;
}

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
  if (!given.has("no-cache")) gate.cache = given.get("cache", default_cache().string());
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
    text += word.find_first_of(" $();") == std::string::npos ? " " + word : " '" + word + "'";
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
  const CommandLine line = {"skerry", SKERRY_VERSION,
                            "Skerry proves rewrite rules, and compiles them to C++.\n\n"
                            "Usage: skerry COMMAND FILE... [OPTION...]",
                            commands, describe};
  std::optional<CommandLine::Given> read = line.read(words);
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
  if (out.files.empty()) throw Failure(fmt::format("{} needs at least one rule file", out.command));
  out.deny_warnings = given.has("deny-warnings");
  out.untested = given.has("untested");
  out.gate = gate_options(given);
  out.model = {.wants_proofs = false, .threads = out.gate.threads};
  if (out.command == "verify") read_verify_options(given, out);
  if (out.command == "gen") read_gen_options(given, out);
  if (out.command == "saturate" || out.command == "prove") read_saturate_options(given, out);
  return out;
}

}  // namespace skerry::cli
