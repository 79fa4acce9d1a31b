// Runs each instruction of an instruction set, and compares what it does with its stated meaning.
//
//   instructions ISA PROBE.RULES [ROUNDS [OPERATOR...]]
//
// Every operator with a `text` is tried at each choice of its types and of its addressing mode. A
// round is a choice of immediates, which makes one function; that is run on many operands.
#include <fmt/format.h>

#include <cstring>
#include <deque>
#include <set>

#include "dsl/loader.hpp"
#include "isa/cli/tools.hpp"
#include "isa/llvm/codegen.hpp"
#include "support/choices.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"
#include "tests/isa/instructions/code.hpp"

namespace skerry::probing {
namespace {

namespace fs = std::filesystem;

constexpr unsigned runs_per_round = 24;

struct Round {
  Trial* trial;
  Assignment immediates;
};

class Examination {
 public:
  Examination(const isa::Target& target, const dsl::Program& program,
              const semantics::Meanings& meanings, unsigned rounds)
      : target_(target), program_(program), rounds_wanted_(rounds) {
    probes_.meanings = &meanings;
    for (const dsl::OperatorId op : program.operators.ids()) {
      if (program.operators[op].text.empty()) continue;
      for (const Meaning& meaning : meanings.of(op)) sort_out(meaning);
    }
  }

  // Returns whether all is well.
  bool run(std::span<char*> only) {
    for (const Meaning* meaning : instructions_) {
      const std::string_view name = program_.name(meaning->op);
      if (!only.empty() && std::ranges::find(only, name) == only.end()) continue;
      wanted_.insert(meaning);
      if (!is_mode(*meaning)) plan(*meaning);
    }
    if (wanted_.empty()) throw Failure("there is no such instruction");
    const std::vector<Record> results = records_.empty() ? records_ : execute();
    std::set<const Trial*> wrong;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const Round& round = rounds_[get(records_[i].function)];
      if (wrong.contains(round.trial)) continue;
      const std::string fault = round.trial->judge(round.immediates, records_[i], results[i]);
      if (fault.empty()) continue;
      wrong.insert(round.trial);
      fmt::print("wrong: {}: {}\n", name_of(*round.trial), fault);
    }
    for (const Meaning* meaning : wanted_) {
      if (!covered_.contains(meaning)) not_run_.push_back(name_of(*meaning));
    }
    for (const std::string& name : not_run_) fmt::print("not run: {}\n", name);
    std::set<dsl::OperatorId> operators;
    for (const Meaning* meaning : wanted_) operators.insert(meaning->op);
    fmt::print("{}: {} operators in {} forms, {} functions, {} runs; {} wrong, {} not run\n",
               target_.name, operators.size(), trials_.size(), rounds_.size(), records_.size(),
               wrong.size(), not_run_.size());
    return wrong.empty() && not_run_.empty();
  }

 private:
  void sort_out(const Meaning& meaning) {
    const std::string_view name = program_.name(meaning.op);
    if (name.starts_with("probe_in")) {
      probes_.in[meaning.results.at(0).type] = &meaning;
    } else if (name.starts_with("probe_out")) {
      probes_.out[meaning.arguments.at(0).type] = &meaning;
    } else if (name == "probe_set_flags") {
      probes_.set_flags = &meaning;
    } else if (name == "probe_get_flags") {
      probes_.get_flags = &meaning;
    } else {
      instructions_.push_back(&meaning);
    }
  }

  bool is_mode(const Meaning& meaning) const {
    return std::ranges::any_of(
        meaning.results, [&](const auto& result) { return !probes_.in.contains(result.type); });
  }

  std::string name_of(const Meaning& meaning) const {
    const std::string types = semantics::describe_types(program_, meaning.op, meaning.types);
    return fmt::format("{}{}", program_.name(meaning.op), types.empty() ? "" : " (" + types + ")");
  }

  std::string name_of(const Trial& trial) const {
    std::string name = name_of(*trial.tested().meaning);
    for (const Step& step : trial.steps()) {
      if (step.is_mode) name += " with " + name_of(*step.meaning);
    }
    return name;
  }

  // One operator for each operand that is not a register. Returns false if there is none.
  bool choose_modes(const Meaning& user, Choices& choices, std::vector<const Meaning*>& modes) {
    for (const semantics::Value& argument : user.arguments) {
      if (!argument.poison || probes_.in.contains(argument.type)) continue;
      std::vector<const Meaning*> fitting;
      for (const Meaning* mode : instructions_) {
        if (mode->results.size() == 1 && mode->results[0].type == argument.type)
          fitting.push_back(mode);
      }
      if (fitting.empty()) return false;
      modes.push_back(fitting[choices.choose(fitting.size())]);
      if (!choose_modes(*modes.back(), choices, modes)) return false;
    }
    return true;
  }

