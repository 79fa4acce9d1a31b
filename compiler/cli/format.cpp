// `skerry fmt`.
#include <algorithm>

#include "compiler/cli/commands.hpp"
#include "compiler/driver/rule_files.hpp"
#include "dsl/formatter.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

void format_file(const fs::path& path, bool only_checks, Sources& sources,
                 Diagnostics& diagnostics) {
  const bool is_stream = path == "-";
  std::string saved = read_file(is_stream ? "/dev/stdin" : path);
  const std::string mark(saved.starts_with(byte_order_mark) ? byte_order_mark : "");
  const FileId file = sources.add(path.string(), std::move(saved));
  const std::optional<std::string> wanted = dsl::formatted(sources, file, diagnostics);
  if (!wanted) return;
  const std::string_view text = sources.text(file);
  if (only_checks) {
    const auto at = std::ranges::mismatch(text, *wanted).in1 - text.begin();
    if (text != *wanted) {
      diagnostics.error({file, static_cast<std::uint32_t>(at), 0},
                        "'skerry fmt' would change this file, from here on");
    }
  } else if (is_stream) {
    write_output(mark + *wanted);
  } else if (text != *wanted) {
    replace_file(path, mark + *wanted);
  }
}

}  // namespace

int format_files(const Arguments& arguments) {
  int status = 0;
  for (const fs::path& given : arguments.files) {
    std::error_code ignored;
    for (const fs::path& path :
         fs::is_directory(given, ignored) ? driver::rule_files_in(given) : std::vector{given}) {
      Sources sources;
      Diagnostics diagnostics;
      format_file(path, arguments.only_checks, sources, diagnostics);
      write_error(diagnostics.render(sources));
      if (diagnostics.has_errors()) status = 1;
    }
  }
  return status;
}

}  // namespace skerry::cli
