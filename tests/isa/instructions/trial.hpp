// One instruction, at one choice of its types and its addressing mode, between the probes that feed
// it and read it. This side knows what it should do; code.hpp makes it run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/semantics/evaluator.hpp"
#include "compiler/semantics/meaning.hpp"
#include "compiler/semantics/path.hpp"
#include "compiler/verify/sampler.hpp"
#include "tests/isa/instructions/record.h"

namespace skerry::probing {

using semantics::Assignment;
using semantics::ExprId;
using semantics::Meaning;
using semantics::Wide;

// The function under test has this many successors.
inline constexpr unsigned label_count = 4;

struct Dice {
  verify::Sampler edges;
  std::mt19937_64 plain{1};

  std::uint64_t below(std::uint64_t limit) { return plain() % limit; }
};

// What an instruction set's probe.rules provides.
struct Probes {
  std::map<dsl::TypeId, const Meaning*> in;   // From a word to each class of registers.
  std::map<dsl::TypeId, const Meaning*> out;  // And back.
  const Meaning* set_flags = nullptr;
  const Meaning* get_flags = nullptr;
  const semantics::Meanings* meanings = nullptr;
};

// An operator whose operands are earlier steps' results, or else the record's next inputs.
struct Step {
  struct Source {
    std::optional<unsigned> step{};
    unsigned index = 0;  // Of that step's result, or of the input.
  };

  const Meaning* meaning = nullptr;
  std::vector<Source> operands{};
  std::vector<ExprId> immediates{};
  bool is_mode = false;    // It takes no register, and emits nothing.
  bool is_output = false;  // Its result is the record's next output.
};

class Trial {
 public:
  // `modes` give each operand whose class has no probe.
  Trial(const dsl::Program& program, const Probes& probes, const Meaning& tested,
        std::span<const Meaning* const> modes);

  const dsl::Program& program() const { return program_; }
  std::span<const Step> steps() const { return steps_; }
  const Step& tested() const { return steps_[tested_]; }
  bool has_slot() const { return static_cast<bool>(slot_); }
  unsigned width(dsl::TypeId type) const { return probes_.meanings->shape(type).width; }
  bool can_go_on() const { return can_go_on_; }
  // How many choices of immediates it takes to see each variant of an enum; 0 if there is no
  // choice.
  unsigned variants() const;

  // Immediates that the operators allow. Empty if none were found.
  std::optional<Assignment> draw_immediates(Dice& dice, unsigned round);
  // Adds operands and memory at which the behaviour is defined and stays within the arena.
  std::optional<Record> draw_operands(Dice& dice, const Assignment& immediates);
  // What is wrong with a run, if anything.
  std::string judge(Assignment values, const Record& before, const Record& after);

 private:
  struct Output {
    std::string name;
    ExprId word;
  };

  unsigned add_step(const Meaning& meaning, std::vector<Step::Source> operands);
  std::vector<Step::Source> add_operands(const Meaning& meaning,
                                         std::span<const Meaning* const>& modes);
  semantics::Value add_immediate(const Meaning& meaning, unsigned parameter);
  Step::Source add_input(unsigned used_width);
  void add_output(std::string name, const Meaning& probe, std::vector<Step::Source> operands);

  Wide value_of(ExprId root, const Assignment& values);
  // The distance of the first access from the anchor.
  std::int64_t distance(const Assignment& values);
  bool is_in_reach(const Assignment& values);
  bool aim(Dice& dice, Assignment& values);
  // Whether some choice that the meaning leaves open gives what was seen.
  bool can_be(ExprId root, const Wide& seen, Assignment& values);
  std::string judge_exit(Assignment& values, const Record& after);
  std::string judge_memory(Assignment& values, std::uint64_t start, const Record& before,
                           const Record& after);
  std::string describe(const Assignment& values) const;

  const dsl::Program& program_;
  const Probes& probes_;
  semantics::ExprGraph graph_;
  semantics::Path path_;
  std::vector<Step> steps_;
  std::vector<std::vector<semantics::Value>> results_;  // Of each step.
  unsigned tested_ = 0;
  bool can_go_on_ = true;

  std::vector<ExprId> inputs_;
  std::vector<unsigned> input_widths_;  // Of the register that each fills; 0 for the flags.
  std::vector<ExprId> drawn_;           // The immediates that are not addresses.
  std::map<ExprId, unsigned> limits_;
  std::vector<ExprId> labels_;
  std::vector<ExprId> anchors_;
  ExprId slot_;
  ExprId requirement_;
  semantics::Behaviour behaviour_;
  std::vector<Output> outputs_;
  std::map<ExprId, semantics::Evaluator> evaluators_;
};

std::uint64_t get(const Word& word);
void put(Word& word, std::uint64_t value);

}  // namespace skerry::probing