  void plan(const Meaning& meaning) {
    Choices choices;
    do {
      std::vector<const Meaning*> modes;
      if (!choose_modes(meaning, choices, modes)) continue;
      Trial& trial = trials_.emplace_back(program_, probes_, meaning, modes);
      const std::size_t before = records_.size();
      add_rounds(trial, !modes.empty());
      covered_.insert(&meaning);
      if (records_.size() == before) {
        not_run_.push_back(name_of(trial));
      } else {
        covered_.insert(modes.begin(), modes.end());
      }
    } while (choices.advance());
  }

  // A mode is seen with many instructions, so each of them spends fewer rounds on it.
  void add_rounds(Trial& trial, bool has_mode) {
    const unsigned usual = has_mode ? (rounds_wanted_ + 3) / 4 : rounds_wanted_;
    const unsigned count = trial.variants() == 0 ? 1 : std::max(usual, trial.variants());
    const unsigned runs = runs_per_round * (trial.variants() == 0 ? rounds_wanted_ : 1);
    for (unsigned round = 0; round < count; ++round) {
      std::optional<Assignment> immediates = trial.draw_immediates(dice_, round);
      if (!immediates) return;
      for (unsigned i = 0; i < runs; ++i) {
        std::optional<Record> record = trial.draw_operands(dice_, *immediates);
        if (!record) continue;
        put(record->function, rounds_.size());
        records_.push_back(*record);
      }
      rounds_.push_back({&trial, std::move(*immediates)});
    }
  }

  std::vector<Record> execute() {
    Templates templates;
    std::vector<isa::MachineFunction> functions;
    std::string table =
        ".section .note.GNU-stack, \"\"\n.data\n.balign 8\n.globl probes\nprobes:\n";
    for (const Round& round : rounds_) {
      const std::string name =
          fmt::format("{}.{}", program_.name(round.trial->tested().meaning->op), functions.size());
      functions.push_back(make_function(target_, name, *round.trial, round.immediates, templates));
      table += fmt::format(".quad {}\n", name);
    }
    const TemporaryDirectory scratch;
    const auto path = [&](const char* name) { return scratch.path() / name; };
    const std::size_t size = records_.size() * sizeof(Record);
    replace_file(path("table.s"), table);
    replace_file(path("probes.o"), isa::emit_object(target_, nullptr, functions,
                                                    {.optimise = false, .verify = true}));
    replace_file(path("records"), {reinterpret_cast<const char*>(records_.data()), size});
    const auto expect_success = [](const char* what, const cc::Exit& exit) {
      if (!exit.is_success()) throw Failure(fmt::format("{} {}", what, exit.text()));
    };
    expect_success(
        "the linker",
        cc::execute({cc::linker(target_), "-O1", "-no-pie", "-o", path("harness"),
                     fmt::format("-Wl,--section-start=.arena={:#x}", unsigned{ARENA_ADDRESS}),
                     fs::path(SKERRY_SOURCE) / "tests/isa/instructions/harness.c", path("table.s"),
                     path("probes.o"), "-lm"}));
    expect_success("the harness", cc::execute_on(target_, {path("harness"), path("records")}));
    std::vector<Record> results(records_.size());
    std::memcpy(results.data(), read_file(path("records")).data(), size);
    return results;
  }

  const isa::Target& target_;
  const dsl::Program& program_;
  unsigned rounds_wanted_;
  Probes probes_;
  Dice dice_;
  std::vector<const Meaning*> instructions_;
  std::set<const Meaning*> wanted_;
  std::set<const Meaning*> covered_;
  std::vector<std::string> not_run_;
  std::deque<Trial> trials_;
  std::vector<Round> rounds_;
  std::vector<Record> records_;
};

int run(std::span<char*> words) {
  if (words.size() < 2) throw Failure("usage: instructions ISA PROBE.RULES [ROUNDS [OPERATOR...]]");
  const isa::Target* found = isa::find_target(words[0]);
  if (found == nullptr) throw Failure(fmt::format("unknown target '{}'", words[0]));
  isa::Target target = *found;
  for (const isa::Feature& feature : found->features) target = target.with_features(feature.name);

  dsl::Program program;
  Diagnostics diagnostics;
  const fs::path file = words[1];
  dsl::load({&file, 1}, SKERRY_SOURCE "/rules", program, diagnostics);
  if (diagnostics.has_errors()) throw Failure(diagnostics.render(program.sources));
  const semantics::Meanings meanings(program, diagnostics);
  if (diagnostics.has_errors()) throw Failure(diagnostics.render(program.sources));
  Examination examination(target, program, meanings, words.size() > 2 ? std::stoul(words[2]) : 24);
  return examination.run(words.subspan(std::min<std::size_t>(words.size(), 3))) ? 0 : 1;
}

}  // namespace
}  // namespace skerry::probing

int main(int count, char** words) {
  return skerry::run_main("instructions",
                          [&] { return skerry::probing::run(std::span(words, count).subspan(1)); });
}
