// `oracle FILE RULE BITS DRAWS` looks for an input on which a rule changes what a program does.
//
// It applies the rule to concrete terms and runs both sides with the evaluator. Of the verifier it
// takes only the types at which rules fire: it sees no obligation, and is not linked with Z3. Where
// all of an input's values have 8 bits, and BITS or fewer in all, it tries every one. Otherwise it
// makes about DRAWS draws of edge and random values. It prints one of:
//
//   refuted TERM
//   exhaustive RUNS   every input of 8-bit values was tried
//   sampled RUNS      some input of 8-bit values has more than BITS bits
//   wide RUNS         every input has a wider value
//   unreached 0       the rule never fired
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "dsl/loader.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"
#include "tests/proofs/oracle/rewriter.hpp"

namespace skerry::oracle {
namespace {

constexpr unsigned runs_per_draw = 8;
constexpr unsigned growths = 6;  // Of each root at each choice of types.

// Counts through all the values of the cells. Returns false when they are all 0 again.
bool advance(std::span<Cell* const> cells) {
  return std::ranges::any_of(cells, [](Cell* cell) {
    const bits::U64 count = cell->variants != 0 ? cell->variants : 1U << cell->width;
    cell->value = (cell->value.limb[0] + 1) % count;
    return cell->value.limb[0] != 0;
  });
}

class Search {
 public:
  Search(const dsl::Program& program, const semantics::Model& model, std::string_view subject)
      : program_(program), model_(model), subject_(subject), rewriter_(program, model, subject) {}

  std::string run(unsigned most_bits, unsigned draws) {
    const auto starts = find_starts();
    for (const bool is_exhaustive : {false, true}) {
      std::set<std::pair<dsl::RuleId, std::string>> shapes;
      for (const auto& [root, instance] : starts) {
        for (unsigned i = 0; i < growths; ++i) {
          if (!rewriter_.grow(root, *instance, random_) ||
              !shapes.emplace(root, rewriter_.show_input(false)).second) {
            continue;
          }
          if (is_exhaustive ? enumerate(most_bits) : sample(draws / starts.size() + 16))
            return "refuted " + rewriter_.show_input(true);
        }
      }
    }
    const char* coverage = is_too_large_ ? "sampled" : has_enumerated_ ? "exhaustive" : "wide";
    return fmt::format("{} {}", runs_ == 0 ? "unreached" : coverage, runs_);
  }

 private:
  // The subject itself if it is a rewrite, or else every rewrite, at each choice of types.
  std::vector<std::pair<dsl::RuleId, const semantics::Instance*>> find_starts() const {
    const auto is_root = [&](const dsl::Rule& rule) {
      return program_.terms[rule.term].role == dsl::Role::Rewrite;
    };
    const auto subject = std::ranges::find(program_.rules, subject_, &dsl::Rule::name);
    if (subject == program_.rules.end()) throw Failure("no rule has that name");
    std::vector<std::pair<dsl::RuleId, const semantics::Instance*>> starts;
    for (const dsl::RuleId id : program_.rules.ids()) {
      const dsl::Rule& rule = program_.rules[id];
      if (!is_root(rule) || (is_root(*subject) && rule.name != subject_)) continue;
      for (const auto& entry : model_.instances[id]) starts.emplace_back(id, &entry.first);
    }
    return starts;
  }

  // These two return whether they have stopped at a counterexample.
  bool sample(std::size_t draws) {
    const auto redraw = [&](std::span<Cell* const> cells) {
      for (Cell* cell : cells) {
        cell->value = cell->variants != 0 ? random_() % cell->variants : draw(random_, cell->width);
        // Two values are seldom equal by chance.
        const Cell* other = cells[random_() % cells.size()];
        if (random_() % 8 == 0 && cell->variants + other->variants == 0)
          cell->value = other->value & bits::ones<Wide>(cell->width);
      }
    };
    for (std::size_t i = 0; i < draws; ++i) {
      redraw(rewriter_.immediates());
      if (!rewriter_.rewrite()) continue;
      for (unsigned j = 0; j < runs_per_draw; ++j) {
        redraw(rewriter_.leaves());
        machine_.loaded = draw(random_, 8U << random_() % 5);
        if (!agrees()) return true;
      }
    }
    return false;
  }

