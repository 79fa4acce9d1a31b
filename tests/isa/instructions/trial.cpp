#include "tests/isa/instructions/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "support/choices.hpp"

namespace skerry::probing {
namespace {

using semantics::Behaviour;
using semantics::Side;
using semantics::Value;
using Origin = semantics::Path::Origin;
using Parameter = dsl::Operator::Parameter;

// The window starts this far below the first access.
constexpr std::int64_t margin = 16;

std::uint64_t low_word(const Wide& value) { return value.limb[0]; }

// A number that is an edge case at some width, with or without other bits above it.
Wide draw(Dice& dice, unsigned width) {
  const std::uint64_t roll = dice.below(16);
  const unsigned part = std::min(width, roll < 8 ? width : 8U << roll % 3);
  Wide value = dice.edges.value(part);
  if (roll >= 13) value = value | dice.edges.value(width) << part;
  if (roll == 7 || roll == 8) value = bits::sign_ext(value, part, width);
  return value & bits::ones<Wide>(width);
}

// The few numbers at which most exceptions lie, so that each pair of them soon turns up.
Wide draw_corner(Dice& dice, unsigned width) {
  const Wide least = Wide(1) << (width - 1);
  const std::array corners = {Wide(0), Wide(1), ~Wide(), ~(least - 1), least - 1};
  return corners[dice.below(corners.size())] & bits::ones<Wide>(64);
}

Wide read(const unsigned char* bytes, unsigned width) {
  Wide value;
  for (unsigned i = width / 8; i-- > 0;) value = value << 8 | Wide(bytes[i]);
  return value;
}

void write(unsigned char* bytes, unsigned width, const Wide& value) {
  for (unsigned i = 0; i < width / 8; ++i) bytes[i] = low_word(value >> 8 * i);
}

}  // namespace

std::uint64_t get(const Word& word) { return low_word(read(word.bytes, 64)); }
void put(Word& word, std::uint64_t value) { write(word.bytes, 64, value); }

// What should happen.

Trial::Trial(const dsl::Program& program, const Probes& probes, const Meaning& tested,
             std::span<const Meaning* const> modes)
    : program_(program), probes_(probes), path_(program, graph_), requirement_(graph_.truth(true)) {
  std::vector<Step::Source> operands = add_operands(tested, modes);
  if (probes.set_flags != nullptr) add_step(*probes.set_flags, {add_input(0)});
  tested_ = add_step(tested, std::move(operands));
  behaviour_ = path_.behaviour(Side::Right);
  can_go_on_ = std::ranges::none_of(tested.events, [&](const semantics::Event& event) {
    using Kind = semantics::Event::Kind;
    return (event.kind == Kind::Jump || event.kind == Kind::Trap) &&
           tested.graph.is(event.condition, 1);
  });

  // No flag lives past the end of a block, and nothing can be said of flags that are all open.
  if (probes.get_flags != nullptr && !program.operators[tested.op].has_effect("jumps") &&
      can_go_on_) {
    const auto is_open = [&](ExprId leaf) {
      return std::ranges::count(path_.choices(Side::Right), leaf, &semantics::Choice::variable) > 0;
    };
    if (!std::ranges::all_of(path_.scratch(0).leaves(), is_open))
      add_output("the flags", *probes.get_flags, {});
  }
  for (unsigned i = 0; i < tested.results.size(); ++i) {
    add_output(fmt::format("result {}", i + 1), *probes.out.at(tested.results[i].type),
               {{tested_, i}});
  }
}

std::vector<Step::Source> Trial::add_operands(const Meaning& meaning,
                                              std::span<const Meaning* const>& modes) {
  std::vector<Step::Source> sources;
  for (const Parameter& parameter : program_.operators[meaning.op].parameters) {
    if (parameter.kind != Parameter::Kind::Operand) continue;
    if (const auto found = probes_.in.find(meaning.type(*parameter.type));
        found != probes_.in.end()) {
      sources.push_back({add_step(*found->second, {add_input(width(found->first))})});
      continue;
    }
    const Meaning& mode = *modes.front();
    modes = modes.subspan(1);
    sources.push_back({add_step(mode, add_operands(mode, modes))});
    steps_.back().is_mode = true;
  }
  return sources;
}

Step::Source Trial::add_input(unsigned used_width) {
  input_widths_.push_back(used_width);
  inputs_.push_back(path_.fresh(Origin::Other, 64));
  return {.index = static_cast<unsigned>(inputs_.size() - 1)};
}

void Trial::add_output(std::string name, const Meaning& probe, std::vector<Step::Source> operands) {
  const unsigned step = add_step(probe, std::move(operands));
  steps_[step].is_output = true;
  outputs_.push_back({std::move(name), results_[step][0].expr});
}

Value Trial::add_immediate(const Meaning& meaning, unsigned parameter) {
  const dsl::Term& term = program_.terms[program_.operators[meaning.op].term];
  const dsl::Sort& sort = program_.sorts[term.parameters[parameter]];
  Value value = meaning.arguments[parameter];
  value.expr = path_.fresh(Origin::Other, meaning.graph.width(value.expr));
  if (sort.name.text == "SlotAddress") slot_ = value.expr;
  if (sort.name.text == "SlotAddress" || sort.name.text == "SymbolAddress") {
    anchors_.push_back(value.expr);
  } else {
    (sort.name.text == "Label" ? labels_ : drawn_).push_back(value.expr);
  }
  if (sort.kind == dsl::Sort::Kind::Enum) limits_[value.expr] = sort.variants.size();
  return value;
}

unsigned Trial::add_step(const Meaning& meaning, std::vector<Step::Source> operands) {
  Step step = {&meaning, std::move(operands)};
  std::vector<Value> arguments = meaning.arguments;
  const std::vector<Parameter>& parameters = program_.operators[meaning.op].parameters;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind == Parameter::Kind::Immediate) {
      arguments[i] = add_immediate(meaning, i);
      step.immediates.push_back(arguments[i].expr);
    } else if (parameters[i].kind == Parameter::Kind::Operand) {
      const Step::Source source = step.operands[parameters[i].position];
      arguments[i].expr =
          source.step ? results_[*source.step][source.index].expr : inputs_[source.index];
      arguments[i].poison = graph_.truth(false);
    }
  }
  semantics::Path::Yield yield = path_.perform(meaning, arguments, Side::Right);
  requirement_ = graph_.both(requirement_, yield.requirement);
  results_.push_back(std::move(yield.results));
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

