// Reads a file of goals: programs, and the stages that lead each to a sketch.
#pragma once

#include <span>

#include "runtime/rise/terms.hpp"
#include "support/diagnostics.hpp"

namespace skerry::rise {

struct Sketch {
  enum class Kind : std::uint8_t { Any, Node, Contains, Either, Typed };
  Kind kind = Kind::Any;
  std::vector<Sketch> parts{};
  Opcode opcode{};
  std::uint32_t immediate = 0;
  TypeId type{};  // It may have holes.
};

struct Stage {
  std::string name;
  Location location;
  std::vector<std::size_t> rules;  // Places in the rule table.
  Sketch sketch;
};

struct Goal {
  std::string name;
  Location location;
  TermId program;
  std::vector<Stage> stages;
};

// Reports each mistake, and leaves out the goals that have one.
std::vector<Goal> read_goals(const Sources& sources, FileId file,
                             std::span<const language::RuleInfo> rules, Terms& terms,
                             Diagnostics& diagnostics);

}  // namespace skerry::rise
