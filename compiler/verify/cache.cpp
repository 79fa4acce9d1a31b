#include "compiler/verify/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/uuid/detail/sha1.hpp>
#include <charconv>

#include "compiler/verify/solver.hpp"
#include "support/files.hpp"

namespace skerry::verify {
namespace {

using semantics::Op;

// Change this with the meaning of any `Op`, with the layout of an entry, and with each correction
// of an encoding, whose proofs would otherwise outlive it.
constexpr std::string_view format = "skerry proof 3";

// Writes expressions numbered in the order in which they are met, so that ids do not matter.
class Serializer {
 public:
  explicit Serializer(const ExprGraph& graph) : graph_(graph), numbers_(graph.size(), 0) {}

  void add(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) text_ += static_cast<char>(number | 0x80);
    text_ += static_cast<char>(number);
  }

  void add(ExprId id) {
    add(numbers_[id]);
    if (numbers_[id] != 0) return;
    numbers_[id] = ++count_;
    const semantics::Expr& expr = graph_[id];
    add(static_cast<std::uint64_t>(expr.op));
    add(expr.width);
    if (expr.op != Op::Constant) add(expr.parameter);
    for (unsigned i = 0;
         expr.op == Op::Constant && 64 * i < std::min<unsigned>(expr.width, semantics::max_width);
         ++i)
      add(graph_.value(id).limb[i]);
    for (const ExprId operand : expr.operands()) add(operand);
  }

  void add(const semantics::Query& query) {
    add(query.assumption);
    add(query.goal);
    add(query.facts ? 1 : 0);
    if (query.facts) add(query.facts);
    add(query.chosen.size());
    for (const semantics::Choice& choice : query.chosen) add(choice.variable);
  }

  const std::string& text() const { return text_; }

 private:
  const ExprGraph& graph_;
  Store<ExprId, std::uint32_t> numbers_;
  std::uint32_t count_ = 0;
  std::string text_;
};

std::string entry(const std::string& key, std::string_view flags) {
  return fmt::format("{}\n{}\n", flags, digest(fmt::format("{} {}", key, flags)));
}

}  // namespace

std::string digest(std::string_view text) {
  boost::uuids::detail::sha1 hash;
  hash.process_bytes(text.data(), text.size());
  boost::uuids::detail::sha1::digest_type words;
  hash.get_digest(words);
  return fmt::format("{:08x}", fmt::join(words, ""));
}

std::string fingerprint(const semantics::Expansion& expansion) {
  Serializer out(expansion.graph);
  std::vector<dsl::RuleId> met;
  for (const semantics::Obligation& obligation : expansion.obligations) {
    out.add(obligation.refinement);
    out.add(obligation.converse ? 1 : 0);
    if (obligation.converse) out.add(*obligation.converse);
    out.add(obligation.side_conditions.size());
    for (const semantics::Query& query : obligation.side_conditions) out.add(query);
    // Which obligations share a rule decides which must be shown possible.
    out.add(obligation.rules.size());
    for (const dsl::RuleId rule : obligation.rules) {
      if (std::ranges::count(met, rule) == 0) met.push_back(rule);
      out.add(std::ranges::find(met, rule) - met.begin());
    }
  }
  return digest(fmt::format("{}\n{}\n{}", format, Solver::version(), out.text()));
}

// The directory is made even if nothing is proved, so that a script can rely on it.
Cache::Cache(std::filesystem::path directory) : directory_(std::move(directory)) {
  std::error_code reported_by_store;
  if (!directory_.empty()) std::filesystem::create_directories(directory_, reported_by_store);
}

std::optional<Proof> Cache::load(const std::string& key) const {
  std::error_code error;
  if (directory_.empty() || !std::filesystem::is_regular_file(directory_ / key, error))
    return std::nullopt;
  std::string text;
  try {
    text = read_file(directory_ / key);
  } catch (const Failure&) {
    return std::nullopt;
  }
  const std::string flags = text.substr(0, text.find('\n'));
  const std::size_t space = flags.find(' ');
  if (space == std::string::npos || text != entry(key, flags)) return std::nullopt;
  Proof proof = {flags[0] == '=', {}};
  for (const char flag : flags.substr(1, space - 1)) proof.is_possible.push_back(flag == '1');
  std::from_chars(flags.data() + space + 1, flags.data() + flags.size(), proof.exhausted_budget);
  return proof;
}

void Cache::store(const std::string& key, const Proof& proof) const {
  if (directory_.empty()) return;
  std::string flags = proof.is_equality ? "=" : "<";
  for (const bool flag : proof.is_possible) flags += flag ? '1' : '0';
  flags += fmt::format(" {}", proof.exhausted_budget);
  replace_file(directory_ / key, entry(key, flags));
}

}  // namespace skerry::verify
