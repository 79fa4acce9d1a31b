// Loads and stores that go or move, and those that must stay.
#include <gtest/gtest.h>

#include "runtime/aegraph/insight.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/aegraph/functions.hpp"
#include "tests/cfg/random_program.hpp"

namespace skerry::aegraph {
namespace {

using enum Opcode;
namespace flag = ir::memory_flag;

constexpr std::string_view addresses = R"(
    v10 = stack_addr.i64 ss0
    v11 = stack_addr.i64 ss1
    v12 = symbol_value.i64 gv0
    v13 = symbol_value.i64 gv1
    v14 = symbol_value.i64 gv2
    v15 = symbol_value.i64 gv3
    v16 = uextend.i64 v1
    v17 = iadd v10, v16
    v18 = iadd v13, v16
    v19 = isub v2, v16
    v20 = iadd v13, v19
    v21 = iadd_imm v2, 4
    call fn0(v11)
)";

// Whether a load from `place` takes the value of a store to it, with this between them.
bool forwards(std::string_view place, std::string_view between) {
  return count(optimized(fmt::format("{0}store v0, {1}\n{2}\nv3 = load.i32 {1}\nreturn v3",
                                     addresses, place, between)),
               load) == 0;
}

TEST(Aliases, OneBaseAtDisjointOffsets) {
  EXPECT_TRUE(forwards("v2", "store v1, v2+4"));
  EXPECT_TRUE(forwards("v2", "store v1, v2-4"));
  EXPECT_TRUE(forwards("v2", "store v1, v21"));
  EXPECT_FALSE(forwards("v2", "store v1, v2+3"));
  EXPECT_FALSE(forwards("v2", "store v1, v21-7"));
  EXPECT_FALSE(forwards("v2", "store v1, v16"));
  EXPECT_FALSE(forwards("v2", "call fn0(v16)"));
}

TEST(Aliases, Globals) {
  EXPECT_TRUE(forwards("v12", "store v1, v13"));
  EXPECT_TRUE(forwards("v12", "store v1, v18"));
  EXPECT_TRUE(forwards("v12", "store v1, v11"));
  EXPECT_FALSE(forwards("v13", "store v1, v18"));
  EXPECT_FALSE(forwards("v12", "store v1, v2"));
  EXPECT_FALSE(forwards("v12", "store v1, v14+1")) << "it is declared twice";
  EXPECT_FALSE(forwards("v12", "store v1, v15")) << "it is an alias";
  EXPECT_FALSE(forwards("v12", "store v1, v20")) << "a difference may lead anywhere";
}

TEST(Aliases, Slots) {
  EXPECT_TRUE(forwards("v10", "store v1, v16\ncall fn0(v2)"));
  EXPECT_TRUE(forwards("v11", "store v1, v17\nstore v1, v2"));
  EXPECT_FALSE(forwards("v10", "store v1, v17"));
  EXPECT_FALSE(forwards("v11", "store v1, v16"));
  EXPECT_FALSE(forwards("v11", "call fn0(v2)"));
  EXPECT_FALSE(forwards("v10", "store v17, v2\ncall fn0(v2)")) << "its address was stored";
  EXPECT_FALSE(forwards("v10", "jump block1(v10)\nblock1(v4: i64):\ncall fn0(v4)"));
}

TEST(Aliases, TagsAndFields) {
  const auto loads = [](std::string_view first, std::string_view second) {
    return count(optimized(fmt::format("{0}store {1} v0, v2\nstore {2} v1, v16\n"
                                       "v3 = load.i32 {1} v2\nreturn v3",
                                       addresses, first, second)),
                 load);
  };
  EXPECT_EQ(loads("tag1", "tag2"), 0);
  EXPECT_EQ(loads("tag1 field1", "tag1 field65535"), 0);
  EXPECT_EQ(loads("tag1 field1", "tag1"), 1);
  EXPECT_EQ(loads("tag1", ""), 1);
  const std::string text = ir::print(parsed("store notrap tag255 field7 v0, v2\nreturn v0"));
  EXPECT_NE(text.find("store notrap tag255 field7 v0, v2"), std::string::npos);
  EXPECT_EQ(ir::print(ir::parse_function(text)), text);
}

TEST(Forwarding, FollowsEachPathAndNoOther) {
  const auto diamond = [](std::string_view arm, std::string_view end) {
    return forwards("v2",
                    fmt::format("brif v1, block1, block2\nblock1:\n{}\n{}\nblock2:", arm, end));
  };
  EXPECT_TRUE(diamond("store v1, v2+4", "jump block2"));
  EXPECT_TRUE(diamond("call fn0(v2)", "return v1"));
  EXPECT_TRUE(diamond("store v1, v21", "brif v0, block1, block2"));
  EXPECT_FALSE(diamond("store v1, v2", "jump block2"));
  EXPECT_FALSE(diamond("store v1, v16", "brif v0, block1, block2"));
}

TEST(Volatile, AccessesAreNeverMergedOrDropped) {
  const ir::Function function = optimized(R"(
    v5 = stack_addr.i64 ss0
    store notrap volatile v0, v5
    store notrap volatile v0, v5
    jump block1
block1:
    v3 = load.i32 notrap volatile v5
    v4 = load.i32 notrap volatile v5
    brif v1, block1, block2
block2:
    return v0)");
  EXPECT_EQ(count(function, store), 2);
  EXPECT_EQ(depths(function, load), (Depths{1, 1}));
}

TEST(DeadStores, GoUnlessSomethingCanSeeThem) {
  const auto stores = [](std::string_view body) {
    return count(optimized(fmt::format("{}v3 = iconst.i32 0\n{}", addresses, body)), store);
  };
  const auto twice = [&](std::string_view between) {
    return stores(fmt::format("store notrap v0, v2\n{}\nstore notrap v1, v2\nreturn v4", between));
  };
  EXPECT_EQ(twice("v4 = load.i32 notrap v2+4"), 1);
  EXPECT_EQ(twice("v4 = load.i32 notrap v16"), 2);
  EXPECT_EQ(twice("v4 = udiv v0, v1"), 2) << "memory can be seen after a trap";
  EXPECT_EQ(twice("v4 = iconst.i32 0\ncall fn0(v2)"), 2);
  EXPECT_EQ(stores("store notrap v0, v2\nistore16 notrap v1, v2\nreturn v0"), 1);
  EXPECT_EQ(stores("v4 = load.i32 v2\nstore notrap v4, v2\nreturn v0"), 0);
  EXPECT_EQ(stores("store tag1 v0, v2\nstore tag2 v1, v16\nstore notrap tag1 v0, v2\nreturn v0"), 3)
      << "the second may have put another kind of value there";
  EXPECT_EQ(stores("store notrap v0, v11\nreturn v0"), 0);
  EXPECT_EQ(stores("store notrap v0, v12\nreturn v0"), 1);
  EXPECT_EQ(stores("store notrap v0, v17\njump block1\nblock1:\ncall fn0(v2)\nreturn v0"), 0);
}

TEST(InvariantLoads, LeaveALoopOnlyIfThatIsSafe) {
  const auto depth = [](std::string_view head, std::string_view access, std::string_view tail) {
    return depths(optimized(fmt::format(R"({}
    jump block1(v0)
block1(v3: i32):
    {}
    v4 = load.i32 {}
    {}
    v5 = isub v3, v4
    brif v5, block1(v5), block9
block9:
    return v3)",
                                        addresses, head, access, tail)),
                  load)
        .at(0);
  };
  const std::string_view test = "brif v3, block2, block9\nblock2:";
  EXPECT_EQ(depth("", "notrap v2", "store v3, v2+4"), 0);
  EXPECT_EQ(depth("", "notrap v2", "store v3, v16"), 1);
  EXPECT_EQ(depth("", "notrap v2", "call fn0(v2)"), 1);
  EXPECT_EQ(depth("", "v2", ""), 1);
  EXPECT_EQ(depth(test, "notrap v2", ""), 1);
  EXPECT_EQ(depth("trapz v3, user1", "notrap v2", ""), 1);
  EXPECT_EQ(depth(test, "notrap can_move v2", ""), 0);
  EXPECT_EQ(depth(test, "notrap v10+12", "call fn0(v2)"), 0);
  EXPECT_EQ(depth(test, "notrap v10+13", ""), 1) << "it is not within its slot";
}

