// What is known of one program's text, kept up to date while it is edited and reviewed again.
#pragma once

#include <string>
#include <vector>

#include "compiler/lsp/text.hpp"

namespace skerry::lsp {

// From the quickest to the slowest.
enum class Stage : std::uint8_t { Sorts, Types, Proofs };

struct Finding {
  enum class Kind : std::uint8_t { Error, Warning, Unused, Verdict };

  Stage stage = Stage::Sorts;
  Kind kind = Kind::Error;
  Place place;
  Range definition;  // An edit on any of these lines ends the finding.
  std::string message;
  std::string detail{};  // Of a verdict.
  std::vector<std::pair<Place, std::string>> notes{};
  bool is_stale = false;  // It was found before the latest edit, or its proof is still to come.
};

struct Update {
  Stage stage = Stage::Sorts;
  bool ends_stage = false;
  std::vector<Finding> findings{};
};

// For the pipe from the reviewer, which is this same program.
std::string encode(const Update& update);
Update decode(std::string_view bytes);

// Each finding outlives edits elsewhere until a review replaces it, so nothing flickers.
class Board {
 public:
  // The lines of `before` have become those of `after`, which starts on the same line.
  void edit(const Path& path, Range before, Range after);
  void start_review();
  void apply(Update update);

  const std::vector<Finding>& findings() const { return findings_; }
  // What has been edited since all the types were last checked.
  const std::vector<Place>& edited() const { return edited_; }

 private:
  std::vector<Finding> findings_;
  std::vector<Place> edited_;
};

}  // namespace skerry::lsp
