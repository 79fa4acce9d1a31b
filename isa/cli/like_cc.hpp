// `skerry-cc` with no command, which takes the flags of `cc`.
#pragma once

#include <functional>
#include <span>

#include "isa/cli/arguments.hpp"

namespace skerry::cc {

// Whether the first word is a flag or a file, and so neither a command nor a misspelt one.
bool is_like_cc(std::span<char*> words);

// Hands each source file to `compile`, and links. Throws `Failure` or `Rejection`.
void act_like_cc(std::span<char*> words, const std::function<void(const Arguments&)>& compile);

}  // namespace skerry::cc
