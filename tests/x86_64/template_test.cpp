#include "isa/lower/template.hpp"

#include <gtest/gtest.h>

#include <array>
#include <stdexcept>

namespace skerry::isa {
namespace {

using Kind = Template::Hole::Kind;

constexpr std::array<Template::Parameter, 3> parameters = {
    {{"x", Kind::Input, 0}, {"symbol", Kind::Symbol, 0}, {"k", Kind::Immediate, 1}}};

TEST(Template, ReadsLinesAndMakesChoices) {
  const Template text(
      "%t:gr32 = ADD<32 32=ri|64=ri32><32 64=!> {x}.low, {k}; block;"
      "{r2} = invariant LOAD %t, {symbol}+{k}, implicit-def $flags",
      parameters, false);
  ASSERT_EQ(text.lines().size(), 3U);
  ASSERT_EQ(text.temporaries().size(), 1U);
  EXPECT_EQ(text.temporaries()[0], "gr32");

  const Template::Line& add = text.lines()[0];
  EXPECT_EQ(add.opcode, "ADDri");
  ASSERT_EQ(add.holes.size(), 3U);
  EXPECT_TRUE(add.holes[0].kind == Kind::Temporary && add.holes[0].operand.is_definition);
  EXPECT_EQ(add.holes[1].operand.name, "low");
  EXPECT_TRUE(text.lines()[1].opcode.empty());

  const Template::Line& load = text.lines()[2];
  EXPECT_TRUE(load.is_invariant);
  ASSERT_EQ(load.holes.size(), 4U);
  EXPECT_TRUE(load.holes[0].kind == Kind::Result && load.holes[0].index == 1);
  EXPECT_EQ(load.holes[2].addend, 1);
  EXPECT_TRUE(load.holes[3].operand.is_implicit && load.holes[3].operand.is_definition);
}

TEST(Template, ReadsRelocationFlags) {
  const Template text("LOAD {symbol}:a&b, {symbol}+{k}:2, %const64:{k}:c, %jump-table:d",
                      parameters, false);
  std::vector<std::string_view> flags;
  for (const Template::Hole& hole : text.lines()[0].holes) flags.push_back(hole.operand.name);
  EXPECT_EQ(flags, (std::vector<std::string_view>{"a&b", "2", "c", "d"}));
  EXPECT_EQ(text.lines()[0].holes[1].addend, 1);
}

TEST(Template, RefusesMistakes) {
  for (const char* text :
       {"", "{r} =", "ADD {y}", "ADD %t", "ADD 1x", "ADD {x}{x}", "ADD 1,,2", "ADD {symbol}+{x}",
        "ADD %const32:{x}", "ADD {symbol}a", "ADD %jump-tables"}) {
    EXPECT_THROW(Template(text, parameters, false), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace skerry::isa
