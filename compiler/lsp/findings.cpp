#include "compiler/lsp/findings.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace skerry::lsp {
namespace {

// Calls `io` on each field, so that one list of the fields serves both directions.
void visit_update(auto& update, auto& io) {
  io(update.stage, update.ends_stage);
  io.size(update.findings);
  for (auto& finding : update.findings) {
    io(finding.stage, finding.kind, finding.place.path, finding.place.range, finding.definition,
       finding.message, finding.detail, finding.is_stale);
    io.size(finding.notes);
    for (auto& [place, message] : finding.notes) io(place.path, place.range, message);
  }
}

struct Encoder {
  std::string bytes;

  void put(const auto& plain) { bytes.append(reinterpret_cast<const char*>(&plain), sizeof plain); }
  void put(const Path& path) { put(path.string()); }
  void put(const std::string& text) {
    size(text);
    bytes += text;
  }
  void size(const auto& list) { put(list.size()); }
  void operator()(const auto&... fields) { (put(fields), ...); }
};

struct Decoder {
  std::string_view bytes;

  void take(void* into, std::size_t count) {
    assert(count <= bytes.size());
    std::memcpy(into, bytes.data(), count);
    bytes.remove_prefix(count);
  }
  void get(auto& plain) { take(&plain, sizeof plain); }
  void get(std::string& text) {
    size(text);
    take(text.data(), text.size());
  }
  void get(Path& path) {
    std::string text;
    get(text);
    path = text;
  }
  void size(auto& list) {
    std::size_t count = 0;
    get(count);
    list.resize(count);
  }
  void operator()(auto&... fields) { (get(fields), ...); }
};

}  // namespace

std::string encode(const Update& update) {
  Encoder encoder;
  visit_update(update, encoder);
  return std::move(encoder.bytes);
}

Update decode(std::string_view bytes) {
  Update update;
  Decoder decoder = {bytes};
  visit_update(update, decoder);
  return update;
}

void Board::edit(const Path& path, Range before, Range after) {
  const auto move = [&](Range& range) {
    for (Point* point : {&range.start, &range.end}) {
      if (point->line > before.end.line) point->line += after.end.line - before.end.line;
    }
  };
  std::erase_if(findings_, [&](const Finding& finding) {
    return finding.place.path == path && finding.definition.shares_a_line_with(before);
  });
  for (Finding& finding : findings_) {
    if (finding.place.path != path) continue;
    move(finding.place.range);
    move(finding.definition);
  }
  for (Place& place : edited_) {
    if (place.path == path) move(place.range);
  }
  edited_.push_back({path, after});
}

void Board::start_review() {
  for (Finding& finding : findings_) finding.is_stale = true;
}

void Board::apply(Update update) {
  std::set<Place> renewed;
  for (const Finding& finding : update.findings) {
    if (!finding.is_stale) renewed.insert({finding.place.path, finding.definition});
  }
  std::erase_if(findings_, [&](const Finding& finding) {
    return finding.is_stale && finding.stage == update.stage &&
           (update.ends_stage || renewed.contains({finding.place.path, finding.definition}));
  });
  // The last verdict says more than that a proof is to come.
  std::set<Place> judged;
  for (const Finding& finding : findings_) {
    if (finding.kind == Finding::Kind::Verdict) judged.insert(finding.place);
  }
  for (Finding& finding : update.findings) {
    if (!finding.is_stale || !judged.contains(finding.place))
      findings_.push_back(std::move(finding));
  }
  if (update.stage == Stage::Types && update.ends_stage) edited_.clear();
}

}  // namespace skerry::lsp
