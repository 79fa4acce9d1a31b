// What the tests of `skerry gen --spec-tests` run on. The text between the two markers is pasted
// into their header, inside the namespace `skerry_1`, after the prelude.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <ranges>
#include <string>
#include <vector>

#include "compiler/emit/prelude.hpp"

namespace skerry::prelude {

// BEGIN PASTED
namespace spec {

constexpr U128 ones(unsigned width) { return ~U128{0} >> (128 - width); }

// Where inputs come from, the same ones in each run. First come the combinations of a few extreme
// values, so that each input gets its turn; then those of all the edge values; then random ones.
class Source {
 public:
  explicit Source(std::vector<U128> constants) : constants_(std::move(constants)) {}

  // A number below `count`, which is at least 1.
  std::size_t below(std::size_t count) {
    if (stage_ == Stage::Random) return random_() % count;
    if (next_ == path_.size()) path_.emplace_back(0, count);
    return path_[next_++].first % count;
  }

  // A number of `width` bits, from 1 to 128.
  U128 bits(unsigned width) {
    const std::size_t way = stage_ == Stage::Random ? below(8) : 0;
    if (way <= 2) {
      const std::vector<U128>& values = edges(width);
      return last_ = values[below(values.size())];
    }
    U128 value = random_();
    value = (value << 64 | random_()) & ones(width);
    if (way == 3) value = last_ + below(3) - 1;
    if (way == 4) value >>= below(width);
    if (way == 5) value = ~(value >> below(width));
    return last_ = value & ones(width);
  }

  // Moves on to the next input. Returns false after the last.
  bool advance() {
    constexpr std::size_t stage_length = 65536;
    if (stage_ != Stage::Random && next_ == 0) return false;
    path_.resize(std::exchange(next_, 0));
    while (!path_.empty() && ++path_.back().first >= path_.back().second) path_.pop_back();
    if (++rounds_ < stage_length && (stage_ == Stage::Random || !path_.empty())) return true;
    if (stage_ == Stage::Random) return false;
    stage_ = stage_ == Stage::Extremes ? Stage::Edges : Stage::Random;
    rounds_ = 0;
    path_.clear();
    edges_.clear();
    return true;
  }

 private:
  enum class Stage : std::uint8_t { Extremes, Edges, Random };

  const std::vector<U128>& edges(unsigned width) {
    std::vector<U128>& values = edges_[width];
    if (!values.empty()) return values;
    std::vector<U128> centres = {0, U128{1} << (width - 1)};
    if (stage_ != Stage::Extremes) {
      centres.insert(centres.end(), constants_.begin(), constants_.end());
      for (unsigned i = 0; i < width; ++i)
        centres.insert(centres.end(), {U128{1} << i, ~U128{0} << i});
      for (unsigned i = 0; width <= 8 && i < 256; ++i) centres.push_back(i);
    }
    for (const U128 centre : centres) {
      for (const U128 value : {centre - 1, centre, centre + 1})
        values.push_back(value & ones(width));
    }
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  std::vector<U128> constants_;  // Those that the spec names.
  std::map<unsigned, std::vector<U128>> edges_;
  std::vector<std::pair<std::size_t, std::size_t>> path_;  // Each choice, and how many there are.
  std::size_t next_ = 0;
  std::size_t rounds_ = 0;
  U128 last_ = 0;
  Stage stage_ = Stage::Extremes;
  std::mt19937_64 random_;
};

// The inputs of a call and then its outputs, as a spec sees them and as a failure shows them.
struct Record {
  struct Piece {
    const char* text;  // Null for a number.
    U128 magnitude = 0;
  };

  std::vector<unsigned> cases;  // Each type and variant, which a spec is compiled once for.
  std::vector<U128> words;
  std::vector<Piece> pieces;
  const char* flaw = nullptr;

  bool is(std::initializer_list<unsigned> wanted) const {
    return std::equal(cases.begin(), cases.end(), wanted.begin(), wanted.end());
  }

  void say(const char* text) { pieces.push_back({text}); }

  void add_case(unsigned index, const char* text) {
    cases.push_back(index);
    say(text);
  }

  void add_name(unsigned index, const char* text) {
    words.push_back(index);
    say(text);
  }

  void add_number(U128 value, unsigned width, bool is_signed) {
    words.push_back(value & ones(width));
    const bool is_negative = is_signed && words.back() >> (width - 1) != 0;
    if (is_negative) say("-");
    pieces.push_back({nullptr, (is_negative ? -value : value) & ones(width)});
  }

  void add_stranger() {
    say("?");
    flaw = "which its sort does not have";
  }

