// A backtracking decision tree.
//
// A block's steps run in order. A step that branches runs the block of the arm whose test passes,
// and then, unless a rule has fired and ended the term, the next step runs. Because control can
// fall out of an arm, each row is placed once and the tree is no larger than the rows.
#pragma once

#include <vector>

#include "compiler/match/rows.hpp"

namespace skerry::match {

struct Step;
using Block = std::vector<Step>;

struct Arm {
  TestId test;
  Block body;
};

struct Step {
  RowId row;              // The row to fire, if there are no arms.
  std::vector<Arm> arms;  // Several only if they are cases of one binding.
};

struct DecisionTree {
  Rows rows;
  Block root;
};

DecisionTree build_tree(const dsl::Program& program, Rows rows);

// A tree for each term that has rules. The others' are empty.
using Forest = Store<dsl::TermId, DecisionTree>;

}  // namespace skerry::match
