// Unification, with one addition. `split` and `join` say that a length is the product of two
// others, and such an equation waits until two of its three lengths are known.
#include "runtime/rise/inference.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::rise {
namespace {

using Kind = Type::Kind;
using SlotId = Id<struct SlotTag>;

// A type that may have unknown parts, which are of the kind `Any`.
struct Slot {
  Kind kind = Kind::Any;
  SlotId first{};
  SlotId second{};
  TypeId known{};  // If there is one, the parts are made only when they are needed.
  SlotId same_as{};
};

class Inference {
 public:
  Inference(Terms& terms, const Drafts& drafts) : terms_(terms), drafts_(drafts) {
    slots_.reserve(256);
  }

  Inferred run(DraftId root, TypeId wanted) {
    const SlotId type = constrain(root);
    if (wanted) require(known(wanted), type, root);
    while (!out_.fault &&
           std::erase_if(products_, [&](const Product& p) { return solve(p); }) > 0) {
    }
    const TermId term = build(root);
    if (!out_.fault) out_.term = term;
    return std::move(out_);
  }

 private:
  struct Product {
    SlotId count;
    SlotId each;
    SlotId total;
    DraftId draft;
  };

  // Types can double at each step, so their traversals share a budget.
  static constexpr std::size_t max_steps = 2'000'000;

  SlotId fresh() { return slots_.add({}); }
  SlotId known(TypeId type) { return slots_.add({.kind = terms_[type].kind, .known = type}); }
  SlotId array(SlotId length, SlotId of) { return slots_.add({Kind::Array, length, of}); }
  SlotId pair(SlotId first, SlotId second) { return slots_.add({Kind::Pair, first, second}); }
  SlotId function(SlotId result) { return result; }
  template <class... Rest>
  SlotId function(SlotId parameter, Rest... rest) {
    const SlotId result = function(rest...);
    return slots_.add({Kind::Function, parameter, result});
  }

  SlotId find(SlotId id) const {
    while (slots_[id].same_as) id = slots_[id].same_as;
    return id;
  }

  Slot with_parts(SlotId id) {
    Slot slot = slots_[id];
    if (!slot.known || slot.first) return slot;
    const Type type = terms_[slot.known];
    if (type.first) slot.first = known(type.first);
    if (type.second) slot.second = known(type.second);
    return slots_[id] = slot;
  }

  bool occurs(SlotId unknown, SlotId id) {
    if (!id) return false;
    const Slot slot = slots_[id = find(id)];
    if (id == unknown || ++steps_ > max_steps) return true;
    return !slot.known && (occurs(unknown, slot.first) || occurs(unknown, slot.second));
  }

  bool unify(SlotId a, SlotId b) {
    if (!a || (a = find(a)) == (b = find(b))) return true;
    if (slots_[b].kind == Kind::Any) std::swap(a, b);
    if (slots_[a].kind == Kind::Any) {
      if (occurs(a, b)) return false;
      slots_[a].same_as = b;
      return true;
    }
    if (slots_[a].known && slots_[b].known) return slots_[a].known == slots_[b].known;
    if (slots_[a].kind != slots_[b].kind || ++steps_ > max_steps) return false;
    const Slot left = with_parts(a);
    const Slot right = with_parts(b);
    return unify(left.first, right.first) && unify(left.second, right.second);
  }

  // With holes for what is unknown.
  TypeId outline(SlotId id, unsigned depth = 0) {
    if (!id) return {};
    const Slot slot = slots_[find(id)];
    if (slot.known) return slot.known;
    if (depth > 8) return terms_.add_type({});
    return terms_.add_type(
        {slot.kind, outline(slot.first, depth + 1), outline(slot.second, depth + 1)});
  }

  void fail(DraftId draft, std::string message, bool is_impossible = false) {
    if (out_.fault) return;
    if (steps_ > max_steps) message = "the types here are too large";
    out_ = {{}, 0, draft, std::move(message), is_impossible};
  }

  void require(SlotId wanted, SlotId given, DraftId draft) {
    if (out_.fault || unify(wanted, given)) return;
    fail(draft, fmt::format("expected {}, found {}", terms_.text(outline(wanted)),
                            terms_.text(outline(given))));
  }

  SlotId signature(DraftId id) {
    const SlotId s = fresh();
    const SlotId t = fresh();
    const SlotId m = fresh();
    const SlotId n = fresh();
    switch (drafts_[id].opcode) {
      using enum Opcode;
      case add:
      case mul: return function(t, t, t);
      case fst: return function(pair(s, t), s);
      case snd: return function(pair(s, t), t);
      case map:
      case map_par: return function(function(s, t), array(n, s), array(n, t));
      case reduce: return function(function(t, t, t), t, array(n, t), t);
      case fold:
      case fold_unroll: return function(function(t, s, t), t, array(n, s), t);
      case generate: return function(function(slots_.add({Kind::Index, n}), t), array(n, t));
      case zip: return function(array(n, s), array(n, t), array(n, pair(s, t)));
      case unzip: return function(array(n, pair(s, t)), pair(array(n, s), array(n, t)));
      case transpose: return function(array(m, array(n, t)), array(n, array(m, t)));
      case split:
      case as_vector:
      case join:
      case as_scalar: return regrouping(id, t);
      case bind: return function(s, function(s, t), t);
      case to_mem: return function(t, t);
      default: return t;  // A literal.
    }
  }

