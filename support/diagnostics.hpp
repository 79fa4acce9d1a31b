// Diagnostics are collected as data, and rendered afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/source.hpp"

namespace skerry {

enum class Severity : std::uint8_t { Error, Warning };

struct Diagnostic {
  struct Note {
    Location location;
    std::string message;
  };

  Severity severity = Severity::Error;
  Location location;
  std::string message;
  std::string detail;  // Whole lines, printed under the source line.
  std::vector<Note> notes;
  bool is_minor = false;  // If there are too many warnings to show, these are left out first.

  Diagnostic& note(Location at, std::string text) {
    notes.push_back({at, std::move(text)});
    return *this;
  }
};

// A user's mistake that ends one piece of work, such as one definition. Whoever starts that work
// catches it, reports it and goes on to the next.
struct Mistake {
  Location location;
  std::string message;
};

class Diagnostics {
 public:
  // The reference is valid until the next diagnostic is added.
  Diagnostic& error(Location location, std::string message);
  Diagnostic& warning(Location location, std::string message);
  Diagnostic& report(const Mistake& mistake) { return error(mistake.location, mistake.message); }

  bool has_errors() const { return errors_ > 0; }
  const std::vector<Diagnostic>& all() const { return list_; }

  // In source order and without repeats, each as `FILE:LINE:COL: error:` over its source line.
  std::string render(const Sources& sources) const;

 private:
  std::vector<Diagnostic> list_;
  std::size_t errors_ = 0;
};

// Chooses, among the names offered, the one that `wrong` is most likely a misspelling of.
class Suggestion {
 public:
  explicit Suggestion(std::string_view wrong);
  void offer(std::string_view name);
  // "; did you mean 'name'?", or nothing.
  std::string text() const;

 private:
  std::string_view wrong_;
  std::string best_;
  std::size_t distance_;
};

}  // namespace skerry
