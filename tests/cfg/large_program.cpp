#include "tests/cfg/large_program.hpp"

#include <fmt/format.h>

#include <map>
#include <string>

#include "runtime/ir/parser.hpp"

namespace skerry::testing {
namespace {

// A shape is a row of like units. In a unit's text, {a} stands for its own number and {z} for the
// next one's, and a digit follows to tell its blocks and values apart. The row starts at block 10,
// and block 2 returns its parameter. v0 and v1 are the function's parameters, and v2 and v3 are 0
// and 1.
struct Row {
  std::size_t blocks_per_unit;
  std::string_view unit;
  std::string_view last = "block{a}0(v{a}0: i32):\njump block2(v{a}0)\n";
};

// Two choices: a real one, and one that is constant.
constexpr std::string_view diamonds = R"(block{a}0(v{a}0: i32):
    v{a}1 = band v{a}0, v3
    brif v{a}1, block{a}1, block{a}2(v{a}0)
block{a}1:
    v{a}2 = iadd v{a}0, v1
    jump block{a}2(v{a}2)
block{a}2(v{a}3: i32):
    brif v3, block{a}3, block{z}0(v{a}3)
block{a}3:
    v{a}4 = rotl v{a}3, v3
    jump block{z}0(v{a}4)
)";

// Tests that share one way out. Every other one is constant.
constexpr std::string_view ladder = R"(block{a}0(v{a}0: i32):
    v{a}1 = iadd v{a}0, v1
    brif v{a}1, block{a}1, block2(v{a}0)
block{a}1:
    brif v2, block2(v{a}1), block{z}0(v{a}1)
)";

// `a && b`, as C gives it.
constexpr std::string_view threads = R"(block{a}0(v{a}0: i32):
    v{a}1 = bxor v{a}0, v1
    brif v{a}1, block{a}1, block{a}2(v2)
block{a}1:
    v{a}2 = iadd v{a}0, v0
    jump block{a}2(v{a}2)
block{a}2(v{a}3: i32):
    brif v{a}3, block{z}0(v{a}3), block2(v{a}1)
)";

// Cases of one table. Each seems to fall through to the next, but a constant stops it.
constexpr std::string_view table = R"(block{a}0(v{a}0: i32):
    v{a}1 = iconst.i32 {a}
    v{a}2 = imul v{a}0, v{a}1
    brif v3, block{a}1, block{z}0(v{a}2)
block{a}1:
    store v{a}2, v4
    jump block2(v{a}2)
)";

// A loop of two trips, with an invariant branch.
constexpr std::string_view loops = R"(block{a}0(v{a}0: i32):
    jump block{a}1(v{a}0, v2)
block{a}1(v{a}1: i32, v{a}2: i32):
    brif v0, block{a}2, block{a}3(v{a}1)
block{a}2:
    v{a}3 = imul v{a}1, v1
    jump block{a}3(v{a}3)
block{a}3(v{a}4: i32):
    v{a}5 = iadd v{a}2, v3
    brif v{a}2, block{z}0(v{a}4), block{a}1(v{a}4, v{a}5)
)";

// The ladder closes into one loop.
constexpr std::string_view back_to_the_start = R"(block{a}0(v{a}0: i32):
    v{a}1 = band v{a}0, v3
    v{a}2 = ushr v{a}0, v3
    brif v{a}1, block2(v{a}0), block10(v{a}2)
)";

// Each loop is inside the one before, and uses a value of the outermost. None runs twice.
constexpr std::string_view nest = R"(block{a}0(v{a}0: i32):
    v{a}1 = iconst.i32 {a}
    v{a}2 = imul v10, v{a}1
    v{a}3 = bxor v{a}0, v{a}2
    jump block{z}0(v{a}3)
block{z}1(v{a}4: i32):
    v{a}5 = load.i32 v4
    brif v{a}5, block{a}0(v{a}4), block{a}2
block{a}2:
    v{a}6 = iadd v{a}4, v{a}3
    jump block{a}1(v{a}6)
)";
constexpr std::string_view innermost = R"(block{a}0(v{a}0: i32):
    jump block{a}1(v{a}0)
block11(v5: i32):
    v6 = iadd v5, v{a}0
    jump block2(v6)
)";

constexpr std::string_view calls = R"(block{a}0(v{a}0: i32):
    v{a}1 = call fn0(v{a}0, v1)
    jump block{z}0(v{a}1)
)";
constexpr std::string_view callee = R"(function %step(i32, i32) -> i32 {
block0(v0: i32, v1: i32):
    brif v0, block1, block2
block1:
    v2 = iadd v0, v1
    return v2
block2:
    return v1
})";

// The diamonds end in a cycle with two ways in.
constexpr std::string_view two_ways_in = R"(block{a}0(v{a}0: i32):
    brif v0, block{a}1(v{a}0), block{a}2(v{a}0)
block{a}1(v{a}1: i32):
    v{a}2 = ushr v{a}1, v3
    jump block{a}2(v{a}2)
block{a}2(v{a}3: i32):
    brif v{a}3, block{a}1(v{a}3), block2(v{a}0)
)";

}  // namespace

std::vector<ir::Function> large_program(std::string_view shape, std::size_t blocks) {
  const std::map<std::string_view, Row> rows = {{"diamonds", {4, diamonds}},
                                                {"ladder", {2, ladder}},
                                                {"threads", {3, threads}},
                                                {"table", {2, table}},
                                                {"loops", {4, loops}},
                                                {"exits", {2, ladder, back_to_the_start}},
                                                {"nest", {3, nest, innermost}},
                                                {"calls", {1, calls}},
                                                {"irreducible", {4, diamonds, two_ways_in}}};
  const Row& row = rows.at(shape);
  const std::size_t units = blocks / row.blocks_per_unit;
  std::string text = R"(function %large(i32, i32) -> i32 {
    ss0 = explicit_slot 4
    fn0 = %step(i32, i32) -> i32
block0(v0: i32, v1: i32):
    v2 = iconst.i32 0
    v3 = iconst.i32 1
    v4 = stack_addr.i64 ss0
    store v2, v4
)";
  const auto out = std::back_inserter(text);
  if (shape == "table") {
    text += "br_table v0, block2(v0), [block10(v1)";
    for (std::size_t i = 2; i <= units; ++i) fmt::format_to(out, ", block{}0(v1)", i);
    text += "]\n";
  } else {
    text += "jump block10(v0)\n";
  }
  for (std::size_t i = 1; i <= units + 1; ++i)
    fmt::format_to(out, fmt::runtime(i <= units ? row.unit : row.last), fmt::arg("a", i),
                   fmt::arg("z", i + 1));
  text += "block2(v7: i32):\nreturn v7\n}\n";

  std::vector<ir::Function> program;
  program.push_back(ir::parse_function(text));
  program.push_back(ir::parse_function(callee));
  return program;
}

}  // namespace skerry::testing
