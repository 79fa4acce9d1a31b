// A file: its functions, and then the run lines in its comments.
#include "runtime/ir/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "runtime/ir/draft.hpp"
#include "runtime/ir/spelling.hpp"

namespace skerry::ir {
namespace {

class FileReader {
 public:
  FileReader(const Sources& sources, FileId file, Diagnostics& diagnostics, bool is_big_endian)
      : text_(sources.text(file)),
        file_(file),
        diagnostics_(diagnostics),
        is_big_endian_(is_big_endian) {}

  ClifFile read() {
    Scanner in(text_, range(0, text_.size()));
    while (!in.at_end()) item(in);
    for (std::size_t at = text_.find(';'); at != std::string_view::npos;) {
      const std::size_t end = std::min(text_.find_first_of("\r\n", at), text_.size());
      const std::size_t start = std::min(text_.find_first_not_of(';', at), end);
      try {
        comment(range(start, end));
      } catch (const Mistake& mistake) {
        diagnostics_.report(mistake);
      }
      at = text_.find(';', end);
    }
    return std::move(out_);
  }

 private:
  // A function in the text, whatever became of it.
  struct Entry {
    std::uint32_t offset = 0;
    std::string name;
    std::optional<std::size_t> index;
    bool has_own_lines = false;  // Below it, and before the next function.
  };

  Location range(std::size_t start, std::size_t end) const {
    return {file_, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start)};
  }

  void item(Scanner& in) {
    // These address Cranelift's own test driver.
    if (const bool is_test = in.accept("test");
        is_test || in.accept("set") || in.accept("target") || in.accept("feature")) {
      if (is_test && in.on_same_line() && in.accept("run")) is_run_test_ = true;
      in.skip_line();
      return;
    }
    const Location start = in.here();
    Draft draft;
    std::optional<std::size_t> index;
    try {
      if (!in.accept("function")) throw Mistake{start, "expected 'function'"};
      read_function(in, draft);
      out_.functions.push_back(resolve(draft, is_big_endian_));
      index = out_.functions.size() - 1;
    } catch (const Mistake& mistake) {
      diagnostics_.report(mistake);
    } catch (const Lacking& lacking) {
      out_.omissions.push_back({draft.function.name, lacking.location, lacking.reason});
    }
    if (!index) in.resume_at(start, "function");
    by_name_.emplace(draft.function.name, entries_.size());
    entries_.push_back({start.offset, draft.function.name, index});
  }

  void comment(Location location) {
    Scanner in(text_, location);
    const Location start = in.here();
    const bool prints = in.accept("print");
    if (!prints && !in.accept("run")) return;
    const bool is_bare = !prints && in.at_end();
    if (!is_bare && !in.sees(":") && (prints || !in.sees("%"))) return;  // Prose.
    if (!is_bare) in.expect(":");
    const Entry& entry = subject(in, start, is_bare);
    if (!entry.index) {
      if (!prints) ++out_.omitted_runs;
      return;
    }
    const Signature& signature = out_.functions[*entry.index].signature;
    RunLine line = {.location = start, .function = *entry.index};
    if (prints) line.kind = RunLine::Kind::Print;
    if (is_bare) {
      if (!signature.parameters.empty() || signature.results.size() != 1)
        throw Mistake{start, "a bare 'run' needs a function with no parameter and one result"};
      line.expected = {0};
      line.kind = RunLine::Kind::Unequal;
    } else {
      invocation(in, signature, line);
    }
    line.location = in.since(start);
    out_.runs.push_back(std::move(line));
  }

  // The function above the line, unless the line names another.
  const Entry& subject(Scanner& in, Location line, bool is_bare) {
    const auto below = std::ranges::upper_bound(entries_, line.offset, {}, &Entry::offset);
    Entry* above = below == entries_.begin() ? nullptr : &below[-1];
    if (is_bare && above == nullptr) throw Mistake{line, "a bare 'run' must follow a function"};
    if (is_bare) return *above;
    const Location start = in.here();
    const std::string name = in.symbol();
    if (above != nullptr && above->name == name) {
      above->has_own_lines = true;
      return *above;
    }
    const auto found = by_name_.find(name);
    if (found == by_name_.end())
      throw Mistake{in.since(start), fmt::format("there is no function {}", symbol_text(name))};
    const Entry& named = entries_[found->second];
    if (above == nullptr || !is_run_test_ || !named.has_own_lines) return named;
    // Cranelift's `test run` ignores the name, so its files have lines that were copied from
    // another function and never renamed.
    diagnostics_.warning(in.since(start),
                         fmt::format("under 'test run', this line tests {}, the function above it",
                                     symbol_text(above->name)));
    return *above;
  }

  static std::vector<U128> values(Scanner& in, std::span<const AbiParameter> parameters) {
    std::vector<U128> list;
    for (const AbiParameter& parameter : parameters) {
      if (!list.empty() && !in.accept(","))
        in.expected(fmt::format("{} values, with commas between them", parameters.size()));
      list.push_back(in.literal(parameter.type));
    }
    if (in.sees(",")) in.expected(fmt::format("no more values than {}", parameters.size()));
    return list;
  }

  static void invocation(Scanner& in, const Signature& signature, RunLine& line) {
    in.expect("(");
    line.arguments = values(in, signature.parameters);
    in.expect(")");
    if (line.kind != RunLine::Kind::Print && !(signature.results.empty() && in.at_end())) {
      if (in.accept("!=")) {
        line.kind = RunLine::Kind::Unequal;
      } else if (!in.accept("==")) {
        in.expected("'==' or '!='");
      }
      const bool is_list = in.accept("[");
      line.expected = values(in, signature.results);
      if (is_list) in.expect("]");
    }
    if (!in.at_end()) in.expected("the end of the line");
  }

  std::string_view text_;
  FileId file_;
  Diagnostics& diagnostics_;
  bool is_big_endian_;
  ClifFile out_;
  bool is_run_test_ = false;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace

ClifFile parse_clif(const Sources& sources, FileId file, Diagnostics& diagnostics,
                    bool is_big_endian) {
  return FileReader(sources, file, diagnostics, is_big_endian).read();
}

Function parse_function(std::string_view text) {
  Sources sources;
  Diagnostics diagnostics;
  ClifFile file = parse_clif(sources, sources.add("<text>", std::string(text)), diagnostics);
  for (const Omission& omission : file.omissions)
    diagnostics.error(omission.location, omission.reason);
  if (diagnostics.has_errors()) throw std::invalid_argument(diagnostics.render(sources));
  if (file.functions.size() != 1) throw std::invalid_argument("expected exactly one function");
  return std::move(file.functions[0]);
}

}  // namespace skerry::ir
