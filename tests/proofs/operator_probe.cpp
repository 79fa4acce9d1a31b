// `operator_probe` prints the operators of the specification language.
//
// `operator_probe FILE BATCH` holds the evaluator and Z3 to the cases on standard input. A case is
// a line: an `op` of the file, its operands, and its results, in hexadecimal. Each result that one
// of the two gives differently is printed as "evaluator|z3 CASE RESULT", and a query that Z3 gives
// up on as "unknown CASE 0". Z3 is asked about BATCH cases at once. With one, it substitutes the
// operands and folds constants; with more it cannot, and builds the circuits that proofs rest on.
#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "compiler/semantics/site.hpp"
#include "compiler/verify/solver.hpp"
#include "dsl/builtins.hpp"
#include "dsl/loader.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry {
namespace {

using semantics::ExprId;
using semantics::Meaning;

constexpr unsigned budget = 400'000'000;

struct Case {
  std::size_t number = 0;
  std::vector<U128> values;
};

class Probe {
 public:
  explicit Probe(const Meaning& meaning) : operands_(meaning.arguments.size()) {
    for (unsigned i = 0; i < operands_.size(); ++i) operands_[i] = graph_.variable(i, 128);
    semantics::Copier copy =
        with_defaults(meaning, graph_,
                      [&](const Meaning::Input& input, ExprId) { return operands_[input.index]; });
    for (const semantics::Value& result : meaning.results) results_.push_back(copy(result.expr));
  }

  void ask_evaluator(std::span<const Case> cases) const {
    semantics::Evaluator evaluator(graph_, results_);
    for (const Case& one : cases) {
      semantics::Assignment assignment;
      for (std::size_t i = 0; i < operands_.size(); ++i) assignment[operands_[i]] = one.values[i];
      evaluator.run(assignment);
      for (std::size_t i = 0; i < results_.size(); ++i) {
        if (evaluator[results_[i]] != expected(one, i))
          fmt::print("evaluator {} {}\n", one.number, i);
      }
    }
  }

  // Z3 must find that no other result is possible. If one is, it is asked about each half.
  void ask_solver(std::span<const Case> cases) { ask_solver(cases, 0, results_.size()); }

 private:
  bits::Wide expected(const Case& one, std::size_t result) const {
    return one.values.at(operands_.size() + result);
  }

  void ask_solver(std::span<const Case> cases, std::size_t first, std::size_t end) {
    ExprId any = graph_.truth(false);
    for (const Case& one : cases) any = graph_.either(any, differs(one, first, end));
    const verify::Solution solution = solver_.solve(any, budget);
    if (solution.answer == verify::Answer::Unknown) fmt::print("unknown {} 0\n", cases[0].number);
    if (solution.answer != verify::Answer::Satisfiable) return;
    if (end - first > 1) {
      ask_solver(cases, first, (first + end) / 2);
      ask_solver(cases, (first + end) / 2, end);
      return;
    }
    const auto found = std::ranges::find_if(cases, [&](const Case& one) {
      return semantics::evaluate(graph_, is_given(one), solution.assignment) != 0;
    });
    fmt::print("z3 {} {}\n", (found == cases.end() ? cases[0] : *found).number, first);
  }

  ExprId is_given(const Case& one) {
    ExprId all = graph_.truth(true);
    for (std::size_t i = 0; i < operands_.size(); ++i)
      all = graph_.both(all, graph_.equal(operands_[i], graph_.constant(one.values[i], 128)));
    return all;
  }

  ExprId differs(const Case& one, std::size_t first, std::size_t end) {
    ExprId same = graph_.truth(true);
    for (std::size_t i = first; i < end; ++i)
      same = graph_.both(same, graph_.equal(results_[i], graph_.constant(expected(one, i), 128)));
    return graph_.both(is_given(one), graph_.negate(same));
  }

  semantics::ExprGraph graph_;
  verify::Solver solver_{graph_};
  std::vector<ExprId> operands_;
  std::vector<ExprId> results_;
};

std::map<std::string, std::vector<Case>> read_cases() {
  std::map<std::string, std::vector<Case>> cases;
  std::size_t count = 0;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    Case& one = cases[word].emplace_back(Case{count++, {}});
    while (words >> word) one.values.push_back(parse_digits(word, 16).value());
  }
  return cases;
}

int run(std::span<char*> words) {
  if (words.size() != 3) {
    for (const dsl::BuiltinInfo& info : dsl::builtins()) fmt::print("{}\n", info.name);
    return 0;
  }
  dsl::Program program;
  Diagnostics diagnostics;
  dsl::load({{std::filesystem::path(words[1])}}, {}, program, diagnostics);
  if (diagnostics.has_errors()) throw Failure(diagnostics.render(program.sources));
  const semantics::Meanings meanings(program, diagnostics);
  if (diagnostics.has_errors()) throw Failure(diagnostics.render(program.sources));
  const std::size_t batch = std::stoul(words[2]);
  for (const auto& [name, cases] : read_cases()) {
    Probe probe(meanings.of(program.terms[dsl::find(program.term_names, name)].op)[0]);
    probe.ask_evaluator(cases);
    for (std::size_t i = 0; i < cases.size(); i += batch)
      probe.ask_solver(std::span(cases).subspan(i, std::min(batch, cases.size() - i)));
  }
  return 0;
}

}  // namespace
}  // namespace skerry

int main(int count, char** words) {
  return skerry::run_main("operator_probe", [&] { return skerry::run(std::span(words, count)); });
}