Wide Trial::value_of(ExprId root, const Assignment& values) {
  semantics::Evaluator& evaluator =
      evaluators_.try_emplace(root, graph_, std::span(&root, 1)).first->second;
  evaluator.run(values);
  return evaluator[root];
}

// Inputs.

unsigned Trial::variants() const {
  unsigned most = drawn_.empty() ? 0 : 1;
  for (const auto& [variable, limit] : limits_) most = std::max(most, limit);
  return most;
}

std::optional<Assignment> Trial::draw_immediates(Dice& dice, unsigned round) {
  constexpr unsigned tries = 20000;
  Assignment values;
  for (const ExprId anchor : anchors_) values[anchor] = ANCHOR_ADDRESS;
  for (const ExprId label : labels_) values[label] = dice.below(label_count);
  for (unsigned i = 0; i < tries; ++i) {
    for (const ExprId variable : drawn_) {
      const auto limit = limits_.find(variable);
      values[variable] = limit == limits_.end() ? draw(dice, graph_.width(variable))
                         : i == 0               ? Wide(round % limit->second)
                                                : Wide(dice.below(limit->second));
    }
    if (value_of(requirement_, values) && draw_operands(dice, values)) return values;
  }
  return std::nullopt;
}

std::int64_t Trial::distance(const Assignment& values) {
  return static_cast<std::int64_t>(low_word(value_of(behaviour_.accesses[0].address, values)) -
                                   ANCHOR_ADDRESS);
}

bool Trial::is_in_reach(const Assignment& values) {
  const std::int64_t first = distance(values);
  if (first < (has_slot() ? margin : margin - REACH) || first > REACH - WINDOW_SIZE) return false;
  return std::ranges::all_of(behaviour_.accesses, [&](const Behaviour::Access& access) {
    const std::uint64_t place =
        low_word(value_of(access.address, values)) - ANCHOR_ADDRESS - first + margin;
    return place <= WINDOW_SIZE - graph_.width(access.value) / 8;
  });
}

// Changes one input, which may be a base or a scaled index, so that the access is within reach.
bool Trial::aim(Dice& dice, Assignment& values) {
  if (behaviour_.accesses.empty() || is_in_reach(values)) return true;
  const std::int64_t wanted = 256 + dice.below(REACH / 2);
  const auto gap = static_cast<std::int64_t>(wanted - static_cast<std::uint64_t>(distance(values)));
  for (unsigned scale = 0; scale <= 4; ++scale) {
    for (const ExprId input : inputs_) {
      const Wide old = std::exchange(values[input], low_word(values[input]) + (gap >> scale));
      if (is_in_reach(values)) return true;
      values[input] = old;
    }
  }
  return false;
}

std::optional<Record> Trial::draw_operands(Dice& dice, const Assignment& immediates) {
  const unsigned tries = behaviour_.accesses.empty() ? 200 : 4;
  Assignment values = immediates;
  for (unsigned i = 0; i < tries; ++i) {
    // An operand is often just what it is compared with, or next to it.
    std::vector<ExprId> earlier = drawn_;
    const std::uint64_t kind = dice.below(8);
    for (std::size_t j = 0; j < inputs_.size(); ++j) {
      const ExprId input = inputs_[j];
      // An instruction may see only the low word of its register.
      const unsigned width = kind == 0 ? std::min(input_widths_[j], 32U) : input_widths_[j];
      values[input] = kind < 3 && width != 0 ? draw_corner(dice, width) : draw(dice, 64);
      if (kind >= 6 && width != 0) values[input] = draw(dice, width);
      if (!earlier.empty() && dice.below(5) == 0) {
        const std::uint64_t other = low_word(values[earlier[dice.below(earlier.size())]]);
        values[input] = other + dice.below(3) - 1;
      }
      earlier.push_back(input);
    }
    if (!aim(dice, values) || value_of(behaviour_.is_undefined, values) ||
        low_word(value_of(behaviour_.exit, values)) >= Behaviour::jumps + label_count)
      continue;
    Record record{};
    for (std::size_t j = 0; j < inputs_.size(); ++j)
      put(record.inputs[j], low_word(values[inputs_[j]]));
    if (behaviour_.accesses.empty()) return record;
    for (unsigned char& byte : record.window) byte = dice.below(256);
    const unsigned width = graph_.width(behaviour_.accesses[0].value);
    write(record.window + margin, width, draw(dice, width));
    put(record.offset, distance(values) - margin);
    return record;
  }
  return std::nullopt;
}