  std::string text() const {
    std::string out;
    for (auto [text, rest] : pieces) {
      std::string digits;
      do {
        digits.insert(digits.begin(), static_cast<char>('0' + rest % 10));
      } while ((rest /= 10) != 0);
      out += text != nullptr ? text : digits;
    }
    return out;
  }
};

// What the clauses of a spec say of a record. Before the call, `matches` means that it must
// succeed.
struct Verdict {
  bool is_known = false;
  bool is_required = false;
  bool matches = false;
  bool provides = false;
};

struct Subject {
  const char* file;
  int line;
  std::vector<U128> constants;
  Verdict (*before)(const Record&);
  Verdict (*after)(const Record&);
};

template <class C, class Helper, class T>
concept can_sample = requires(C& ctx, Helper& helper, Source& source) {
  { helper.sample(ctx, std::type_identity<T>(), source) } -> std::convertible_to<T>;
};

template <class C, class Helper, class T>
concept can_model = requires(C& ctx, Helper& helper, const T& value) { helper.model(ctx, value); };

inline void skip(const std::string& reason) { GTEST_SKIP() << reason; }

// One extern's test.
template <class C, class Helper>
class Trial {
 public:
  Trial(C& context, Helper& given, Subject subject)
      : ctx(context), helper(given), source(subject.constants), subject_(std::move(subject)) {}

  C& ctx;
  Helper& helper;
  Source source;
  Record record;

  // Calls `once` for each input, until one fails.
  template <class Once>
  void run(Once once) {
    do {
      record.cases.clear();
      record.words.clear();
      record.pieces.clear();
      ++inputs_;
      attempt(once);
    } while (!has_failed_ && source.advance());
    if (has_failed_) return;
    std::printf("%zu inputs, %zu results checked, %zu at types where the spec has no meaning\n",
                inputs_, checked_, unknown_);
    if (checked_ == 0) skip("no input that was drawn led to a result that could be checked");
  }

  // The record holds the inputs. Returns whether the extern may be called on them.
  bool begin() {
    if (record.flaw != nullptr) return fail(std::string(" has an input ") + record.flaw);
    before_ = subject_.before(record);
    if (!before_.is_known) ++unknown_;
    sizes_ = {record.cases.size(), record.words.size(), record.pieces.size()};
    results_ = 0;
    return before_.is_known && before_.is_required;
  }

  // The record also holds one result, which is judged and then dropped. Returns whether to go on.
  bool judge() {
    if (record.flaw != nullptr) return fail(std::string(", ") + record.flaw);
    const Verdict after = subject_.after(record);
    if (!after.is_known) ++unknown_;
    if (after.is_known && after.is_required) {
      ++checked_;
      if (!after.matches) return fail(", which breaks its 'match'");
      if (!after.provides) return fail(", which breaks its 'provide'");
    }
    record.cases.resize(sizes_[0]);
    record.words.resize(sizes_[1]);
    record.pieces.resize(sizes_[2]);
    constexpr std::size_t most_results = 1024;  // A multi extern need not end by itself.
    return ++results_ < most_results;
  }

  void end() {
    if (results_ == 0 && before_.matches) fail(" failed, though its 'match' holds");
  }

  // Adds the fields of a value's model, which only the helper knows.
  template <class T>
  void add_model(const T& value, std::initializer_list<unsigned> widths) {
    std::vector<U128> fields;
    const auto model = helper.model(ctx, value);
    if constexpr (std::ranges::range<decltype(model)>) {
      for (const auto field : model) fields.push_back(static_cast<U128>(field));
    } else {
      fields.push_back(static_cast<U128>(model));
    }
    if (fields.size() != widths.size()) record.flaw = "whose model has the wrong number of fields";
    record.say("{");
    for (std::size_t i = 0; i < std::min(fields.size(), widths.size()); ++i) {
      if (i > 0) record.say(", ");
      record.add_number(fields[i], widths.begin()[i], false);
    }
    record.say("}");
  }

 private:
  template <class Once>
  void attempt(Once& once) {
#if __cpp_exceptions
    try {
      once();
    } catch (const std::exception& error) {
      fail(std::string(" threw: ") + error.what());
    }
#else
    once();
#endif
  }

  bool fail(const std::string& what) {
    if (!std::exchange(has_failed_, true))
      ADD_FAILURE_AT(subject_.file, subject_.line) << record.text() << what;
    return false;
  }

  Subject subject_;
  Verdict before_;
  std::array<std::size_t, 3> sizes_ = {};
  std::size_t results_ = 0;
  std::size_t inputs_ = 0;
  std::size_t checked_ = 0;
  std::size_t unknown_ = 0;
  bool has_failed_ = false;
};

struct NoHelper {};

class Case : public testing::Test {
 public:
  explicit Case(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

inline void add_test(const char* suite, const char* name, const char* file, int line,
                     const std::function<void()>& body) {
  testing::RegisterTest(suite, name, nullptr, nullptr, file, line,
                        [body]() -> testing::Test* { return new Case(body); });
}

}  // namespace spec
// END PASTED

}  // namespace skerry::prelude
