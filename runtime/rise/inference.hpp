// Type inference, for a program's text and for the right side of a rule.
#pragma once

#include "runtime/rise/terms.hpp"

namespace skerry::rise {

using DraftId = Id<struct DraftTag>;

// A term whose types are not known yet. Its leaves may be typed terms.
struct Draft {
  TermId term{};  // If there is one, the other members are unused.
  Opcode opcode{};
  std::uint32_t immediate = 0;
  std::array<DraftId, 2> operands{};
  TypeId parameter{};  // The type of a lambda's variable, if it is stated.
};
using Drafts = Store<DraftId, Draft>;

struct Inferred {
  TermId term{};      // None if there is a fault.
  unsigned rank = 0;  // The highest among the types that were inferred.
  DraftId fault{};
  std::string message{};
  // The types agree, but one cannot exist, such as an array of 4/32 elements.
  bool is_impossible = false;
};

// `wanted` may be none.
Inferred infer(Terms& terms, const Drafts& drafts, DraftId root, TypeId wanted);

}  // namespace skerry::rise
