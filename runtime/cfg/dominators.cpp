// Dominators by semi-NCA (Georgiadis, 2005): find each block's semidominator as Lengauer and Tarjan
// do, then its immediate dominator as the nearest ancestor that is no deeper than that.
#include "runtime/cfg/dominators.hpp"

#include <algorithm>

namespace skerry::cfg {
namespace {

// Blocks are named here by their positions in preorder.
class Semidominators {
 public:
  explicit Semidominators(std::span<const std::uint32_t> parents) : vertices_(parents.size()) {
    for (std::uint32_t i = 0; i < parents.size(); ++i) vertices_[i] = {parents[i], i, i};
  }

  std::uint32_t of(std::uint32_t vertex) const { return vertices_[vertex].semidominator; }

  // Vertices must come as targets from the last to the first.
  void add_edge(std::uint32_t source, std::uint32_t target) {
    const std::uint32_t least = source <= target ? source : least_above(source, target);
    Vertex& vertex = vertices_[target];
    vertex.least = vertex.semidominator = std::min(vertex.semidominator, least);
  }

 private:
  struct Vertex {
    std::uint32_t ancestor;
    std::uint32_t semidominator;
    std::uint32_t least;  // Of the semidominators from here up to, but not at, `ancestor`.
  };

  // The least semidominator among `vertex` and those of its ancestors that come after `limit`.
  std::uint32_t least_above(std::uint32_t vertex, std::uint32_t limit) {
    for (std::uint32_t at = vertex; vertices_[at].ancestor > limit; at = vertices_[at].ancestor)
      path_.push_back(at);
    for (; !path_.empty(); path_.pop_back()) {
      Vertex& below = vertices_[path_.back()];
      const Vertex& above = vertices_[below.ancestor];
      below.least = std::min(below.least, above.least);
      below.ancestor = above.ancestor;
    }
    return vertices_[vertex].least;
  }

  std::vector<Vertex> vertices_;
  boost::container::small_vector<std::uint32_t, 16> path_;
};

}  // namespace

DominatorTree find_dominators(const DepthFirstSearch& search, const Predecessors& predecessors) {
  const std::vector<BlockId>& blocks = search.preorder;
  Store<BlockId, std::uint32_t> numbers(predecessors.size());
  for (std::uint32_t i = 0; i < blocks.size(); ++i) numbers[blocks[i]] = i;

  Semidominators semidominators(search.parents);
  for (std::uint32_t i = blocks.size() - 1; i > 0; --i) {
    for (const EdgeRef edge : predecessors[blocks[i]])
      semidominators.add_edge(numbers[edge.source], i);
  }

  DominatorTree tree;
  tree.resize(predecessors.size(), predecessors.size());
  std::vector<std::uint32_t> parents = search.parents;
  for (std::uint32_t i = 1; i < blocks.size(); ++i) {
    while (parents[i] > semidominators.of(i)) parents[i] = parents[parents[i]];
    tree.move(blocks[i], blocks[parents[i]]);
  }
  return tree;
}

DominanceOrder::DominanceOrder(const DominatorTree& tree, const DepthFirstSearch& search,
                               std::size_t block_count)
    : blocks_(search.postorder.size()),
      subtrees_(tree, search.postorder | std::views::reverse, block_count) {
  for (const BlockId block : search.postorder) blocks_[position(block)] = block;
}

}  // namespace skerry::cfg
