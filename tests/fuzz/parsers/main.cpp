// SKERRY_FUZZ_PARSER chooses the parser. Without libFuzzer, the program runs each file that it is
// given.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <span>

#include "support/files.hpp"
#include "support/threads.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {

void expect(bool holds, std::string_view what) {
  if (holds) return;
  write_error(fmt::format("it is not so that {}\n", what));
  std::abort();
}

bool may_leave_folder(std::string_view text) {
  return text.find("\"/") != std::string_view::npos || text.find("../") != std::string_view::npos;
}

namespace {

void run(std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> parsers = {
      {"rules", read_rules},
      {"lsp", serve_editor},
      {"egraph", read_egraph},
#if SKERRY_BACKEND
      {"clif", read_clif},
      {"rise", read_rise},
#endif
      {"planted", [](std::string_view text) { expect(!text.starts_with("(a"), "all is well"); }}};
  static const char* const name = std::getenv("SKERRY_FUZZ_PARSER");
  expect(name != nullptr && parsers.contains(name), "SKERRY_FUZZ_PARSER names a parser");
  parsers.at(name)(input);
}

}  // namespace
}  // namespace skerry::fuzz

#if SKERRY_LIBFUZZER
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  skerry::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
#else
int main(int count, char** words) {
  return skerry::run_main("parsers", [&] {
    for (const char* path : std::span(words, count).subspan(1))
      skerry::fuzz::run(skerry::read_file(path));
    return 0;
  });
}
#endif
