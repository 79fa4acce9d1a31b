// Rooted trees over dense ids, in which a node changes its parent in constant time.
#pragma once

#include <cstddef>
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

  void move_all(Owner from, Owner to) {
    while (const Member member = firsts_[from]) move(member, to);
  }

  // A node and its descendants, each after its parent.
  std::vector<Member> subtree(Member root) const {
    std::vector<Member> found = {root};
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

}  // namespace skerry::cfg
