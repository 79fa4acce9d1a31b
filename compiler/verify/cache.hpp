// Proofs that have been made, one small file each, named by the hash of what was proved.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compiler/semantics/obligation.hpp"

namespace skerry::verify {

// What is kept of a rule all of whose obligations hold.
struct Proof {
  bool is_equality = true;
  // For each obligation, whether it was shown that its assumption can hold.
  std::vector<bool> is_possible;
  // If not 0, the budget that was too small to decide one of those. A larger one tries again.
  unsigned exhausted_budget = 0;
};

// In hexadecimal.
std::string digest(std::string_view text);

// A hash of every query of the expansion, and of the solver's version. Names, comments and
// positions are no part of it.
std::string fingerprint(const semantics::Expansion& expansion);

class Cache {
 public:
  // An empty path turns the cache off.
  explicit Cache(std::filesystem::path directory);

  // An entry that is damaged, or of another format, is a miss.
  std::optional<Proof> load(const std::string& key) const;
  // Throws `Failure`. Entries appear atomically, so runs may share a directory.
  void store(const std::string& key, const Proof& proof) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace skerry::verify
