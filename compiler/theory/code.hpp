// A decision tree as instructions over registers, for running it on an e-graph.
//
// The instructions of an arm follow its test, and the test knows where they end. So a failed test
// is a jump, and a loop runs the instructions up to its end once for each node or result.
#pragma once

#include <map>
#include <memory>

#include "compiler/match/tree.hpp"
#include "compiler/semantics/evaluator.hpp"
#include "compiler/theory/language.hpp"

namespace skerry::theory {

// A number, a plain enum's ordinal, a type's code, a record's id, a value, or a node's cursor.
using Cell = U128;
using Register = std::uint32_t;

// One `where`, `eval` or swap at one choice of types.
class Formula {
 public:
  // `input(i)` says which of the inputs is the graph's variable `i`.
  Formula(const semantics::ExprGraph& graph, const semantics::Value& value,
          const std::function<std::size_t(unsigned)>& input);
  Cell operator()(std::span<const Cell> inputs);

 private:
  std::optional<semantics::Evaluator> evaluator_;
  semantics::ExprId root_;
  std::vector<std::pair<semantics::ExprId, std::size_t>> variables_;
  semantics::Assignment assignment_;
  Cell constant_ = 0;
};

// The first inputs are types, which choose a formula.
struct Computation {
  std::size_t types = 0;
  std::map<std::vector<Cell>, Formula> formulas;
};

struct Instruction {
  enum class Kind : std::uint8_t {
    // These set `target`.
    Literal,    // `number`.
    Operand,    // `index` of the node in `first`.
    Immediate,  // Likewise.
    TypeOf,     // The value in `first`.
    Field,      // `index` of the record in `first`.
    Signed,     // `first`, sign-extended from the type in `second`.
    Compute,    // `computation` of `inputs`.
    Record,     // The variant `index` of `inputs`.
    Fact,       // What the analysis `index` knows of `first`.
    Make,       // The operator `index`, of `inputs` and `immediates`. Its type is `number` less 1,
                // or else in `first`.
    // These go to `end` if they fail.
    IsOpcode,   // Of the node in `first`: `index`.
    IsNumber,   // `first` is `number`.
    IsVariant,  // The record in `first` is of the variant `index`.
    AreEqual,   // `first` and `second`.
    AreSame,    // Likewise, of values.
    TypeIn,     // `first`, and the mask `number`.
    Types,      // `inputs` are among the tuples of `test`.
    Admit,      // The rule `index`.
    Call,       // The term `index`, of `inputs`, has a result, which goes to `target`.
    // These run up to `end` for each value of `target`.
    EachNode,    // Of the value in `first`.
    EachResult,  // Of the multi term `index`, of `inputs`.
    Yield,       // `first`.
    NeedsHost,   // The term or constant `name`.
    // As `Make` and `Yield`, in a batch. The node's height in its right side is `second`.
    MakeLater,
    YieldLater,
  };

  Kind kind = Kind::Literal;
  Register target = 0;
  Register first = 0;
  Register second = 0;
  std::uint32_t index = 0;
  std::uint32_t end = 0;
  Cell number = 0;
  match::Few<Register> inputs{};
  match::Few<Register> immediates{};
  std::shared_ptr<Computation> computation{};
  const match::Test* test = nullptr;
  const dsl::Name* name = nullptr;
};

struct Routine {
  std::vector<Instruction> code;
  std::size_t registers = 0;  // The term's arguments are in the first.
  unsigned depth = 0;         // Of its loops over nodes.
  bool is_multi = false;
  bool is_local = true;  // It hands no value to another term.
};

// Has each right side that only makes small nodes, and never looks at them, wait in a batch.
void put_off_right_sides(Routine& routine);

// If `rules` are given, the others are left out, and each of these asks to be admitted.
Routine compile(const Language& language, const match::DecisionTree& tree, dsl::TermId term,
                const std::set<dsl::RuleId>* rules);

}  // namespace skerry::theory