  SlotId regrouping(DraftId id, SlotId element) {
    const Opcode opcode = drafts_[id].opcode;
    const bool divides = opcode == Opcode::split || opcode == Opcode::as_vector;
    const SlotId each = divides ? known(terms_.add_length({drafts_[id].immediate})) : fresh();
    const Product product = products_.emplace_back(Product{fresh(), each, fresh(), id});
    const Kind group =
        opcode == Opcode::split || opcode == Opcode::join ? Kind::Array : Kind::Vector;
    const SlotId groups = array(product.count, slots_.add({group, each, element}));
    const SlotId flat = array(product.total, element);
    return divides ? function(flat, groups) : function(groups, flat);
  }

  // Notes the type of each node in `types_`, in the order in which `build` visits them.
  SlotId constrain(DraftId id) {
    const Draft& draft = drafts_[id];
    if (draft.term) return known(terms_[draft.term].type);
    SlotId type;
    if (draft.opcode == Opcode::var) {
      const bool is_bound = draft.immediate < binders_.size();
      type = is_bound ? binders_[binders_.size() - 1 - draft.immediate] : fresh();
    } else if (draft.opcode == Opcode::lam) {
      binders_.push_back(draft.parameter ? known(draft.parameter) : fresh());
      const SlotId result = constrain(draft.operands[0]);
      type = function(binders_.back(), result);
      binders_.pop_back();
    } else if (draft.opcode == Opcode::app) {
      const SlotId callee = constrain(draft.operands[0]);
      const SlotId argument = constrain(draft.operands[1]);
      const SlotId parameter = fresh();
      type = fresh();
      require(function(parameter, type), callee, draft.operands[0]);
      require(parameter, argument, draft.operands[1]);
    } else {
      type = signature(id);
    }
    types_.push_back(type);
    return type;
  }

  std::optional<Length> length(SlotId id) const {
    const TypeId type = slots_[find(id)].known;
    return type ? std::optional(terms_[type].length) : std::nullopt;
  }

  bool solve(const Product& product) {
    const std::optional<Length> count = length(product.count);
    const std::optional<Length> each = length(product.each);
    const std::optional<Length> total = length(product.total);
    if (int{count.has_value()} + int{each.has_value()} + int{total.has_value()} < 2) return false;
    const SlotId rest = !count ? product.count : !each ? product.each : product.total;
    const std::optional<Length> value =
        count && each ? count->times(*each) : total->over(count ? *count : *each);
    if (!value) {
      fail(product.draft, "this makes a length too large", true);
    } else if (value->is_constant() && value->denominator != 1) {
      fail(product.draft, "this does not divide the length of its array", true);
    } else {
      require(rest, known(terms_.add_length(*value)), product.draft);
    }
    return true;
  }

  TypeId resolve(SlotId id, DraftId draft) {
    if (!id || out_.fault) return {};
    const Slot slot = slots_[id = find(id)];
    if (slot.known) return slot.known;
    if (slot.kind == Kind::Any) fail(draft, "nothing decides the type of this");
    const Type type = {slot.kind, resolve(slot.first, draft), resolve(slot.second, draft)};
    if (out_.fault) return {};
    const auto is_function = [&](TypeId part) { return part && !terms_.is_data(part); };
    if (type.kind != Kind::Function && (is_function(type.first) || is_function(type.second)))
      fail(draft, "an array or a pair cannot hold a function");
    if (type.kind == Kind::Vector && terms_.rank(type.second) > 0)
      fail(draft, "a vector cannot hold an array");
    return slots_[id].known = terms_.add_type(type);
  }

  void check_operand_type(const Term& term, DraftId id) {
    using enum Opcode;
    if (term.opcode == add || term.opcode == mul || term.opcode == lit) {
      const TypeId number = term.opcode == lit ? term.type : terms_[term.type].first;
      const TypeId lane = terms_[number].kind == Kind::Vector ? terms_[number].second : number;
      if (terms_[lane].kind != Kind::F32)
        fail(id, fmt::format("expected f32 or a vector of them, found {}", terms_.text(number)));
    }
    const bool is_fold = term.opcode == fold || term.opcode == fold_unroll;
    const TypeId stored = term.opcode == to_mem ? terms_[term.type].first
                          : is_fold             ? terms_[terms_[term.type].second].first
                                                : TypeId();
    if (stored && !terms_.is_data(stored)) fail(id, "this would store a function");
  }

  TermId build(DraftId id) {
    const Draft& draft = drafts_[id];
    if (draft.term || out_.fault) return draft.term;
    Term term = {draft.opcode, draft.immediate, {}};
    for (std::size_t i = 0; i < arity(draft.opcode); ++i)
      term.operands[i] = build(draft.operands[i]);
    term.type = resolve(types_[built_++], id);
    if (out_.fault) return {};
    check_operand_type(term, id);
    out_.rank = std::max(out_.rank, terms_.rank(term.type));
    return terms_.add(term);
  }

  Terms& terms_;
  const Drafts& drafts_;
  Store<SlotId, Slot> slots_;
  std::vector<SlotId> binders_;
  std::vector<SlotId> types_;
  std::vector<Product> products_;
  std::size_t built_ = 0;
  std::size_t steps_ = 0;
  Inferred out_;
};

}  // namespace

Inferred infer(Terms& terms, const Drafts& drafts, DraftId root, TypeId wanted) {
  return Inference(terms, drafts).run(root, wanted);
}

}  // namespace skerry::rise
