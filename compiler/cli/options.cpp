#include "compiler/cli/options.hpp"

#include <algorithm>
#include <array>

namespace skerry::cli {
namespace {

namespace po = boost::program_options;
using Adder = po::options_description_easy_init;

constexpr std::array<Command, 14> commands = {{
    {"check", "parse and type-check rules, and check that they do not overlap", "my.rules"},
    {"verify", "check rules, and prove each with Z3", "my.rules --json"},
    {"gen", "check and prove rules, and write their matchers as a C++ header",
     "my.rules -o my_rules.hpp"},
    {"test", "run the (test ...) forms", "my.rules"},
    {"try", "rewrite one term step by step, or say why a rule does not fire",
     "my.rules --term '(add $I32 x x)' --why-not add_zero"},
    {"report", "prove rules, and write the verdicts as one HTML page", "my.rules -o report.html"},
    {"fmt", "lay out rule files, in place", "my.rules --check"},
    {"lsp", "serve an editor, by the Language Server Protocol", "--stdio"},
    {"init", "start a project that embeds proved rules", "my-compiler"},
    {"saturate", "find the cheapest term that the rules show equal to a given one",
     "my.rules --term '(add $I32 x x)'"},
    {"prove", "show terms equal, and explain why", "my.rules --term '(inv (one))' --term '(one)'"},
    {"extract", "choose cheap terms from an e-graph in JSON", "graph.json --method exact"},
    {"synth", "find rules: 'synth rewrites', 'synth lowering' or 'synth mine'",
     "rewrites my.rules --size 2"},
    {"superopt", "find the cheapest equivalent of a term", "my.rules --term '(add $I32 x x)'"},
}};

auto* text(const char* name) { return po::value<std::string>()->value_name(name); }
auto* texts(const char* name) { return po::value<std::vector<std::string>>()->value_name(name); }

void describe_extract(Adder& add) {
  add("method", text("tree|dag|exact"), "the cost to lower, and how hard to try (default: dag)");
  add("seconds", text("N"), "the solver's time for the method 'exact' (default: 60)");
  add("json", "print the costs and the choices as JSON");
  add("output,o", text("FILE"), "write the chosen nodes to FILE, as an e-graph");
}

void describe_saturation(std::string_view command, Adder& add) {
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

void describe_synthesis(std::string_view command, Adder& add) {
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
  add("corpus", texts("FILE"), "mine: a file of terms");
  add("limit", text("N"), "mine: search the N most frequent parts of each size (default: 2000)");
  add("least", text("N"), "mine: write only the rules that fire at N places or more (default: 1)");
}

void describe_verify(Adder& add) {
  add("json", "print each rule's state as JSON");
  add("shard", text("I/N"), "prove only the I-th of N parts, counting from 1");
  add("only", texts("NAME"), "prove only this rule or lemma, or the rules of this term");
  add("trusted", "list the meanings, externs and assumptions on which the proofs rest");
  add("uncovered", "warn of each operator that the rules of a lowering may not match");
  add("smtlib", text("DIR"), "write each obligation to DIR, for another solver");
  add("sarif", text("FILE"), "write the errors and warnings to FILE as SARIF");
  add("github", "print the errors and warnings as GitHub annotations too");
}

void describe_gen(Adder& add) {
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

po::options_description describe(std::string_view command) {
  const auto is = [&](auto... names) { return ((command == names) || ...); };
  po::options_description options("Options", 100);
  Adder add = options.add_options();
  add("help,h", "print this help");
  if (is("extract")) describe_extract(add);
  if (is("fmt")) add("check", "change nothing, and fail if some file would change");
  if (is("extract", "fmt", "init")) return options;
  if (!is("lsp")) add("deny-warnings", "exit with status 1 if there is a warning");
  add("jobs,j", text("N"), "use N threads (default: all cores)");
  if (is("saturate", "prove")) describe_saturation(command, add);
  if (is("synth", "superopt")) describe_synthesis(command, add);
  if (!is("check", "test", "try")) {
    add("cache", text("DIR"), "keep proofs in DIR (default: $SKERRY_CACHE, or ~/.cache/skerry)");
    add("no-cache", "neither read nor write proofs");
    add("budget", text("UNITS"), "Z3's resource limit for one query (default: 30000000)");
  }
  if (is("verify")) describe_verify(add);
  if (is("verify", "report")) {
    add("skip-tag", texts("TAG"), "leave out what an 'attr' or an 'instantiate' gives this tag");
    add("trust-provides", "assume that what a right side's terms provide can be satisfied");
  }
  if (is("gen")) describe_gen(add);
  if (is("lsp")) add("stdio", "talk on standard input and output, which is the only way");
  if (is("test")) add("untested", "fail for each rule that no test fires, and suggest a test");
  if (is("try")) {
    add("term", text("TERM"), "a value, or a call as in a test; an unbound name is a leaf");
    add("why-not", texts("RULE"), "name the test at which this rule fails to match");
    add("yes", texts("TERM"), "take this extern to match, or to give true");
    add("steps", text("N"), "stop after N steps (default: 100)");
  }
  if (is("report")) {
    add("output,o", text("FILE"), "the page to write, or - for standard output");
    add("firings", texts("FILE"), "show how often each rule fired, from lines of COUNT NAME");
  }
  return options;
}

}  // namespace

CommandLine command_line() {
  return {"skerry", SKERRY_VERSION,
          "Skerry proves rewrite rules, and compiles them to C++.\n\n"
          "Usage: skerry COMMAND FILE... [OPTION...]",
          commands, describe};
}

}  // namespace skerry::cli
