// Applies rules to a concrete term, as a compiler would, and gives a program for each side.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "tests/proofs/oracle/operators.hpp"

namespace skerry::oracle {

// An immediate, or a value at run time.
struct Cell {
  Wide value{};
  unsigned width = 0;
  std::size_t variants = 0;  // Of an enum.
  bool is_pinned = false;    // A pattern needs this value.
};

struct Node;

// A type, an immediate or a value.
struct Item {
  dsl::TypeId type{};
  Cell* cell = nullptr;
  Node* node = nullptr;
};

// An operator on its arguments, or a leaf.
struct Node {
  dsl::TermId term{};
  const Meaning* meaning = nullptr;
  std::vector<Item> arguments{};
  std::vector<Item> results{};
};

class Rewriter {
 public:
  // `subject` is the name of the rule under test.
  Rewriter(const dsl::Program& program, const semantics::Model& model, std::string_view subject);

  // Makes an input that has the shape of this rule's pattern at these types, and the shapes that
  // some rule of each helper looks for. Returns whether the subject was among those rules.
  bool grow(dsl::RuleId root, const semantics::Instance& instance, std::mt19937_64& random);
  // Applies the root's term to the input as it now is. Returns whether the subject took part.
  bool rewrite();

  // What may be changed between calls of `rewrite`, and between runs.
  const std::vector<Cell*>& immediates() const { return immediates_; }
  const std::vector<Cell*>& leaves() const { return leaves_; }

  std::span<const Step> left() const { return left_; }
  std::span<const Step> right() const { return right_; }
  const Node& input() const { return *input_.node; }
  const Node& output() const { return *output_; }
  std::string show_input(bool with_values) const { return show(input_, with_values); }

 private:
  struct Frame;
  struct Arena {
    std::deque<Cell> cells;
    std::deque<Node> nodes;
  };

  Item number(const Wide& value, dsl::TypeId type = {});
  Item open_item(dsl::SortId id, dsl::TypeId type);
  void open(Node& node, dsl::TermId id, const Meaning& meaning);
  bool open(Frame& frame, const dsl::Pattern& pattern, Node& node);
  void collect(Node& node, std::vector<const Node*>& seen);
  Step step(const Node& node);
  std::string show(const Item& item, bool with_values) const;

  bool match(Frame& frame, const dsl::Pattern& pattern, Item& item);
  bool match_number(const Wide& wanted, Cell& cell) const;
  bool match_term(Frame& frame, const dsl::Pattern& pattern, Item& item);
  bool match_left(Frame& frame, std::span<const Item> arguments);

  std::optional<Item> call(dsl::TermId term, std::span<const Item> arguments);
  std::optional<Item> finish(Frame& frame);
  std::optional<Item> evaluate(Frame& frame, const dsl::Expression& expression);
  std::optional<Item> site(Frame& frame, dsl::SiteId id);
  std::optional<Item> construct(dsl::TermId id, std::vector<Item> arguments);
  Item emit(const Meaning& meaning, std::vector<Item> arguments);
  const Meaning& meaning_for(const dsl::Term& term, std::span<const Item> arguments) const;

  const dsl::Program& program_;
  const semantics::Model& model_;
  std::string_view subject_;
  Operators operators_;
  Store<dsl::TermId, std::vector<dsl::RuleId>> by_priority_;

  std::mt19937_64* growth_ = nullptr;  // Set while the input is growing.
  unsigned depth_ = 0;                 // Of calls.
  bool has_met_subject_ = false;
  // An operand that has effects and is not sunk happens outside the rule, so it is not tried.
  unsigned effectful_operands_ = 0;
  unsigned sunk_operands_ = 0;
  Cell answer_;  // To any question for the host, such as whether a value has one use.
  dsl::RuleId root_;
  Arena given_;
  Arena made_;
  Item input_;
  const Node* output_ = nullptr;
  std::map<const Node*, Item> registers_;
  std::vector<Cell*> immediates_;
  std::vector<Cell*> leaves_;
  std::vector<Step> left_;
  std::vector<Step> right_;
};

}  // namespace skerry::oracle