// Verdicts.

// A narrow choice is tried at each value. A wide one is some part of what was seen.
bool Trial::can_be(ExprId root, const Wide& seen, Assignment& values) {
  if (value_of(root, values) == seen) return true;
  std::vector<ExprId> open;
  for (const ExprId variable : evaluators_.at(root).variables()) {
    if (std::ranges::count(path_.choices(Side::Right), variable, &semantics::Choice::variable) > 0)
      open.push_back(variable);
  }
  Choices choices;
  do {
    for (const ExprId variable : open) {
      const unsigned width = graph_.width(variable);
      constexpr std::array shifts = {0U, 8U, 16U, 32U};
      values[variable] =
          width <= 4 ? Wide(choices.choose(1U << width))
                     : seen >> shifts[choices.choose(shifts.size())] & bits::ones<Wide>(width);
    }
    if (value_of(root, values) == seen) return true;
  } while (choices.advance());
  return false;
}

std::string Trial::judge_exit(Assignment& values, const Record& after) {
  const std::uint64_t signal = get(after.signal);
  if (signal == SIGSEGV || signal == SIGBUS) return "it faults on an address";
  const std::uint64_t seen = signal != 0               ? Behaviour::traps
                             : get(after.went_on) != 0 ? Behaviour::goes_on
                                                       : Behaviour::jumps + get(after.label) - 1;
  if (can_be(behaviour_.exit, seen, values)) return "";
  const auto text = [](std::uint64_t exit) -> std::string {
    if (exit >= Behaviour::jumps) return fmt::format("jumps to label {}", exit - Behaviour::jumps);
    return exit == Behaviour::traps ? "traps" : "goes on";
  };
  return fmt::format("it {}, but its meaning {}", text(seen),
                     text(low_word(value_of(behaviour_.exit, values))));
}

// Also gives each load its value.
std::string Trial::judge_memory(Assignment& values, std::uint64_t start, const Record& before,
                                const Record& after) {
  Record expected = before;
  for (const Behaviour::Access& access : behaviour_.accesses) {
    if (!value_of(access.is_reached, values)) continue;
    const std::uint64_t place = low_word(value_of(access.address, values)) - start;
    const unsigned width = graph_.width(access.value);
    if (access.is_store) {
      can_be(access.value, read(after.window + place, width), values);
      write(expected.window + place, width, value_of(access.value, values));
    } else {
      values[access.value] = read(expected.window + place, width);
    }
  }
  if (std::ranges::equal(expected.window, after.window)) return "";
  return fmt::format("memory holds {:02x}, not {:02x}", fmt::join(after.window, ""),
                     fmt::join(expected.window, ""));
}

std::string Trial::judge(Assignment values, const Record& before, const Record& after) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) values[inputs_[i]] = get(before.inputs[i]);
  if (has_slot()) values[slot_] = get(after.slot);
  const std::uint64_t start =
      (has_slot() ? get(after.slot) : std::uint64_t{ANCHOR_ADDRESS}) + get(before.offset);
  const std::string memory = judge_memory(values, start, before, after);
  std::string fault = judge_exit(values, after);
  if (fault.empty() && get(after.went_on) != 0) {
    fault = memory;
    for (std::size_t i = 0; i < outputs_.size() && fault.empty(); ++i) {
      if (can_be(outputs_[i].word, get(after.outputs[i]), values)) continue;
      fault = fmt::format("the probe of {} reads {:#x}, not {:#x}", outputs_[i].name,
                          get(after.outputs[i]), low_word(value_of(outputs_[i].word, values)));
    }
  }
  return fault.empty() ? fault : fmt::format("{}; {}", fault, describe(values));
}

std::string Trial::describe(const Assignment& values) const {
  const auto list = [&](std::span<const ExprId> variables) {
    std::vector<std::string> texts;
    for (const ExprId variable : variables)
      texts.push_back(semantics::hexadecimal(values.at(variable), graph_.width(variable)));
    return fmt::format("[{}]", fmt::join(texts, ", "));
  };
  std::vector<ExprId> loaded;
  for (const Behaviour::Access& access : behaviour_.accesses) {
    if (!access.is_store && values.contains(access.value)) loaded.push_back(access.value);
  }
  return fmt::format("registers{} {}, immediates {}, loaded {}",
                     probes_.set_flags != nullptr ? " and flags" : "", list(inputs_), list(drawn_),
                     list(loaded));
}

}  // namespace skerry::probing
