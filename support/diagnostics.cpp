#include "support/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>

#include "support/terminal.hpp"

namespace skerry {
namespace {

constexpr std::size_t max_shown = 100;

// Insertions, deletions, replacements and swaps of neighbours. Case is ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) ==
           std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({old[j + 1] + 1, row[j] + 1, old[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Diagnostic& Diagnostics::error(Location location, std::string message) {
  ++errors_;
  return list_.emplace_back(Diagnostic{Severity::Error, location, std::move(message), {}, {}});
}

Diagnostic& Diagnostics::warning(Location location, std::string message) {
  return list_.emplace_back(Diagnostic{Severity::Warning, location, std::move(message), {}, {}});
}

std::string Diagnostics::render(const Sources& sources) const {
  std::vector<const Diagnostic*> order;
  order.reserve(list_.size());
  for (const Diagnostic& diagnostic : list_) order.push_back(&diagnostic);
  const auto key = [](const Diagnostic* d) { return std::tie(d->location, d->message); };
  std::ranges::stable_sort(order, {}, key);
  order.erase(std::ranges::unique(order, {}, key).begin(), order.end());

  std::string out;
  std::size_t errors = 0;
  std::size_t warnings = 0;
  std::size_t minors = std::ranges::count_if(order, [](const Diagnostic* d) {
    return d->severity == Severity::Warning && !d->is_minor;
  });  // They are counted as if they came after the others.
  for (const Diagnostic* diagnostic : order) {
    const bool is_error = diagnostic->severity == Severity::Error;
    if (++(is_error ? errors : diagnostic->is_minor ? minors : warnings) > max_shown) continue;
    out += quote_source(sources, diagnostic->location, is_error ? "error" : "warning",
                        diagnostic->message);
    out += diagnostic->detail;
    for (const Diagnostic::Note& note : diagnostic->notes) {
      out += quote_source(sources, note.location, "note", note.message);
    }
  }
  if (errors > max_shown) out += fmt::format("{} more errors not shown\n", errors - max_shown);
  if (minors > max_shown) out += fmt::format("{} more warnings not shown\n", minors - max_shown);
  return out;
}

Suggestion::Suggestion(std::string_view wrong)
    : wrong_(wrong), distance_(std::min<std::size_t>((wrong.size() + 1) / 3, 3)) {}

void Suggestion::offer(std::string_view name) {
  constexpr std::size_t longest = 64;
  if (name.size() > longest || name.size() > wrong_.size() + distance_ ||
      wrong_.size() > name.size() + distance_) {
    return;
  }
  const std::size_t distance = edit_distance(wrong_, name);
  // Ties go by spelling, so that the order of the offers does not matter.
  if (distance < distance_ || (distance == distance_ && (best_.empty() || name < best_))) {
    distance_ = distance;
    best_ = name;
  }
}

std::string Suggestion::text() const {
  return best_.empty() ? "" : fmt::format("; did you mean '{}'?", best_);
}

}  // namespace skerry