  bool enumerate(unsigned most_bits) {
    double size = 0;
    for (const auto* cells : {&rewriter_.immediates(), &rewriter_.leaves()}) {
      for (Cell* cell : *cells) {
        if (cell->width > 8) return false;
        size += cell->variants != 0 ? std::log2(cell->variants) : cell->width;
        cell->value = 0;
      }
    }
    (size > most_bits ? is_too_large_ : has_enumerated_) = true;
    if (size > most_bits) return false;
    do {
      if (!rewriter_.rewrite()) continue;
      do {
        if (!agrees()) return true;
      } while (advance(rewriter_.leaves()));
    } while (advance(rewriter_.immediates()));
    return false;
  }

  // A left side that chooses, as for a NaN's bits, is also offered what the right side gave.
  bool agrees() {
    const std::uint64_t seed = ++runs_ * 0x9e3779b97f4a7c15;
    if (agrees(nullptr, seed)) return true;
    if (!left_.has_chosen || rewriter_.output().results.empty()) return false;
    const Cell given = *rewriter_.output().results[0].cell;
    const std::array choices = {given.value, given.value ^ Wide(1) << (given.width - 1), Wide()};
    return std::ranges::any_of(choices, [&](const Wide& choice) { return agrees(&choice, seed); });
  }

  bool agrees(const Wide* choice, std::uint64_t seed) {
    machine_.run(rewriter_.left(), choice, ~seed, left_);
    if (left_.end == Trace::End::Undefined || left_.end == Trace::End::Unmet) return true;
    machine_.run(rewriter_.right(), nullptr, seed, right_);
    const bool drops_accesses = left_.may_drop_accesses && right_.accesses.empty();
    return left_.end == right_.end && left_.label == right_.label &&
           (drops_accesses || left_.accesses == right_.accesses) &&
           (left_.end != Trace::End::Done || has_same_results());
  }

  // A lowering holds each result in the low bits of one or more registers.
  bool has_same_results() const {
    auto next = rewriter_.output().results.begin();
    return std::ranges::all_of(rewriter_.input().results, [&](const Item& wanted) {
      if (next->type == wanted.type) return next++->cell->value == wanted.cell->value;
      const unsigned width = model_.meanings.shape(wanted.type).width;
      Wide found;
      for (unsigned low = 0; low < width; low += next++->cell->width)
        found = found | next->cell->value << low;
      return (found & bits::ones<Wide>(width)) == wanted.cell->value;
    });
  }

  const dsl::Program& program_;
  const semantics::Model& model_;
  std::string_view subject_;
  Rewriter rewriter_;
  Machine machine_;
  Trace left_;
  Trace right_;
  std::mt19937_64 random_;
  std::uint64_t runs_ = 0;
  bool has_enumerated_ = false;
  bool is_too_large_ = false;
};

int run(std::span<char*> words) {
  if (words.size() != 5) throw Failure("usage: oracle FILE RULE BITS DRAWS");
  dsl::Program program;
  Diagnostics diagnostics;
  dsl::load({{std::filesystem::path(words[1])}}, {}, program, diagnostics);
  std::optional<semantics::Model> model;
  if (!diagnostics.has_errors())
    model.emplace(program, semantics::Model::Options{.wants_proofs = false}, diagnostics);
  if (diagnostics.has_errors()) throw Failure(diagnostics.render(program.sources));
  for (const dsl::IrId ir : program.irs.ids()) {
    if (model->meanings.has_poison(ir)) throw Failure("the oracle knows nothing of poison");
  }
  Search search(program, *model, words[2]);
  write_output(search.run(std::stoul(words[3]), std::stoul(words[4])) + "\n");
  return 0;
}

}  // namespace
}  // namespace skerry::oracle

int main(int count, char** words) {
  return skerry::run_main("oracle", [&] { return skerry::oracle::run(std::span(words, count)); });
}
