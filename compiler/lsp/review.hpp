// Checks a program and proves its rules, and tells what it finds in the order that an author wants.
#pragma once

#include <set>

#include "compiler/lsp/findings.hpp"
#include "compiler/verify/gate.hpp"
#include "dsl/loader.hpp"

namespace skerry::lsp {

struct Job {
  std::vector<Path> files;
  std::map<Path, std::string> open;  // Only the rules in these are proved.
  std::vector<Place> edited;
};

// The last update of each stage says that it is the last.
void review(const Job& job, const verify::Options& gate,
            const std::function<void(const Update&)>& tell);

}  // namespace skerry::lsp
