// Rooted trees over dense ids, in which a node changes its parent in constant time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "support/id.hpp"

namespace skerry::cfg {

// Each member belongs to at most one owner, and each owner lists its members. With one kind of id
// for both, the owners are parents and this is a forest.
template <class Owner, class Member = Owner>
class Membership {
 public:
  class Iterator {
   public:
    Iterator(const Membership& lists, Member at) : lists_(&lists), at_(at) {}
    Member operator*() const { return at_; }
    void operator++() { at_ = lists_->links_[at_].next; }
    bool operator==(std::default_sentinel_t) const { return !at_; }

    Iterator begin() const { return *this; }
    static std::default_sentinel_t end() { return {}; }

   private:
    const Membership* lists_;
    Member at_;
  };

  void resize(std::size_t owners, std::size_t members) {
    firsts_.resize(owners);
    links_.resize(members);
  }

  Owner owner(Member member) const { return links_[member].owner; }
  Member first(Owner owner) const { return firsts_[owner]; }
  Member next(Member member) const { return links_[member].next; }
  // The list must not change while it is read.
  Iterator members(Owner owner) const { return {*this, firsts_[owner]}; }

  // `owner` may be none.
  void move(Member member, Owner owner) {
    Link& link = links_[member];
    if (link.owner) (link.previous ? links_[link.previous].next : firsts_[link.owner]) = link.next;
    if (link.next) links_[link.next].previous = link.previous;
    link = {owner, Member(), owner ? firsts_[owner] : Member()};
    if (link.next) links_[link.next].previous = member;
    if (owner) firsts_[owner] = member;
  }

  // Returns how many there were.
  std::size_t move_all(Owner from, Owner to) {
    std::size_t count = 0;
    for (; firsts_[from]; ++count) move(firsts_[from], to);
    return count;
  }

  // A node and its descendants, each after its parent.
  std::vector<Member> subtree(Member root) const {
    std::vector<Member> found;
    found.reserve(std::min<std::size_t>(links_.size(), 64));
    found.push_back(root);
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (const Member child : members(found[i])) found.push_back(child);
    }
    return found;
  }

 private:
  struct Link {
    Owner owner;
    Member previous;
    Member next;
  };

  Store<Owner, Member> firsts_;
  Store<Member, Link> links_;
};

// Tells whether one node is above another in constant time, in a tree that does not change
// meanwhile. Each subtree has a range of consecutive numbers.
template <class Node>
class Subtrees {
 public:
  // `nodes` has each node of the tree after its parent, and gives the order of siblings. `size` is
  // above every id.
  template <class Nodes>
  Subtrees(const Membership<Node>& tree, const Nodes& nodes, std::size_t size) : ranges_(size) {
    for (const Node node : nodes | std::views::reverse) {
      ++ranges_[node].size;
      if (const Node parent = tree.owner(node)) ranges_[parent].size += ranges_[node].size;
    }
    // Each size is counted up again, and meanwhile says where the node's next child goes.
    for (const Node node : nodes) {
      Range& range = ranges_[node];
      if (const Node parent = tree.owner(node)) {
        range.start = ranges_[parent].start + ranges_[parent].size;
        ranges_[parent].size += range.size;
      }
      range.size = 1;
    }
  }

  bool has(Node node) const { return ranges_[node].size != 0; }
  // In preorder.
  std::uint32_t position(Node node) const { return ranges_[node].start; }
  bool contains(Node above, Node below) const {
    return ranges_[below].start - ranges_[above].start < ranges_[above].size;
  }

 private:
  struct Range {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
  };

  Store<Node, Range> ranges_;
};

// Searches the ancestors of a node in logarithmic time, in a tree that does not change meanwhile.
// Each node has one shortcut, and their lengths go as the digits of skew-binary numbers do (Myers,
// 1983).
template <class Node>
class Ancestors {
 public:
  // `size` is above every id in the tree.
  Ancestors(const Membership<Node>& tree, Node root, std::size_t size) : tree_(tree), steps_(size) {
    steps_[root] = {root, 0};
    const std::vector<Node> nodes = tree.subtree(root);
    for (const Node node : nodes | std::views::drop(1)) {
      const Step near = steps_[tree.owner(node)];
      const Step far = steps_[near.shortcut];
      const bool is_pair = near.depth - far.depth == far.depth - steps_[far.shortcut].depth;
      steps_[node] = {is_pair ? far.shortcut : tree.owner(node), near.depth + 1};
    }
  }

  std::uint32_t depth(Node node) const { return steps_[node].depth; }

  // The last of the run of ancestors for which the test holds, or else the node. The test must fail
  // from there up to the root, at which it must fail too.
  template <class Test>
  Node highest(Node node, Test holds) const {
    while (tree_.owner(node) && holds(tree_.owner(node)))
      node = holds(steps_[node].shortcut) ? steps_[node].shortcut : tree_.owner(node);
    return node;
  }

 private:
  struct Step {
    Node shortcut;
    std::uint32_t depth = 0;
  };

  const Membership<Node>& tree_;
  Store<Node, Step> steps_;
};

}  // namespace skerry::cfg
