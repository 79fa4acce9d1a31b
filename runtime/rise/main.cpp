// The `skerry-rise` program.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/rise/c_code.hpp"
#include "runtime/rise/evaluator.hpp"
#include "runtime/rise/search.hpp"
#include "support/command_line.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::rise {
namespace {

namespace po = boost::program_options;

constexpr std::array<Command, 3> commands = {{
    {"search", "reach the goals, and print the programs", "matmul.rise --goal blocking"},
    {"test", "reach the goals, testing each rule on random arrays", "matmul.rise --samples 2"},
    {"emit", "reach one goal, and write it as C",
     "matmul.rise --goal blocking --size m=64 --size n=64 --size k=64"},
}};

po::options_description describe(std::string_view command) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  po::options_description options("Options", 100);
  auto add = options.add_options();
  add("help,h", "print this help");
  add("goal", text("NAME"), "reach only this goal");
  add("nodes", text("N"), "give up a stage at N e-nodes (default: 1000000)");
  add("seconds", text("N"), "give up a stage after N seconds (default: 60)");
  add("max-size", text("N"), "drop rewrites that make the program larger (default: 300)");
  add("max-rank", text("N"), "drop rewrites that nest more arrays (default: 6)");
  add("progress", "print the e-graph's size after each iteration");
  if (command == "test")
    add("samples", text("N"), "test N uses of a rule in a stage (default: 20)");
  if (command == "emit") {
    add("size", po::value<std::vector<std::string>>()->value_name("NAME=N"), "a size's value");
    add("output,o", text("FILE"), "the file to write (default: standard output)");
  }
  return options;
}

