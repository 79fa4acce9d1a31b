// Explores every path through a computation by running it again and again.
#pragma once

#include <cstddef>
#include <vector>

namespace skerry {

// The computation calls `choose` wherever it could go several ways, and must otherwise be
// deterministic:
//
//   Choices choices;
//   do run(choices); while (choices.advance());
class Choices {
 public:
  // A number below `count`, which is at least 1.
  std::size_t choose(std::size_t count) {
    if (next_ == path_.size()) path_.push_back({0, count});
    return path_[next_++].taken;
  }

  // Moves to the next path, depth first. Returns false after the last.
  bool advance() {
    path_.resize(next_);
    next_ = 0;
    while (!path_.empty() && ++path_.back().taken == path_.back().count) path_.pop_back();
    return !path_.empty();
  }

  bool any() const { return !path_.empty(); }

 private:
  struct Choice {
    std::size_t taken;
    std::size_t count;
  };
  std::vector<Choice> path_;
  std::size_t next_ = 0;
};

}  // namespace skerry
