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
  FileReader(const Sources& sources, FileId file, Diagnostics& diagnostics)
      : text_(sources.text(file)), file_(file), diagnostics_(diagnostics) {}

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
  };

  Location range(std::size_t start, std::size_t end) const {
    return {file_, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start)};
  }

  void item(Scanner& in) {
    // These address Cranelift's own test driver.
    if (in.accept("test") || in.accept("set") || in.accept("target") || in.accept("feature")) {
      in.skip_line();
      return;
    }
    const Location start = in.here();
    Draft draft;
    std::optional<std::size_t> index;
    try {
      if (!in.accept("function")) throw Mistake{start, "expected 'function'"};
      read_function(in, draft);
      out_.functions.push_back(resolve(draft));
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
    if (!in.accept("run")) return;
    const bool is_bare = in.at_end();
    if (!is_bare && !in.sees(":") && !in.sees("%")) return;  // Prose.
    if (!is_bare) in.expect(":");
    const Entry& entry = subject(in, start, is_bare);
    if (!entry.index) {
      ++out_.omitted_runs;
      return;
    }
    const Signature& signature = out_.functions[*entry.index].signature;
    RunLine line = {.location = start, .function = *entry.index};
    if (is_bare) {
      if (!signature.parameters.empty() || signature.results.size() != 1)
        throw Mistake{start, "a bare 'run' needs a function with no parameter and one result"};
      line.expected = {0};
      line.wants_equal = false;
    } else {
      invocation(in, signature, line);
    }
    line.location = in.since(start);
    out_.runs.push_back(std::move(line));
  }

  // The function above the line, unless the line names another.
  const Entry& subject(Scanner& in, Location line, bool is_bare) {
    const auto below = std::ranges::upper_bound(entries_, line.offset, {}, &Entry::offset);
    const Entry* above = below == entries_.begin() ? nullptr : &below[-1];
    if (is_bare && above == nullptr) throw Mistake{line, "a bare 'run' must follow a function"};
    if (is_bare) return *above;
    const Location start = in.here();
    const std::string name = in.symbol();
    if (above != nullptr && above->name == name) return *above;
    if (const auto found = by_name_.find(name); found != by_name_.end())
      return entries_[found->second];
    throw Mistake{in.since(start), fmt::format("there is no function {}", symbol_text(name))};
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
    if (signature.results.empty() && in.at_end()) return;
    line.wants_equal = !in.accept("!=");
    if (line.wants_equal && !in.accept("==")) in.expected("'==' or '!='");
    const bool is_list = in.accept("[");
    line.expected = values(in, signature.results);
    if (is_list) in.expect("]");
    if (!in.at_end()) in.expected("the end of the line");
  }

  std::string_view text_;
  FileId file_;
  Diagnostics& diagnostics_;
  ClifFile out_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace

ClifFile parse_clif(const Sources& sources, FileId file, Diagnostics& diagnostics) {
  return FileReader(sources, file, diagnostics).read();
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
