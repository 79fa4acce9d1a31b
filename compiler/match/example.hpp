// An input that passes some tests, written as a call.
#pragma once

#include <span>
#include <string>

#include "compiler/match/rows.hpp"

namespace skerry::match {

// "(f (Hue.B) _)". Tests that no pattern could state, such as guards, are left out.
std::string example_input(const dsl::Program& program, const Rows& rows,
                          std::span<const Test> tests);

// What a `Case` test compares its binding with, as it is written in rules.
std::string case_label(const dsl::Program& program, const Rows& rows, const Test& test);

}  // namespace skerry::match
