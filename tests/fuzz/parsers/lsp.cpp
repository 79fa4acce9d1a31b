// An input that starts like a header is the editor's stream. Any other is a file being edited.
#include <fmt/format.h>

#include "compiler/cli/serialized.hpp"
#include "compiler/lsp/server.hpp"
#include "compiler/lsp/transport.hpp"
#include "support/files.hpp"
#include "tests/fuzz/parsers/parsers.hpp"

namespace skerry::fuzz {
namespace {

void review_all(lsp::Server& server) {
  while (const std::optional<lsp::Job> job = server.start_review()) {
    review(*job, {.budget = 1000, .cache = {}, .only = {}, .progress = {}},
           [&](const lsp::Update& update) { server.apply(lsp::decode(encode(update))); });
    server.end_review(true);
  }
}

void follow_stream(lsp::Server& server, std::string_view input) {
  lsp::MessageReader reader;
  try {
    for (const std::string_view part :
         {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
      reader.feed(part);
      while (const std::optional<std::string> message = reader.next()) server.receive(*message);
    }
  } catch (const Failure&) {
    return;
  }
}

void edit(lsp::Server& server, const std::string& text) {
  const auto ask = [&](std::string_view method, const std::string& more) {
    server.receive(fmt::format(R"({{"id":1,"method":"textDocument/{}","params":{{)"
                               R"("textDocument":{{"uri":"untitled:a","text":{}}},{}}}}})",
                               method, method == "didOpen" ? cli::json_string(text) : "0", more));
  };
  const lsp::Lines lines(text);
  std::size_t choice = std::hash<std::string>()(text);
  const auto somewhere = [&] {
    choice = choice * 6364136223846793005U + 1;
    const lsp::Point point = lines.point((choice >> 32) % (text.size() + 1));
    return fmt::format(R"({{"line":{},"character":{}}})", point.line, point.character);
  };
  server.receive(R"({"id":0,"method":"initialize"})");
  ask("didOpen", R"("more":0)");
  for (const char* method : {"hover", "definition", "references", "completion", "completion",
                             "rename", "documentSymbol", "formatting"})
    ask(method, R"("newName":"renamed","position":)" + somewhere());
  const std::string at = somewhere();
  ask("didChange",
      fmt::format(R"("contentChanges":[{{"text":"","range":{{"start":{0},"end":{0}}}}}])", at));
  review_all(server);
  ask("inlayHint", fmt::format(R"("range":{{"start":{},"end":{}}})", at, somewhere()));
}

}  // namespace

void serve_editor(std::string_view input) {
  const auto has = [&](std::string_view part) {
    return input.find(part) != std::string_view::npos;
  };
  const bool is_stream = input.starts_with("Content");
  // The server reads whatever files it is told of.
  if (may_leave_folder(input) || (is_stream && (has("file:") || has("\\u") || has("\\/")))) return;
  lsp::Server server("0", [&](std::string_view message) {
    expect(is_stream || !message.starts_with(R"({"id":1,"error":{"code":-326)"),
           "a request that is well formed is understood");
  });
  is_stream ? follow_stream(server, input) : edit(server, valid_utf8(input));
}

}  // namespace skerry::fuzz