// Adds accesses of every width and byte order to each block of a random function, whose hash in
// slot 0 sees what they load.
class Scatterer {
 public:
  Scatterer(testing::Random& random, ir::Function& function, bool lies)
      : random_(random), function_(function), lies_(lies) {}

  void run() {
    const ir::SignatureId signature = function_.signatures.add({{{Type::I64}}, {}});
    function_.callees.add({{"scribble"}, signature});
    const cfg::Analysis flow = cfg::analyze(function_);
    for (const BlockId block : flow.dominators.subtree(ir::Function::entry)) {
      block_ = block;
      std::vector<ValueId> code = std::exchange(function_.blocks[block].instructions, {});
      if (block == ir::Function::entry) make_pointers();
      values_.resize(2);
      for (const ValueId parameter : function_.blocks[block].parameters)
        values_.push_back(parameter);
      for (std::size_t left = random_.below(7); left > 0; --left) access();
      std::ranges::copy(code, std::back_inserter(function_.blocks[block].instructions));
    }
  }

 private:
  struct Pointer {
    ValueId value;
    Immediate promises = 0;
  };

  ValueId add(Opcode opcode, Type type, std::initializer_list<ValueId> operands,
              std::initializer_list<Immediate> immediates = {}) {
    return function_.append(block_, opcode, type, operands, immediates);
  }
  ValueId number(Immediate bits) { return add(iconst, Type::I64, {}, {bits}); }
  ValueId sum(ValueId x, ValueId y) { return add(iadd, Type::I64, {x, y}); }
  ValueId slot() {
    return add(stack_addr, Type::I64, {}, {function_.slots.add({64, 16}).index(), 0});
  }

