// A rule file, through the formatter and all the checks. After a zero byte come terms to mine.
#include <algorithm>

#include "compiler/driver/compilation.hpp"
#include "compiler/synth/text.hpp"
#include "dsl/formatter.hpp"
#include "dsl/lexer.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {
namespace {

// Its words, and its comments without their spaces, in order.
std::vector<std::string> contents(const Sources& sources, FileId file) {
  Diagnostics ignored;
  std::vector<Location> comments;
  std::map<Location, std::string> all;
  for (const dsl::Token& token : dsl::Lexer(sources, file, ignored).all_tokens(comments))
    all[token.location] = token.text;
  for (const Location comment : comments) {
    std::erase_if(all[comment] = sources.text(comment), [](char c) {
      return std::string_view(" \t\f\r\n").find(c) != std::string::npos;
    });
  }
  std::vector<std::string> texts;
  for (auto& entry : all) texts.push_back(std::move(entry.second));
  return texts;
}

void format(std::string_view text) {
  Sources sources;
  Diagnostics diagnostics;
  const FileId given = sources.add("given", std::string(text));
  const std::optional<std::string> once = dsl::formatted(sources, given, diagnostics);
  if (!once) return;
  const FileId again = sources.add("again", *once);
  expect(contents(sources, given) == contents(sources, again), "formatting changes only spaces");
  expect(dsl::formatted(sources, again, diagnostics) == once, "formatting is idempotent");
}

}  // namespace

void read_rules(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  format(text);
  if (may_leave_folder(text)) return;
  const std::filesystem::path path = dsl::identity_of("input.rules");
  driver::Compilation compilation({&path, 1}, driver::library_directory(), {},
                                  {{{path, std::string(text)}}});
  Diagnostics& diagnostics = compilation.diagnostics;
  Sources& sources = compilation.program.sources;
  if (!diagnostics.has_errors()) compilation.check_theory();
  if (!diagnostics.has_errors() && text.size() < input.size()) {
    const FileId terms = sources.add("terms", std::string(input.substr(text.size() + 1)));
    synth::read_terms({compilation.program, compilation.model->meanings}, sources, terms, 32,
                      diagnostics, [](const synth::NamedTerm&, Location) {});
  }
  expect(diagnostics.render(sources).empty() == diagnostics.all().empty(), "diagnostics are shown");
}

}  // namespace skerry::fuzz
