// Runs straight-line programs of operators on concrete values.
#pragma once

#include <map>
#include <random>
#include <vector>

#include "compiler/semantics/meaning.hpp"

namespace skerry::oracle {

using semantics::ExprId;
using semantics::Meaning;
using semantics::Wide;

// An edge value, or any value, of this width.
Wide draw(std::mt19937_64& random, unsigned width);

// Part of a graph, ready for the evaluator to run again and again.
class Formula {
 public:
  Formula(const semantics::ExprGraph& graph, std::span<const ExprId> roots);
  explicit Formula(const Meaning& meaning);

  // `input(number, width)` gives the value of each variable.
  template <class Input>
  void run(const Input& input) {
    for (const ExprId id : variables_)
      values_[id.index()] = input(graph_[id].parameter, graph_.width(id));
    compute();
  }
  const Wide& operator[](ExprId id) const { return values_[id.index()]; }

 private:
  void compute();

  const semantics::ExprGraph& graph_;
  std::vector<ExprId> variables_;
  std::vector<ExprId> operations_;
  std::vector<Wide> values_;
};

struct Step {
  const Meaning* meaning = nullptr;
  Formula* formula = nullptr;
  std::vector<const Wide*> arguments;  // For each parameter.
  std::vector<Wide*> results;
};

// What an observer sees of one run, besides its results.
struct Trace {
  enum class End : std::uint8_t { Done, Trap, Jump, Undefined, Unmet };
  struct Access {
    bool is_store;
    unsigned width;
    Wide address;
    Wide value;
    friend bool operator==(const Access&, const Access&) = default;
  };

  End end = End::Done;
  Wide label;
  std::vector<Access> accesses;
  bool may_drop_accesses = true;  // All are loads that cannot fault.
  bool has_chosen = false;
};

class Machine {
 public:
  // Every load gives this.
  Wide loaded;

  // Each choice is `choice` if there is one. The seed decides the others, and the first state.
  void run(std::span<const Step> steps, const Wide* choice, std::uint64_t seed, Trace& trace);

 private:
  Wide input(const Step& step, const Meaning::Input& input, const Wide* choice, Trace& trace);
  static void play_events(const Step& step, Trace& trace);
  Wide noise();

  std::uint64_t seed_ = 0;
  std::map<std::pair<unsigned, unsigned>, Wide> state_;
};

}  // namespace skerry::oracle