  // Each has 32 bytes after it, but the last, which may be null.
  void make_pointers() {
    const ir::Values given = function_.blocks[block_].parameters;
    values_ = {add(uextend, Type::I64, {given[1]}), add(sextend, Type::I128, {given[0]})};
    const auto bits = [&](Immediate mask) {
      return add(band, Type::I64, {values_[0], number(mask)});
    };
    const auto either = [&](Immediate mask, ValueId x, ValueId y) {
      return add(select, Type::I64, {bits(mask), x, y});
    };
    const ValueId own = slot();
    const ValueId first = slot();
    const ValueId second = slot();
    const ValueId typed = slot();
    shared_ = either(1, first, second);
    pointers_ = {{own},
                 {sum(own, number(4))},
                 {sum(own, bits(12))},
                 {first},
                 {sum(bits(6), second)},
                 {shared_},
                 {sum(shared_, number(8))},
                 {either(2, typed, slot()), 1 << flag::tag_shift},
                 {sum(typed, number(lies_ ? 0 : 32)), 2 << flag::tag_shift},
                 {either(0x35, first, number(0))}};
    favorite_ = random_.below(pointers_.size() - 1);
  }

  void observe(ValueId value) {
    if (ir::is_float(function_.type(value)))
      value = add(bitcast, function_.type(value) == Type::F32 ? Type::I32 : Type::I64, {value});
    if (function_.type(value) == Type::I128) {
      const ValueId halves = add(isplit, Type::I64, {value});
      value = add(isub, Type::I64, {halves, ir::Function::result(halves, 1)});
    }
    if (function_.type(value) != Type::I64) value = add(uextend, Type::I64, {value});
    const ValueId hash = add(stack_addr, Type::I64, {}, {0, 0});
    const ValueId mixed = sum(add(load, Type::I64, {hash}, {flag::notrap, 0}), value);
    values_.push_back(add(imul, Type::I64, {mixed, number(0x9e3779b97f4a7c15)}));
    add(store, Type::None, {values_.back(), hash}, {flag::notrap, 0});
  }

