#include "compiler/lsp/workspace.hpp"

#include <algorithm>

#include "compiler/driver/compilation.hpp"
#include "compiler/driver/rule_files.hpp"
#include "dsl/checker.hpp"
#include "support/files.hpp"

namespace skerry::lsp {
namespace {

// A folder may be a whole home. Beyond this, a file is checked without those that import it.
constexpr std::size_t max_entries = 100'000;

std::ptrdiff_t shared_folders(const Path& a, const Path& b) {
  return std::distance(a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first);
}

bool is_within(const Path& path, const Path& folder) {
  return shared_folders(path, folder) == std::distance(folder.begin(), folder.end());
}

}  // namespace

View::View(const Files& files, const dsl::Amendments& amendments)
    : syntax_errors(dsl::read_sources(files, driver::library_directory(), program, amendments)),
      layout(program.sources),
      index(program, layout) {}

const dsl::Program& View::checked() {
  Diagnostics ignored;
  if (!std::exchange(is_checked_, true)) dsl::check(program, ignored);
  return program;
}

std::optional<Path> import_target(const Path& importer, const dsl::Form& form) {
  if (form.head() != "import" || form.parts.size() != 2) return std::nullopt;
  const std::string_view word = form.parts[1].word;
  return dsl::identity_of(form.parts[1].kind == dsl::Token::Kind::String
                              ? importer.parent_path() / word.substr(1, word.size() - 2)
                              : dsl::library_file(driver::library_directory(), word));
}

void Workspace::set_text(const Path& path, std::optional<std::string> text) {
  views_.clear();
  if (text) open_.texts[path] = std::move(*text);
  if (!text) open_.texts.erase(path);
}

void Workspace::survey() {
  views_.clear();
  imports_.clear();
  std::vector<Path> waiting;
  for (const auto& entry : open_.texts) waiting.push_back(entry.first);
  for (const Path& folder : folders) {
    for (const Path& file : driver::rule_files_in(folder, max_entries))
      waiting.push_back(dsl::identity_of(file));
  }
  for (const Files& files : given_programs)
    waiting.insert(waiting.end(), files.begin(), files.end());
  while (!waiting.empty()) {
    const auto [entry, is_new] = imports_.try_emplace(waiting.back());
    waiting.pop_back();
    const Path& path = entry->first;
    const auto open = open_.texts.find(path);
    std::error_code ignored;
    if (!is_new || (open == open_.texts.end() && !is_regular_file(path, ignored))) continue;
    Sources sources;
    try {
      sources.add("", open == open_.texts.end() ? read_file(path) : open->second);
    } catch (const Failure&) {
      continue;  // Whoever imports it is told so.
    }
    if (sources.text(FileId(0)).find("import") == std::string_view::npos) continue;
    for (const dsl::Outline outline(sources, FileId(0)); const dsl::Form& form : outline.forms) {
      if (const std::optional<Path> target = import_target(path, form))
        waiting.push_back(entry->second.emplace_back(*target));
    }
  }
}

std::set<Path> Workspace::reach(const Files& files) const {
  std::set<Path> reached;
  for (Files waiting = files; !waiting.empty();) {
    const auto [path, is_new] = reached.insert(waiting.back());
    waiting.pop_back();
    if (const auto found = imports_.find(*path); is_new && found != imports_.end())
      waiting.insert(waiting.end(), found->second.begin(), found->second.end());
  }
  return reached;
}

Files Workspace::program_of(const Path& path) const {
  for (const Files& files : given_programs) {
    if (reach(files).contains(path)) return files;
  }
  const std::set<Files> all = programs_using(path);
  const auto best = std::ranges::max_element(all, {}, [&](const Files& files) {
    return std::pair(shared_folders(path.parent_path(), files[0]), reach(files).size());
  });
  return best == all.end() ? Files{path} : *best;
}

std::set<Files> Workspace::programs_using(const Path& path) const {
  std::set<Path> imported;
  for (const auto& entry : imports_) imported.insert(entry.second.begin(), entry.second.end());
  std::set<Files> programs;
  for (const Files& files : given_programs) {
    if (reach(files).contains(path)) programs.insert(files);
    imported.insert(files.begin(), files.end());
  }
  for (const auto& entry : imports_) {
    if (!imported.contains(entry.first) && reach({entry.first}).contains(path))
      programs.insert({entry.first});
  }
  return programs;
}

bool Workspace::owns(const Path& path) const {
  return !is_within(path, driver::library_directory()) ||
         std::ranges::any_of(folders, [&](const Path& folder) { return is_within(path, folder); });
}

View& Workspace::view(const Files& files) {
  std::unique_ptr<View>& view = views_[files];
  if (!view) view = std::make_unique<View>(files, open_);
  return *view;
}

}  // namespace skerry::lsp