class Session {
 public:
  explicit Session(CommandLine::Given given) : given_(std::move(given)) {
    if (given_.files.size() != 1) throw Failure(fmt::format("{} needs one file", given_.command));
    if (has("output")) expect_distinct(given_.files[0], text("output"));
    options_.limits.nodes = option("nodes", 1'000'000, 1'000'000'000);
    options_.limits.seconds = option("seconds", 60, 1'000'000);
    options_.max_size = option("max-size", options_.max_size, 10'000);
    options_.max_rank = option("max-rank", options_.max_rank, 100);
    if (given_.command == "test") options_.samples = option("samples", 20, 1'000'000'000);
    if (has("progress")) {
      options_.progress = [](const saturate::Report& report) {
        write_error(fmt::format("  {}\n", size_text(report)));
      };
    }
  }

  int run() {
    const FileId file = sources_.add(given_.files[0], read_file(given_.files[0]));
    std::vector<Goal> goals = read_goals(sources_, file, rules_.table, terms_, diagnostics_);
    if (goals.empty() && !diagnostics_.has_errors()) diagnostics_.error({file}, "there is no goal");
    if (!diagnostics_.has_errors()) {
      for (const Goal& goal : chosen(std::move(goals))) {
        try {
          run(goal);
        } catch (const Mistake& mistake) {
          diagnostics_.report(mistake);
        }
      }
      if (given_.command == "test") print_uses();
    }
    write_error(diagnostics_.render(sources_));
    return diagnostics_.has_errors() ? 1 : 0;
  }

 private:
  bool has(const char* name) const { return given_.options.count(name) > 0; }
  std::string text(const char* name) const { return given_.options[name].as<std::string>(); }
  unsigned option(const char* name, unsigned fallback, unsigned most) const {
    return has(name) ? option_number(fmt::format("--{}", name), text(name), most) : fallback;
  }

  static std::string size_text(const saturate::Report& report) {
    return fmt::format("{} iterations, {} nodes, {} classes", report.iterations, report.nodes,
                       report.classes);
  }

  std::vector<Goal> chosen(std::vector<Goal> goals) const {
    std::string names;
    for (const Goal& goal : goals) names += (names.empty() ? "" : ", ") + goal.name;
    if (has("goal"))
      std::erase_if(goals, [&](const Goal& goal) { return goal.name != text("goal"); });
    if (goals.empty() || (given_.command == "emit" && goals.size() > 1))
      throw Failure(fmt::format("--goal must name one of {}", names));
    return goals;
  }

  Sizes sizes(TermId program) const {
    Sizes out{};
    using Words = std::vector<std::string>;
    for (const std::string& word : has("size") ? given_.options["size"].as<Words>() : Words()) {
      const std::size_t sign = word.find('=');
      const auto symbol = std::ranges::find(terms_.symbols, word.substr(0, sign));
      if (sign == std::string::npos || symbol == terms_.symbols.end())
        throw Failure(fmt::format("--size needs NAME=N for a size of the file, not '{}'", word));
      out[symbol - terms_.symbols.begin()] =
          option_number("--size", word.substr(sign + 1), 1U << 30);
    }
    terms_.each_length(program, [&](TypeId id) {
      for (std::size_t i = 0; i < terms_.symbols.size(); ++i) {
        if (terms_[id].length.powers[i] != 0 && out[i] == 0)
          throw Failure(fmt::format("emit needs --size {}=N", terms_.symbols[i]));
      }
    });
    return out;
  }

  TermId normal(TermId program, Location location) {
    const TermId out = terms_.normalize(program);
    if (!out) throw Mistake{location, "the program's normal form is too large"};
    return out;
  }

  TermId follow(const Goal& goal, const Stage& stage, TermId program) {
    try {
      const StageOutcome outcome = run_stage(terms_, program, stage, rules_, options_);
      for (const auto& [name, uses] : outcome.uses) {
        uses_[name].applied += uses.applied;
        uses_[name].tested += uses.tested;
        uses_[name].too_large += uses.too_large;
      }
      if (!outcome.program) {
        const char* hint =
            outcome.has_dropped ? "; --max-size or --max-rank dropped some rewrites" : "";
        throw Mistake{
            stage.location,
            fmt::format("the goal '{}' did not reach this sketch: {} after {}{}", goal.name,
                        name_of(outcome.report.stop), size_text(outcome.report), hint)};
      }
      program = normal(outcome.program, stage.location);
      write_error(fmt::format("{}: {}: reached in {}; size {}\n", goal.name, stage.name,
                              size_text(outcome.report), terms_.size(program)));
      return program;
    } catch (const WrongRule& wrong) {
      write_error(fmt::format("{}:{}:1: error: the rule '{}' is wrong: {}\n", wrong.rule.file,
                              wrong.rule.line, wrong.rule.name, wrong.message));
      throw Mistake{stage.location, "this stage used a wrong rule"};
    }
  }

  void run(const Goal& goal) {
    const Sizes values = given_.command == "emit" ? sizes(goal.program) : Sizes();
    TermId program = normal(goal.program, goal.location);
    for (const Stage& stage : goal.stages) program = follow(goal, stage, program);
    if (given_.command == "test") return test(goal, program);
    if (given_.command == "search")
      return write_output(fmt::format("(goal {}\n{})\n", goal.name, terms_.text(program)));
    try {
      const std::string code = write_c(terms_, program, "kernel", values);
      has("output") ? replace_file(text("output"), code) : write_output(code);
    } catch (const Unwritable& error) {
      throw Mistake{goal.location, fmt::format("this cannot be written as C: {}", error.what())};
    }
  }

  void test(const Goal& goal, TermId result) {
    const Comparison outcome = compare(terms_, goal.program, result, 0);
    if (outcome == Comparison::Different)
      throw Mistake{goal.location, "on random arrays, the result differs from the program"};
    write_output(fmt::format(
        "{}: the result {}\n", goal.name,
        outcome == Comparison::Equal ? "agrees with the program" : "is too large to evaluate"));
  }

  void print_uses() {
    std::size_t count = 0;
    std::size_t tested = 0;
    for (const language::RuleInfo& rule : rules_.table) {
      if (rule.name.find('@') != std::string_view::npos) continue;  // A helper's.
      const RuleUses& uses = uses_[rule.name];
      ++count;
      tested += uses.tested > 0 ? 1 : 0;
      write_output(fmt::format("{}: {} uses, {} tested, {} too large\n", rule.name, uses.applied,
                               uses.tested, uses.too_large));
    }
    write_output(
        fmt::format("{} assumed rules: {} tested, {} not\n", count, tested, count - tested));
  }

  CommandLine::Given given_;
  Rules rules_ = shipped_rules();
  SearchOptions options_;
  Sources sources_;
  Diagnostics diagnostics_;
  Terms terms_;
  std::map<std::string_view, RuleUses> uses_;
};

int run(std::span<char*> words) {
  const CommandLine line = {"skerry-rise", SKERRY_VERSION,
                            "Optimises array programs by guided equality saturation.\n\n"
                            "Usage: skerry-rise COMMAND FILE [OPTION...]",
                            commands, describe};
  std::optional<CommandLine::Given> given = line.read(words);
  return given ? Session(std::move(*given)).run() : 0;
}

}  // namespace
}  // namespace skerry::rise

int main(int count, char** words) {
  return skerry::run_main("skerry-rise",
                          [&] { return skerry::rise::run(std::span(words, count).subspan(1)); });
}