  void access() {
    if (random_.one_in(16)) {
      add(call, Type::None, {shared_}, {0});
      return;
    }
    const Pointer pointer =
        pointers_[random_.one_in(2) ? favorite_ : random_.below(pointers_.size())];
    if (pointer.value == pointers_.back().value) add(trapz, Type::None, {pointer.value}, {1});
    const Immediate offset = random_.one_in(4) ? random_.below(17) : 4 * random_.below(3);
    const Immediate flags = pointer.promises | (random_.one_in(8) ? 0 : flag::notrap) |
                            (random_.one_in(16) ? flag::is_volatile : 0) |
                            (random_.one_in(favorite_ % 2 == 0 ? 16 : 1) ? flag::big : 0);
    if (random_.one_in(2)) {
      const ValueId value = random_.pick(values_);
      const bool is_narrowed = function_.type(value) == Type::I64 && random_.one_in(2);
      add(is_narrowed ? random_.pick(std::array{istore8, istore16, istore32}) : store, Type::None,
          {value, pointer.value}, {flags, offset});
      return;
    }
    const Opcode opcode =
        random_.one_in(3)
            ? random_.pick(std::array{uload8, sload8, uload16, sload16, uload32, sload32})
            : load;
    const ValueId value =
        add(opcode, random_.pick(info(opcode).signatures).type, {pointer.value}, {flags, offset});
    observe(value);
    values_.push_back(value);
    if (opcode == load && random_.one_in(8))
      add(store, Type::None, {value, pointer.value}, {flags, offset});
  }

  testing::Random& random_;
  ir::Function& function_;
  bool lies_;  // Accesses with different tags overlap.
  BlockId block_;
  std::vector<Pointer> pointers_;
  std::size_t favorite_ = 0;
  ValueId shared_;
  std::vector<ValueId> values_;
};

std::string first_difference(std::size_t functions, bool lies, Insight& insight,
                             testing::Comparison& comparison) {
  const std::array callees = {ir::parse_function(R"(function %scribble(i64) {
block0(v0: i64):
    v1 = load.i64 v0+2
    v2 = bnot v1
    store v2, v0+5
    return
})")};
  for (std::size_t seed = 0; seed < functions; ++seed) {
    testing::Random random(seed);
    ir::Function before = testing::random_function(
        random, "f", {.blocks = 1 + seed % 11, .may_be_irreducible = seed % 5 == 0});
    Scatterer(random, before, lies).run();
    ir::expect_valid(before, "the generator");
    ir::Function after = optimize(before, {.insight = &insight});
    if (seed % 2 == 0) after = optimize(after, {.insight = &insight});
    ir::expect_valid(after, "the ægraph");
    const std::string text = comparison.differences(random, before, after, callees);
    if (!text.empty()) return fmt::format("seed {}: {}", seed, text);
  }
  return "";
}

TEST(RandomAccesses, ComputeWhatTheyDid) {
  Insight insight;
  testing::Comparison comparison;
  EXPECT_EQ(first_difference(6000, false, insight, comparison), "");
  for (const char* name : {"redundant_load", "redundant_store", "dead_store", "invariant_load"}) {
    fmt::print("{} {}, ", insight.firings[name], name);
    EXPECT_GT(insight.firings[name], 200) << name;
  }
  fmt::print("{} runs returned, {} trapped, {} said nothing\n", comparison.returned,
             comparison.trapped, comparison.endless);
  EXPECT_GT(comparison.returned, comparison.trapped + comparison.endless);
}

TEST(RandomAccesses, ExposeAFalsePromise) {
  Insight insight;
  testing::Comparison comparison;
  EXPECT_NE(first_difference(2000, true, insight, comparison), "");
}

}  // namespace
}  // namespace skerry::aegraph
